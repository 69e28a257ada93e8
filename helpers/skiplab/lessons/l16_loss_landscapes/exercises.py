"""Lesson 16's exercises."""

import torch
from torch import Tensor

from skiplab.exercises.exercise import paper_exercise
from skiplab.exercises.formulas import function_exercise


def normalised(direction: Tensor, weight: Tensor) -> Tensor:
    unit_rows = direction / direction.norm(dim=1, keepdim=True)
    return unit_rows * weight.norm(dim=1, keepdim=True)


def slopes_of_the_ripple() -> tuple[float, float]:
    trend, height, frequency = 1, 0.001, 10_000
    ripple = height * frequency  # the chain rule brings the frequency out of the sine
    return trend + ripple, trend - ripple  # the cosine is 1 at 0, and −1 at π


EXERCISES = [
    function_exercise(
        "filter-normalise",
        normalised,
        answer_name="my_normalised",
        lesson_goes_on=True,
        cases=lambda: [
            (torch.randn(4, n), torch.randn(4, n) * torch.arange(1, 5)[:, None]) for n in (4, 6)
        ],
        slips={
            "This scales the whole matrix at once. Each row of the weights has its own norm, so "
            "each row needs its own factor.": lambda d, w: d / d.norm() * w.norm(),
            "This scales the *columns*, but a filter is a row. Use `dim=1`.": lambda d, w: (
                normalised(d.T, w.T).T
            ),
            "Each row has length 1. Now give it the length of the weights' row.": (
                lambda d, w: normalised(d, w) / w.norm(dim=1, keepdim=True)
            ),
            "The first row's factor was applied to the first column, and so on. Use "
            "`keepdim=True`, so that the norms form a column.": (
                lambda d, w: d * (w.norm(dim=1) / d.norm(dim=1)) if d.shape[1] == len(d) else d
            ),
        },
        hints=["`m.norm(dim=1, keepdim=True)` has the length of each row, as a column."],
        reasoning="If you multiply a row of the weights by 10, that row of the direction becomes "
        "10 times as long too. So the slice of the loss no longer depends on the scale of the "
        "weights, which BatchNorm ignores.",
    ),
    paper_exercise(
        "slope-of-a-ripple",
        slopes_of_the_ripple,
        slips={
            (1.001, 0.999): "The chain rule also multiplies the ripple's slope by the 10,000 "
            "inside the sine.",
            (10, -10): "Those are the slopes of the ripple alone. Add the slope of the term w.",
            (1, 1): "The sine is zero at both places, but its slope is a cosine, which is not.",
        },
        hints=[
            "The derivative of sin(10,000 w) is 10,000 cos(10,000 w).",
            "The cosine is 1 at the angle 0, and −1 at the angle π.",
        ],
        reasoning="The ripple changes the loss by at most 0.001, so no map would show it. But its "
        "slope is ten times that of the hill on which it lies. A move of 0.0003 is enough to turn "
        "the gradient round.",
        tolerance=1e-4,
    ),
]
