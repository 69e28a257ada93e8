"""The functions that a workbook's cells call, to take guesses and show results and progress."""

from pathlib import Path

from skiplab.basics.interrupts import let_imports_finish
from skiplab.basics.output import show_text
from skiplab.workbook import session
from skiplab.workbook.fetching import fetch_files
from skiplab.workbook.guesses import explain, guess, reveal
from skiplab.workbook.results import result, yours_or_ours

__all__ = [
    "begin",
    "explain",
    "fetch_files",
    "guess",
    "progress",
    "result",
    "reveal",
    "yours_or_ours",
]


def begin(identity: str | None = None) -> None:
    """Say which workbook this is, so that its results and your earlier guesses can be found."""
    let_imports_finish()
    session.current = session.Session(identity)


def progress() -> None:
    """Show how far you have got in each lesson of this folder, as it was last saved."""
    from skiplab.course.copies.ledger import Ledger
    from skiplab.course.copies.progress import show_progress

    if Ledger(Path()).lessons():
        show_progress(Path())
    else:
        text = "In your own copy of the course, this cell shows a table of your progress."
        show_text(text, text)
