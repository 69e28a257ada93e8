"""The lessons' playgrounds. Each returns one, which shows as a cell's last line."""

from typing import Any

from skiplab.basics import retired
from skiplab.basics.lesson_parts import offered, offered_names


def two_networks() -> object:
    """Return the playground in which a plain and a residual network train inside the page."""
    from skiplab.playgrounds.in_page.in_a_notebook import PageInFrame

    return PageInFrame()


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in retired.PLAYGROUNDS:
        return retired.show_notice
    playground = None if name.startswith("_") else offered("playground", name)
    if playground is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return playground


def __dir__() -> list[str]:
    return sorted([*offered_names("playground"), "two_networks"])
