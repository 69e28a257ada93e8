"""The page that tells students what a homework asks. Its lists and times come from the lessons."""

import re
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import quote

from skiplab.course import parts
from skiplab.course.lesson import Lesson

SHEET = "HOMEWORK.md"
_TEMPLATE = Path(__file__).with_name("homework_sheet.md")
_EXERCISES_MINUTES = re.compile(r"^\*(\d+) minutes\b", re.MULTILINE)
_PLAYGROUND = "Playground: "


@dataclass(frozen=True)
class _Task:
    """An exercise that is marked. Its `minutes` are 0 if its text gives no time."""

    title: str
    minutes: int
    is_on_main_path: bool


def homework_sheet(lessons: list[Lesson], folder_name: str) -> str:
    """Return the sheet as Markdown, for a homework that lies in a folder called `folder_name`."""
    needs_quotes = not re.fullmatch(r"[\w.-]+", folder_name)
    sheet = Template(_TEMPLATE.read_text("utf-8")).substitute(
        count=sum(len(lesson.exercises) for lesson in lessons),
        time=_sentence_on_time(lessons),
        folder=f'"{folder_name}"' if needs_quotes else folder_name,
        exercises="\n".join(map(_line_of_exercises, lessons)),
        ending=_sentence_on_ending(lessons[-1]),
        files=", ".join(f"`{lesson.file}`" for lesson in lessons),
    )
    return re.sub(r"\n{3,}", "\n\n", sheet)


def _tasks_in(lesson: Lesson) -> list[_Task]:
    """List the exercises that have a check. One with no heading of its own is known by its id."""
    tasks, title, minutes = [], "", 0
    for part in lesson.parts:
        if part.heading.startswith("Exercise "):
            title = part.heading.removeprefix("Exercise ")
            minutes = _minutes_of_exercise(part)
        elif isinstance(part, parts.Exercise):
            if part.checks:
                tasks.append(_Task(title or ", ".join(part.checks), minutes, _is_main(part)))
            title, minutes = "", 0
    return tasks


def _line_of_exercises(lesson: Lesson) -> str:
    name = lesson.parts[0].heading or lesson.file
    titles = "; ".join(task.title for task in _tasks_in(lesson))
    return f"- **[{name}]({quote(lesson.file)})**: {titles}."


def _sentence_on_time(lessons: list[Lesson]) -> str:
    """Add up the time, or return "" if a lesson or an exercise does not give its own."""
    tasks = [task for lesson in lessons for task in _tasks_in(lesson)]
    for_exercises = [task.minutes for task in tasks]
    for_main_paths = [lesson.minutes for lesson in lessons]
    if 0 in for_exercises or 0 in for_main_paths:
        return ""
    # A lesson's own time includes the exercises of its main path, but not the later ones.
    for_later_exercises = [task.minutes for task in tasks if not task.is_on_main_path]
    total = sum(for_main_paths) + sum(for_later_exercises)
    return (
        f"The exercises take about {_rounded(sum(for_exercises))} minutes. If you also read the "
        f"lessons and follow their experiments, allow about {_rounded(total)} minutes in all, or "
        "less if you have seen parts of them in class."
    )


def _sentence_on_ending(lesson: Lesson) -> str:
    """Invite the student to the last playground of the lesson's main path, if it has one."""
    headings = [part.heading for part in lesson.parts if _is_main(part)]
    playgrounds = [heading for heading in headings if heading.startswith(_PLAYGROUND)]
    if not playgrounds:
        return ""
    name = playgrounds[-1].removeprefix(_PLAYGROUND)
    return f"When your answers pass, finish with the last lesson's playground: **{name}**."


def _is_main(part: parts.Part) -> bool:
    return not part.section.startswith("Going further")


def _minutes_of_exercise(heading: parts.Part) -> int:
    found = _EXERCISES_MINUTES.search(heading.cell.source)
    return int(found[1]) if found else 0


def _rounded(minutes: int) -> int:
    """Round to five minutes, because the lessons' times are only estimates."""
    return max(5, 5 * round(minutes / 5))
