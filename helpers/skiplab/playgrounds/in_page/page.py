"""The playground as one HTML file, which works from a folder and inside a notebook."""

import base64
import json
from collections.abc import Mapping
from html import escape
from pathlib import Path
from string import Template

from skiplab.playgrounds.in_page.presets import PRESETS, Preset

FILES = Path(__file__).parent


def page_html(links: Mapping[str, str]) -> str:
    """Return the page. `links` has the address of each lesson by its name, and of the "index".

    A link that is not given is left out.
    """
    # A page in a folder may not load modules from files, so each module's address holds its code.
    modules = {file.stem: _address_holding(file) for file in sorted(FILES.glob("*.js"))}
    return Template((FILES / "page.html").read_text("utf-8")).substitute(
        style=(FILES / "page.css").read_text("utf-8"),
        modules=json.dumps({"imports": modules}),
        home=_link(links.get("index"), "Back to the course"),
        buttons="\n".join(map(_button, PRESETS)),
        stories="\n".join(_story(preset, links.get(preset.lesson)) for preset in PRESETS),
    )


def _address_holding(file: Path) -> str:
    code = base64.b64encode(file.read_bytes()).decode()
    return f"data:text/javascript;charset=utf-8;base64,{code}"


def _link(address: str | None, words: str) -> str:
    return f'<a href="{escape(address)}">{words}</a>' if address else ""


def _button(preset: Preset) -> str:
    return f'<button id="{preset.id}" value="{escape(preset.settings)}">{preset.title}</button>'


def _story(preset: Preset, lesson: str | None) -> str:
    link = _link(lesson, "Read the lesson.")
    text = f"<b>{preset.title}.</b> {escape(preset.story)} {link}"
    return f'<p id="{preset.id}-story" class="story" hidden>{text}</p>'
