"""The instructor's book, with its slides."""

from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from book_pages import assert_has_its_figures, assert_sound, visit
from lesson_code import code_of
from skiplab.cli import main
from skiplab.course.editions.short_path import short_path
from skiplab.course.folders import SHORT_PATHS
from skiplab.course.lesson import lesson_of
from skiplab.course.notebooks.reading import read_notebook
from skiplab.course.slides import slides_of
from support import LESSONS, in_tiers, lesson, path_of

pytestmark = pytest.mark.xdist_group("book")  # So that it is built once.

PATHS = {path.tag: path for path in SHORT_PATHS}
SHORT_DECKS = [f"{tag}/{name}" for tag in PATHS for name in LESSONS if code_of(path_of(name), tag)]
DECKS = [*(f"slides/{name}" for name in LESSONS), *SHORT_DECKS]
A_LESSON = in_tiers(LESSONS, ["02"])  # The student's book tests the text of all of them.
PAGES = ["index", *A_LESSON]


@pytest.fixture(scope="module")
def book(browser, tmp_path_factory):
    pytest.importorskip("myst_nb", reason="the book needs the `book` extra")
    out = tmp_path_factory.mktemp("the book é")
    assert main(["build", "--instructor", "--out", str(out)]) == 0
    return out


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_no_broken_link_raw_tex_or_request_to_another_host(page, book, name):
    assert_sound(page, book / f"{name}.html")


@pytest.mark.parametrize("name", A_LESSON)
def test_a_lesson_has_its_figures_and_its_notebook_and_no_presenters_notes(page, book, name):
    visit(page, book / f"{name}.html")
    assert_has_its_figures(page, lesson(name))
    assert "Presenter's note" not in page.content().replace("’", "'")
    assert read_notebook(book / "notebooks" / f"{name}.ipynb").cells == lesson(name).cells


@pytest.mark.parametrize("deck", DECKS)
def test_a_deck_has_the_live_slides_numbers_and_each_slide_fits(page, book, deck):
    folder, name = deck.split("/")
    whole = lesson_of(lesson(name))
    slides = slides_of(lesson_of(short_path(whole, PATHS[folder])) if folder in PATHS else whole)
    assert_sound(page, book / f"{deck}.html")
    sheet = page.locator("section.present .sheet")
    for number, slide in enumerate(slides, start=1):
        assert page.locator(".slide-number").inner_text().split() == [
            *(str(number), "/", str(len(slides)))
        ]
        assert sheet.locator("h1, h2, h3").first.inner_text().startswith(slide.title[:8])
        for _ in range(sheet.locator(".fragment").count()):
            page.keyboard.press("PageDown")
        hidden, text = sheet.evaluate("s => [s.scrollHeight - s.clientHeight, s.innerText]")
        assert hidden <= 2 and "Likely guess" not in text, (number, hidden)
        if number < len(slides):  # One more would open the next lesson.
            page.keyboard.press("PageDown")
    assert page.evaluate("Reveal.isLastSlide()")
    assert page.locator("aside.notes").count() > 0


def test_the_first_page_lists_each_short_paths_decks_in_order(page, book):
    visit(page, book / "index.html")
    links = page.locator("#presenting li a").all()
    assert [link.get_attribute("href") for link in links] == [f"{d}.html" for d in SHORT_DECKS]


def test_a_large_picture_makes_room_for_the_rest_of_its_slide(page, book, tmp_path):
    Image.new("RGB", (1200, 750)).save(tmp_path / "large.png")
    text = new_markdown_cell("# Mine\n\nOne line.\n\n![large](large.png)")
    cells = [text, new_code_cell("a = 1\nb = 2")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "01_mine.ipynb")
    assert (
        main(["build", "--instructor", "--lessons", str(tmp_path), "--out", str(tmp_path / "book")])
        == 0
    )
    visit(page, tmp_path / "book" / "slides" / "01_mine.html")
    sheet = page.locator("section.present .sheet")
    picture, code = (sheet.locator(part).bounding_box() for part in ("img", "pre"))
    assert picture["height"] > 200 and picture["y"] + picture["height"] <= code["y"]
    assert sheet.evaluate("s => s.scrollHeight - s.clientHeight") <= 2


def test_a_slide_is_reached_by_its_number(page, book):
    visit(page, book / f"{DECKS[-1]}.html")
    page.keyboard.press("g")
    page.keyboard.type("8", delay=100)
    page.keyboard.press("Enter")
    page.locator(".slide-number-a", has_text="8").wait_for()


def test_a_notebook_is_saved_from_a_book_in_a_folder(page, book):
    visit(page, book / f"{LESSONS[2]}.html")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Notebook", exact=True).click()
    assert saving.value.suggested_filename == f"{LESSONS[2]}.ipynb"
    assert read_notebook(Path(saving.value.path())).cells == lesson(LESSONS[2]).cells


def test_search_works_from_a_folder(page, book):
    page.goto(f"{(book / 'search.html').as_uri()}?q=broadcasting")
    page.locator("ul.search").get_by_text("The residual block").first.wait_for()
