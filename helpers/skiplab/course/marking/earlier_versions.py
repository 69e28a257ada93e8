"""Recognising a workbook from an earlier release, which lacks some of today's exercises.

Its student must not lose points for an exercise that they were never given.
"""

import re
from collections.abc import Sequence

# All the checks of a released workbook, and the exercises that its lesson has gained since.
_GAINED = {
    "count-parameters slope-by-hand zero-dial mend-the-block": "write-the-block",
    "mend-the-step images-needed grow-safely": "write-the-step",
    "write-batch-norm leaky-shortcuts": "copy-through-a-relu",
    "shape-after-a-block scores-in-any-mode bottleneck-weights": (
        "build-the-shortcut build-the-basic-block build-a-stage build-resnet-18 "
        "build-the-bottleneck"
    ),
    "average-two-tokens split-the-norm": "masked-attention attention-heads transformer-block",
    "guessing-loss relative-change": "read-the-stream",
    "filter-normalise roughness-by-hand": "slope-of-a-ripple",
}
# Those releases' workbooks did not give `begin` a name.
_LATER_WORKBOOK = re.compile(r"""\bworkbook\.begin\(\s*["']""")


def never_given(checked: set[str], sources: Sequence[str]) -> set[str]:
    """Return the exercises that a notebook lacks only because it is from an earlier release.

    `checked` has the ids that the notebook checks, and `sources` its code. A later workbook from
    which a student has deleted checks is not taken for an earlier one.
    """
    if any(map(_LATER_WORKBOOK.search, sources)):
        return set()
    gained = [new for old, new in _GAINED.items() if set(old.split()) == checked]
    return {name for names in gained for name in names.split()}
