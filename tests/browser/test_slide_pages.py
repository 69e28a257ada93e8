"""The book's slides, for outputs and links that the course's own lessons do not have."""

import base64
import io

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from skiplab.course.book.slide_pages import slide_page

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><text y="20">é</text></svg>'
PLAIN = "<b>bold</b> & </pre> *stars* for $5 or $6"
ELSEWHERE = "https://example.org/lesson.ipynb"


def showing(form, content):
    data = {"text/plain": "<the text form>", form: content}
    return new_code_cell("hidden_code()", outputs=[new_output("display_data", data)])


@pytest.fixture
def open_deck(page, tmp_path):
    """Writes two decks into a book's folder, with the book's scripts, and opens the first."""
    pytest.importorskip("myst_nb", reason="the book needs the `book` extra")
    from skiplab.course.book.edition import Edition
    from skiplab.course.book.pages import copy_fixed_files

    copy_fixed_files(tmp_path, Edition(is_instructors=True))
    (tmp_path / "static").rename(tmp_path / "_static")
    folder = tmp_path / "slides"
    folder.mkdir()

    def open_deck(*cells):
        first = slide_page(new_notebook(cells=list(cells)), "First", "04_next one.ipynb")
        second = slide_page(new_notebook(cells=[new_markdown_cell("# Onward")]), "Onward")
        (folder / "01_first.html").write_text(first, "utf-8")
        (folder / "04_next one.html").write_text(second, "utf-8")
        page.goto((folder / "01_first.html").as_uri())
        page.evaluate("MathJax.startup.promise")
        return page.locator("section.present")

    return open_deck


def test_figures_and_tables_are_kept_in_each_form(open_deck):
    Image.new("RGB", (30, 30)).save(photograph := io.BytesIO(), "jpeg")
    slide = open_deck(
        new_markdown_cell("# Forms"),
        showing("image/svg+xml", SVG),
        showing("image/jpeg", base64.b64encode(photograph.getvalue()).decode()),
        showing("text/html", "<table><tr><td>93.7</td></tr></table>"),
    )
    assert slide.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [40, 30]
    assert slide.locator("td").inner_text() == "93.7"
    assert "text form" not in slide.inner_text() and "hidden_code" not in slide.inner_text()


def test_plain_text_stays_text_and_a_formula_is_typeset(open_deck):
    outputs = [
        new_output("stream", text=f"\x1b[31m{PLAIN}\x1b[0m"),
        new_output("execute_result", {"text/plain": PLAIN}),
        new_output("error", ename="ValueError", evalue=PLAIN, traceback=[]),
        new_output("display_data", {"text/plain": "x", "text/latex": "$a<b$"}),
    ]
    slide = open_deck(new_markdown_cell("# Text"), new_code_cell("run()", outputs=outputs))
    assert slide.locator(".sheet > pre").all_inner_texts() == [PLAIN] * 3
    assert slide.locator("mjx-container").count() == 1


def test_a_link_and_the_last_slide_lead_to_a_lessons_slides(page, open_deck):
    links = f"# Links\n\n[A section](04_next%20one.ipynb#Part-2), [the web]({ELSEWHERE})"
    fragment = new_markdown_cell("At last", metadata={"slideshow": {"slide_type": "fragment"}})
    slide = open_deck(new_markdown_cell(links), fragment)
    assert slide.get_by_role("link", name="the web").get_attribute("href") == ELSEWHERE
    slide.get_by_role("link", name="A section").click()
    page.get_by_role("heading", name="Onward").wait_for()

    page.go_back()
    slide.get_by_role("link", name="next: lesson 4").wait_for()
    page.keyboard.press("PageDown")
    slide.locator(".fragment.visible").wait_for()
    page.keyboard.press("PageDown")
    page.get_by_role("heading", name="Onward").wait_for()
