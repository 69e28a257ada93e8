"""A released workbook is marked out of the exercises that it had, with no flag."""

import shutil
from pathlib import Path

import nbformat
import pytest

from hand_ins import grades, type_in
from notebook_files import edit
from skiplab.basics import locations, retired
from skiplab.course.lesson import name_of, read_lesson
from skiplab.course.marking.earlier_versions import never_given
from skiplab.course.marking.homework import course_in
from skiplab.course.notebooks.reading import code_cells
from support import workbook


@pytest.mark.parametrize("commit", ["df0d86e", "c7c361f"])
def test_each_workbook_is_excused_just_the_exercises_added_since(released, commit):
    today = {name_of(lesson): set(ids) for lesson, ids in course_in(None).items()}
    for path in locations.lessons(released / commit / "my-course")[1:]:
        lesson = read_lesson(path, strict=False)
        sources = [cell.source for cell in code_cells(lesson.notebook)]
        had = set(lesson.exercises)
        assert never_given(had, sources) == today[name_of(path)] - had, path.name


def test_old_and_new_workbooks_are_each_marked_out_of_their_own(
    released, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    shutil.copy(released / "c7c361f/my-course/10_loss_landscapes.ipynb", "in/Old.ipynb")
    nbformat.write(workbook("16"), "in/Trimmed.ipynb")
    edit(Path("in/Trimmed.ipynb"), 'check("slope-of-a-ripple",', 'check("roughness-by-hand",')
    for name in ("Old", "Trimmed"):
        answer = "return direction / direction.norm(dim=1)[:, None] * weight.norm(dim=1)[:, None]"
        edit(Path(f"in/{name}.ipynb"), "return ...", answer)

    rows = grades("in", "--feedback", "feedback")
    old, trimmed = rows["Old"], rows["Trimmed"]
    assert (old["points"], old["possible"], old["16 slope-of-a-ripple"]) == ("1", "1", "")
    assert "marked without slope-of-a-ripple" in old["note"]
    assert (trimmed["points"], trimmed["possible"]) == ("1", "2")
    assert "1 of 1 checked exercises" in Path("feedback/Old feedback.txt").read_text("utf-8")
    assert "give --lessons" not in capsys.readouterr().out

    # A score that the instructor gives for it counts on both sides.
    type_in("Old", {"16 slope-of-a-ripple": "0.5"})
    old = grades("in/Trimmed.ipynb")["Old"]
    assert (old["points"], old["possible"]) == ("1.5", "2")


def test_a_late_old_workbook_fits_into_an_old_grades_file(released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [gone] = retired.EXERCISES
    headings = f"student,id,points,possible,10 filter-normalise,10 {gone},open investigation,note"
    Path("grades.csv").write_text(f"{headings}\nEarly,,2,2,1,1,,\n")
    shutil.copy(released / "c7c361f/my-course/10_loss_landscapes.ipynb", "Late.ipynb")
    rows = grades("Late.ipynb")
    marks = {name: (row["points"], row["possible"]) for name, row in rows.items()}
    assert marks == {"Early": ("2", "2"), "Late": ("0", "1")}
