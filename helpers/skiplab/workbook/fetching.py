"""Getting the files that belong beside a workbook, when it was downloaded by itself."""

import io
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from skiplab.basics.markup import as_text
from skiplab.basics.output import show_text

_SECONDS = 30


def fetch_files(address: str) -> None:
    """Unpack the book's zip at `address` into the current folder. No file is overwritten.

    It holds the workbooks' explanations, and an instructor's own exercises and data.
    """
    try:
        with urlopen(address, timeout=_SECONDS) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.read()))
        archive.extractall(members=[name for name in archive.namelist() if not Path(name).exists()])
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        text = (
            f"The course's files could not be fetched from {address} ({error}). You can go on. If "
            "a later cell misses a file, check your connection, and run this cell again."
        )
        show_text(as_text(text), text)
