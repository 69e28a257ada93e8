"""All that marking found in one student's files: which notebook counts, and what needs a look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skiplab.course.marking.homework import Course
from skiplab.course.marking.marks import NO_CHECK, NOT_MARKED, NOT_SET, Contents
from skiplab.course.marking.matching import Student
from skiplab.course.marking.report import Row

NOTHING, WAITING = "nothing was handed in", "not marked yet"


@dataclass
class Work:
    """One file, with the files `beside` it that it may need. It has no `rows` until it is marked.

    The members of a group share the same object, so their notebook is run once.
    """

    contents: Contents
    beside: Mapping[str, Path]
    rows: list[Row] | None = None


@dataclass
class Result:
    student: Student
    works: list[Work]

    @property
    def rows(self) -> list[Row]:
        return [row for work in self.works for row in work.rows or []]

    @property
    def is_complete(self) -> bool:
        is_waiting = any(work.rows is None for work in self.works)
        return not is_waiting and all(row.status != NOT_MARKED for row in self.rows)

    def counted(self, lesson: str) -> list[Row]:
        """Return the rows of the notebook that counts for `lesson`, which has the most passes."""
        return max(self._attempts(lesson), key=count_passes, default=[])

    def troubles(self, homework: Course) -> list[Row]:
        """Return the rows that report a problem with a whole file.

        A notebook with no exercises is not a problem if every lesson that was set has been handed
        in.
        """
        has_all = bool(homework) and all(map(self._attempts, homework))
        rows = [row for row in self.rows if not row.exercise]
        return [row for row in rows if not (has_all and row.status == "no exercises")]

    def notes(self, homework: Course) -> list[str]:
        if not self.works:
            return [*self.student.notes, NOTHING]
        if not self.is_complete:
            faults = [row for row in self.rows if row.status == NOT_MARKED]
            return [*self.student.notes, WAITING, *(f"{r.notebook}: {r.note}" for r in faults)]
        notes = [f"{r.notebook}: {r.status} ({r.note})" for r in self.troubles(homework)]
        for lesson in homework:
            attempts, best = len(self._attempts(lesson)), self.counted(lesson)
            if attempts > 1:
                notes.append(
                    f"{attempts} notebooks for {lesson}, of which {best[0].notebook} counts"
                )
            if unchecked := [row.exercise for row in best if row.note == NO_CHECK]:
                names = ", ".join(unchecked)
                notes.append(f"no check for {names} (is the notebook from another edition?)")
            if not_set := [row.exercise for row in best if row.status == NOT_SET]:
                names = ", ".join(not_set)
                notes.append(f"from an earlier version, so marked without {names}")
        return [*self.student.notes, *notes]

    def _attempts(self, lesson: str) -> list[list[Row]]:
        attempts = [
            [row for row in work.rows or [] if row.lesson == lesson and row.exercise]
            for work in self.works
        ]
        return [rows for rows in attempts if rows]


def count_passes(rows: Sequence[Row]) -> int:
    return sum(row.status == "passed" for row in rows)


def attempted_lessons(results: Sequence[Result], course: Course) -> Course:
    """The lessons that anyone attempted, since some students hand in their whole folder."""
    rows = [row for result in results for row in result.rows]
    untouched = ("not attempted", NOT_SET)
    attempted = {row.lesson for row in rows if row.exercise and row.status not in untouched}
    seen = attempted or {row.lesson for row in rows}
    return {lesson: ids for lesson, ids in course.items() if lesson in seen}


def report_rows(results: Sequence[Result]) -> list[Row]:
    """The rows of every file, once each, and a row for each student who handed nothing in."""
    rows = []
    for result in results:
        absent = Row(
            result.student.name, "", "", "missing", "is on the roster, and handed nothing in"
        )
        rows += result.rows if result.works else [absent]
    return list(dict.fromkeys(rows))
