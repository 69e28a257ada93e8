"""Which of a notebook's cells must run for its checks: all but the experiments that none needs."""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from skiplab.course.notebooks.code import python_of

# A cell that reaches one of these trains, draws or downloads.
_SLOW = {
    *("train", "train_seeds", "train_together", "sweep_rates", "backward"),
    *("live_losses", "load_cifar10", "counting_loss", "diagnose"),
    *("plots", "playgrounds", "pretrained", "instruments", "claim", "workbook.result"),
}
_INSTALL = re.compile(
    r"^(\s*)(?:[!%]+\s*(?:sudo\s+)?(?:\S+\s+-m\s+|uv\s+|\S*/)?|(?=\w+ +(?:un)?install ))"
    r"(?:pip[\d.]*|uv|conda|mamba|micromamba|apt|apt-get|git +clone)\b(?:.*\\\n)*.*",
    re.MULTILINE,
)
_SHELL_CELL = re.compile(r"\s*%%(?:bash|sh|script|system|cmd)\b.*\binstall\b", re.DOTALL)
_FETCH = re.compile(r"^workbook\.fetch_files\(.*", re.MULTILINE)
_CHOICES = re.compile(r"(?:\w+ = workbook\.yours_or_ours\(.*\)\n)*")


def without_installs(source: str) -> str:
    if _SHELL_CELL.match(source):
        return ""
    return _FETCH.sub("pass", _INSTALL.sub(r"\1pass", source))


def split_off_choices(source: str) -> tuple[str, str]:
    """A cell's first lines that choose the student's version of a name or ours, and the rest.

    As a cell of their own, they give a later check that name without the experiment below them.
    """
    rest = _CHOICES.sub("", source, count=1)
    return source.removesuffix(rest), rest


@dataclass
class _Cell:
    """`uses` are the names that the cell reads, and `defines` those that each function reads."""

    uses: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    defines: dict[str, set[str]] = field(default_factory=dict)


def needed_cells(sources: Sequence[str]) -> list[int]:
    cells = [_read(source) for source in sources]
    functions: dict[str, set[str]] = {}
    for cell in cells:
        for name, reads in cell.defines.items():
            functions.setdefault(name, set()).update(reads)
    reached = [_reachable_from(cell.uses, functions) for cell in cells]

    left_out: set[int] = set()
    missing: set[str] = set()
    for place, cell in enumerate(cells):
        if reached[place] & (_SLOW | missing):
            left_out.add(place)
            missing |= cell.sets

    # Any use of a model or a list may change it, as `train(model, …)` does.
    unchanging = {*functions, *(name for cell in cells for name in cell.imports)}
    values = {name for cell in cells for name in cell.sets} - unchanging
    wanted: set[str] = set()
    for place in reversed(range(len(cells))):
        if "check" in reached[place] or wanted & (cells[place].sets | (reached[place] & values)):
            left_out.discard(place)
            wanted |= reached[place]
    return [place for place in range(len(cells)) if place not in left_out]


def _reachable_from(names: Iterable[str], functions: dict[str, set[str]]) -> set[str]:
    reached, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += functions.get(name, ())
    return reached


def _read(source: str) -> _Cell:
    cell = _Cell()
    try:
        for statement in ast.parse(python_of(source)).body:
            _add(statement, cell)
    except (SyntaxError, ValueError, RecursionError):
        return _Cell()  # It is run, and fails as it did for the student.
    return cell


def _add(statement: ast.stmt, cell: _Cell) -> None:
    table = symtable.symtable(ast.unparse(statement), "cell", "exec")
    own = table.get_symbols()
    nodes = list(ast.walk(statement))
    reads = {s.get_name() for s in own if s.is_referenced()} | set(_globals_in(table))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    reads |= attributes & {"backward", "check"}
    if "workbook" in reads and "result" in attributes:
        reads.add("workbook.result")
    cell.sets |= {s.get_name() for s in own if s.is_assigned() or s.is_imported()}
    cell.imports |= {s.get_name() for s in own if s.is_imported()}
    if "yours_or_ours" in attributes:  # It gives a function or a class, which no use changes.
        cell.imports |= {s.get_name() for s in own if s.is_assigned()}
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        cell.defines[statement.name] = reads
        return
    cell.uses |= reads
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            cell.sets |= {n.id for n in ast.walk(node.value) if isinstance(n, ast.Name)}
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            cell.uses.add(node.target.id)


def _globals_in(table: symtable.SymbolTable) -> Iterator[str]:
    for inner in table.get_children():
        yield from (symbol.get_name() for symbol in inner.get_symbols() if symbol.is_global())
        yield from _globals_in(inner)
