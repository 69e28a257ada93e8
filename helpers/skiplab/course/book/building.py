"""`skiplab build`: the course as a static book, made by Sphinx."""

import importlib.metadata
import subprocess
import sys
import tempfile
from pathlib import Path

from skiplab.basics import locations
from skiplab.basics.errors import SkiplabError
from skiplab.basics.files import make_folder, write_whole
from skiplab.basics.shell import python_command
from skiplab.course.book.downloads import DOWNLOADS, INSTALL, WHOLE_COURSE, download_files
from skiplab.course.book.edition import Edition
from skiplab.course.book.pages import ASSETS, PICTURES, SLIDES, naming, write_source
from skiplab.course.book.pictures import paste_neighbours
from skiplab.course.editions.stubs import with_stubs
from skiplab.course.folders import SHORT_PATHS, whole_lessons_in
from skiplab.course.lesson import Lesson, lesson_of
from skiplab.course.notebooks.outputs import run_if_it_can, tidy_outputs
from skiplab.course.parts import Note

# This file marks a folder as a book of ours, which a later build may write over.
BOOK_MARK = ".skiplab-book"
# A build makes these files, and a later one may delete them. Any other may be the user's own.
_OF_LESSONS = [
    "[0-9][0-9]_*.html",
    "symptoms.html",
    WHOLE_COURSE,
    *(f"{INSTALL}/{name}" for name in ("skiplab-*.whl", "index.html", "files.zip")),
    f"{DOWNLOADS}/[0-9][0-9]_*.ipynb.js",
    *(f"{folder}/[0-9][0-9]_*.html" for folder in (SLIDES, *(path.tag for path in SHORT_PATHS))),
    f"{PICTURES}/{'[0-9a-f]' * 16}.*",
    "_images/*",
]


def build_book(out: Path, lessons: Path | None, execute: bool, edition: Edition) -> None:
    """Build the book into the folder `out`, which is changed only once the whole book is made."""
    folder = lessons or locations.NOTEBOOKS
    whole = whole_lessons_in(folder)
    if out.is_dir() and any(out.iterdir()) and not (out / BOOK_MARK).exists():
        raise SkiplabError(f"{out} holds other files. Give --out a new or an empty folder.")
    _require_packages()
    make_folder(out)
    ready = [_ready_for(edition, lesson, folder, execute) for lesson in whole]
    included = {lesson.file for lesson in ready}
    if others := sorted({path.name for path in folder.glob("*.ipynb")} - included):
        print(f"Left out, since they are not named like 01_title.ipynb: {', '.join(others)}.")

    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        write_source(Path(scratch, "source"), ready, edition)
        downloads = download_files(ready, folder, edition)
        print("Building the book ...", flush=True)
        command = [sys.executable, "-m", "sphinx", "-q", "-d", "cache", "source", "site"]
        if subprocess.run(command, cwd=scratch).returncode:
            raise SkiplabError("Sphinx could not build the book. Fix what it reports above.")
        pages = filter(Path.is_file, site.rglob("*"))
        files = {path.relative_to(site).as_posix(): path.read_bytes() for path in pages}
    _replace_book(out, files | downloads)
    reader = "the instructor's book" if edition.is_instructors else "the student's book"
    print(f"This is {reader}. Open {(out / 'index.html').resolve()} in a browser.")


def _replace_book(out: Path, files: dict[str, bytes]) -> None:
    """Write the files, and delete what is left of an earlier book, such as its slides."""
    (out / BOOK_MARK).touch()
    for name, content in files.items():
        make_folder((out / name).parent)
        write_whole(out / name, content)
    for path in [path for pattern in _OF_LESSONS for path in out.glob(pattern)]:
        if path.is_file() and path.relative_to(out).as_posix() not in files:
            path.unlink()
            if path.name.endswith(".ipynb.js"):  # Only a notebook of the book's has such a twin.
                path.with_suffix("").unlink(missing_ok=True)


def _require_packages() -> None:
    for package in ("myst-nb", "furo", *(package for package, _ in ASSETS.values())):
        try:
            importlib.metadata.distribution(package)
        except importlib.metadata.PackageNotFoundError:
            raise SkiplabError(
                f"The book needs {package}, from the `book` extra. In a clone of the course, run: "
                + python_command('-m pip install -e ".[book]"')
            ) from None


def _ready_for(edition: Edition, lesson: Lesson, folder: Path, execute: bool) -> Lesson:
    """Return the lesson with its pictures and outputs. For students, its exercises are unsolved."""
    with naming(lesson.file):
        if not edition.is_instructors and folder.resolve() != locations.NOTEBOOKS:
            lesson, remarks = with_stubs(lesson)
            for remark in remarks:
                print(remark)
        notebook = lesson.notebook
        for part in lesson.parts:
            if edition.is_instructors or not isinstance(part, Note):
                paste_neighbours(part.cell, folder, may_be_private=edition.is_instructors)
        if execute:
            notebook = run_if_it_can(notebook, folder / lesson.file)
        else:
            tidy_outputs(notebook)
        return lesson_of(notebook, lesson.file)
