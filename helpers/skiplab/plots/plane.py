"""Points in the plane, and the paths along which a network moves them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skiplab.basics.errors import SkiplabError
from skiplab.plots.picture import Picture
from skiplab.plots.style import GREEN, GREY, INK, ORANGE, PURPLE, looks, new_figure, styled
from skiplab.results.forms import as_array, named, shaped

KINDS = "Filled green circles are one class, and purple crosses the other."


def draw_points(axes: Axes, places: Any, labels: Any) -> None:
    kinds = np.zeros(len(places)) if labels is None else shaped(labels, "the labels", len(places))
    classes = [0, 1] if set(kinds) <= {0, 1} else np.unique(kinds)
    if len(classes) > 20:
        raise SkiplabError(f"The labels take {len(classes)} values. Give each point its class.")
    styles = [("o", GREEN), ("x", PURPLE)]
    styles += [
        (look.marker, look.color)
        for look in looks(map(str, range(22))).values()
        if look.color not in (GREEN, PURPLE)
    ]
    for kind, (marker, color) in zip(classes, styles * 2, strict=False):
        axes.plot(*places[kinds == kind].T, marker, color=color, markersize=4.5, label=f"{kind:g}")
    if lost := int((~np.isfinite(places).all(1)).sum()):
        axes.text(0.02, 0.02, f"{lost} not drawn: inf or NaN", transform=axes.transAxes)


def _name_the_classes(figure: Figure, axes: Axes, labels: Any) -> str:
    if labels is None:
        return ""
    if set(as_array(labels).ravel()) <= {0, 1}:
        return KINDS
    figure.set_figwidth(figure.get_figwidth() + 1.7)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside right center",
        title="class",
        fontsize=11,
        ncols=2,
    )
    return "Each class has its own mark."


def _add_key(figure: Figure, text: str) -> None:
    figure.supxlabel(text, fontsize=14, fontweight="normal")


def new_panels(titles: list[str], shared: bool) -> tuple[Figure, Any]:
    figure = new_figure(min(12.5, 3.8 * len(titles)), 3.7)
    row = figure.subplots(1, len(titles), sharex=shared, sharey=shared, squeeze=False)[0]
    for axes, title in zip(row, titles, strict=True):
        axes.set(title=title, xlabel="first number")
        axes.locator_params(nbins=3)
    row[0].set_ylabel("second number")
    return figure, row


def draw_border(axes: Axes, normal: Any, offset: float) -> None:
    """The line on which normal · x + offset is zero."""
    on_it = -offset * normal / (normal @ normal)
    axes.axline(on_it, on_it + (-normal[1], normal[0]), color=INK, linestyle=":")


def _draw_verdicts(axes: Axes, places: Any, labels: Any, head: Any) -> str:
    weights = shaped(getattr(head, "weight", head), "the weight of a head, a Linear(2, 2),", 2, 2)
    biases = np.zeros(2) if getattr(head, "bias", None) is None else as_array(head.bias)
    normal, offset = weights[1] - weights[0], biases[1] - biases[0]
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # A border far away must not move them.
    draw_border(axes, normal, offset)
    wrong = (places @ normal + offset > 0) != shaped(labels, "the labels", len(places))
    axes.plot(*places[wrong].T, "o", color=ORANGE, markersize=9, fillstyle="none", mew=1.5)
    return f"{wrong.sum()} wrong"


@styled
def points(
    panels: Mapping[str, Any], labels: Any = None, *, heads: Mapping[str, Any] | None = None
) -> Picture:
    """A panel for each set of points of shape (count, 2), each on its own scale.

    `heads` gives some panels a `Linear(2, 2)`, whose border is drawn and whose mistakes are ringed.
    """
    panels, heads = named(panels), named(heads) if heads else {}
    if unknown := set(heads) - set(panels):
        raise SkiplabError(f"heads names {unknown.pop()!r}. Use a panel's title: {list(panels)}.")
    if heads and labels is None:
        raise SkiplabError("A head's mistakes cannot be found without labels. Give the labels too.")
    figure, row = new_panels(list(panels), shared=False)
    titles = []
    for axes, (title, given) in zip(row, panels.items(), strict=True):
        places = shaped(given, "the points", None, 2)
        draw_points(axes, places, labels)
        if title in heads:
            axes.set_title(f"{title}: {_draw_verdicts(axes, places, labels, heads[title])}")
        titles.append(axes.get_title())
    if heads:
        _add_key(figure, "dotted: the head's border     ringed: on its wrong side")
    classes = _name_the_classes(figure, row[0], labels)
    return Picture.of(figure, f"Points in the plane: {'; '.join(titles)}. {classes}")


@styled
def paths(panels: Mapping[str, Any], labels: Any = None, *, true_path: Any = None) -> Picture:
    """A panel for each set of paths of shape (steps, count, 2), with a mark where each ends.

    `true_path`, of shape (steps, 2), is drawn in every panel, for comparison.
    """
    panels = named(panels)
    figure, row = new_panels(list(panels), shared=True)
    for axes, steps in zip(row, map(as_array, panels.values()), strict=True):
        steps = shaped(steps[:, None] if steps.ndim == 2 else steps, "the paths", None, None, 2)
        axes.plot(steps[..., 0], steps[..., 1], color=GREY, lw=1 if steps.shape[1] > 1 else 2)
        draw_points(axes, steps[-1], labels)
        if true_path is not None:
            axes.plot(*shaped(true_path, "the true path", None, 2).T, color=INK, linestyle=":")
            _add_key(figure, "dotted: the true path")
        axes.set_aspect("equal" if steps.shape[1] == 1 else "auto")
    _name_the_classes(figure, row[0], labels)
    return Picture.of(
        figure, f"Paths in the plane, each with a mark at its end: {'; '.join(panels)}."
    )
