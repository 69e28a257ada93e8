"""The playground that trains in the page, used as a reader uses it."""

import re

import pytest

from lab_page import cell_with, open_lesson
from skiplab.playgrounds.in_page.page import page_html

DEFAULTS = (
    "#depth=32&width=16&shortcut=1&scale=1&zero=false&norm=batch&rate=0.003&data=spirals&seed=1"
)


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def address(page, tmp_path):
    """The playground in a folder. No test may cause an error in it, or a request to any host."""
    (tmp_path / "playground.html").write_text(page_html({"degradation": "05.html"}), "utf-8")
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    yield (tmp_path / "playground.html").as_uri()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def per_cent_wrong(page, network):
    return int(page.locator(f"#{network}-score").inner_text().partition("%")[0])


def picture(page, id):
    return page.locator(f"#{id}").evaluate("canvas => canvas.toDataURL()")


def test_it_shows_the_difference_with_no_click(page, address):
    page.goto(address)
    page.wait_for_function("Number(document.getElementById('steps').textContent) >= 300")
    button(page, "Pause").click()
    assert per_cent_wrong(page, "residual") < 10 and per_cent_wrong(page, "plain") > 25
    assert picture(page, "plain-answers") != picture(page, "residual-answers")
    for chart, points in [("losses", 30), ("activations", 33), ("gradients", 33)]:
        for network in ("plain", "residual"):
            curve = page.locator(f"#{chart} path.{network}").get_attribute("d")
            assert len(re.findall("[ML]", curve)) >= points
    assert page.get_by_role("link", name="Read the lesson.").get_attribute("href") == "05.html"


def test_settings_made_by_keyboard_reach_another_reader_through_the_address(page, address, expect):
    page.goto(f"{address}#depth=3")
    for _ in range(6 + 3 + 1 + 1):  # The presets, three buttons, the blocks, and the first slider.
        page.keyboard.press("Tab")
    for keys in ["ArrowRight", "Home", "ArrowLeft", "ArrowDown", "m", "End", "Home", "Space"]:
        page.keyboard.press(keys)
        page.keyboard.press("Tab")
    settings = "depth=4&width=2&shortcut=2&scale=0&zero=true&norm=layer&rate=0.001&data=moons"
    expect(page).to_have_url(f"{address}#{settings}&seed=1")
    expect(button(page, "Train")).to_be_visible()

    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_label("Normalisation")).to_have_value("layer")
    expect(other.get_by_label("Branches start at zero")).to_be_checked()
    expect(other.locator("#steps")).to_have_text("1000")
    assert other.locator("#plain-score").inner_text() == page.locator("#plain-score").inner_text()


@pytest.mark.parametrize(
    "nonsense",
    [
        "depth=1e9&width=-3&rate=NaN&shortcut=Infinity&scale=&seed=0.5&zero=maybe",
        "data=constructor&__proto__=1&norm=<img src=x onerror=alert(1)>&<b>=1&%",
    ],
)
def test_a_nonsensical_address_gives_the_defaults_and_says_so(page, address, expect, nonsense):
    page.goto(f"{address}#{nonsense}")
    expect(page).to_have_url(address + DEFAULTS)
    expect(page.locator("#notice")).to_contain_text("made no sense")
    assert page.locator("#notice *").count() == 0

    page.goto(f"{address}#Depth=7&Data=Rings&rate=2e-3")  # As a person types it, in the same tab.
    expect(page.locator("#blocks button")).to_have_count(7)
    expect(page.get_by_label("Data")).to_have_value("rings")
    expect(page.locator("#rate-value")).to_have_text("0.002")
    expect(page.locator("#notice")).to_be_empty()


def test_a_presets_story_stays_while_the_reader_follows_it(page, address, expect):
    page.goto(f"{address}#depth=1")
    button(page, "Half a shortcut").click()
    for _ in range(10):
        page.get_by_label("Shortcut's strength").press("ArrowRight")
    expect(page).to_have_url(address + DEFAULTS)
    expect(page.locator(".story:visible")).to_contain_text("Half a shortcut.")


def test_a_run_that_overflows_says_so_and_the_other_goes_on(page, address, expect):
    page.goto(f"{address}#depth=100&width=4&shortcut=2&norm=none&rate=0.0001")
    expect(page.get_by_role("alert")).to_contain_text("The residual network overflowed at step 1")
    expect(page.locator("#steps")).not_to_have_text("0")
    expect(page.locator("#plain-score")).to_contain_text("% wrong")
    assert "NaN" not in page.locator("main").inner_html()
    page.get_by_label("Depth").press("Home")
    expect(page.locator("#overflow")).to_be_empty()


def test_a_block_is_deleted_and_put_back_by_mouse_and_by_keyboard(page, address, expect):
    page.goto(f"{address}#depth=4&data=moons&norm=none")
    expect(page.locator("#steps")).to_have_text("1000")
    score = page.locator("#plain-score")
    whole = score.inner_text()
    button(page, "Delete block 1").click()
    expect(score).not_to_have_text(whole)
    for key in ("ArrowLeft", "Enter"):  # There is no block to the left.
        page.keyboard.press(key)
    expect(score).to_have_text(whole)

    button(page, "Train").click()
    button(page, "Delete block 1").focus()
    for key in ("ArrowRight", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#blocks [aria-pressed=true]")).to_have_text("3")
    expect(button(page, "Train")).to_be_visible()
    button(page, "Reset").click()
    expect(page.locator("#steps")).to_have_text("0")
    expect(page.locator("#blocks [aria-pressed=true]")).to_have_count(0)


def test_the_points_move_from_block_to_block(page, address, expect):
    page.goto(f"{address}#depth=3&data=moons")
    expect(page.locator("#steps")).to_have_text("1000")
    button(page, "Play").click()
    expect(page.locator("#place-value")).to_have_text("after block 1")
    slider = page.get_by_label("Blocks that the points have passed")
    slider.press("Home")
    expect(page.locator("#place-value")).to_have_text("at the input")
    assert picture(page, "plain-journey") == picture(page, "residual-journey")
    slider.press("End")
    assert picture(page, "plain-journey") != picture(page, "residual-journey")
    page.get_by_label("Depth").press("ArrowRight")
    expect(page.locator("#place-value")).to_have_text("after block 4")


def test_the_largest_network_fits_a_phone_and_follows_either_theme(page, address, expect):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{address}#depth=100&width=32")
    expect(page.locator("#plain-score")).to_contain_text("% wrong")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 20, 22)")
    page.evaluate("localStorage.setItem('theme', 'light')")  # What the book's switch does.
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_it_trains_in_lesson_0_and_is_not_saved_with_it(page, lab, tmp_path, expect):
    path = tmp_path / "course" / "00_start_here.ipynb"
    open_lesson(page, lab, path.stem)
    for text in ("import torch", "playgrounds.two_networks"):
        cell = cell_with(page, path, text)
        cell.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+Enter")
    frame = cell.frame_locator("iframe")
    button(frame, "Delete a block").click()
    expect(frame.locator("#blocks button")).to_have_count(20)
    expect(frame.locator("#residual-score")).to_contain_text(re.compile("^0% wrong"))
    cell.locator(".cm-content").click()
    with page.expect_response(
        lambda response: response.request.method == "PUT" and path.name in response.url
    ):
        page.keyboard.press("ControlOrMeta+s")
    saved = path.read_text("utf-8")
    assert "Run this cell to train" in saved and "srcdoc" not in saved
