"""The grades file as it lies on disk, perhaps edited and saved again by a spreadsheet.

Each row's last column records what marking itself wrote in that row. A cell that differs from the
record was typed by the instructor. The record travels with its row through sorting and renaming,
and it is plain ASCII, so it also restores a name or an id that a spreadsheet has damaged.
"""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skiplab.basics.errors import SkiplabError
from skiplab.course.marking.homework import Course, number_of
from skiplab.course.marking.matching import same_id
from skiplab.course.marking.tables import (
    Table,
    as_text,
    csv_bytes,
    number_in,
    read_table,
    squeezed,
    without_apostrophe,
)

STUDENT, ID, POINTS, POSSIBLE = "student", "id", "points", "possible"
OPEN_INVESTIGATION, NOTE, RECORD = "open investigation", "note", "as marked"
_FIXED = (STUDENT, ID, POINTS, POSSIBLE, OPEN_INVESTIGATION, NOTE, RECORD)
_EXERCISE_HEADING = re.compile(r"\d\d \S+")


@dataclass
class Record:
    """What marking itself wrote in one row.

    `verdicts` has 1 or 0 under each exercise's heading, for the lessons that had a notebook.

    `worth` has the points of the exercises that are not worth 1. `points` is None until the student
    is marked. `not_set` has the ids of the exercises that the student's version of a lesson lacked.
    """

    student: str
    id: str
    points: float | None = None
    possible: float | None = None
    verdicts: dict[str, int] = field(default_factory=dict)
    worth: dict[str, float] = field(default_factory=dict)
    note: str = ""
    account: str = ""
    not_set: list[str] = field(default_factory=list)


@dataclass
class Line:
    """One row. It has no `record` if version 0.1 wrote it, or if the instructor added it."""

    cells: dict[str, str]
    record: Record | None = None

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading, "")

    @property
    def name(self) -> str:
        return self.record.student if self.record else self[STUDENT]

    @property
    def id(self) -> str:
        return self.record.id if self.record else self[ID]


@dataclass
class Sheet:
    """The grades table. `headings` has each column's heading as it is shown, under a unique key."""

    headings: dict[str, str]
    exercises: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    separator: str = ","
    above: list[list[str]] = field(default_factory=list)

    @property
    def worth(self) -> dict[str, float]:
        """The points that an earlier `--points` gave, so that late work is marked alike."""
        records = [line.record for line in self.lines if line.record]
        return {name: points for record in records for name, points in record.worth.items()}

    def add_column(self, heading: str) -> None:
        """Add an exercise's column, before the open investigation, unless it is there already."""
        if heading not in self.headings:
            keys = list(self.headings)
            keys.insert(keys.index(OPEN_INVESTIGATION), heading)
            self.headings = {key: self.headings.get(key, heading) for key in keys}

    def number(self, value: float) -> str:
        """Format a number, with a decimal comma if the file's separator is a semicolon."""
        text = f"{round(value, 4):.10g}"
        return text.replace(".", ",") if self.separator == ";" else text

    def as_bytes(self) -> bytes:
        rows = [*self.above, list(self.headings.values())]
        for line in self.lines:
            cells = line.cells | {key: as_text(line[key]) for key in (STUDENT, ID, NOTE)}
            if line.record:
                cells[RECORD] = json.dumps(asdict(line.record))
            rows.append([cells.get(key, "") for key in self.headings])
        return csv_bytes(rows, self.separator)


def heading_of(lesson: str, exercise: str) -> str:
    return f"{number_of(lesson)} {exercise}"


def exercise_in(heading: str) -> str:
    return heading.partition(" ")[2]


