"""Controls above a picture that redraws in place."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle, display

from skiplab.basics.output import WIDGET_VIEW, WITHOUT_A_KERNEL
from skiplab.plots.picture import Picture


def switch(name: str, on: bool) -> Any:
    return ipywidgets.Checkbox(on, description=name, indent=False, layout={"width": "auto"})


def menu(options: Iterable[Any], name: str = "") -> Any:
    return ipywidgets.Dropdown(options=list(options), description=name, layout={"width": "auto"})


def show_widget(widget: Any, once_saved: str) -> None:
    """Show the widget. A saved notebook shows the text `once_saved` in its place."""
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display({WIDGET_VIEW: view, "text/plain": once_saved}, raw=True)


class Playground:
    """Calls `draw` with each control's value, by name, whenever one of them changes.

    `extras` are shown after the controls, and are left to do their own work.
    """

    def __init__(
        self,
        draw: Callable[..., Picture],
        controls: dict[str, Any],
        extras: Sequence[Any] = (),
    ) -> None:
        self.controls, self.extras = controls, extras
        self._draw = draw
        self._shown: list[DisplayHandle] = []
        self.redraw()
        for control in controls.values():
            if hasattr(control, "style"):
                control.style.description_width = "initial"
            control.observe(lambda _: self.redraw(), "value")

    def redraw(self) -> None:
        self.picture = self._draw(**{name: c.value for name, c in self.controls.items()})
        for handle in self._shown:
            handle.update(self.picture)

    def _ipython_display_(self) -> None:
        # Two outputs, because a picture inside a widget is lost when the notebook is saved.
        row = ipywidgets.HBox([*self.controls.values(), *self.extras])
        row.layout.flex_flow, row.layout.grid_gap = "row wrap", "4px 24px"
        show_widget(row, WITHOUT_A_KERNEL)
        if handle := display(self.picture, display_id=True):
            self._shown.append(handle)
