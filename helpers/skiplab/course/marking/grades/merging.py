"""Adding a run's marks to the grades file, and keeping all that the instructor typed there."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

from skiplab.basics import retired
from skiplab.course.lesson import name_of
from skiplab.course.marking.grades.rows import lines_of
from skiplab.course.marking.grades.sheet import (
    ID,
    NOTE,
    POINTS,
    POSSIBLE,
    STUDENT,
    Line,
    Record,
    Sheet,
    exercise_in,
    heading_of,
    is_damaged_form,
)
from skiplab.course.marking.homework import Course
from skiplab.course.marking.marks import NOT_SET
from skiplab.course.marking.report import printable
from skiplab.course.marking.results import NOTHING, WAITING, Result
from skiplab.course.marking.tables import number_in

_NO_NOTEBOOK = "no notebook for "


def merged(
    earlier: Sheet, results: Sequence[Result], homework: Course, worth: Mapping[str, float]
) -> tuple[Sheet, list[Line]]:
    """The new sheet, and the line in it of each result. `earlier` is left as it is."""
    sheet = copy.deepcopy(earlier)
    worth = sheet.worth | dict(worth)
    for lesson, names in homework.items():
        for heading in (heading_of(lesson, name) for name in names):
            sheet.add_column(heading)
            if heading not in sheet.exercises:
                sheet.exercises.append(heading)
    lines = lines_of([result.student for result in results], sheet)
    result_of = {id(line): result for line, result in zip(lines, results, strict=True)}
    for line in sheet.lines:
        result = result_of.get(id(line))
        has_news = result is not None and (result.works or not (line.record or line[POINTS]))
        if result and has_news:
            _add_result(sheet, line, result, homework, worth)
        elif line.record:  # The points or the exercises may have changed for the whole class.
            is_marked = line.record.points is not None
            _write_marks(sheet, line, line.record, replace(line.record, worth=worth), is_marked)
    return sheet, lines


def has_lesson(record: Record | None, lesson: str, homework: Course) -> bool:
    """Whether a notebook for this lesson has been marked, in this run or an earlier one."""
    verdicts = record.verdicts if record else {}
    return any(heading_of(lesson, name) in verdicts for name in homework[lesson])


def _add_result(
    sheet: Sheet, line: Line, result: Result, homework: Course, worth: dict[str, float]
) -> None:
    notes = result.notes(homework)
    if not result.is_complete and not line.record and line[POINTS]:
        return  # Without a record, its marks can only be told from ours once it has new ones.
    rows = [row for lesson in homework for row in result.counted(lesson) if result.is_complete]
    not_set = {row.exercise for row in rows if row.status == NOT_SET}
    not_set |= retired.EXERCISES & set(map(exercise_in, sheet.exercises))
    rows = [row for row in rows if row.status != NOT_SET]
    verdicts = {heading_of(r.lesson, r.exercise): int(r.status == "passed") for r in rows}
    old = line.record or _inferred_record(sheet, line, verdicts, homework)
    new = replace(old, verdicts=old.verdicts | verdicts, worth=worth)
    new.not_set = sorted(not_set.union(old.not_set) - set(map(exercise_in, new.verdicts)))

    new.account = result.student.account or old.account
    if result.student.enrolled:
        new.student, new.id = result.student.name, result.student.id
        for column, was, now in ((STUDENT, old.student, new.student), (ID, old.id, new.id)):
            line.cells[column] = now if line[column] == was else line[column]
    if result.works and result.is_complete:
        lacking = [lesson for lesson in homework if not has_lesson(new, lesson, homework)]
        notes += [_NO_NOTEBOOK + lesson for lesson in lacking]
    if lost := [each for each in verdicts if verdicts[each] < old.verdicts.get(each, 0)]:
        notes.append(f"an earlier run passed {', '.join(lost)}")
    notes += _write_marks(sheet, line, old, new, result.is_complete or old.points is not None)
    new.note = "; ".join(dict.fromkeys(map(printable, notes)))
    line.cells[NOTE] = _with_typed_notes(line[NOTE], old.note, new.note)


def _write_marks(sheet: Sheet, line: Line, old: Record, new: Record, is_marked: bool) -> list[str]:
    """Fill each cell that is empty or still as `old` left it. Returns a note for each other one."""
    line.record, notes = new, []

    def write(heading: str, was: float | None, now: float) -> None:
        cell = line[heading].strip()
        if not cell or (was is not None and _is_number(cell, was)):
            line.cells[heading] = sheet.number(now)
        elif not _is_number(cell, now):
            notes.append(f"kept {cell} for {heading}, where marking gives {sheet.number(now)}")

    if not is_marked:  # Leave the cells empty, since a zero would look like a mark.
        return notes
    for heading in sheet.exercises:
        was = None if old.points is None else _score(old, heading)
        if exercise_in(heading) not in new.not_set:
            write(heading, was, _score(new, heading))
        elif exercise_in(heading) not in old.not_set and _is_number(line[heading], 0):
            line.cells[heading] = ""  # That zero stood for a notebook that had not come yet.
    counted = [exercise_in(heading) for heading in sheet.exercises if line[heading].strip()]
    new.points = _total(sheet, line)
    new.possible = sum(new.worth.get(name, 1) for name in counted)
    write(POINTS, old.points, new.points)
    write(POSSIBLE, old.possible, new.possible)
    return notes


def _inferred_record(
    sheet: Sheet, line: Line, verdicts: Mapping[str, int], homework: Course
) -> Record:
    """What marking presumably wrote in a row that has no record, such as one of version 0.1.

    A score that differs from today's verdict may be a correction, so it is taken for one, unless
    the row's own note says that there was no notebook to mark.
    """
    record = Record(line.name, line.id)
    pieces = line[NOTE].split("; ")
    ours = [piece for piece in pieces if piece in (NOTHING, WAITING)]
    ours += [piece for piece in pieces if piece.startswith(_NO_NOTEBOOK) and piece.count(" ") == 3]
    record.note = "; ".join(ours)
    if not line[POINTS]:
        return record
    lacked = {
        heading_of(lesson, name)
        for lesson, names in homework.items()
        for name in names
        if NOTHING in line[NOTE] or any(piece.endswith(name_of(lesson)) for piece in ours)
    }
    filled = [heading for heading in sheet.exercises if line[heading]]
    for heading in filled:
        if heading not in lacked:
            record.verdicts[heading] = verdicts.get(heading, int(_is_number(line[heading], 1)))
    total = _total(sheet, line)
    record.points = total if _is_number(line[POINTS], total) else sum(record.verdicts.values())
    record.possible = len(filled)
    return record


def _with_typed_notes(cell: str, old: str, new: str) -> str:
    """Our `new` notes, and then each part of the cell that was not one of our `old` notes."""
    ours = [*old.split("; "), *new.split("; ")]
    typed = [
        piece for piece in cell.split("; ") if not any(is_damaged_form(piece, one) for one in ours)
    ]
    return "; ".join(filter(None, (new, *typed)))


def _score(record: Record, heading: str) -> float:
    return record.verdicts.get(heading, 0) * record.worth.get(exercise_in(heading), 1)


def _total(sheet: Sheet, line: Line) -> float:
    return round(sum(number_in(line[heading]) or 0 for heading in sheet.exercises), 4)


def _is_number(cell: str, value: float) -> bool:
    return number_in(cell) == round(value, 4)
