import torch
import torch.nn.functional as F

from lesson_cases import Break, shown_at
from skiplab import playgrounds
from support import names_from

BREAK = Break("ResidualBlock(plain_layer(depth), scale=depth**-0.5)", "plain_layer(depth)", "many")


def blocks_of(a, b, c, d):
    return lambda m: torch.vstack([torch.hstack([a * m, b * m]), torch.hstack([c * m, d * m])])


OTHER_RIGHT = {
    "ten-uneven-layers": [[1024, 0.001]],
    "gradient-agreement": [lambda a, b: F.cosine_similarity(a.ravel(), b.ravel(), 0).item()],
    "mirror-a-matrix": [blocks_of(1, -1, -1, 1)],
}


WRONG = {
    "ten-uneven-layers": {
        "never cancel": (1, 1),
        "a power": (20, 5),
        "one layer's": (2, 1 / 2),
        "largest first": (0.001, 1024),
    },
    "gradient-agreement": {
        "both lengths": lambda a, b: a.ravel() @ b.ravel(),
        "row by row": F.cosine_similarity,
        "*squared*": lambda a, b: (a * b).sum() / (a.norm() * b.norm()) ** 2,
    },
    "mirror-a-matrix": {
        "|z|": blocks_of(1, 1, -1, -1),
        "first's negative": blocks_of(1, -1, 1, -1),
        "never meet": lambda m: torch.block_diag(m, m),
        "shape (3, 6)": lambda m: torch.hstack([m, -m]),
    },
}


def sample_playground():
    names = names_from("13", "RATES", "designs")
    return playgrounds.singular_value_dial(names["designs"], names["values_of"])


def test_the_mirror_with_orthogonal_matrices_keeps_all_its_directions_alike():
    shown = shown_at(sample_playground(), design="plain, mirror and orthogonal", depth=64)
    assert "largest singular value is 1.4" in shown and "goes from 100 to 100" in shown
