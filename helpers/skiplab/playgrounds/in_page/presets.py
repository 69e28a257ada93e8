"""The playground's ready-made experiments. Each tells one lesson's finding."""

from typing import NamedTuple


class Preset(NamedTuple):
    """`settings` are written as in the page's address, and `lesson` is a name with no number."""

    id: str
    title: str
    settings: str
    lesson: str
    story: str


PRESETS = (
    Preset(
        "degradation",
        "Deeper can be worse",
        "depth=32",
        "degradation",
        "With 32 blocks, the residual network learns the spirals, and the plain one does not, "
        "whatever its learning rate. Now lower the depth to 4, and the plain network learns them "
        "too. So its extra blocks made it worse. Both networks use BatchNorm, as the ResNets of "
        "2015 did. With no normalisation, a low rate can save 32 plain blocks on so small a task.",
    ),
    Preset(
        "half",
        "Half a shortcut",
        "shortcut=0.5",
        "degradation",
        "Each shortcut now hands on half of its input. That sounds like a lot, but it is halved "
        "again in every block, so after 32 blocks less than a billionth is left. Move the "
        "shortcut's strength back to 1, and see how much sooner the loss falls.",
    ),
    Preset(
        "explosion",
        "The stream explodes",
        "depth=100&norm=none&rate=0.001",
        "a_thousand_layers",
        "Shortcuts alone are not enough. With no normalisation, each branch adds about as much as "
        "the stream already holds, so the activations grow from block to block and the loss is "
        "enormous. Set the branch's scale to 0.1, and all 100 blocks train.",
    ),
    Preset(
        "identity",
        "Start at zero",
        "depth=64&norm=none&zero=true&rate=0.0003",
        "residual_layers",
        "A residual block whose branch is zero hands on its input unchanged, so it is safe to add. "
        "Press Reset to see the untrained networks: the residual one's activations are the same "
        "after every block. It still learns. Turn the zero start off, press Reset again, and "
        "compare the untrained network's loss.",
    ),
    Preset(
        "lesion",
        "Delete a block",
        "depth=20&norm=none&scale=0.25&rate=0.001&data=moons",
        "paths_and_lesions",
        "This task is easy, and both networks learn it. Wait until they have, and then click the "
        "number of a block to delete it. Try several, one at a time. Most deletions wreck the "
        "plain network, and the residual one hardly notices them.",
    ),
    Preset(
        "flow",
        "Points that flow",
        "depth=20&norm=none&scale=0.25",
        "residual_flows",
        "When training has ended, press Play under “The points on their way”. Each residual block "
        "moves the points only a little, so they flow smoothly until the two classes are apart. "
        "A plain block replaces its input, so there the points move in much larger jumps.",
    ),
)
