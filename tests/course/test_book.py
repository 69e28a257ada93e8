import base64
import importlib.metadata
import io
import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from book_pages import files_in
from notebook_files import edit
from own_course import make_course
from skiplab.cli import main
from skiplab.course.book.edition import edition_from
from support import lesson

pytest.importorskip("myst_nb", reason="the book needs the `book` extra")


@pytest.fixture
def lessons(tmp_path):
    stale = new_code_cell("print('fresh', 6 * 7)", outputs=[new_output("stream", text="stored 41")])
    notebook = new_notebook(cells=[new_markdown_cell("# A new lesson"), stale])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    (tmp_path / "lessons").mkdir()
    nbformat.write(notebook, tmp_path / "lessons" / "50_new.ipynb")
    return tmp_path / "lessons"


def build(lessons, *flags):
    return main(["build", "--lessons", str(lessons), "--out", str(lessons.parent / "out"), *flags])


def test_a_new_lesson_is_built_from_stored_outputs_or_fresh_ones(lessons):
    before = (lessons / "50_new.ipynb").read_bytes()
    for flags, text in [([], "stored 41"), (["--execute"], "fresh 42")]:
        assert build(lessons, "--instructor", *flags) == 0
        for page in ("50_new.html", "slides/50_new.html", "notebooks/50_new.ipynb"):
            assert text in (lessons.parent / "out" / page).read_text("utf-8")
    assert "A new lesson" in (lessons.parent / "out/index.html").read_text("utf-8")
    assert (lessons / "50_new.ipynb").read_bytes() == before


def test_a_lesson_that_cannot_run_here_keeps_its_stored_outputs(lessons, capsys):
    notebook = nbformat.read(lessons / "50_new.ipynb", 4)
    stop = "from skiplab.basics.errors import Unavailable\nraise Unavailable('No network.')"
    notebook.cells.append(new_code_cell(stop))
    nbformat.write(notebook, lessons / "50_new.ipynb")
    assert build(lessons, "--execute") == 0
    assert "keeps its stored outputs. No network." in capsys.readouterr().out
    assert "stored 41" in (lessons.parent / "out/50_new.html").read_text("utf-8")


def test_a_folder_with_other_files_is_left_alone(lessons, capsys):
    page = lessons.parent / "out" / "index.html"
    page.parent.mkdir()
    page.write_text("my own site")
    assert build(lessons) == 2
    assert "holds other files" in capsys.readouterr().err
    assert page.read_text() == "my own site"


def test_a_missing_extra_is_named_with_its_command(lessons, monkeypatch, capsys):
    def absent(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(importlib.metadata, "distribution", absent)
    assert build(lessons) == 2
    assert 'pip install -e ".[book]"' in capsys.readouterr().err


def add_lesson(path, *cells):
    nbformat.write(new_notebook(cells=[new_markdown_cell(f"# {path.stem}"), *cells]), path)


def test_the_table_of_symptoms_has_a_page_as_long_as_the_course_has_its_lesson(lessons):
    parts = lesson("08").cells
    table = next(cell for cell in parts if cell.source.startswith("## From symptom to cure"))
    add_lesson(lessons / "51_debugging.ipynb", table)
    out = lessons.parent / "out"
    assert build(lessons) == 0
    page = (out / "symptoms.html").read_text("utf-8")
    assert "<table" in page and "Softmax twice" in page and "51_debugging.html" in page
    assert "symptoms.html" in (out / "index.html").read_text("utf-8")

    (lessons / "51_debugging.ipynb").unlink()
    assert build(lessons) == 0
    assert not (out / "symptoms.html").exists()
    assert "symptom" not in (out / "index.html").read_text("utf-8").lower()


def test_pasted_and_neighbouring_pictures_reach_the_page_and_the_slides(lessons):
    (lessons / "my pictures").mkdir()
    Image.new("RGB", (7, 7)).save(beside := lessons / "my pictures" / "café.png")
    Image.new("RGB", (9, 9)).save(pasted := io.BytesIO(), "png")
    text = "![a](attachment:image.png) ![b](my%20pictures/café.png)"
    cell = new_markdown_cell(f'{text} <img src="my pictures/café.png"> `![c](code.png)`')
    cell.attachments = {"image.png": {"image/png": base64.b64encode(pasted.getvalue()).decode()}}
    add_lesson(lessons / "51_pictures.ipynb", cell)
    assert build(lessons, "--instructor") == 0
    for page in ("51_pictures.html", "slides/51_pictures.html"):
        page = lessons.parent / "out" / page
        sources = re.findall(r'<img[^>]* src="([^"]+)"', page.read_text("utf-8"))
        shown = [(page.parent / source).read_bytes() for source in sources]
        assert shown == [pasted.getvalue(), beside.read_bytes(), beside.read_bytes()]


def test_a_deleted_lesson_and_the_instructors_slides_leave_the_book_and_the_users_file_stays(
    lessons,
):
    out = lessons.parent / "out"
    add_lesson(lessons / "51_answers.ipynb", new_markdown_cell("Xylophone."))
    assert build(lessons, "--instructor", "--address", "https://example.org") == 0
    (lessons / "51_answers.ipynb").unlink()
    own = ["CNAME", "slides/51_answers.pdf", "pictures/logo.png", "notebooks/50_new-Copy1.ipynb"]
    for name in own:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("mine")
    assert build(lessons) == 0
    files = [path for path in out.rglob("*") if path.is_file()]
    assert not [path for path in files if b"xylophon" in path.read_bytes().lower()]
    assert [(out / name).read_text() for name in own] == ["mine"] * len(own)
    assert not [*out.glob("slides/*.html"), *out.glob("install/*")]


def test_a_lesson_runs_in_its_own_folder(lessons, monkeypatch):
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)  # Which only `start.py test` sets.
    (lessons / "mine.py").write_text("WORD = open('word.txt').read().upper()")
    (lessons / "word.txt").write_text("neighbour")
    add_lesson(lessons / "50_new.ipynb", new_code_cell("import mine; print(mine.WORD)"))
    assert build(lessons, "--execute") == 0
    assert "NEIGHBOUR" in (lessons.parent / "out/50_new.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (new_code_cell("1 / 0"), "ZeroDivisionError"),
        (new_markdown_cell("![](gone.png)"), "there is no file"),
        (new_markdown_cell("![](attachment:gone.png)"), "Paste it again"),
    ],
)
def test_an_error_names_its_lesson(lessons, capsys, cell, reason):
    add_lesson(lessons / "50_new.ipynb", cell)
    assert build(lessons, *["--execute"] * (cell.cell_type == "code")) == 2
    message = capsys.readouterr().err
    assert "50_new.ipynb" in message and reason in message


