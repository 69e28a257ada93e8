"""The folders that users got from a release open with today's package.

Each archive holds what `skiplab copy` made at the commit in its name. From c7c361f's `my-teaching`,
all but five lessons have been deleted, as an instructor who shapes a course would.
"""

import shutil
from pathlib import Path

import pytest

from lesson_code import code_of, run_code
from notebook_files import edit, mark_as_run, only_open
from skiplab.basics import locations, retired
from skiplab.cli import main
from skiplab.course.copies.copying import copy_lessons, copy_short_path
from skiplab.course.copies.progress import lesson_to_open
from skiplab.course.folders import CORE
from skiplab.course.lesson import name_of, read_lesson
from skiplab.course.marking.homework import course_in
from skiplab.exercises.catalogue import exercises_by_lesson
from support import LESSONS

FOLDERS = ["df0d86e/my-course", "c7c361f/my-course", "c7c361f/my-teaching"]
# These lessons have no stored workbook.
ADDED_SINCE = {"photographs", "debugging", "a_language_model", "why_shortcuts_work"}
OLD, NEW = "07_convolutional_resnets.ipynb", "06_convolutional_resnets.ipynb"


def contents_of(folder):
    return {path.name: path.read_bytes() for path in locations.lessons(folder)}


@pytest.mark.parametrize("kind", FOLDERS)
def test_a_folder_follows_the_new_numbers_with_every_edit_kept(released, tmp_path, kind):
    mine = shutil.copytree(released / kind, tmp_path / "mine")
    is_instructors = kind.endswith("teaching")
    had = {name_of(file) for file in contents_of(mine)}
    edit(mine / OLD, "· Convolutional ResNets\n", "· My own title\n")
    mark_as_run(mine / "02_residual_mlp.ipynb", "import torch")
    only_open(mine / "06_gradients.ipynb")
    (mine / "notes.txt").write_text("my notes")
    before = contents_of(mine)

    assert f"{OLD} is now {NEW}" in copy_lessons(mine)
    copy_lessons(tmp_path / "new", is_instructors)
    expected = contents_of(tmp_path / "new")
    if is_instructors:  # What they deleted stays deleted.
        wanted = had | ADDED_SINCE
        expected = {file: text for file, text in expected.items() if name_of(file) in wanted}
    expected[NEW] = before[OLD]
    if kind == "c7c361f/my-course":
        expected["02_residual_mlp.ipynb"] = before["02_residual_mlp.ipynb"]
    after = contents_of(mine)
    assert after.keys() == expected.keys() and after[NEW] == before[OLD]
    assert [file for file in after if after[file] != expected[file]] == []
    assert (mine / "notes.txt").read_text() == "my notes"
    assert " is now " not in copy_lessons(mine) and contents_of(mine) == after


def test_an_edited_workbook_counts_as_its_lesson(released, tmp_path, capsys):
    mine = shutil.copytree(released / "c7c361f/my-course", tmp_path / "mine")
    mark_as_run(mine / OLD, "guess(1,")
    copy_lessons(mine)
    assert lesson_to_open(mine) == mine / NEW
    main(["progress", str(mine)])
    rows = [line for line in capsys.readouterr().out.splitlines() if line[:2].isdecimal()]
    assert [row.split()[0] for row in rows] == LESSONS
    assert [row.split()[0] for row in rows if "%, to section" in row] == [Path(NEW).stem]


@pytest.mark.parametrize("kind", ["df0d86e/my-course", "c7c361f/my-teaching"])
def test_an_instructors_older_lessons_still_make_every_edition(released, tmp_path, kind):
    term = shutil.copytree(released / kind, tmp_path / "term")
    (term / ".skiplab-copies.json").unlink()
    copy_lessons(tmp_path / "handout", lessons=term)
    assert contents_of(tmp_path / "handout").keys() == contents_of(term).keys()
    assert b"open the answer" not in (tmp_path / "handout" / OLD).read_bytes()
    assert "The short path is in" in copy_short_path(term, CORE)


def test_an_own_course_keeps_its_own_numbers(released, tmp_path):
    term = shutil.copytree(released / "c7c361f/my-teaching", tmp_path / "term")
    before = contents_of(term)
    copy_lessons(term, instructor=True, lessons=term)
    copy_lessons(term)
    assert contents_of(term) == before


@pytest.mark.parametrize("kind", FOLDERS[:2])
def test_each_exercise_still_belongs_to_its_lesson(released, kind):
    today = {name_of(name): found for name, found in exercises_by_lesson().items()}
    for path in locations.lessons(released / kind)[1:]:
        then = set(read_lesson(path, strict=False).exercises) - retired.EXERCISES
        assert set() < then <= {exercise.id for exercise in today[name_of(path)]}


def test_a_course_that_sets_a_retired_exercise_can_still_be_marked(released):
    course = course_in(released / "c7c361f/my-course")
    assert course["10_loss_landscapes"] == ["filter-normalise"]
    assert "gradient-agreement" in course["06_gradients"]


@pytest.mark.runs_lesson
@pytest.mark.parametrize("name", [name for name in LESSONS if name_of(name) not in ADDED_SINCE])
def test_a_stored_workbook_runs_with_its_guesses(released, name, capsys):
    stored = locations.lessons(released / "c7c361f/my-course")
    [path] = [path for path in stored if name_of(path) == name_of(name)]
    cells = [cell.replace('"?", among', '"A", among') for cell in code_of(path)]
    assert run_code(cells, short=True)
    guesses = sum("workbook.guess(" in cell for cell in cells)
    assert capsys.readouterr().out.count("Your guess: **A.**") == guesses > 0
