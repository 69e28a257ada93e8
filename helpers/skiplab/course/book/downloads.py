"""What a reader takes from the book: the notebooks, and what they need in order to run."""

import copy
import json
import tempfile
from importlib import metadata
from pathlib import Path
from textwrap import wrap

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from packaging.requirements import Requirement

from skiplab.basics import locations
from skiplab.basics.colab import ONLY_FOR_MARKING, PACKAGES_LEFT_TO_COLAB
from skiplab.basics.files import zipped
from skiplab.course.book.edition import Edition
from skiplab.course.book.wheel import wheel
from skiplab.course.copies.companions import companions
from skiplab.course.copies.handing_out import hand_out
from skiplab.course.copies.ledger import Ledger
from skiplab.course.editions.held_back import FOLDER
from skiplab.course.editions.workbooks import workbook_of
from skiplab.course.folders import fit_links
from skiplab.course.lesson import WORKBOOK, Lesson, lesson_of, with_links_to_pages
from skiplab.course.notebooks.reading import as_bytes

DOWNLOADS, INSTALL, WHOLE_COURSE = "notebooks", "install", "course.zip"

_SET_UP = """\
#@title Run this cell first. It installs the course if it is missing, and leaves PyTorch alone.
from importlib.util import find_spec

if find_spec("skiplab") is None:
    %pip install --quiet {packages}
    %pip install --quiet --no-deps --no-index --find-links {folder}index.html skiplab

from skiplab import workbook

workbook.fetch_files("{folder}files.zip")"""


def download_files(lessons: list[Lesson], folder: Path, edition: Edition) -> dict[str, bytes]:
    """Return the downloads by their paths in the book. `folder` is the lessons' own."""
    notebooks, beside = {}, companions(folder)
    for lesson in _with_fitting_links(lessons, edition):
        notebook = lesson.notebook
        if not edition.is_instructors:
            notebook, held_back = workbook_of(lesson)
            beside |= held_back.as_file()
        if edition.address:
            _add_set_up(notebook, edition.address)
        notebooks[lesson.file] = notebook

    files = {}
    for name, notebook in notebooks.items():
        content = files[f"{DOWNLOADS}/{name}"] = as_bytes(notebook)
        script = f"saveNotebook({json.dumps(name)}, {json.dumps(content.decode())});"
        files[f"{DOWNLOADS}/{name}.js"] = script.encode("ascii")
    if not edition.is_instructors:
        is_as_installed = folder.resolve() == locations.NOTEBOOKS and not edition.address
        files[WHOLE_COURSE] = _whole_course(notebooks, beside, is_as_installed)
    if edition.address:
        name, files_of_wheel = wheel()
        files[f"{INSTALL}/{name}"] = files_of_wheel
        # Through this page, a workbook finds the wheel even after the version has changed.
        files[f"{INSTALL}/index.html"] = f'<!doctype html><a href="{name}">{name}</a>'.encode()
        files[f"{INSTALL}/files.zip"] = zipped(beside)
    return files


def _with_fitting_links(lessons: list[Lesson], edition: Edition) -> list[Lesson]:
    """Return copies of the lessons, whose links to each other work where they will be opened."""
    copies = copy.deepcopy(lessons)
    fit_links(copies)
    for lesson in copies:
        for cell in lesson.notebook.cells:
            if edition.address and cell.cell_type == "markdown":
                cell.source = with_links_to_pages(cell.source, edition.address)
    return [lesson_of(lesson.notebook, lesson.file) for lesson in copies]


def _add_set_up(notebook: NotebookNode, address: str) -> None:
    """Put the cell that installs the course before the first code cell. Colab folds it away."""
    lines = wrap(" ".join(_small_packages()), 70, break_on_hyphens=False)
    source = _SET_UP.format(packages=" \\\n        ".join(lines), folder=f"{address}{INSTALL}/")
    cell = new_code_cell(source, id="set-up", metadata={"cellView": "form"})
    kinds = [each.cell_type for each in notebook.cells]
    if "code" in kinds:
        notebook.cells.insert(kinds.index("code"), cell)


def _small_packages() -> list[str]:
    """Name what the course needs, apart from PyTorch and Jupyter, which the machine must have.

    The names have no versions, so pip adds the packages that are missing, and upgrades none.
    """
    needs = map(Requirement, metadata.requires("skiplab") or [])
    left_alone = ("torch", "torchvision", *PACKAGES_LEFT_TO_COLAB, *ONLY_FOR_MARKING)
    return [need.name for need in needs if not need.marker and need.name not in left_alone]


def _whole_course(
    workbooks: dict[str, NotebookNode], beside: dict[str, bytes], is_as_installed: bool
) -> bytes:
    """Return a zip of a student's copy, like the one that `skiplab copy` makes."""
    # `skiplab reset` takes a fresh workbook from the installation, or else from these.
    fresh = (
        {} if is_as_installed else {f"{FOLDER}/{name}": each for name, each in workbooks.items()}
    )
    with tempfile.TemporaryDirectory() as scratch:
        ledger = Ledger(Path(scratch, "course"))
        ledger.edition, ledger.own_course = WORKBOOK, not is_as_installed
        hand_out({**beside, **workbooks, **fresh}, ledger)
        paths = sorted(filter(Path.is_file, ledger.folder.rglob("*")))
        return zipped({path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths})
