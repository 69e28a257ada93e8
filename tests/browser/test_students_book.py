"""The student's book, from its first page to a marked hand-in."""

import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from book_pages import assert_has_its_figures, assert_sound, files_in, visit
from colab_like import colab_like
from hand_ins import rows_of
from notebook_files import edit
from skiplab import workbook
from skiplab.cli import main
from skiplab.course import parts
from skiplab.course.lesson import read_lesson
from skiplab.course.marking.needed_cells import without_installs
from skiplab.course.notebooks.reading import as_bytes, code_cells, read_notebook, records
from support import LESSONS, lesson, path_of

pytestmark = pytest.mark.xdist_group("student's book")  # So that it is built once.

SECOND = "02_residual_mlp"
ON_GITHUB = "https://github.com/owner/course/tree/workbooks"
RUN_AND_SAVE = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
nbclient.execute(notebook)
nbformat.write(notebook, sys.argv[1])
"""
# It ends as the browser would upload a photograph to lesson 6's playground, in ipywidgets 7.
LAST_CELL = """
import IPython, ipywidgets, matplotlib.cbook, skiplab, torch
look_at = lambda photograph: (photograph, {f"{photograph.shape[-1]}-wide": 1.0})
namer = skiplab.playgrounds.photo_namer(look_at, torch.zeros(3, 5, 5))
portrait = matplotlib.cbook.get_sample_data("grace_hopper.jpg").read()
upload = namer.controls["uploads"]
upload.set_state({"metadata": [{"name": "me.jpg"}], "data": [memoryview(portrait)]})
upload.set_state({"_counter": 1})
assert "512-wide" in namer.picture.description, namer.picture.description
print(IPython.__version__, ipywidgets.__version__, skiplab.__file__, torch.__file__)
"""


@pytest.fixture(scope="module")
def published(browser, tmp_path_factory):
    """The book's folder, and its address on a server of our own."""
    pytest.importorskip("myst_nb", reason="the book needs the `book` extra")
    site = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        book, address = site / "our course", f"http://127.0.0.1:{server.server_port}/our%20course/"
        assert main(["build", "--out", str(book), "--address", address, "--colab", ON_GITHUB]) == 0
        yield book, address
        server.shutdown()


@pytest.fixture
def book(published):
    return published[0]


@pytest.mark.parametrize("name", ["index", "search", "symptoms", "glossary", "playground"])
def test_the_other_pages_are_sound(page, book, name):
    assert_sound(page, book / f"{name}.html")


