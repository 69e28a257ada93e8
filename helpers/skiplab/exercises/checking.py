"""`check` and `solution`, as a student calls them."""

import sys
from functools import partial
from typing import Any, NamedTuple

import torch

from skiplab.basics.output import show_text
from skiplab.device.seeding import own_random_state
from skiplab.exercises.answers import NotAttempted, Wrong, numbers_in
from skiplab.exercises.borrowing import why_borrowed
from skiplab.exercises.catalogue import NoChecker, find_exercise
from skiplab.exercises.crashes import code_block, describe_crash, students_line
from skiplab.exercises.exercise import Exercise
from skiplab.exercises.listings import listing_of
from skiplab.exercises.paper import RESULT_LEAD, printed

PASSED, FAILED, NOT_ATTEMPTED = "passed", "failed", "not attempted"
_HEADINGS = {PASSED: "✔ Right.", FAILED: "✘ Not yet.", NOT_ATTEMPTED: "○ Not attempted."}

# For each exercise whose last check passed, the very object that was checked.
passed_answers: dict[str, Any] = {}


class Verdict(NamedTuple):
    """A status, and the feedback both as plain text and as Markdown for the notebook."""

    status: str
    feedback: str
    markdown: str


def check(name: str, answer: Any) -> None:
    """Try out your answer to the exercise `name`, and say what is wrong with it, if anything.

    It never raises for a wrong answer, and leaves your objects and the random state alone.
    """
    try:
        exercise = find_exercise(name)
    except NoChecker as reason:
        show_text(str(reason), str(reason))
        return
    passed_answers.pop(name, None)
    status, feedback, markdown = _verdict(exercise, answer)
    if status == PASSED:
        cell = sys._getframe(1).f_code.co_filename
        objection = why_borrowed(exercise, answer, partial(mark, exercise, answer), cell)
        if objection:
            status, feedback = FAILED, objection
        else:
            passed_answers[name] = answer
            feedback = f'To compare with ours, run `solution("{name}")`.'
        markdown = feedback
    markdown = f"**{_HEADINGS[status]}** {markdown}"
    if status != PASSED:
        markdown += f"\n\n{_folded_hints(exercise)}"
    record = {"kind": "exercise", "id": name, "status": status}
    show_text(markdown, f"{_HEADINGS[status]} {feedback}", record)


def solution(name: str) -> None:
    """Show the worked solution of the exercise `name`, with its reasoning."""
    try:
        exercise = find_exercise(name)
    except NoChecker as reason:
        show_text(str(reason), str(reason))
        return
    show_text(*worked_solution(exercise))


def worked_solution(exercise: Exercise) -> tuple[str, str]:
    """Return the solution with its reasoning, as Markdown and as plain text."""
    code = listing_of(exercise.solution, exercise.answer_name)
    text = code_block(code.rstrip(), "python")
    if exercise.on_paper:
        text += f"\n\n{RESULT_LEAD} **{printed(numbers_in(exercise.right_answer))}**."
    markdown = f"{exercise.as_markdown(exercise.reasoning)}\n\n{text}"
    return markdown.lstrip(), f"{exercise.reasoning}\n\n{text}".lstrip()


def mark(exercise: Exercise, answer: Any) -> tuple[str, str]:
    """The answer's status, and the feedback on it. Who wrote the answer does not matter here."""
    verdict = _verdict(exercise, answer)
    return verdict.status, verdict.feedback


def _verdict(exercise: Exercise, answer: Any) -> Verdict:
    try:
        if answer is ... or answer is None:
            raise NotAttempted
        # The same answer always gets the same verdict, and the lesson's next draws do not change.
        with own_random_state(0), torch.enable_grad():
            exercise.judge(answer)
    except NotAttempted as reason:
        text = str(reason) or "Put your answer in place of `...`, and run this cell again."
        return Verdict(NOT_ATTEMPTED, text, text)
    except Wrong as reason:
        line = students_line(reason.__cause__, answer) if reason.__cause__ else ""
        markdown = exercise.as_markdown(str(reason))
        return Verdict(FAILED, f"{reason} {line}".rstrip(), f"{markdown} {line}".rstrip())
    except (Exception, SystemExit) as error:
        text = describe_crash(error, answer)
        return Verdict(FAILED, text, text)
    return Verdict(PASSED, "", "")


def _folded_hints(exercise: Exercise) -> str:
    """Each hint folds inside the one before, so that they open one at a time."""
    text = f'Still stuck? Run `solution("{exercise.id}")` in a new cell.'
    for number, hint in reversed(list(enumerate(exercise.hints, start=1))):
        shown = exercise.as_markdown(hint)
        text = f"<details><summary>Hint {number}</summary>\n\n{shown}\n\n{text}\n\n</details>"
    return text
