"""Pictures of a flow: its velocities in the plane, and points that it lifts out of the plane."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from skiplab.plots.picture import Picture
from skiplab.plots.plane import KINDS, draw_points, new_panels
from skiplab.plots.style import GREEN, GREY, PURPLE, styled
from skiplab.results.forms import as_array, named, shaped

ARROWS_A_SIDE = 15


@styled
def velocity_field(
    velocity: Callable[[Tensor], Tensor], panels: Mapping[str, Any], labels: Any = None
) -> Picture:
    """A panel for each set of points of shape (count, 2), on top of arrows that show `velocity`.

    `velocity` takes places of shape (count, 2) on the CPU, and returns a velocity for each.
    Each panel has its own scale.
    """
    sets = {title: shaped(given, "the points", None, 2) for title, given in named(panels).items()}
    figure, row = new_panels(list(sets), shared=False)
    for axes, places in zip(row, sets.values(), strict=True):
        reach = 1.1 * np.abs(places[np.isfinite(places)]).max(initial=1e-6)
        ticks = torch.linspace(-reach, reach, ARROWS_A_SIDE)
        grid = torch.cartesian_prod(ticks, ticks)
        with torch.no_grad():
            arrows = shaped(velocity(grid), "the velocities", len(grid), 2)
        axes.quiver(*as_array(grid).T, *arrows.T, color=GREY, width=0.005)
        draw_points(axes, places, labels)
    return Picture.of(figure, f"Arrows show the velocity at each place: {'; '.join(sets)}. {KINDS}")


@styled
def points_in_space(panels: Mapping[str, Any], labels: Any) -> Picture:
    """A view in perspective of each set of points of shape (count, 3), whose labels are 0 or 1."""
    sets = {title: shaped(given, "the points", None, 3) for title, given in named(panels).items()}
    figure = Figure(figsize=(4 * len(sets), 3.9))
    figure.subplots_adjust(0.01, 0.06, 0.95, 0.9, wspace=0.1)
    row = figure.subplots(1, len(sets), squeeze=False, subplot_kw={"projection": "3d"})[0]
    for axes, (title, places) in zip(row, sets.items(), strict=True):
        kinds = shaped(labels, "the labels", len(places))
        for kind, (marker, color) in enumerate([("o", GREEN), ("x", PURPLE)]):
            axes.plot(*places[kinds == kind].T, marker, color=color, markersize=3.5)
        axes.view_init(elev=12, azim=-60)
        axes.set(title=title, xticks=[], yticks=[], zticks=[])
        axes.set_xlabel("first", labelpad=-10)
        axes.set_ylabel("second", labelpad=-10)
        axes.set_zlabel("third number", labelpad=-10)
    return Picture.of(figure, f"Points in three dimensions: {'; '.join(sets)}. {KINDS}")
