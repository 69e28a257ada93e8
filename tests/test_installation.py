"""The course, installed outside the checkout, on the kinds of machine that students have."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from jupyterlab.commands import get_app_dir

from hand_ins import rows_of
from lab_page import skip_the_guesses
from lab_server import fetch, running_lab
from notebook_files import edit
from own_course import make_course
from skiplab.course.notebooks.reading import read_notebook, records
from support import LESSONS, ROOT, TEST_TOOLS, in_tiers

pytestmark = pytest.mark.installs

FIRST = f"{LESSONS[0]}.ipynb"
NO_UTF_8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
# The new environments borrow this one's other packages, and its Jupyter's own files.
BORROWED = {"JUPYTERLAB_DIR": get_app_dir(), "JUPYTER_PATH": str(Path(get_app_dir()).parent)}
BORROWED |= {"PYTHONPATH": "", "PYTHONSAFEPATH": ""}
PLAIN_NBCLIENT = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
notebook.cells.append(nbformat.v4.new_code_cell("import helpers, skiplab; print(helpers.MINE)"))
nbclient.execute(notebook)
nbformat.write(notebook, "ran.ipynb")
"""


def run(*command, cwd, settings=None):
    environment = os.environ | (BORROWED if settings is None else settings)
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True)
    output = (result.stdout + result.stderr).decode(errors="replace")
    assert result.returncode == 0, output[-5000:]
    return output


def new_environment(folder, *options):
    run(sys.executable, "-m", "venv", *options, folder, cwd=ROOT)
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def package(kind, folder):
    """What to give pip."""
    builder = (WheelBuilder if kind == "wheel" else SdistBuilder)(str(ROOT))
    [built] = builder.build(directory=str(folder), versions=["standard"])
    if kind != "git":
        return built
    shutil.unpack_archive(built, folder / "unpacked")
    [repository] = (folder / "unpacked").iterdir()
    (repository / "PKG-INFO").unlink()
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "course"]):
        run("git", *words, cwd=repository)
    return f"git+{repository.as_uri()}"


def install(kind, folder):
    """A new environment in which skiplab comes from `kind`. Returns its Python and its package."""
    python = new_environment(folder / "env", "--without-pip")
    [site] = (folder / "env").rglob("site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    flags = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(python, "-m", "pip", "install", *flags, package(kind, folder), cwd=folder)
    return python, site / "skiplab"


@pytest.mark.parametrize("kind", in_tiers(["wheel", "sdist", "git"], ["wheel", "git"]))
def test_it_copies_and_opens_the_lessons_with_their_data(tmp_path, kind):
    python, installed = install(kind, tmp_path)
    where = "import skiplab as s; print(len(s.load_mnist()[0]), s.basics.locations.DATA)"
    assert f"60000 {(installed / 'bundled/data').resolve()}" in run(
        python, "-c", where, cwd=tmp_path
    )
    assert not (installed / "bundled/notebooks/sources").exists()
    run(python.with_name("skiplab"), "copy", "mine", cwd=tmp_path)
    assert sorted(path.stem for path in (tmp_path / "mine").glob("*.ipynb")) == LESSONS
    with running_lab(tmp_path, python=python, settings=BORROWED) as address:
        contents = address.replace("/lab/tree/", "/api/contents/")
        assert b"Start here" in fetch(contents).read()


def test_an_instructors_own_exercises_are_marked_from_a_wheel(tmp_path):
    python, installed = install("wheel", tmp_path)
    assert (installed / "course/lab/extensions/skiplab-slides/entry.js").is_file()
    make_course(tmp_path / "term")
    answers = {"ana": ("branch(x) + 0.9 * x", "987654"), "bo": ("0.9 * branch(x) + x", "1")}
    for name, (block, number) in answers.items():
        run(python, "-m", "skiplab", "copy", f"in/{name}", "--lessons", "term", cwd=tmp_path)
        edit(tmp_path / "in" / name / "20_leaks.ipynb", "return ...", f"return {block}")
        edit(tmp_path / "in" / name / "20_leaks.ipynb", ", ...)", f", {number})")
    theirs = tmp_path / "in" / "bo" / "course_exercises.py"
    theirs.write_text(theirs.read_text().replace("raise Wrong", "print"))

    flags = ["--lessons", "term", "--only", "2,20", "--grades", "grades.csv"]
    table = run(python, "-m", "skiplab", "check", "in", *flags, cwd=tmp_path)
    assert "The leak is on the shortcut" in table and "zero-dial" not in table
    marks = [(r["student"], r["points"], r["possible"]) for r in rows_of(tmp_path / "grades.csv")]
    assert marks == [("ana", "2", "6"), ("bo", "0", "6")]


@pytest.mark.parametrize(
    "locale",
    [pytest.param({}, marks=pytest.mark.exhaustive), NO_UTF_8],
    ids=["usual locale", "no UTF-8"],
)
def test_a_lesson_runs_from_a_read_only_installation_in_an_awkward_place(tmp_path, locale):
    home = tmp_path / "Zoë's cours d'été"
    home.mkdir()
    python, installed = install("wheel", home)
    files = [installed, *installed.rglob("*")]
    for path in files:
        path.chmod(path.stat().st_mode & ~0o222)
    # Permissions do not bind root, so the test also looks for changes.
    before = {path: path.stat().st_mtime_ns for path in files}
    try:
        settings = BORROWED | locale
        run(python, "-m", "skiplab", "copy", "mes leçons", cwd=home, settings=settings)
        assert os.access(home / "mes leçons" / FIRST, os.W_OK)
        elsewhere = home / "elsewhere"
        elsewhere.mkdir()
        (elsewhere / "helpers.py").write_text("MINE = 'my own helpers'")
        skip_the_guesses(lesson := home / "mes leçons" / FIRST)
        run(python, "-c", PLAIN_NBCLIENT, lesson, cwd=elsewhere, settings=settings)
        ran = read_notebook(elsewhere / "ran.ipynb")
        assert {claim["status"] for claim in records(ran, "claim")} == {"held"}
        assert ran.cells[-1].outputs[0].text == "my own helpers\n"
        assert "All is well" in run(python, "-m", "skiplab", "doctor", cwd=home, settings=settings)
        assert before == {path: path.stat().st_mtime_ns for path in files}
    finally:
        for path in files:
            path.chmod(path.stat().st_mode | 0o200)


@pytest.mark.exhaustive
def test_the_lowest_versions_that_we_allow(tmp_path):
    """In a wholly new environment, so it needs the network and about 6 GB."""
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    python = new_environment(tmp_path / "env")
    try:
        pins = [need.replace(">=", "==") for need in [*needs, *TEST_TOOLS]]
        clean = {"PYTHONPATH": ""}
        # Editable, since the tests read files of the clone that a wheel lacks.
        pip = [python, "-m", "pip", "install", *pins, "--editable", ROOT]
        run(*pip, cwd=tmp_path, settings=clean)
        run(python, "-m", "skiplab", "doctor", cwd=tmp_path, settings=clean)
        parts = ["notebooks", "tests/training", "tests/data", "tests/exercises", "tests/plots"]
        run(
            python, "-m", "pytest", "-n", "2", *parts, "tests/playgrounds", cwd=ROOT, settings=clean
        )
    finally:
        shutil.rmtree(tmp_path / "env")
