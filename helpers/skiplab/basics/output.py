"""Showing text in a notebook, or in a terminal when there is none."""

import sys
from collections.abc import Callable
from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# What stands in for a playground's controls in a saved notebook.
WITHOUT_A_KERNEL = "Run this cell to get the playground's controls."
WITHOUT_THE_PAGE = "Run this cell to train two networks in the page."
# Each listener is called with every record and its text, even if the output is hidden.
listeners: list[Callable[[dict[str, Any], str], None]] = []


def show_text(markdown: str, plain: str, record: dict[str, Any] | None = None) -> None:
    """Show `markdown`. A `record` is stored in the output's metadata, for programs to read."""
    for listener in listeners if record else []:
        listener(record or {}, plain)
    # Outside a notebook, IPython need not even be installed.
    ipython = sys.modules.get("IPython")
    if ipython is None or ipython.get_ipython() is None:
        print(plain)
    else:
        from IPython.display import display

        metadata = {"skiplab": record} if record else {}
        display({"text/markdown": markdown, "text/plain": plain}, raw=True, metadata=metadata)
