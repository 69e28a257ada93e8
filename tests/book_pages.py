"""Looking at a built book."""

import gzip
import io
import re
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from skiplab.course.notebooks.reading import code_cells

TEXT_OUTSIDE_CODE = """() => {
    const body = document.body.cloneNode(true);
    body.querySelectorAll("pre, code, script, style, mjx-container").forEach(node => node.remove());
    return body.textContent;
}"""


def visit(page, path):
    """Open a page from its folder. Returns what went wrong in loading it."""
    faults = []
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.goto(path.as_uri())
    page.evaluate("window.MathJax?.startup?.promise")
    return faults


def assert_sound(page, path):
    """The page has no broken link, no raw TeX, and makes no request to another host."""
    assert visit(page, path) == []
    assert not re.findall(r".{0,20}(?:\$|\\[a-zA-Z(\[]).{0,20}", page.evaluate(TEXT_OUTSIDE_CODE))
    assert page.locator("[data-mjx-error], .xref.myst").count() == 0
    for link in map(urlsplit, page.evaluate("[...document.links].map(link => link.href)")):
        if link.scheme == "file":
            target = Path(url2pathname(link.path))
            assert target.is_file(), link.path
            anchor = f'id="{unquote(link.fragment)}"'
            # "#/" is reveal.js's address for the first slide.
            assert link.fragment in ("", "/") or anchor in target.read_text("utf-8"), link


def assert_has_its_figures(page, notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    figures = [o.data["text/plain"] for o in outputs if "image/png" in o.get("data", {})]
    shown = page.evaluate("[...document.images].filter(i => i.naturalWidth).map(i => i.alt)")
    assert [alt.split() for alt in shown] == [text.split() for text in figures]


def files_in(book):
    """Every file's contents by its name, with the files inside the archives unpacked."""
    paths = filter(Path.is_file, book.rglob("*"))
    waiting, files = [(p.relative_to(book).as_posix(), p.read_bytes()) for p in paths], {}
    for name, content in waiting:
        if name.endswith((".zip", ".whl")):
            archive = zipfile.ZipFile(io.BytesIO(content))
            waiting += [(f"{name}/{each}", archive.read(each)) for each in archive.namelist()]
        else:
            files[name] = (
                gzip.decompress(content)
                if ".skiplab/" in name and name.endswith(".gz")
                else content
            )
    return files
