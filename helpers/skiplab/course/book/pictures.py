"""The pictures in a lesson's text, whether they were pasted in or lie beside it."""

import base64
import hashlib
import mimetypes
import re
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nbformat import NotebookNode

from skiplab.basics.errors import SkiplabError
from skiplab.basics.locations import PRIVATE

_PASTED = "attachment:"
_PICTURE = re.compile(
    r"(?P<code>```.*?```|`[^`\n]*`)"
    r"|(?P<lead>!\[[^\]]*\]\(|<img\b[^>]*?\bsrc=[\"'])"
    r"(?P<source><[^>]+>|(?:[^()\"']|\(\w*\))+?)(?=\s+[\"']|[)\"'])",
    re.DOTALL,
)


def paste_neighbours(cell: NotebookNode, folder: Path, may_be_private: bool) -> None:
    """Attach each picture that the text shows from a file, so the cell needs no other file."""

    def pasted(found: re.Match[str]) -> str:
        source = (found["source"] or "").strip("<>")
        if found["code"] or urlsplit(source).scheme:
            return found[0]
        if not (file := folder / unquote(source)).is_file():
            raise SkiplabError(f"It shows the picture {source}, and there is no file {file}.")
        if not may_be_private and file.resolve().is_relative_to((folder / PRIVATE).resolve()):
            raise SkiplabError(
                f"It shows the picture {source}, and students get nothing from `{PRIVATE}`. "
                "Move the picture out of that folder, or show it in a presenter's note."
            )
        content, kind = file.read_bytes(), mimetypes.guess_type(file)[0] or "image/png"
        name = _name_for(content, kind)
        cell.setdefault("attachments", {})[name] = {kind: base64.b64encode(content).decode()}
        return f"{found['lead']}{_PASTED}{name}"

    if cell.cell_type == "markdown":
        cell.source = _PICTURE.sub(pasted, cell.source)


def take_out_pictures(notebook: NotebookNode, prefix: str) -> dict[str, bytes]:
    """Remove the attached pictures from the notebook, and return them by their new file names.

    The text then refers to each picture by `prefix` followed by its file name.
    """
    files = {}

    def filed(found: re.Match[str], pasted: NotebookNode) -> str:
        source = (found["source"] or "").strip("<>")
        if not source.startswith(_PASTED):
            return found[0]
        if not (forms := pasted.get(unquote(source.removeprefix(_PASTED)))):
            raise SkiplabError(f"Its pasted picture {source} is lost. Paste it again.")
        kind, text = next(iter(forms.items()))
        content = text.encode() if text.lstrip().startswith("<") else base64.b64decode(text)
        files[name := _name_for(content, kind)] = content
        return f"{found['lead']}{prefix}{name}"

    for cell in _text_cells(notebook):
        pasted = cell.pop("attachments", {})
        cell.source = _PICTURE.sub(partial(filed, pasted=pasted), cell.source)
    return files


def _text_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "markdown"]


def _name_for(content: bytes, kind: str) -> str:
    return hashlib.sha256(content).hexdigest()[:16] + (mimetypes.guess_extension(kind) or ".png")
