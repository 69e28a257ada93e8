"""A lesson's page in the student's book, on which a result is folded until the reader has guessed.

`guessing.js` opens the folds after a guess. They are plain HTML, so they also open by hand.
"""

import re
from functools import cache

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_markdown_cell

from skiplab.course import parts
from skiplab.course.lesson import Lesson, with_options_as
from skiplab.exercises.catalogue import exercises_by_lesson
from skiplab.exercises.checking import worked_solution
from skiplab.exercises.exercise import Exercise

_CALL_OF_SOLUTION = re.compile(r"^[^#\n]*\bsolution\(", re.MULTILINE)
_HEADING_OUTSIDE_CODE = re.compile(r"(?s:```.*?```)|^#{1,6} +(.+)", re.MULTILINE)


def student_cells(lesson: Lesson) -> list[NotebookNode]:
    page = _Page()
    for part in lesson.parts:
        page.add(part)
    page.end_fold()
    return page.cells


class _Page:
    def __init__(self) -> None:
        self.cells: list[NotebookNode] = []
        self._asked: list[parts.Prediction] = []
        self._open_fold: list[int] | None = None  # The guesses that it waits for.

    def add(self, part: parts.Part) -> None:
        at_stake = self._at_stake(part)
        # A summary or a playground's picture could give any earlier answer away.
        any_earlier = at_stake or [prediction.number for prediction in self._asked]
        match part:
            case parts.Note():
                pass
            case parts.Prediction():
                self._asked.append(part)
                self._show(new_markdown_cell(_question(part)))
            case parts.Answer():
                self._add_answer(part, any_earlier)
            case parts.OurVersion():
                listing = f"```python\n{part.cell.source}\n```"
                self._show(new_markdown_cell(_fold("Our version, which the lesson uses", listing)))
            case parts.Exercise():
                self._show(_changed(part.cell, outputs=[]))
                for name in part.checks:
                    if exercise := _our_exercises().get(name):
                        self._show(new_markdown_cell(_help_with(exercise)))
            case parts.Code() if _CALL_OF_SOLUTION.search(part.cell.source):
                pass  # Its saved output may be the solution of an exercise in `private`.
            case parts.Result():
                self._hide(part.cell, any_earlier)
            case parts.Diagram():
                self._show(_outputs_of(part.cell))
            case parts.Playground():
                self._add_code(part.cell, any_earlier)
            case parts.Code():
                self._add_code(part.cell, at_stake)
            case _:
                self._show(part.cell)
        for prediction in self._asked:
            if prediction.settled_at == part.place:
                self._hide(new_markdown_cell(_outcome(prediction)), at_stake or [prediction.number])

    def _at_stake(self, part: parts.Part) -> list[int]:
        """Return the predictions that are not yet settled, or else the last one of this section."""
        unsettled = [each.number for each in self._asked if each.settled_at >= part.place]
        latest = [each.number for each in self._asked[-1:] if each.section == part.section]
        return unsettled or latest

    def _add_code(self, cell: NotebookNode, waits_for: list[int]) -> None:
        if waits_for and cell.outputs:
            self._show(_changed(cell, outputs=[]))
            self._hide(_outputs_of(cell), waits_for)
        else:
            self._show(cell)

    def _add_answer(self, part: parts.Answer, waits_for: list[int]) -> None:
        text = part.cell.source.strip()
        if part.heading:  # It stays on show, for the table of contents.
            heading, _, text = text.partition("\n")
            self._show(new_markdown_cell(heading))
        # A heading would begin a new section of the page, and so end the fold.
        text = _HEADING_OUTSIDE_CODE.sub(_in_bold, text)
        self._hide(new_markdown_cell(text), waits_for, "The text" if part.heading else "The result")

    def _show(self, cell: NotebookNode) -> None:
        self.end_fold()
        self.cells.append(cell)

    def _hide(self, cell: NotebookNode, waits_for: list[int], label: str = "The result") -> None:
        """Put a cell into a fold. Neighbours that wait for the same guesses share one."""
        if waits_for != self._open_fold:
            numbers = " ".join(map(str, waits_for))
            when = "<span> opens when you have guessed</span>" if waits_for else ""
            fold = f'<details class="result" data-waits-for="{numbers}">'
            self._show(new_markdown_cell(f"{fold}<summary>{label}{when}</summary>"))
            self._open_fold = waits_for
        self.cells.append(cell)

    def end_fold(self) -> None:
        if self._open_fold is not None:
            self.cells.append(new_markdown_cell("</details>"))
        self._open_fold = None


def _in_bold(found: re.Match[str]) -> str:
    return f"\n**{found[1].strip()}**\n" if found[1] else found[0]


def _changed(cell: NotebookNode, **changes: object) -> NotebookNode:
    return from_dict({**cell, **changes})


def _outputs_of(cell: NotebookNode) -> NotebookNode:
    """Return a cell that shows the outputs of this one, and not its code."""
    metadata = {**cell.metadata, "tags": ["remove-input"]}
    return _changed(cell, metadata=metadata, id=f"{cell.id[:50]}-outputs")


def _question(prediction: parts.Prediction) -> str:
    def button(letter: str, words: str) -> str:
        return f'<button value="{letter}">**{letter}.** {words}</button>'

    return (
        f'<div class="prediction" data-number="{prediction.number}">\n\n'
        f"{with_options_as(prediction.question, button)}\n\n"
        '<p><button value="skip">Skip this guess</button> <span role="status"></span> '
        f'<a href="#outcome-{prediction.number}" hidden>Jump to the answer.</a></p></div>'
    )


def _outcome(prediction: parts.Prediction) -> str:
    letter = prediction.letter
    return (
        f'<div class="outcome" id="outcome-{prediction.number}" data-letter="{letter}">'
        '<p class="verdict"></p>\n\n'
        f"What happened: **{letter}.** {prediction.options[letter]}\n\n"
        f"{prediction.answer}\n\n</div>"
    )


def _help_with(exercise: Exercise) -> str:
    hints = enumerate(map(exercise.as_markdown, exercise.hints), start=1)
    folds = [_fold(f"Hint {number}", hint) for number, hint in hints]
    solution, _ = worked_solution(exercise)
    return "\n\n".join([*folds, _fold("The solution", solution)])


def _fold(summary: str, markdown: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{markdown}\n\n</details>"


@cache
def _our_exercises() -> dict[str, Exercise]:
    """An instructor's own exercises are not here, so that their solutions are never published."""
    return {each.id: each for lesson in exercises_by_lesson().values() for each in lesson}
