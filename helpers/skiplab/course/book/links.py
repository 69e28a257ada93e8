"""The links from the book's first page, and from the top of each lesson, to what goes with it."""

from html import escape
from pathlib import Path
from urllib.parse import quote

from skiplab.course.book.downloads import DOWNLOADS
from skiplab.course.book.edition import Edition

PLAYGROUND = "playground.html"


def page_of(file: str) -> str:
    return f"{quote(Path(file).stem)}.html"


def link_to_slides(folder: str, file: str, words: str) -> str:
    return f'<a href="{folder}/{page_of(file)}">{words}</a>'


def links_to_notebook(file: str, edition: Edition, style: str = "") -> list[str]:
    """Return a link that downloads the lesson's notebook, and one that opens it on Colab."""
    words = "Notebook" if edition.is_instructors else "Workbook"
    links = [f'<a class="{style}" href="{DOWNLOADS}/{quote(file)}" download>{words}</a>']
    if edition.colab:
        on_colab = escape(edition.colab + quote(file))
        links.append(f'<a class="{style}" href="{on_colab}">Open in Colab</a>')
    return links