@pytest.mark.parametrize(
    "typed",
    [
        "https://Example.org/my course",
        " https://example.org/my%20course/ ",
        "HTTPS://example.org/my%20course/index.html",
    ],
)
def test_an_address_is_the_same_however_it_is_typed(typed):
    assert edition_from(False, typed, None).address == "https://example.org/my%20course/"


def test_an_address_holds_nothing_that_a_shell_would_run():
    address = edition_from(False, "https://example.org/$(ls);`ls`{1}\"'&", None).address
    assert re.fullmatch(r"https://example\.org/[\w%]+/", address)


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (["--address", "example.org/course"], "begin with https://"),
        (["--address", ""], "begin with https://"),
        (["--address", "http://example.org"], "begin with https://"),
        (["--address", "http://localhost.example.org"], "begin with https://"),
        (["--address", "https://me:secret@example.org"], "no password"),
        (["--address", "https://example.org/?page=1"], "no password, ? or #"),
        (["--colab", "https://github.com/me/course/tree/main"], "needs --address"),
        (["--address", "https://example.org", "--colab", "me/course"], "tree/BRANCH"),
    ],
)
def test_a_wrong_address_is_refused_before_anything_is_built(lessons, capsys, flags, cure):
    assert build(lessons, *flags) == 2
    assert cure in capsys.readouterr().err
    assert not (lessons.parent / "out").exists()


def test_a_students_book_of_an_own_course_publishes_no_answer_of_the_instructors(tmp_path, capsys):
    course = make_course(tmp_path / "term")
    (course / "grades.csv").write_text("ana,987654")
    edit(course / "02_residual_mlp.ipynb", "parameters = ...", "parameters = twenty_one")
    leaks = nbformat.read(course / "20_leaks.ipynb", 4)
    shown_in_class = new_output("stream", text="987654")
    leaks.cells.append(new_code_cell('solution("secret-number")', outputs=[shown_in_class]))
    leaks.cells.append(new_markdown_cell("A model answer.", metadata={"tags": ["answer"]}))
    nbformat.write(leaks, course / "20_leaks.ipynb")
    assert build(course) == 0
    assert "the students get our unsolved exercise" in capsys.readouterr().out
    published = files_in(tmp_path / "out")
    for secret in (b"987654", b"twenty_one", b"Likely guess"):
        assert not [name for name, content in published.items() if secret in content], secret
    for needed in ("mine.py", "course_exercises.py", "20_leaks.ipynb"):
        assert f"course.zip/course/{needed}" in published
    assert re.search(rb"The result</summary>\s*<p>A model answer", published["20_leaks.html"])

    shutil.copytree(course / "img", course / "private" / "img")
    edit(course / "20_leaks.ipynb", "(img/", "(private/img/")
    assert build(course) == 2
    assert "students get nothing from `private`" in capsys.readouterr().err
    edit(course / "20_leaks.ipynb", ", ...)", ", 987654)")
    assert build(course) == 2
    assert "This exercise looks solved" in capsys.readouterr().err
    assert files_in(tmp_path / "out") == published
