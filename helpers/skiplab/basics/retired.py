"""What stored workbooks still call, although no lesson has it any more.

A student's workbook must run to its end with every later version of the package. So each of these
names shows a short notice in place of an error. The changelog lists them too.
"""

from typing import Any

from skiplab.basics.output import show_text

DIAGRAMS = {"diagram_new_input"}
PLAYGROUNDS = {"adapter_dial", "shattering"}
EXERCISES = {"roughness-by-hand"}

NOTICE = (
    "This part of the lesson has been removed from the course, and you can skip it. "
    "`skiplab reset LESSON` gives you today's lesson, and keeps this workbook aside."
)


def show_notice(*_arguments: Any) -> None:
    show_text(NOTICE, NOTICE)
