"""Reading a notebook into a typed lesson. No other module searches a lesson for its form.

docs/authoring.md describes that form.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from nbformat import NotebookNode

from skiplab.basics.errors import SkiplabError
from skiplab.course import parts
from skiplab.course.notebooks.code import names_in, names_set_by, python_of
from skiplab.course.notebooks.inputs import give_ids
from skiplab.course.notebooks.reading import read_notebook

# A notebook's metadata says which edition it is.
EDITION, WORKBOOK = "skiplab_edition", "workbook"
_LESSON_LINK = re.compile(r"\[([^\]]*)\]\((\d\d_[^)/]*\.ipynb)\)")

_ROW_OF_A_LESSON = re.compile(rf"\n\| *{_LESSON_LINK.pattern} *\|.*")
_HEADING = re.compile(r"^(#{1,6}) +(.*\S)", re.MULTILINE)
_MINUTES = re.compile(r"\*\*It takes\*\* about (\d+) minutes")
_PREDICT = re.compile(r"\*\*Predict(?:ion)?[.:!]?\*\*", re.IGNORECASE)
_LETTER = r"\*\*\(?([A-Z])[.):]?\*\*[.):]?"
_OPTION = re.compile(rf"^[> ]*(?:[-*+] +)?{_LETTER} +(.+)", re.MULTILINE)
_FOLD = re.compile(r"<details[^>]*>\s*<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
_TELLS = re.compile(r"answer|solution", re.IGNORECASE)
_NOTE = re.compile(r"<summary>(?:<small>)?Presenter['’]s note|\*\*Likely guess:?\*\*")
_CHANGE = re.compile(r"\*\*Change live[.:]?\*\*:? +(?!Nothing)(.+)", re.IGNORECASE)
_EDIT = re.compile(r"\b[Cc]hange `([^`]+)` to `([^`]+)`")
# A regular expression also finds the check of a half-written exercise, which would not parse.
_CHECK = re.compile(r"""^[^#\n]*?\bcheck\(\s*(?:name\s*=\s*)?["']([^"'\n]+)["']\s*,""", re.M)
_TAGS = ("answer", "exercise", "playground")

Kind = TypeVar("Kind", bound=parts.Part)


class HalfInForm(SkiplabError):
    """A cell looks like a prediction, a claim or an answer, and cannot be read as one."""


def name_of(file: str | Path) -> str:
    """Return a lesson's name: its file name without the leading number and the extension."""
    return re.sub(r"^\d\d_", "", Path(file).stem)


def without_dead_links(text: str, files: Collection[str]) -> str:
    """Make the text's links, and so lesson 0's map, fit a course of just these `files`.

    A link follows its lesson to another number. If the lesson is not there, the link becomes its
    words, and a table's row that begins with it is left out.
    """
    by_name = {name_of(file): file for file in files}

    def fitted(link: re.Match[str]) -> str:
        if unquote(link[2]) in files:
            return link[0]
        moved_to = by_name.get(name_of(unquote(link[2])))
        return f"[{link[1]}]({quote(moved_to)})" if moved_to else link[1]

    def row_if_it_leads_somewhere(row: re.Match[str]) -> str:
        return row[0] if name_of(unquote(row[2])) in by_name else ""

    return _LESSON_LINK.sub(fitted, _ROW_OF_A_LESSON.sub(row_if_it_leads_somewhere, text))


def with_links_to_pages(text: str, address: str) -> str:
    """Make the text's links to lessons lead to their pages in the book at `address`."""
    return _LESSON_LINK.sub(
        lambda link: f"[{link[1]}]({address}{quote(unquote(Path(link[2]).stem))}.html)", text
    )


def with_options_as(question: str, rewrite: Callable[[str, str], str]) -> str:
    """Replace each option of a prediction by what `rewrite` makes of its letter and its words."""

    def rewritten(option: re.Match[str]) -> str:
        list_marker = option[0].partition("**")[0]
        return list_marker + rewrite(option[1], option[2])

    return _OPTION.sub(rewritten, question)


def edits_in(thing_to_try: str) -> list[tuple[str, str]]:
    """The old and the new code of each "change `a` to `b`"."""
    return _EDIT.findall(thing_to_try)


@dataclass
class Lesson:
    """A notebook, the name of its file, and a part for each of its cells."""

    notebook: NotebookNode
    file: str
    parts: list[parts.Part]

    def each(self, kind: type[Kind]) -> list[Kind]:
        return [part for part in self.parts if isinstance(part, kind)]

    @property
    def is_workbook(self) -> bool:
        return bool(self.notebook.metadata.get(EDITION) == WORKBOOK)

    @property
    def title(self) -> str:
        if not (self.parts and self.parts[0].heading):
            raise SkiplabError(
                f"{self.file} has no title. Begin its first cell with `# A heading`."
            )
        return self.parts[0].heading

    @property
    def minutes(self) -> int:
        """How long its first cell says that it takes, or 0 if it does not say."""
        found = _MINUTES.search(self.notebook.cells[0].source)
        return int(found[1]) if found else 0

    @property
    def cells_without_notes(self) -> list[NotebookNode]:
        """Its cells, without the presenter's notes."""
        return [part.cell for part in self.parts if not isinstance(part, parts.Note)]

    @property
    def exercises(self) -> list[str]:
        """The ids of the exercises that it sets, in order."""
        return list(
            dict.fromkeys(name for part in self.each(parts.Exercise) for name in part.checks)
        )

    def refusal(self, place: int, advice: object) -> HalfInForm:
        start = " ".join(self.notebook.cells[place].source.split())[:50]
        return HalfInForm(f'{self.file}, cell {place + 1} ("{start} …"): {advice}')


def read_lesson(path: Path, strict: bool = True) -> Lesson:
    notebook = read_notebook(path)
    give_ids(notebook)  # Colab and older Jupyters save none.
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    return lesson_of(notebook, path.name, strict)


def lesson_of(notebook: NotebookNode, file: str = "This lesson", strict: bool = True) -> Lesson:
    """Read a notebook into a `Lesson`, with one typed part for each cell.

    A malformed prediction, claim or answer raises an error. If `strict` is false, or this is a
    workbook, it counts as plain text or code instead, because a student may write anything.
    """
    lesson, section = Lesson(notebook, file, []), ""
    strict = strict and not lesson.is_workbook
    for place, cell in enumerate(notebook.cells):
        text = cell.source.strip() if cell.cell_type == "markdown" else ""
        for level, words in _HEADING.findall(text.partition("```")[0]):
            section = words if level == "##" else section
        heading = _HEADING.match(text)
        common: dict[str, Any] = {
            "cell": cell,
            "place": place,
            "section": section,
            "heading": heading[2] if heading else "",
            "tags": frozenset(str(tag).lower() for tag in cell.metadata.get("tags", [])),
            "slide_type": cell.metadata.get("slideshow", {}).get("slide_type", ""),
        }
        read = _code_part if cell.cell_type == "code" else _text_part
        try:
            lesson.parts.append(read(cell.source, common, strict))
        except HalfInForm as error:
            raise lesson.refusal(place, error) from None
    if strict:
        _settle_predictions(lesson)
    return lesson


def _require(condition: object, advice: str) -> None:
    if not condition:
        raise HalfInForm(advice)


def _require_known_tags(tags: frozenset[str]) -> None:
    """Refuse a misspelt tag, since a misspelt `answer` would show the answer in every workbook."""
    for tag in tags.difference(_TAGS):
        for meant in get_close_matches(tag, _TAGS, cutoff=0.8):
            raise HalfInForm(f"Its tag `{tag}` means nothing. Write `{meant}`, or remove the tag.")


def _text_part(source: str, common: dict[str, Any], strict: bool) -> parts.Part:
    if common["slide_type"] == "notes" or _NOTE.search(source):
        return parts.Note(**common, things_to_try=_CHANGE.findall(source))
    if not strict:
        return parts.Text(**common)
    _require_known_tags(common["tags"])
    is_marked = _PREDICT.search(source)
    every_fold = list(_FOLD.finditer(source))  # Some may be hints, which stay on show.
    folds = [fold for fold in every_fold if _TELLS.search(fold[1])]
    if is_marked:
        folds = folds or every_fold[-1:]
        _require(folds, "This prediction has no answer. Put it in a `<details>` fold in this cell.")
    elif "answer" in common["tags"]:
        return parts.Answer(**common)
    if not folds:
        is_whole = source.count("<details") <= source.count("</details>")
        _require(is_whole, "Its fold never ends. Close it with `</details>`.")
        return parts.Text(**common)

    _require(len(folds) == 1, "It has several folded answers. Give each question its own cell.")
    question = source.replace(folds[0][0], "").strip()
    answer = folds[0][2].strip()
    options = dict(_OPTION.findall(question))
    right = re.match(_LETTER, answer)
    if not options and not right:
        return parts.Question(**common, question=question, answer=answer)
    _require(len(options) > 1, "Give this prediction two or more options, such as `- **A.** Less.`")
    if not right or right[1] not in options:
        raise HalfInForm(
            "Begin the folded answer with the right option's letter, such as `**A.**`."
        )
    why = answer[right.end() :].strip()
    return parts.Prediction(
        **common, question=question, answer=why, options=options, letter=right[1]
    )


def _code_part(source: str, common: dict[str, Any], strict: bool) -> parts.Part:
    tags, python = common["tags"], python_of(source)
    tree = ast.parse(python)
    statements = tree.body
    sets, needs = names_in(python)
    checks = _CHECK.findall(source)
    definitions = [isinstance(each, ast.FunctionDef | ast.ClassDef) for each in statements]
    only_defines = bool(definitions) and all(definitions)
    code: dict[str, Any] = {"sets": sets, "needs": needs, "checks": checks, **common}
    code["only_defines"] = only_defines
    code["has_a_gap"] = any(getattr(node, "value", None) is ... for node in ast.walk(tree))
    code["sign_of_a_run"] = _last_name_surely_set(statements)
    calls_of: dict[str, list[ast.Call]] = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):  # `skiplab.claim(…)` is a call of "claim" too.
            calls_of[getattr(node.func, "attr", getattr(node.func, "id", ""))].append(node)
    claims = calls_of["claim"]
    if strict:
        _require_known_tags(tags)
        _require(
            not {"answer", "exercise"} <= tags, "Remove its tag `answer` or its tag `exercise`."
        )
        is_unread_claim = not statements and re.search(r"^\s*claim\(", source, re.MULTILINE)
        _require(
            not is_unread_claim, "It has a claim, and is not valid Python. Run it, and fix it."
        )
        if "exercise" in tags and calls_of["check"]:
            _require(checks, 'Give its check the id in quotes, as in `check("my-id", answer)`.')

    if common["slide_type"] == "notes":
        return parts.Note(**common)
    if "exercise" in tags or (checks and "answer" not in tags):
        given = [node for call in calls_of["check"] for node in ast.walk(call)]
        given_names = {node.id for node in given if isinstance(node, ast.Name)}
        return parts.Exercise(**code, answers=[name for name in sets if name in given_names])
    if "answer" in tags and only_defines and not claims:
        return parts.OurVersion(**code, solves=common["cell"].metadata.get("solves"))
    if "answer" in tags or claims:
        result = parts.Result(**code)
        ids = [word.value for call in claims for word in call.keywords if word.arg == "id"]
        result.ids = [str(id.value) for id in ids if isinstance(id, ast.Constant)]
        for statement in statements:
            tells = "answer" in tags or any(node in claims for node in ast.walk(statement))
            text = ast.unparse(statement)
            (result.telling if tells else result.preparing).append(text)
        return result
    if "guess" in tags:
        return parts.Guess(**code)
    if "playground" in tags:
        return parts.Playground(**code)
    if len(statements) == 1 and any(name.startswith("diagram_") for name in calls_of):
        return parts.Diagram(**code)
    return parts.Code(**code)


