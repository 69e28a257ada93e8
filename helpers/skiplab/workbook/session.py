"""The workbook that this kernel runs: what it holds back, and the guesses made in it so far."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from skiplab.basics import locations
from skiplab.basics.errors import Unavailable
from skiplab.basics.files import make_folder, write_whole
from skiplab.course.editions.held_back import FOLDER, HeldBack


class Session:
    def __init__(self, identity: str | None = None) -> None:
        self._identity = identity
        # A workbook may have been moved into a folder inside the student's copy.
        near = [place / FOLDER for place in (Path.cwd(), *Path.cwd().parents)]
        self._folder = next(filter(Path.is_dir, near), near[0])
        self._guesses_file = self._folder / f"{identity}.json"
        self.guesses: dict[str, str] = {}
        with suppress(OSError, ValueError):  # The guesses are in their cells too.
            self.guesses = json.loads(self._guesses_file.read_bytes())

    def save_guesses(self) -> None:
        with suppress(ValueError):  # In a read-only folder, they last until the next restart.
            if self._identity:
                make_folder(self._folder)
                write_whole(self._guesses_file, json.dumps(self.guesses).encode())

    @cached_property
    def held_back(self) -> HeldBack:
        """The results and explanations that the workbook hides until the student has earned them.

        They are read from the workbook's hidden folder or, if that is missing, from the lesson
        itself.
        """
        from skiplab.course.editions.workbooks import workbook_of
        from skiplab.course.lesson import name_of, read_lesson

        if self._identity is None:
            raise Unavailable("Run this workbook's first code cell, and then this cell again.")
        name = self._identity.rpartition("-")[0]
        for pattern in (f"{self._identity}.gz", f"{name}-????????.gz"):
            for file in self._folder.glob(pattern):
                return HeldBack.from_bytes(file.read_bytes())
        for path in locations.lessons():
            if name_of(path) == name:
                return workbook_of(read_lesson(path))[1]
        raise Unavailable(
            f"This workbook's explanations are in the hidden folder `{FOLDER}`, which came with it "
            "and is not here. Move the workbook back into the folder that you were given. If it "
            "comes from the course's book, that folder is in the download of all the workbooks."
        )


current = Session()
