"""The course's wheel, for a book from which workbooks install it.

It is made from the running installation, so it needs no clone and no build tool. Its lessons have
no presenter's notes.
"""

import base64
import hashlib
from importlib import metadata
from pathlib import Path, PurePosixPath

import skiplab
from skiplab.basics import locations
from skiplab.basics.files import zipped
from skiplab.course.lesson import read_lesson
from skiplab.course.notebooks.reading import as_bytes

# The other files there describe this installation, and one of them holds its path.
_ABOUT_THE_PACKAGE = ("METADATA", "WHEEL", "entry_points.txt", "licenses")


def wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and its contents."""
    installed = metadata.distribution("skiplab")
    release = f"skiplab-{installed.version}"
    about = f"{release}.dist-info"
    package = _files_in(Path(skiplab.__file__).parent, "skiplab")
    files = {name: path.read_bytes() for name, path in package.items() if "/bundled/" not in name}
    for name, path in _files_in(locations.DATA, "skiplab/bundled/data").items():
        files[name] = path.read_bytes()
    for path in locations.lessons():
        files[f"skiplab/bundled/notebooks/{path.name}"] = _without_notes(path)
    for file in installed.files or []:
        if file.parts[0] == about and file.parts[1] in _ABOUT_THE_PACKAGE:
            files[file.as_posix()] = file.read_binary()
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{about}/RECORD"] = "\n".join([*record, f"{about}/RECORD,,\n"]).encode()
    return f"{release}-py3-none-any.whl", zipped(files)


def _files_in(folder: Path, place: str) -> dict[str, Path]:
    """Map the name that each file gets under `place` to its path. Caches are left out."""
    files = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        steps = path.relative_to(folder).parts
        if not any(step.startswith(".") or step == "__pycache__" for step in steps):
            files[str(PurePosixPath(place, *steps))] = path
    return files


def _without_notes(path: Path) -> bytes:
    lesson = read_lesson(path)
    lesson.notebook.cells = lesson.cells_without_notes
    return as_bytes(lesson.notebook)


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
