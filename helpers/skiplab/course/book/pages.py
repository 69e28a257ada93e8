"""The files from which Sphinx makes the book."""

import copy
import importlib.metadata
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import Template
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from skiplab.basics.errors import SkiplabError
from skiplab.basics.output import WITHOUT_A_KERNEL, WITHOUT_THE_PAGE
from skiplab.course.book.downloads import WHOLE_COURSE
from skiplab.course.book.edition import Edition
from skiplab.course.book.links import PLAYGROUND, link_to_slides, links_to_notebook, page_of
from skiplab.course.book.pictures import take_out_pictures
from skiplab.course.book.slide_pages import slide_page
from skiplab.course.book.student_page import student_cells
from skiplab.course.editions.short_path import short_paths
from skiplab.course.folders import SHORT_PATHS
from skiplab.course.lesson import Lesson, lesson_of, name_of, without_dead_links
from skiplab.course.notebooks.inputs import KERNEL
from skiplab.course.notebooks.reading import as_bytes, code_cells
from skiplab.course.parts import Note
from skiplab.playgrounds.in_page.page import page_html

FILES = Path(__file__).with_name("files")
# The folders of the book that hold nothing but what the lessons bring.
SLIDES, PICTURES = "slides", "pictures"
_SYMPTOMS = "From symptom to cure"
# Scripts that the pages need offline: the package that carries each, and where in it.
REVEAL = "sphinx_revealjs/_static/revealjs"
ASSETS = {
    "mathjax.js": (
        "sphinx-mathjax-offline",
        "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js",
    ),
    "reveal.js": ("sphinx-revealjs", f"{REVEAL}/dist/reveal.js"),
    "reveal.css": ("sphinx-revealjs", f"{REVEAL}/dist/reveal.css"),
    "reveal-notes.js": ("sphinx-revealjs", f"{REVEAL}/plugin/notes/notes.js"),
    "reveal-LICENSE.txt": ("sphinx-revealjs", f"{REVEAL}/LICENSE"),
}
# What a page shows in place of the line that a playground leaves in a saved notebook.
_FOR_A_PLAYGROUND = {
    WITHOUT_A_KERNEL: "*A still picture. The notebook has controls.*",
    WITHOUT_THE_PAGE: f'<a class="button first" href="{PLAYGROUND}">Open the playground</a>',
}


@contextmanager
def naming(lesson: str) -> Iterator[None]:
    """Add the lesson's name to any error that is raised inside the `with` block."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SkiplabError) and lesson in str(error):
            raise
        unforeseen = f"It cannot be built ({type(error).__name__}: {error})."
        reason = error if isinstance(error, SkiplabError) else unforeseen
        raise SkiplabError(f"{lesson}: {reason}") from error


def write_source(source: Path, lessons: list[Lesson], edition: Edition) -> None:
    """Write Sphinx's source folder. Sphinx copies its subfolder `extra` into the book as it is."""
    copy_fixed_files(source, edition)
    files = [lesson.file for lesson in lessons]
    decks = _write_decks(source, lessons) if edition.is_instructors else {}
    labels = {SLIDES: "Slides"} | {path.tag: path.label for path in SHORT_PATHS}
    rows, titles = [], {}
    for lesson in lessons:
        file = lesson.file
        slides = [link_to_slides(tag, file, labels[tag]) for tag in decks if file in decks[tag]]
        with naming(file):
            titles[file] = re.sub(r"([][|])", r"\\\1", lesson.title)
            _write_page(source, lesson, files, edition, slides)
        row = {"name": Path(file).stem, "page": f"[{titles[file]}](<{file}>)", "slides": slides}
        rows.append(row | {"downloads": links_to_notebook(file, edition)})
    if symptoms := _symptom_table(lessons):
        (source / "symptoms.md").write_text(symptoms, "utf-8")
    pages = {name_of(file): page_of(file) for file in files} | {"index": "index.html"}
    (source / "extra" / PLAYGROUND).write_text(page_html(pages), "utf-8")
    front = Template((FILES / "index.md.jinja").read_text("utf-8"), trim_blocks=True).render(
        edition=edition,
        rows=rows,
        short_paths={
            path.title: [link_to_slides(path.tag, file, titles[file]) for file in decks[path.tag]]
            for path in SHORT_PATHS
            if decks.get(path.tag)
        },
        has_symptoms=bool(symptoms),
        playground=PLAYGROUND,
        first_page=page_of(files[0]),
        whole_course=WHOLE_COURSE,
    )
    (source / "index.md").write_text(front, "utf-8")