def read_sheet(path: Path | None, course: Course) -> Sheet:
    """The file at `path`, with its columns under today's lesson numbers, or else an empty sheet."""
    table = read_table(path, _FIXED) if path and path.exists() else Table([])
    if not table.headings:
        return Sheet({heading: heading for heading in _FIXED})
    for heading in (STUDENT, POINTS):
        if table.column(heading) is None:
            raise SkiplabError(
                f"{path} exists, and has no column {heading!r}, so it is not a file of --grades. "
                "Give another name, or put that heading back."
            )
    current = [heading_of(lesson, name) for lesson, ids in course.items() for name in ids]
    keys, headings = [], {}
    for place, heading in enumerate(table.headings):
        key = _todays_heading(heading, table.headings, current)
        shown = key if key in current else heading
        key = key if key and key not in headings else f"column {place}"
        keys.append(key)
        headings[key] = shown
    headings |= {heading: heading for heading in _FIXED if heading not in headings}
    renamed = dict(zip(table.headings, keys, strict=True))
    lines = [_line(dict(zip(keys, row, strict=True)), renamed) for row in table.rows]
    exercises = [key for key in keys if key in current or _is_retired_exercise(key, lines)]
    return Sheet(headings, exercises, lines, table.separator, table.above)


def require_numbers(sheet: Sheet, headings: Sequence[str], path: Path) -> None:
    """Refuse a typed score that is not a number, such as "1/2", which would count as 0."""
    for line in sheet.lines:
        if line.record is None and number_in(line[POINTS]) is None:
            continue  # It is a row of the instructor's own remarks or formulas.
        for heading in headings:
            if line[heading].strip() and number_in(line[heading]) is None:
                raise SkiplabError(
                    f"{path} has {line[heading]!r} under {heading!r} for {line[STUDENT]}, which "
                    f"cannot be added up. Type a number such as 0.5, and put any words in {NOTE!r}."
                )


def is_damaged_form(cell: str, original: str) -> bool:
    """Whether a spreadsheet could have turned `original` into `cell`, just by saving it."""
    number, original_number = number_in(cell), number_in(original)
    if original_number is not None and re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell):
        digits = len(re.sub(r"\D", "", cell.partition("E")[0]))
        return float(cell.replace(",", ".")) == float(f"{original_number:.{digits - 1}e}")
    if number is not None and number == original_number:
        return True
    return len(cell) == len(original) and all(map(_may_replace, cell, original))


def _may_replace(letter: str, original: str) -> bool:
    """Whether saving in an old code page could have turned the character `original` into `letter`.

    A code page replaces a letter that it lacks with "?", or a Latin one with a look-alike.
    """
    if letter == original or original.isascii():
        return letter == original
    return letter == "?" or "LATIN" in unicodedata.name(original, "") or not original.isalpha()


def _todays_heading(heading: str, present: Sequence[str], current: Sequence[str]) -> str:
    for known in (*_FIXED, *current):
        if squeezed(heading) == squeezed(known):
            return known
    if _EXERCISE_HEADING.fullmatch(heading):  # Its lesson may have a new number.
        moved = [each for each in current if exercise_in(each) == exercise_in(heading)]
        if len(moved) == 1 and moved[0] not in present:
            return moved[0]
    return heading


def _is_retired_exercise(heading: str, lines: Sequence[Line]) -> bool:
    """Whether marking wrote this column, for an exercise that the course no longer has."""
    if records := [line.record for line in lines if line.record]:
        return any(heading in record.verdicts for record in records)
    only_verdicts = all(line[heading] in ("", "0", "1") for line in lines)
    return bool(_EXERCISE_HEADING.fullmatch(heading)) and only_verdicts


def _line(cells: dict[str, str], renamed: Mapping[str, str]) -> Line:
    cells |= {key: without_apostrophe(cells.get(key, "")) for key in (STUDENT, ID, NOTE)}
    try:
        record = Record(**json.loads(cells.get(RECORD, "")))
        record.verdicts = {renamed.get(old, old): one for old, one in record.verdicts.items()}
    except (ValueError, TypeError, AttributeError):
        return Line(cells)
    has_its_name = is_damaged_form(cells[STUDENT], record.student)
    has_its_id = same_id(cells[ID], record.id) or is_damaged_form(cells[ID], record.id)
    if not has_its_name and not (has_its_id and record.id):
        return Line(cells | {RECORD: ""})  # The row was copied, or given to another student.
    if has_its_name:
        cells[STUDENT] = record.student
    if has_its_id:
        cells[ID] = record.id
    return Line(cells, record)
