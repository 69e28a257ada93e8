"""The two files that go back to Canvas or Moodle: the marks to import, and a zip of feedback."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nbformat.v4 import new_notebook, new_raw_cell

from skiplab.basics.errors import SkiplabError
from skiplab.basics.files import zipped
from skiplab.course.marking.feedback import feedback_for
from skiplab.course.marking.grades.sheet import OPEN_INVESTIGATION, POINTS, POSSIBLE, Line, Sheet
from skiplab.course.marking.homework import INVESTIGATION, Course
from skiplab.course.marking.layouts import CANVAS, MOODLE
from skiplab.course.marking.matching import Student
from skiplab.course.marking.results import Result
from skiplab.course.marking.roster import Roster, maximum_grade_column
from skiplab.course.marking.tables import csv_bytes, number_in, squeezed
from skiplab.course.notebooks.reading import as_bytes

MARKS_FILE, FEEDBACK_FILE = "import.csv", "feedback.zip"
# The heading of an assignment in Canvas's gradebook, such as "Homework 2 (5501)".
_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")


@dataclass(frozen=True)
class Assignment:
    """Where the marks go in the platform's own file, and what the platform gives for full marks."""

    roster: Roster
    column: int
    maximum: str


def find_assignment(roster: Roster | None, title: str | None) -> Assignment:
    if roster is None or not roster.platform:
        raise SkiplabError(
            "--upload needs the platform's own file as the --roster: the gradebook that Canvas "
            "exports, or the grading worksheet that Moodle offers for this assignment."
        )
    table = roster.table
    if roster.platform == MOODLE:
        column = maximum_grade_column(table)
        first_row = table.rows[roster.people[0].row]
        if column is None or not number_in(first_row[column]):
            raise SkiplabError(
                "The worksheet has no column of the maximum grade. Set the assignment's type of "
                "grade to Point, and download the worksheet again."
            )
        grade = table.column("Grade")
        return Assignment(roster, column - 1 if grade is None else grade, first_row[column])
    column = _canvas_column(table.headings, title)
    maxima = [row[column] for row in table.rows if squeezed(row[0]) == "pointspossible"]
    if not maxima or not number_in(maxima[0]):
        raise SkiplabError(
            f"The gradebook gives {table.headings[column]} no Points Possible. Give the assignment "
            "points in Canvas, and export the gradebook again."
        )
    return Assignment(roster, column, maxima[0])


def require_investigation_points(sheet: Sheet, worth: Mapping[str, float], path: Path) -> None:
    """Refuse marks for the investigation if `--points` does not say what they are out of."""
    if INVESTIGATION not in worth and any(
        number_in(line[OPEN_INVESTIGATION]) for line in sheet.lines
    ):
        raise SkiplabError(
            f"{path} has marks for the open investigation, and --upload must know what they are "
            f"out of. Add, for example, --points {INVESTIGATION}=3, or =0 to count them as a bonus."
        )


def marks_to_import(
    assignment: Assignment, results: Sequence[Result], lines: Sequence[Line], investigation: float
) -> tuple[bytes, list[str]]:
    """The platform's file with the marks filled in, and the names of those who have no mark.

    Their rows are left out, since the export's grade would undo one that was given after it.
    `investigation` is what the open investigation is worth.
    """
    table, left = assignment.roster.table, []
    rows = {place: list(row) for place, row in enumerate(table.rows)}
    for result, line in zip(results, lines, strict=True):
        if result.student.enrolled is None:
            continue
        share = _share_of_full_marks(line, investigation)
        if share is None:
            left.append(result.student.name)
            del rows[result.student.enrolled.row]
            continue
        grade = f"{share * (number_in(assignment.maximum) or 0):.2f}"
        if assignment.roster.platform == MOODLE and "," in assignment.maximum:
            grade = grade.replace(".", ",")
        rows[result.student.enrolled.row][assignment.column] = grade
    columns = list(range(len(table.headings)))
    if assignment.roster.platform == CANVAS:  # Stale marks of other assignments must not go back.
        columns = [*columns[: (table.column("Section") or 0) + 1], assignment.column]
    kept = [[row[column] for column in columns] for row in (table.headings, *rows.values())]
    return csv_bytes(kept, encoding="utf-8"), left


def feedback_to_upload(results: Sequence[Result], lines: Sequence[Line], homework: Course) -> bytes:
    """Return a zip of feedback, with the file names by which the platform finds each student."""
    files = {}
    for result, line in zip(results, lines, strict=True):
        for hand_in in result.student.hand_ins if result.is_complete else []:
            if sum(hand_in in other.student.hand_ins for other in results) > 1:
                # The whole group reads this, so it has no member's own marks or separate work.
                shared = [work for work in result.works if work.contents.file in hand_in.files]
                text = feedback_for(Result(Student(hand_in.name), shared), homework, None)
            else:
                text = feedback_for(result, homework, line)
            content = text.encode("utf-8", "replace")
            if hand_in.platform == MOODLE:
                files[f"{hand_in.label}/feedback.txt"] = content
            elif hand_in.platform == CANVAS:
                files[hand_in.label] = _as_a_file_like(hand_in.label, content)
    return zipped(files)


def _canvas_column(headings: Sequence[str], title: str | None) -> int:
    found = {place: _ASSIGNMENT.fullmatch(heading) for place, heading in enumerate(headings)}
    names = {place: (*match.groups(), match[0]) for place, match in found.items() if match}
    names = {place: each for place, each in names.items() if not each[0].endswith(" Score")}
    chosen = [
        place
        for place, each in names.items()
        if title is None or title.strip().casefold() in map(str.casefold, each)
    ]
    if len(chosen) != 1:
        listed = (
            ", ".join(headings[place] for place in names) or "none, so make one in Canvas first"
        )
        raise SkiplabError(
            "Say which column of the gradebook takes the marks: give --assignment its title or its "
            f"number. The gradebook has: {listed}."
        )
    return chosen[0]


def _share_of_full_marks(line: Line, investigation: float) -> float | None:
    """Return the student's fraction of full marks, or None if there is no mark to send.

    There is none if no notebook was handed in, or if the investigation has not been marked yet.
    """
    points, possible = number_in(line[POINTS]), number_in(line[POSSIBLE])
    extra = number_in(line[OPEN_INVESTIGATION])
    if points is None or possible is None or (investigation and extra is None):
        return None
    has_notebook = bool(line.record and line.record.verdicts)
    if not (has_notebook or points or extra is not None) or not possible + investigation:
        return None
    return (points + (extra or 0)) / (possible + investigation)


def _as_a_file_like(name: str, text: bytes) -> bytes:
    """Wrap feedback in the format of the student's file, under whose name Canvas shows it."""
    if name.lower().endswith(".ipynb"):
        return as_bytes(new_notebook(cells=[new_raw_cell(text.decode(), id="feedback")]))
    return zipped({"feedback.txt": text}) if name.lower().endswith(".zip") else text