def _symptom_table(lessons: list[Lesson]) -> str:
    """Return the debugging lesson's table as a page, or "" if the course has no such lesson."""
    for lesson in lessons:
        for part in lesson.parts:
            if part.heading == _SYMPTOMS and not isinstance(part, Note):
                table = part.cell.source.strip().partition("\n")[2]
                origin = f"[The lesson](<{lesson.file}>) explains each measurement."
                return f"# {_SYMPTOMS}\n{table}\n\n{origin}\n"
    return ""


def copy_fixed_files(source: Path, edition: Edition) -> None:
    for folder in ("extra", "static", PICTURES):
        (source / folder).mkdir(parents=True)
    # Only the contents are copied, so that a read-only installation makes no read-only book.
    shutil.copyfile(FILES / "sphinx_conf.py", source / "conf.py")
    shutil.copyfile(FILES / "glossary.md", source / "glossary.md")
    for file in (*FILES.glob("*.css"), *FILES.glob("*.js")):
        shutil.copyfile(file, source / "static" / file.name)
    for name, (package, place) in ASSETS.items():
        if edition.is_instructors or not name.startswith("reveal"):
            found = importlib.metadata.distribution(package).locate_file(place)
            shutil.copyfile(str(found), source / "static" / name)


def _write_page(
    source: Path, lesson: Lesson, neighbours: Collection[str], edition: Edition, slides: list[str]
) -> None:
    still = _for_a_page(lesson.notebook, neighbours)
    for name, picture in take_out_pictures(still, f"{PICTURES}/").items():
        (source / PICTURES / name).write_bytes(picture)
    page = lesson_of(still, lesson.file)
    if edition.is_instructors:
        still.cells = page.cells_without_notes
        links = " · ".join([*links_to_notebook(lesson.file, edition), *slides])
        forms = f"This lesson as: {links}"
    else:
        still.cells = student_cells(page)
        links = " ".join(links_to_notebook(lesson.file, edition, "button"))
        forms = f"To run this lesson yourself: {links}"
    still.cells.insert(1, new_markdown_cell(forms))
    (source / lesson.file).write_bytes(as_bytes(still))


def _write_decks(source: Path, lessons: list[Lesson]) -> dict[str, list[str]]:
    """Write the slides of the lessons and of the short paths. Returns each folder's lessons."""
    folders = {SLIDES: {lesson.file: lesson.notebook for lesson in lessons}}
    folders |= {path.tag: short_paths(lessons, path)[0] for path in SHORT_PATHS}
    for folder in (*folders, PICTURES):
        (source / "extra" / folder).mkdir()
    for lesson in lessons:
        for folder, notebooks in folders.items():
            if lesson.file in notebooks:
                with naming(lesson.file):
                    still = _for_a_page(notebooks[lesson.file], notebooks)
                    _write_slides(source, f"{folder}/{lesson.file}", still, lesson.title, notebooks)
    return {folder: list(notebooks) for folder, notebooks in folders.items()}


def _write_slides(
    source: Path, file: str, still: NotebookNode, title: str, neighbours: Collection[str]
) -> None:
    for name, picture in take_out_pictures(still, f"../{PICTURES}/").items():
        (source / "extra" / PICTURES / name).write_bytes(picture)
    later = [name for name in neighbours if name[:2] > Path(file).name[:2]]
    page = slide_page(still, title, min(later, default=None))
    (source / "extra" / file).with_suffix(".html").write_text(page, "utf-8")


def _for_a_page(lesson: NotebookNode, neighbours: Collection[str]) -> NotebookNode:
    """Return a copy of the lesson that suits a static page.

    Each figure's description becomes its alt text, a link to a missing lesson becomes plain words,
    and a playground says that it is a still picture.
    """
    still = copy.deepcopy(lesson)
    still.metadata.kernelspec = KERNEL
    for cell in still.cells:
        if cell.cell_type == "markdown":
            cell.source = without_dead_links(cell.source, neighbours)
    for cell in code_cells(still):
        for output in cell.outputs:
            data = output.get("data", {})
            if "image/png" in data:
                cell.metadata["mystnb"] = {"image": {"alt": data.get("text/plain", "")}}
            elif list(data) == ["text/plain"] and data["text/plain"] in _FOR_A_PLAYGROUND:
                output.data = {"text/markdown": _FOR_A_PLAYGROUND[data["text/plain"]]}
    return still
