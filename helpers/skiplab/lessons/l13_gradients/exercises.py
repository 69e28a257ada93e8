"""Lesson 13's exercises."""

import torch
from torch import Tensor

from skiplab.exercises.exercise import paper_exercise
from skiplab.exercises.formulas import function_exercise


def ten_uneven_layers() -> tuple[float, float]:
    stretch, squeeze, layers = 2, 0.5, 10
    return stretch**layers, squeeze**layers


def gradient_agreement(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum() / (first.norm() * second.norm())


def mirror(matrix: Tensor) -> Tensor:
    top = torch.cat([matrix, -matrix], dim=1)  # ReLU(z) − ReLU(−z) is z
    return torch.cat([top, -top], dim=0)  # the result, and below it its negative


def _block_matrix(signs: list[list[int]], matrix: Tensor) -> Tensor:
    return torch.kron(torch.tensor(signs), matrix)


_NEVER_CANCEL = "The 2 and the 1/2 act on different directions, so they never cancel."
_A_POWER = "Each of the ten layers multiplies by the factor again, so the result is a power."
_ONE_LAYER = "That is one layer's singular value. Each of the ten layers multiplies by it again."

EXERCISES = [
    paper_exercise(
        "ten-uneven-layers",
        ten_uneven_layers,
        slips={(0.5**10, 1024): "The numbers are right, but give the largest first."},
        parts={
            "The largest": {1: _NEVER_CANCEL, 20: _A_POWER, 2: _ONE_LAYER},
            "The smallest": {1: _NEVER_CANCEL, 5: _A_POWER, 0.05: _A_POWER, 0.5: _ONE_LAYER},
        },
        hints=["Follow the vector (1, 0) through the ten layers. Then follow (0, 1)."],
        reasoning="One layer stretches one direction 4 times as much as the other, and ten "
        "layers about a million times as much. Scaling all the weights cannot fix that, because "
        "it multiplies both singular values by the same factor.",
        tolerance=0.03,
    ),
    function_exercise(
        "gradient-agreement",
        gradient_agreement,
        answer_name="my_agreement",
        cases=lambda: [(torch.randn(3, 3) + 2, 5 * torch.randn(3, 3) + 4) for _ in range(2)],
        slips={
            "This grows with the gradients' size. Divide by both lengths.": lambda a, b: (
                a * b
            ).sum(),
            "This compares row by row. Treat each whole tensor as one long vector.": (
                lambda a, b: torch.cosine_similarity(a, b)
            ),
            "This divides by the *squared* lengths. Take their square roots first.": lambda a, b: (
                (a * b).sum() / (a.square().sum() * b.square().sum())
            ),
        },
        hints=[
            "Multiply the two entry by entry, and add everything up.",
            "Then divide by the two lengths, `first.norm()` and `second.norm()`.",
        ],
        reasoning="Dividing by the lengths leaves only the direction. That is just what a gradient "
        "norm cannot see.",
    ),
    function_exercise(
        "mirror-a-matrix",
        mirror,
        answer_name="my_mirror",
        lesson_goes_on=True,
        cases=lambda: [(torch.randn(3, 3),), (torch.randn(2, 4),)],
        slips={
            "This adds ReLU(z) and ReLU(−z), which gives |z|. Subtract them to get z.": (
                lambda a: _block_matrix([[1, 1], [-1, -1]], a)
            ),
            "Both halves of the output are the same, so the next ReLU loses the negative numbers. "
            "The second half must be the first's negative.": lambda a: _block_matrix(
                [[1, -1]] * 2, a
            ),
            "The two halves of the input never meet, so the layer cannot recover z from them. "
            "Each half of the output needs both halves of the input.": lambda a: _block_matrix(
                [[1, 0], [0, 1]], a
            ),
        },
        hints=[
            "First get `matrix @ z`. The input's halves are ReLU(z) and ReLU(−z): subtract them.",
            "That gives the top half, `[matrix, -matrix]`. The bottom half is its negative.",
        ],
        reasoning="Each layer puts z together from its two halves, applies the matrix, and "
        "splits the result again. So the network still has all its ReLUs, but they lose no "
        "information.",
    ),
]
