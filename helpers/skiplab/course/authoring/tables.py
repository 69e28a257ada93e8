"""The tables of lessons, in the README and in the first lesson, made from their metadata."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

from skiplab.basics import locations
from skiplab.basics.errors import SkiplabError
from skiplab.course.lesson import lesson_of
from skiplab.course.notebooks.reading import read_notebook

# A cell with this mark holds the table of the part that it names.
TABLE_OF = "table_of_part"
_TABLE = re.compile(r"^\| Lesson \|.*(\n\|.*)*", re.MULTILINE)


class Entry(NamedTuple):
    file: str
    title: str
    minutes: int
    part: int
    question: str
    finding: str


def entry_of(notebook: NotebookNode, file: str) -> Entry:
    lesson = lesson_of(notebook, file)
    title = lesson.title
    if not lesson.minutes:
        raise SkiplabError(f"Let the first cell of {file} say `**It takes** about 60 minutes`.")
    about = notebook.metadata.get("skiplab")
    kinds = {"part": int, "question": str, "finding": str}
    for name, kind in kinds.items():
        if not (isinstance(about, dict) and isinstance(about.get(name), kind)):
            what = "a number" if kind is int else "a line of text"
            raise SkiplabError(
                f"{file} has no `{name}` for the tables of lessons. Give it {what}, under "
                "`skiplab` in the header of its text. docs/authoring.md shows how."
            )
    return Entry(file, title, lesson.minutes, *(about[name] for name in kinds))


def entries_in(folder: Path) -> list[Entry]:
    """Return a table entry for each lesson that has been refreshed from its text."""
    lessons = {path.name: read_notebook(path) for path in locations.lessons(folder)}
    return [entry_of(each, file) for file, each in lessons.items() if "skiplab" in each.metadata]


def readme_with_table(readme: str, entries: Iterable[Entry]) -> str:
    rows = [_row(entry, f"notebooks/{entry.file}", entry.finding) for entry in entries]
    return _with_table(readme, "What you find out", rows)


def fill_tables(lesson: NotebookNode, entries: list[Entry]) -> None:
    """Rewrite the table in each of the lesson's cells that has the mark."""
    for cell in lesson.cells:
        if (part := cell.metadata.get(TABLE_OF)) is not None:
            rows = [_row(each, each.file, each.question) for each in entries if each.part == part]
            cell.source = _with_table(cell.source, "Its question", rows)


def _row(entry: Entry, link: str, words: str) -> str:
    title, words = (" ".join(cell.split()).replace("|", r"\|") for cell in (entry.title, words))
    return f"| [{title}]({link}) | {words} | {entry.minutes} |"


def _with_table(page: str, column: str, rows: list[str]) -> str:
    table = "\n".join([f"| Lesson | {column} | Minutes |", "|:--|:--|--:|", *rows])
    return _TABLE.sub(lambda _: table, page, count=1)
