"""Writing files so that an interruption never leaves half of one."""

import io
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path

from skiplab.basics.errors import SkiplabError


def make_folder(folder: Path) -> None:
    """Make `folder` if need be, and be sure that it can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SkiplabError(
            f"Cannot make the folder {folder} ({error.strerror}). Choose another folder."
        ) from error
    if not os.access(folder, os.W_OK):
        raise SkiplabError(f"The folder {folder} is read-only. Choose another folder.")


def write_whole(path: Path, content: bytes) -> None:
    """Write `content` to `path` atomically: the file gets all of it, or stays as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise SkiplabError(
            f"Cannot write {path} ({error.strerror}). Fix that, or choose another folder."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip archive of the files, which are given by their paths in it."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
