"""Whom a book is for, and where it will be published."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from skiplab.basics.errors import SkiplabError

_SITE = re.compile(
    r"(?P<host>https://[a-z0-9.-]+(:\d+)?|http://(localhost|127\.0\.0\.1)(:\d+)?)"
    r"(?P<path>/[^?#]*?)?(/index\.html)?/*",
    re.IGNORECASE,
)
_GITHUB_FOLDER = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+)/tree/([^?#]+?)/*", re.ASCII)


@dataclass(frozen=True)
class Edition:
    """`address` is the book's own, and `colab` is where Colab opens it. Both end in a slash."""

    is_instructors: bool = False
    address: str | None = None
    colab: str | None = None


def edition_from(instructor: bool, address: str | None, colab: str | None) -> Edition:
    """Check the flags of `skiplab build`, and return the edition that they ask for."""
    if colab is not None and address is None:
        raise SkiplabError(
            "A workbook on Colab installs the course from the book, so --colab needs --address too."
        )
    site = None if address is None else _site(address)
    return Edition(instructor, site, None if colab is None else _on_colab(colab))


def _site(address: str) -> str:
    if not (found := _SITE.fullmatch(address.strip())):
        raise SkiplabError(
            f"--address is {address!r}. Give the address of the book's folder, such as "
            "https://example.org/course, with no password, ? or #. Workbooks install code from it, "
            "so it must begin with https://. Only 127.0.0.1 and localhost may use http://."
        )
    path = (found["path"] or "").removesuffix("/index.html").rstrip("/")
    # Once it is quoted, the address holds nothing that a shell or Python would interpret.
    return f"{found['host'].lower()}{quote(path, safe='/%')}/"


def _on_colab(folder: str) -> str:
    if not (found := _GITHUB_FOLDER.fullmatch(folder.strip())):
        raise SkiplabError(
            f"--colab is {folder!r}. Give the folder on GitHub that will hold the book's "
            "notebooks, such as https://github.com/OWNER/REPOSITORY/tree/BRANCH."
        )
    return f"https://colab.research.google.com/github/{found[1]}/blob/{quote(found[2], safe='/%')}/"
