"""The text that tells a student the reason for each verdict, and the `--feedback` folder."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from skiplab.basics.files import make_folder, write_whole
from skiplab.course.marking.grades.merging import has_lesson
from skiplab.course.marking.grades.sheet import OPEN_INVESTIGATION, POINTS, POSSIBLE, Line
from skiplab.course.marking.homework import Course
from skiplab.course.marking.marks import NOT_SET
from skiplab.course.marking.matching import Student
from skiplab.course.marking.results import Result, count_passes
from skiplab.course.marking.tables import number_in

# A column of the grades file in which the instructor may write to each student.
_REMARKS = "feedback"


def feedback_for(result: Result, homework: Course, line: Line | None) -> str:
    """Return one student's feedback text. `line` is their row of the grades file.

    The text names no other student, and none of the marker's folders.
    """
    record = line.record if line else None
    counted = {lesson: result.counted(lesson) for lesson in homework}
    earlier = [
        lesson
        for lesson in homework
        if not counted[lesson] and has_lesson(record, lesson, homework)
    ]
    passes = sum(map(count_passes, counted.values()))
    checked = sum(len(ids) for lesson, ids in homework.items() if lesson not in earlier)
    checked -= sum(row.status == NOT_SET for rows in counted.values() for row in rows)
    parts = [f"{result.student.name}: {passes} of {checked} checked exercises passed."]
    if line:
        parts += _from_the_grades(line, (passes, checked))
    if not result.works:
        parts.append("We found no hand-in under your name.")
    files = [work.contents.file for work in result.works]
    own_names = {file.shown: "/".join(file.parts[-1:]) or "Your hand-in" for file in files}
    parts += [f"{own_names[r.notebook]}: {r.status} ({r.note})" for r in result.troubles(homework)]
    for lesson, rows in counted.items():
        parts.append(f"== {lesson} ==")
        if not rows:
            parts.append(
                "It was marked earlier." if lesson in earlier else "There was no notebook for it."
            )
        parts += [f"{row.exercise}: {row.status}\n{row.note}".rstrip() for row in rows]
    return "\n\n".join(parts) + "\n"


def write_feedback(
    folder: Path, results: Sequence[Result], lines: Sequence[Line], homework: Course
) -> None:
    """Write a feedback file for each student.

    A file that would change is moved to `earlier/` first, in case it was edited by hand.
    """
    make_folder(folder)
    names = _file_names([result.student for result in results])
    for result, line, name in zip(results, lines, names, strict=True):
        path, content = (
            folder / name,
            feedback_for(result, homework, line).encode("utf-8", "replace"),
        )
        was_marked_earlier = path.exists() or bool(line.record and line.record.verdicts)
        if not result.is_complete or (was_marked_earlier and not result.works):
            continue
        if path.exists() and path.read_bytes() != content:
            make_folder(folder / "earlier")
            path.rename(unused_name(folder / "earlier" / name))
        if not path.exists():
            write_whole(path, content)


def unused_name(path: Path) -> Path:
    """`path`, or if that exists, the first of "name (2)", "name (3)" and so on that does not."""
    numbered = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(each for each in numbered if not each.exists()) if path.exists() else path


def _from_the_grades(line: Line, passes: tuple[int, int]) -> list[str]:
    parts = []
    if line[POINTS] and (number_in(line[POINTS]), number_in(line[POSSIBLE])) != passes:
        parts.append(f"Points for the checked exercises: {line[POINTS]} of {line[POSSIBLE]}.")
    if number_in(line[OPEN_INVESTIGATION]) is not None:
        parts.append(f"Points for the open investigation: {line[OPEN_INVESTIGATION]}.")
    remarks = [cell for heading, cell in line.cells.items() if heading.lower() == _REMARKS]
    return parts + [remark for remark in remarks if remark]


def _file_names(students: Sequence[Student]) -> list[str]:
    """A file name for each, which is safe on any system and differs from all the others."""
    names: dict[str, str] = {}
    for student in students:
        stem = re.sub(r"[^\w ,()-]", "_", f"{student.name} {student.id}").strip()[:60]
        tries = (f"{stem}{f' ({n})' if n > 1 else ''} feedback.txt" for n in count(1))
        name = next(name for name in tries if name.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())