@pytest.mark.parametrize("name", LESSONS)
def test_a_result_shows_only_after_its_guess_and_the_page_fits_a_phone(page, book, name):
    page.set_viewport_size({"width": 375, "height": 700})
    assert_sound(page, book / f"{name}.html")
    assert_has_its_figures(page, lesson(name))
    on_colab = f"https://colab.research.google.com/github/owner/course/blob/workbooks/{name}.ipynb"
    assert page.get_by_role("link", name="Open in Colab").get_attribute("href") == on_colab

    whole = read_lesson(path_of(name))
    predictions = whole.each(parts.Prediction)
    assert page.locator(".prediction").count() == len(predictions)
    claims = page.get_by_text("Claim held:")
    assert claims.count() == len(list(records(whole.notebook, "claim")))
    assert claims.locator("visible=true").count() == 0
    for prediction, shown in zip(predictions, page.locator(".prediction").all(), strict=True):
        outcome = page.locator(f"#outcome-{prediction.number}")
        assert not outcome.is_visible()
        assert shown.locator("li button").count() == len(prediction.options)
        shown.locator(f"button[value={prediction.letter}]").click()
    for before_any_question in page.locator("details[data-waits-for=''] > summary").all():
        before_any_question.click()
    assert page.locator("details.result:not([open])").count() == 0
    assert page.get_by_text("You were right.").count() == len(predictions)
    assert claims.locator("visible=false").count() == 0
    assert page.locator("details:not(.result)[open]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_reader_guesses_wrong_by_keyboard_skips_and_opens_a_solution(page, book):
    visit(page, book / f"{LESSONS[0]}.html")
    chart = page.get_by_alt_text(re.compile("untrained"))
    summary = page.get_by_text("Make a guess before you run an experiment.")
    assert not chart.is_visible()
    page.get_by_role("button", name="About 30%.").focus()
    for key in ("Tab", "Enter", "Tab", "Enter"):  # The second press comes too late to count.
        page.keyboard.press(key)
    assert chart.is_visible() and not summary.is_visible()
    page.get_by_role("link", name="Jump to the answer.").click()
    said = page.locator("#outcome-1").inner_text()
    assert "Your guess is B. ✘ That was not right." in said and "C. About 90%." in said
    page.get_by_role("button", name="Skip this guess").last.click()
    assert "You made no guess." in page.locator("#outcome-2").inner_text() and summary.is_visible()

    visit(page, book / f"{SECOND}.html")
    solution = page.locator("details", has_text="2128").first
    assert "2128" not in solution.inner_text()
    solution.get_by_text("The solution").click()
    assert "2128" in solution.inner_text()


def test_no_file_has_a_presenters_note_and_the_downloads_are_workbooks(published):
    book, address = published
    files = files_in(book)
    notes = [part for name in LESSONS for part in read_lesson(path_of(name)).each(parts.Note)]
    assert all("Likely guess" in note.cell.source for note in notes)
    with_notes = [name for name, content in files.items() if b"Likely guess" in content]
    assert [Path(name).name for name in with_notes] == ["lesson.py"]  # The code that finds them.
    for name in LESSONS:
        downloaded = read_lesson(book / "notebooks" / f"{name}.ipynb")
        assert downloaded.is_workbook and not list(records(downloaded.notebook, "claim"))

    texts = b"".join(
        files[name] for name in files if name.startswith(("notebooks/", "install/files"))
    )
    links = set(re.findall(r"\]\(((?:http://127|\d\d_)[^)]*)\)", texts.decode()))
    pages = [f"{address}{name}.html" for name in LESSONS]
    assert set(pages[1:]) <= links <= set(pages)


def test_the_zip_is_a_copy_that_the_commands_accept(book, tmp_path, capsys):
    shutil.unpack_archive(book / "course.zip", tmp_path)
    edit(path := tmp_path / "course" / f"{SECOND}.ipynb", "parameters = ...", "parameters = 1")
    assert main(["reset", "2", str(tmp_path / "course")]) == 0
    assert path.read_bytes() == (book / "notebooks" / path.name).read_bytes()


def test_fetching_overwrites_nothing_and_a_failure_lets_the_student_go_on(
    published, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    for missing in ("install/gone.zip", "index.html"):
        workbook.fetch_files(published[1] + missing)
        assert "could not be fetched" in capsys.readouterr().out
    workbook.fetch_files(f"{published[1]}install/files.zip")
    first, second, *others = sorted((tmp_path / ".skiplab").iterdir())
    first.write_text("mine")
    second.unlink()
    workbook.fetch_files(f"{published[1]}install/files.zip")
    assert first.read_text() == "mine" and second.exists() and len(others) == len(LESSONS) - 2


@pytest.mark.installs
def test_from_the_first_page_to_a_marked_hand_in_with_no_clone(page, published, tmp_path):
    page.goto(published[1])
    playground = page.get_by_role("link", name="Train two networks in your browser")
    assert playground.bounding_box()["y"] < 500
    playground.click()
    page.get_by_role("link", name="Read the lesson.").click()
    page.get_by_role("heading", name="Degradation").first.wait_for()
    page.get_by_role("link", name="The residual block").first.click()
    with page.expect_download() as saving:
        page.get_by_role("link", name="Workbook", exact=True).click()
    path = tmp_path / "ana" / saving.value.suggested_filename
    saving.value.save_as(path)

    edit(path, 'guess(1, "?"', 'guess(1, "A"')
    edit(path, "parameters = ...", "parameters = 2128")
    notebook = read_notebook(path)
    notebook.cells.append(new_code_cell(LAST_CELL))
    path.write_bytes(as_bytes(notebook))
    python = colab_like(tmp_path)
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    settings["PATH"] = f"{python.parent}{os.pathsep}{settings['PATH']}"
    ran = subprocess.run(
        [python, "-c", RUN_AND_SAVE, path], cwd=path.parent, env=settings, capture_output=True
    )
    assert ran.returncode == 0, ran.stderr.decode()[-3000:]

    notebook = read_notebook(path)
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert not [output.evalue for output in outputs if output.output_type == "error"]
    ipython, widgets, course, pytorch = outputs[-1].text.split()
    assert (ipython, widgets) == ("7.34.0", "7.7.1")
    assert Path(course).is_relative_to(tmp_path / "env")
    assert Path(pytorch).is_relative_to(tmp_path / "lent")
    shown = "\n".join(output.get("data", {}).get("text/markdown", "") for output in outputs)
    assert "Your guess: **A.**" in shown and "Try this." in shown
    assert {claim["status"] for claim in records(notebook, "claim")} == {"held"}

    on_colab = settings | {"COLAB_RELEASE_TAG": "test"}
    doctor = subprocess.run([python, "-m", "skiplab", "doctor"], env=on_colab, capture_output=True)
    assert b"All is well" in doctor.stdout, doctor.stdout.decode()

    (hand_ins := tmp_path / "hand-ins").mkdir()
    shutil.copy(path, hand_ins / "ana.ipynb")
    assert (
        main(["check", str(hand_ins), "--only", "2", "--grades", str(tmp_path / "grades.csv")]) == 0
    )
    [row] = rows_of(tmp_path / "grades.csv")
    assert (row["student"], row["points"]) == ("ana", "1")
    assert not re.search("pip|fetch_files", without_installs(code_cells(notebook)[0].source))
