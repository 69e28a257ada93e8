"""Marking one notebook: which lesson it is, and each exercise's status and the reason."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbformat import NotebookNode

from skiplab.basics.errors import SkiplabError
from skiplab.course import parts
from skiplab.course.lesson import Lesson, lesson_of, name_of
from skiplab.course.marking.earlier_versions import never_given
from skiplab.course.marking.files import File
from skiplab.course.marking.homework import Course
from skiplab.course.marking.needed_cells import needed_cells, split_off_choices, without_installs
from skiplab.course.marking.report import Row
from skiplab.course.marking.running.runs import MachineFault, Run, Runner
from skiplab.course.notebooks.reading import read_notebook, why_unreadable

NOT_MARKED, NO_CHECK = "not marked", "the notebook has no check for it"
NOT_SET = "not set"
_LACKING = re.compile(r"NameError: name '(\w+)'|No such file or directory: '([^']+)'")
_NO_DOWNLOAD = re.compile(r"Unavailable: .*(download|not installed|cannot be loaded)")
_DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded")


@dataclass(frozen=True)
class Contents:
    """What a file holds, read without running it. `trouble` says why it cannot be marked.

    `sources` has each cell's code, and `checks` the ids of the exercises that each cell checks.
    """

    file: File
    sources: list[str] = field(default_factory=list)
    checks: list[list[str]] = field(default_factory=list)
    lessons: Sequence[str] = ()
    trouble: tuple[str, str] | None = None

    @property
    def checked(self) -> set[str]:
        return {name for names in self.checks for name in names}


def as_lesson(notebook: NotebookNode) -> Lesson:
    """Read a hand-in without its cells' metadata, which students can edit and editors may drop."""
    for cell in notebook.cells:
        cell.metadata = NotebookNode()
    return lesson_of(notebook, strict=False)


def read_contents(file: File, course: Course) -> Contents:
    if file.trouble:
        return Contents(file, trouble=file.trouble)
    try:
        notebook = read_notebook(file.path)
    except SkiplabError as error:
        if isinstance(error.__cause__, OSError):  # The marker's machine failed, not the student.
            raise error.__cause__ from None
        kind = f"a {file.path.suffix} file" if file.path.suffix else "a file"
        note = (
            why_unreadable(error.__cause__) if file.is_notebook else f"it is {kind}, not a notebook"
        )
        return Contents(file, trouble=("unreadable", note))
    contents = Contents(file)
    for part in as_lesson(notebook).each(parts.Code):
        choices, code = split_off_choices(without_installs(part.cell.source))
        contents.sources.extend([choices, code] if choices else [code])
        contents.checks.extend([[], part.checks] if choices else [part.checks])
    if lessons := _lessons_of(contents, course):
        return replace(contents, lessons=lessons)
    return replace(contents, trouble=("no exercises", "it has none of the checks that are set"))


def mark_file(
    contents: Contents, beside: Mapping[str, Path], course: Course, runner: Runner, whole: bool
) -> list[Row]:
    """A row for each exercise, and one for anything that went wrong with the file itself."""
    shown, sources, lessons = contents.file.shown, contents.sources, contents.lessons
    if contents.trouble:
        return [Row(shown, "", "", *contents.trouble)]
    cells = dict(enumerate(sources))
    needed = cells if whole else {place: cells[place] for place in needed_cells(sources)}
    run = runner.run_cells(needed, beside)
    if _lacks_something(run, [cells[place] for place in cells if place not in needed]):
        run = runner.run_cells(cells, beside)
    rows = [
        Row(shown, lesson, name, *_status(name, contents, run))
        for lesson in lessons
        for name in course[lesson]
    ]
    if any(row.status in ("failed", "not run") for row in rows):
        _raise_if_the_machine_failed(run)
    trouble = run.trouble
    if not trouble and (errors := [error for error in run.errors.values() if error]):
        trouble = ("errors", f"in {len(errors)} cell(s), first: {errors[0]}")
    return [Row(shown, lessons[0], "", *trouble), *rows] if trouble else rows


def _raise_if_the_machine_failed(run: Run) -> None:
    for text in _messages(run):
        if _NO_DOWNLOAD.search(text):
            raise MachineFault(
                "it needs a download or a package that this machine lacks; "
                "run `skiplab download`, and then mark again"
            )
        if _DISK_FULL.search(text):
            raise MachineFault("the disk was full while it ran")


def _messages(run: Run) -> list[str]:
    return [*filter(None, run.errors.values()), *(text for _, text in run.verdicts.values())]


def _lessons_of(contents: Contents, course: Course) -> list[str]:
    """Find which lessons a notebook is for, from its checks, so that it may have any file name.

    Lessons may share some checks, so the lesson whose checks fit best is taken first.
    """
    name = name_of(Path(*contents.file.parts[-1:]))
    found = [lesson for lesson, ids in course.items() if ids and name_of(lesson) == name][:1]
    left = contents.checked - {exercise for lesson in found for exercise in course[lesson]}
    while sharing := [lesson for lesson, ids in course.items() if left.intersection(ids)]:
        found.append(
            max(sharing, key=lambda n: len(left & {*course[n]}) / len(left | {*course[n]}))
        )
        left -= {*course[found[-1]]}
    return sorted(found)


def _lacks_something(run: Run, left_out: Sequence[str]) -> bool:
    """Whether a cell failed for lack of a name or a file that a skipped cell may have made."""
    texts = _messages(run)
    lacking = {name or Path(file).name for text in texts for name, file in _LACKING.findall(text)}
    return any(re.search(rf"\b{re.escape(each)}\b", code) for each in lacking for code in left_out)


def _status(name: str, contents: Contents, run: Run) -> tuple[str, str]:
    if name in run.verdicts:
        status, text = run.verdicts[name]
        # Without its heading, such as "Not yet."
        return status, text.partition(". ")[2] if status == "failed" else ""
    for place, names in enumerate(contents.checks):
        if name in names:
            if place not in run.errors:
                return "not run", "the notebook stopped before this check"
            if error := run.errors[place]:
                return "failed", error
    if name in never_given(contents.checked, contents.sources):
        return NOT_SET, "this version of the lesson did not have it, so it does not count"
    return "not attempted", NO_CHECK
