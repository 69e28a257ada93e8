"""The exercises of the course's lessons, and those of an instructor's folder."""

import os
from itertools import chain
from pathlib import Path

from skiplab.basics import retired
from skiplab.basics.errors import SkiplabError
from skiplab.basics.lesson_parts import lesson_parts
from skiplab.basics.locations import EXERCISES_FROM
from skiplab.exercises.exercise import Exercise
from skiplab.exercises.instructors import exercises_in, is_held_back


class NoChecker(SkiplabError):
    """A workbook may name this exercise, but its checker and its solution are not here."""


def exercises_by_lesson() -> dict[str, list[Exercise]]:
    """Each lesson's exercises, in the lesson's order, under its notebook's name."""
    return {lesson: module.EXERCISES for lesson, module in lesson_parts("exercises").items()}


def find_exercise(name: str, folder: Path | None = None) -> Exercise:
    """One of ours, or of the instructor's course in `folder`, by default the notebook's own.

    Only the lesson that has the exercise is imported.
    """
    folder = folder or Path(os.environ.get(EXERCISES_FROM, ""))
    instructors = exercises_in(folder)
    lessons = lesson_parts("exercises", mentioning=str(name)).values()
    ours = [exercise for lesson in lessons for exercise in lesson.EXERCISES]
    found = [each for each in (*ours, *instructors) if isinstance(name, str) and each.id == name]
    if not found and is_held_back(name, folder):
        raise NoChecker(
            "Your instructor marks this exercise, and has its solution. Leave its check in place, "
            "save the notebook, and hand it in."
        )
    if not found and str(name) in retired.EXERCISES:
        raise NoChecker(retired.NOTICE)
    if not found:
        known = chain(*exercises_by_lesson().values(), instructors)
        names = ", ".join(exercise.id for exercise in known)
        raise SkiplabError(f"There is no exercise {name!r}. Give one of: {names}.")
    if len(found) > 1:
        raise SkiplabError(f"{len(found)} exercises have the id {name!r}. Give each its own.")
    return found[0]