def _last_name_surely_set(statements: list[ast.stmt]) -> str | None:
    last = None
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.FunctionDef | ast.ClassDef | ast.ImportFrom):
            last = [last, *names_set_by(statement)][-1]
        elif isinstance(statement, ast.Delete):
            last = None
    return last


def _settle_predictions(lesson: Lesson) -> None:
    """Number the predictions, and find each one's note and the cell that settles it.

    That is the claim that `settled_by` names, or else the next claim. With no claim before the
    next prediction, it is the last experiment before that.
    """
    predictions = lesson.each(parts.Prediction)
    ends = [following.place for following in predictions[1:]] + [len(lesson.parts)]
    for number, (prediction, end) in enumerate(zip(predictions, ends, strict=False), start=1):
        prediction.number = number
        between = lesson.parts[prediction.place : end]
        notes = [part for part in between if isinstance(part, parts.Note)]
        prediction.things_to_try = [idea for note in notes for idea in note.things_to_try]
        if named := prediction.cell.metadata.get("settled_by"):
            later = lesson.parts[prediction.place :]
            settling = [
                part for part in later if isinstance(part, parts.Result) and named in part.ids
            ]
            if not settling:
                advice = f"No later claim has the id {named!r}. Correct or remove its `settled_by`."
                raise lesson.refusal(prediction.place, advice)
        else:
            settling = [part for part in between if isinstance(part, parts.Result)]
        code = [part for part in between if type(part) is parts.Code]
        prediction.settled_at = (settling or code[-1:] or between)[0].place
