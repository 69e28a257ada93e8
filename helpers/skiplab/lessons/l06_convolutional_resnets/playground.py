"""Lesson 06's playgrounds."""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import anywidget
import torch
import traitlets
from ipywidgets import Button, FileUpload, Text
from torch import Tensor, nn

from skiplab.basics.errors import SkiplabError
from skiplab.data.pictures import open_picture
from skiplab.lessons.l06_convolutional_resnets import pictures
from skiplab.lessons.l06_convolutional_resnets.drawing import Strokes, as_digit
from skiplab.playgrounds.playground import Playground, switch
from skiplab.plots import Picture
from skiplab.plots.images import named_photograph

__all__ = ["drawing_pad", "photo_namer"]

A_SMALL_SEVEN = [[[0.12, 0.15], [0.4, 0.13], [0.3, 0.32], [0.24, 0.52]]]


class Pad(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("drawing_pad.js").read_text("utf-8")
    value: Any = traitlets.List().tag(sync=True)


def drawing_pad(classifier: nn.Module) -> Playground:
    """Draw a digit with the mouse, and see what `classifier` makes of it."""
    model = copy.deepcopy(classifier).cpu().eval()

    def draw(strokes: Strokes, tidy: bool) -> Picture:
        image = as_digit(strokes, tidy)
        with torch.no_grad():
            chances = model(image.unsqueeze(0))[0].softmax(0)
        answer = f"answers {int(chances.argmax())}, with probability {float(chances.max()):.2f}"
        title = (
            f"The network {answer}" if strokes else f"Nothing is drawn. The network still {answer}"
        )
        return pictures.verdict(image, chances, title)

    pad, clear = Pad(value=A_SMALL_SEVEN), Button(description="Clear")
    clear.on_click(lambda _: setattr(pad, "value", []))
    return Playground(draw, {"strokes": pad, "tidy": switch("centre and scale", True)}, [clear])


def photo_namer(
    look_at: Callable[[Tensor], tuple[Tensor, Mapping[str, float]]], first_photograph: Tensor
) -> Playground:
    """Upload a photograph, or type its path, and see what a network calls it.

    `look_at(photograph)` returns the part that the network saw, and the probabilities of its
    best answers, by name.
    """

    def draw(uploads: Sequence[Any] | Mapping[str, Any], path: str) -> Picture:
        if isinstance(uploads, Mapping):  # Colab's ipywidgets 7 gives the files by their names.
            uploads = list(uploads.values())
        # A file manager's "Copy as path" puts quotation marks round the path.
        source = path.strip(" \"'") or (uploads[0]["content"] if uploads else None)
        try:
            photograph = first_photograph if source is None else open_picture(source)
        except SkiplabError as error:
            return pictures.refusal(str(error))
        return named_photograph(*look_at(photograph), "what it is given")

    upload = FileUpload(accept="image/*", description="Upload a photograph")
    upload.layout.width = "auto"
    typed = Text(description="or type its path, and press Enter", continuous_update=False)
    typed.layout.width = "40em"
    upload.observe(lambda _: setattr(typed, "value", ""), "value")  # The newer choice counts.
    return Playground(draw, {"uploads": upload, "path": typed})
