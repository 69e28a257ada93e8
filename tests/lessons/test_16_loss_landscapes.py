import torch
import torch.nn.functional as F

from lesson_cases import Break
from skiplab import playgrounds

BREAK = Break(
    "unit_rows * weight.norm(dim=1, keepdim=True)",
    "unit_rows",
    "normalising-mends",
)


OTHER_RIGHT = {
    "filter-normalise": [lambda d, w: torch.diag(w.norm(dim=1)) @ F.normalize(d)],
    "slope-of-a-ripple": [[11.0, -9.0]],
}


WRONG = {
    "filter-normalise": {
        "whole matrix": lambda d, w: d * (w.norm() / d.norm()),
        "*columns*": lambda d, w: F.normalize(d, dim=0) * w.norm(dim=0),
        "length 1": lambda d, w: F.normalize(d),
        "keepdim": lambda d, w: d / d.norm(dim=1) * w.norm(dim=1),
    },
    "slope-of-a-ripple": {
        "chain rule": (1.001, 0.999),
        "ripple alone": (10, -10),
        "a cosine": (1, 1),
    },
}


def sample_playground():
    grid = torch.linspace(-1, 1, 21)
    bowl = grid**2 + grid[:, None] ** 2
    groups = {f"{k} blocks": {"plain": k * bowl, "residual": bowl} for k in (8, 2)}
    return playgrounds.landscapes(groups, grid)
