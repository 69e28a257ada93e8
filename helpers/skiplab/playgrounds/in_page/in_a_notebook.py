"""The page as a cell's output."""

from html import escape

import ipywidgets

from skiplab.basics.output import WITHOUT_THE_PAGE
from skiplab.playgrounds.in_page.page import page_html
from skiplab.playgrounds.playground import show_widget


class PageInFrame:
    """It is shown as a widget, which is not saved with the notebook and needs no trust."""

    def _ipython_display_(self) -> None:
        frame = ipywidgets.HTML(
            '<iframe title="Train two networks" style="width: 100%; height: 900px; border: 0" '
            f'srcdoc="{escape(page_html({}))}"></iframe>'
        )
        show_widget(frame, WITHOUT_THE_PAGE)
