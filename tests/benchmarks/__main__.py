"""`python start.py bench`. docs/performance.md has the method and the current figures."""

import argparse
import os
import platform
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # For reading a lesson's code.

import deep_speed
import diagnoses
import language_speed
import lesson_budgets
import marking_speed
import page_speed
import photographs_speed
import redraws
import scaling
import speed
import torch

from skiplab import get_device

PARTS = ("speed", "deep", "scaling", "lessons", "playgrounds", "page", "marking")
PARTS += ("photographs", "language", "diagnose")


def main():
    parser = argparse.ArgumentParser(prog="python start.py bench", description=__doc__)
    parser.add_argument("--only", choices=[*PARTS, "ninety"], help="one part")
    only = parser.parse_args().only
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python "
        f"{platform.python_version()}, torch {torch.__version__}, {torch.get_num_threads()} "
        f"threads, device {get_device()}",
        flush=True,
    )
    if only in (None, "speed", "lessons"):
        reference = speed.report(with_ours=only != "lessons")
    if only in (None, "deep"):
        deep_speed.report()
    if only in (None, "scaling"):
        scaling.report()
    if only in (None, "lessons"):
        lesson_budgets.report(reference)
    if only in (None, "playgrounds"):
        redraws.report()
    if only in (None, "page"):
        page_speed.report()
    if only in (None, "marking"):
        marking_speed.report()
    if only in (None, "photographs"):
        photographs_speed.report()
    if only in (None, "language"):
        language_speed.report()
    if only in (None, "diagnose"):
        diagnoses.report()
    if only == "ninety":  # It takes too long to be run unasked.
        photographs_speed.report_long_run()


if __name__ == "__main__":
    main()
