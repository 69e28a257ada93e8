# ---
# jupyter:
#   skiplab:
#     finding: "Why a deeper network can be worse, and how `M(x) + x` makes a layer safe to add"
#     part: 1
#     question: "How can we add a layer and be sure to lose nothing?"
# ---

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="1193be31"
# # 1 · Residual layers
#
# **How can we add a layer to a network, and be sure to lose nothing?**
#
# More layers should make a network more capable. Yet you are about to see a deep network lose badly to a shallow one. Then you will design a layer that cannot do any harm when it is added, prove that in three lines, and use it to rescue the deep network.
#
# **Afterwards you can** write a residual layer, and say exactly what adding one does and does not guarantee.
#
# **It builds on** <span class="not-live">[lesson 0](00_start_here.ipynb), for seeds and claims.</span><!-- live: basic PyTorch. We repeat each experiment from five random *seeds*, and a *claim* is a sentence that the code checks against all of them. --> <span class="not-live">**It takes** about 50 minutes, with the exercises of the main path.</span><!-- live: **It takes** about 22 minutes in class. -->

# %% slideshow={"slide_type": "skip"} tags=["live", "lecture"] id="d0a11d01"
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import Subset, TensorDataset

from skiplab import check, claim, difference, evaluate, load_mnist, playgrounds, plots
from skiplab import progress_bar, seeds, show_table, sweep_rates, train_seeds
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="d479f86a"
# ## 1. Add more layers
#
# We classify digits with networks that differ only in their **depth**, which is their number of blocks. A *block* is a few modules that we treat as one layer. Our block is a small MLP, or multilayer perceptron: two `Linear` layers with a ReLU between them. The ReLU turns every negative number into 0.

# %% tags=["live", "lecture"] id="77b9fd35"
plots.diagram_classifier()


# %% slideshow={"slide_type": "slide"} slide_title="A small MLP" tags=["live", "lecture"] id="d6506500"
class MLP(nn.Module):
    def __init__(self, width, hidden):
        super().__init__()
        self.first = nn.Linear(width, hidden)
        self.last = nn.Linear(hidden, width)

    def forward(self, x):
        return self.last(torch.relu(self.first(x)))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="65b69262"
# PyTorch's default weights are so small that the numbers would shrink to nothing on their way through many layers. We want to give the deep networks a fair chance, so we use the standard remedy, **He initialisation**, named after Kaiming He. It draws random weights of just the right size to keep the numbers from shrinking or growing. Lesson 4 derives it.


# %% tags=["live", "lecture"] id="6abced15"
def plain_block():
    block = MLP(32, 32)
    nn.init.kaiming_normal_(block.first.weight, nonlinearity="relu")
    nn.init.kaiming_normal_(block.last.weight, nonlinearity="linear")
    nn.init.zeros_(block.first.bias)
    nn.init.zeros_(block.last.bias)
    return block


def classifier(make_block, depth):
    blocks = [make_block() for _ in range(depth)]
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 32), *blocks, nn.Linear(32, 10))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="442fbba4"
# Each network trains on 10,000 digits for three epochs. That is 237 steps of Adam, the usual optimiser, at its default learning rate of 0.001. Afterwards we measure the network's **training error**: the share of *those same digits* that it gets wrong.

# %% tags=["live", "lecture", "nbval-check-output"] id="78879786"
train_set, _ = load_mnist()
some_digits = Subset(train_set, range(10_000))
SEEDS = seeds(5)
print(f"{len(some_digits):,} digits, {len(SEEDS)} seeds")


def training_errors(make_block, depth):
    def build():
        return classifier(make_block, depth)

    models, _ = train_seeds(build, some_digits, epochs=3, seeds=SEEDS)
    return [100 * (1 - result.accuracy) for result in evaluate(models, some_digits)]


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="a2b5998b"
# > **Predict.** A network of 32 blocks has far more weights than a network of one block. After the same training, how does its *training* error compare?
# >
# > - **A.** It is lower.
# > - **B.** It is about the same.
# > - **C.** It is higher.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** More weights *could* fit the digits better. But training still has to find those weights, and here it does not.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["live", "lecture"] id="bb9bdc5e"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** Take a vote. Stress that it is the *training* error.
# - **Likely guess:** A. After the chart, someone will say "it overfits": ask what overfitting would do to this error.
# - **Change live:** Change `epochs=3, seeds` to `epochs=12, seeds`. Do the 32 blocks catch up with one block, if all networks train for four times as long?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Training error against depth" tags=["live", "lecture"] id="4d0a7111"
DEPTHS = [1, 4, 16, 32]
plain_errors = {depth: training_errors(plain_block, depth) for depth in DEPTHS}
plots.curves({"plain": plain_errors}, "blocks", "training error, %")

# %% tags=["live", "lecture"] id="bec1fe20"
claim(
    "32 plain blocks have a higher training error than 1 plain block",
    difference(plain_errors[32], plain_errors[1]),
    above=0,
    measuring="the difference of the errors, in percentage points",
    id="deeper-is-worse",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["live", "lecture", "answer"] id="732cad8f"
# The line is the mean of the five seeds, and the band runs from the best seed to the worst.
#
# This is not *overfitting*. A network that overfits does well on its training set and badly on new data, but this one fails on the very digits that it was shown. A deeper network that trains worse is said to suffer from **degradation**. It is the problem that led He, Zhang, Ren and Sun to residual networks in 2015.

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Could it be luck?" tags=["live", "lecture", "answer"] id="9240207b"
# That was our first comparison of two designs, and it used `difference(a, b)`. This helper subtracts the two results seed by seed, and takes the mean. But five other seeds would give a slightly different mean. So it also works out a **95% confidence interval**: a range that is very likely to contain the mean that we would get from endless seeds.
#
# The interval is narrow if the seeds agree, and wide if they do not. A claim that shows an interval holds only if the *whole* interval passes its bound. If an interval includes zero, the difference could be luck.
#
# <span class="not-live">**An example.** Three seeds give the differences 1, 2 and 3. Their mean is 2, and their standard deviation $s$ is 1. For $n$ seeds the interval is the mean $\pm\ t \cdot s / \sqrt{n}$, where $t$ comes from a table: 4.3 for three seeds, and 2.8 for five. Here that is from −0.5 to 4.5. So although all three differences were positive, three seeds are too few to rule out zero.</span>

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="3fbc665f"
# ## 2. A layer that is safe to add
#
# A new layer with random weights scrambles whatever reaches it, and 32 of them leave little of the digit. One layer would be safe on top of any network: the **identity**, which hands its input on untouched. So we want a layer that *starts* as the identity, and can then learn to be something better. Take any module $M$ whose output has the shape of its input, and add the input back:
#
# $$L(x) = M(x) + x$$

# %% tags=["live", "lecture"] id="9438b1c4"
plots.diagram_layer()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="f265292a"
# This is a **residual layer**, or residual block. $M$ is its **branch**, and the route that goes round the branch is its **shortcut**. (Other texts call the shortcut a *skip connection* or a *residual connection*.) A layer with no shortcut is **plain**. In this course the letter $L$ always stands for a layer, and never for the loss.
#
# **An example.** If the input is $x = (2, -1)$ and the branch gives $M(x) = (0.1, 0.3)$, then the layer gives $(2.1, -0.7)$.


# %% tags=["live", "lecture"] id="1667fb30"
class ResidualLayer(nn.Module):
    def __init__(self, branch):
        super().__init__()
        self.branch = branch

    def forward(self, x):
        return self.branch(x) + x


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="1458ae45"
# Three short statements prove that such a layer can be added safely. We write $\mathrm{NN}_k$ for a network of $k$ layers, and $\mathrm{NN}_{k+1}$ for the same network with our new layer $L$ on top.
#
# 1. **We can make the branch output zero.** Its last layer computes $Wh + b$ from its input $h$. If we start with $W = 0$ and $b = 0$, then $M(x) = 0$, whatever $x$ is.
# 2. **Then the layer is the identity,** because $L(x) = 0 + x = x$.
# 3. **Then the deeper network computes the same function as before,** because $\mathrm{NN}_{k+1}(x) = L(\mathrm{NN}_k(x)) = \mathrm{NN}_k(x)$.
#
# Starting the branch's last layer at zero is called **zero initialisation**. Let us test the three statements in code. Each is an equation, so we measure the largest gap between its two sides.


# %% slideshow={"slide_type": "slide"} slide_title="The three statements, as three gaps" tags=["live", "lecture"] id="9ddad7b3"
def start_at_zero(layer):
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)


def zeroed(branch):
    start_at_zero(branch.last)
    return branch


def three_gaps(branch, network):
    images, _ = train_set[:100]
    x = network(images)
    layer = ResidualLayer(branch)
    deeper = nn.Sequential(network, layer)
    differences = [branch(x), layer(x) - x, deeper(images) - x]
    return [each.abs().max().item() for each in differences]


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="53cdc524"
# > **Predict.** Our control is a residual layer whose branch keeps its random weights. Which of the three equations hold for it: $M(x) = 0$, $L(x) = x$ and $\mathrm{NN}_{k+1} = \mathrm{NN}_k$?
# >
# > - **A.** None of them.
# > - **B.** Only the third.
# > - **C.** All three.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Each statement follows from the one before, and the first one needs the zeros. The shortcut alone does not make a layer the identity.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["live", "lecture"] id="32e08f38"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Where did the argument use the zeros?"
# - **Likely guess:** A, by following the argument.
# - **Change live:** Change `start_at_zero(branch.last)` to `nn.init.zeros_(branch.last.weight)`, which leaves the bias random. Are the gaps still zero?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The three gaps, from zero and from random weights" tags=["live", "lecture"] id="a36f50f7"
torch.manual_seed(SEEDS[0])
small_network = nn.Sequential(nn.Flatten(), nn.Linear(784, 32), nn.ReLU())
gaps = {
    "zero initialisation": three_gaps(zeroed(MLP(32, 16)), small_network),
    "random weights": three_gaps(MLP(32, 16), small_network),
}
show_table(["1. M(x) against 0", "2. L(x) against x", "3. deeper against before"], gaps, ".2g")

# %% tags=["live", "lecture"] id="fefe9a1b"
claim(
    "With zero initialisation, all three equations hold exactly: each gap is 0",
    gaps["zero initialisation"],
    below=1e-9,
    measuring="the gap in each of the three equations",
    id="layer-is-identity",
)
claim(
    "With random weights in the branch, none of the three equations holds",
    gaps["random weights"],
    above=0.01,
    measuring="the gap in each of the three equations",
    id="needs-zero",
)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="8d442c70"
# **What does this guarantee?** Each choice of weights gives one function, so a design is a *family* of functions. Training searches that family for the member closest to the function $f$ that we really want, the star in this picture. If we add a residual layer, the new family contains the old one, so its best member, the dot, is never further from $f$. If we add a plain layer, that depends on whether the layer is able to copy its input.

# %% tags=["live", "lecture"] id="51aac73f"
plots.diagram_closing_in()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="6c110ec6"
# As it happens, a plain block like ours *can* copy its input, if all its weights are exactly right. <span class="not-live">Exercise 1.3 finds such weights for a slightly wider block, and lesson 5 does so for one of this size.</span> But a plain block starts with random weights, far from those, and training would have to find them.
#
# A residual layer gives us two things that a plain block does not. It can copy its input whatever its branch is made of. And with zero initialisation it *starts* as that copy, so training begins from a network that has lost nothing.
#
# There are also two things that it does not promise. Training may still fail to find the best member of the family. And a larger family has more ways to overfit, so the error on *new* data can rise.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="589243ad"
# ## 3. The deep network, rescued
#
# We repeat the experiment of section 1 with residual layers. The batches, the number of steps and the learning rate stay the same. Our safe layer has two ingredients, the shortcut and the zero start. To see whether it needs both, we also try the shortcut alone, round a branch that keeps its random He weights.


# %% tags=["live", "lecture"] id="a13df8d8"
def shortcut_only():
    return ResidualLayer(plain_block())


def safe_block():
    return ResidualLayer(zeroed(plain_block()))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="cf52bb47"
# > **Predict.** With 32 blocks, which of the two designs reaches a training error about as low as that of one plain block?
# >
# > - **A.** Only the one with both the shortcut and the zero start.
# > - **B.** Both of them.
# > - **C.** Neither of them.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** The shortcut alone helps a lot up to 16 blocks. But each full-sized branch makes the stream of numbers larger, and after 32 of them it is tens of thousands of times too large.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["live", "lecture"] id="9a7de3ac"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which of the three statements hold for each design?"
# - **Likely guess:** B, since the shortcut is the famous part.
# - **Change live:** Run `training_errors(lambda: zeroed(plain_block()), 32)` in a new cell. These blocks have the zero start, and no shortcut. What does each of them hand to the next?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train both designs at each depth" tags=["live", "lecture"] id="5c6b6bd2"
shortcut_errors = {depth: training_errors(shortcut_only, depth) for depth in DEPTHS}

# %% tags=["live", "lecture"] id="9b059269"
safe_errors = {depth: training_errors(safe_block, depth) for depth in DEPTHS}

# %% slideshow={"slide_type": "slide"} slide_title="The same networks, with and without shortcuts" tags=["live", "lecture"] id="9be821c8"
all_errors = {
    "plain": plain_errors,
    "shortcut only": shortcut_errors,
    "residual, zero start": safe_errors,
}
plots.curves(all_errors, "blocks", "training error, %")

# %% tags=["live", "lecture"] id="e80acde4"
claim(
    "With shortcuts and the zero start, 32 blocks get less than 15% of the training digits wrong",
    safe_errors[32],
    below=15,
    id="depth-is-safe",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["live", "lecture", "answer"] id="c8d7a04a"
# With the safe layer, the degradation is gone. The network of 32 blocks starts as the same function as a network with no blocks, and training improves it from there.
#
# At 32 blocks, the shortcut alone is no better than no shortcut. So the recipe has two parts: **a shortcut, and a branch that starts small**. Small means small beside the `x` to which it is added, and zero is only one way to get that. Real ResNets and transformers put a *normalisation* layer into each branch. It holds the branch at a fixed size while `x` grows from block to block, so all but the first few branches are small beside it.<span class="not-live"> The playground of lesson 0 has such layers too.</span>

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="55ae4bae"
# ## 4. Why "residual"?
#
# Suppose that we want a layer to compute some function $H$. For a residual layer,
#
# $$M(x) + x = H(x) \quad\text{means}\quad M(x) = H(x) - x.$$
#
# So the branch has to learn $H(x) - x$. This is called the **residual**: what is still missing, once we have the input. If an input of 2 should become 2.1, the branch has to supply only 0.1.
#
# In other words, each block makes a correction to what it is given. The vector that flows from block to block, and collects these corrections, is called the **residual stream**.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="29d0215c"
# ### Exercise 1.1: a residual by hand
#
# *2 minutes · easy*
#
# A residual layer should compute $H(x) = 3x - 1$. What must its branch output at $x = 2$?

# %% tags=["exercise"] id="fb71b774"
branch_output = ...
check("residual-by-hand", branch_output)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="847646ed"
# To watch blocks learn residuals, we fit a function that we can draw: a wave, at 128 positions between −1 and 1. At each position, our stream holds two numbers. The first is the answer so far, which starts at 0. The second starts as the position, so that every block can tell where on the wave it is. The loss is the **mean squared error** (MSE), the mean of (answer − target)².

# %% tags=["live", "lecture"] id="a9defecb"
positions = torch.linspace(-1, 1, 128).unsqueeze(1)
wave = torch.sin(2 * torch.pi * positions)
first_stream = torch.cat([torch.zeros_like(positions), positions], dim=1)


def answer_of(network, stream):
    answer, _ = network(stream).split(1, dim=1)
    return answer


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="efbb087e"
# We add one small block with zero initialisation, and train that block alone. Then we add another, and so on.


# %% tags=["live", "lecture"] id="20d52145"
def add_block(network):
    so_far = network(first_stream).detach()  # detached, so the earlier blocks do not train
    block = ResidualLayer(zeroed(MLP(2, 8)))
    optimizer = torch.optim.Adam(block.parameters(), lr=0.03)
    for _ in range(100):
        optimizer.zero_grad()
        F.mse_loss(answer_of(block, so_far), wave).backward()
        optimizer.step()
    return nn.Sequential(*network, block)


# %% slideshow={"slide_type": "skip"} tags=["live", "lecture"] id="8f2163cb"
def growing_answers(seed, blocks=6):
    """The answer at every position, after 0, 1, 2 ... blocks."""
    torch.manual_seed(seed)
    networks = [nn.Sequential()]
    for _ in range(blocks):
        networks.append(add_block(networks[-1]))
    return [answer_of(network, first_stream).detach() for network in networks]


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="99d3597f"
# > **Predict.** Each new block starts at zero, and the earlier blocks never change again. What happens to the error as we add six blocks?
# >
# > - **A.** It falls by about half, since the blocks cannot work together.
# > - **B.** It falls to a small part of what it was.
# > - **C.** It falls once, and later blocks undo the gain.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** Each block starts from where the last one ended, and has only the rest to learn. A branch whose output is zero can still learn, because its gradient is not zero. Lesson 2 shows why.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["live", "lecture"] id="5f75077b"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "If a function's value is zero, is its slope zero too?"
# - **Likely guess:** B, since each block only has to fix what is left.
# - **Change live:** Change `MLP(2, 8)` to `MLP(2, 2)` for smaller blocks, and change `blocks=6` to `blocks=10`. Can more blocks make up for smaller ones?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The fit after each new block" tags=["live", "lecture"] id="824795e3"
wave_runs = [growing_answers(seed) for seed in progress_bar(SEEDS, "seeds")]

stages = {f"blocks: {count}": wave_runs[0][count] for count in (0, 1, 2, 3, 6)}
plots.fits(positions, wave, stages)

# %% tags=["live", "lecture"] id="d719a749"
claim(
    "After the last block, the error is less than a fifth of the error with no blocks",
    [F.mse_loss(run[-1], wave) / F.mse_loss(run[0], wave) for run in wave_runs],
    below=0.2,
    measuring="the last error divided by the first",
    id="fit-improves",
)

# %% [markdown] tags=["live", "lecture", "answer"] id="3061cb0b"
# The picture shows the first seed. The grey area is the residual, and it is all that the next block has to learn. Fitting small models one after another, each to what the others left over, is an old method called **boosting**. A ResNet has the same form, but it trains all its blocks together.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture", "playground"] id="9f2f8495"
# ### Playground: what is left over
#
# 1. Add blocks one at a time. The blue line on the right is what the *next* block adds. Where does it follow the grey?
# 2. Switch to another run, from another seed. Does its first block take the same part of the wave?

# %% tags=["live", "lecture", "playground"] id="5ef0dd3b"
playgrounds.growing_fit(positions, wave, wave_runs)

# %% [markdown] slideshow={"slide_type": "slide"} id="6af3d93d"
# ## 5. Copy, erase and flip
#
# Does a shortcut make everything easier to learn? To find out, we give a single block three tasks. It has to *copy* its input $x$, to *erase* it (output 0), or to *flip* it (output $-x$). We train the block with and without a shortcut, from PyTorch's small default weights, for 200 steps of Adam.

# %% id="767ade6b"
torch.manual_seed(SEEDS[0])
vectors = torch.rand(128, 8) * 2 - 1
targets = {"copy": vectors, "erase": 0 * vectors, "flip": -vectors}


def losses_by_step(build, target):
    pairs = TensorDataset(vectors, target)  # just one batch, so an epoch is one step
    _, histories = train_seeds(build, pairs, 200, seeds=SEEDS, lr=0.01)
    return torch.tensor([history.step_losses for history in histories])


# %% [markdown] slideshow={"slide_type": "slide"} id="0bb531c8"
# > **Predict.** What does the shortcut do to the speed of learning?
# >
# > - **A.** It speeds up both copying and erasing.
# > - **B.** It speeds up copying, and leaves erasing as it was.
# > - **C.** It speeds up copying, and slows down erasing.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** To erase the input, the branch has to cancel the shortcut.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="b12a6c1b"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** Have pairs write down what the branch must output for each target.
# - **Likely guess:** B, or A: a shortcut sounds like something that can only help.
# - **Change live:** Change `"flip": -vectors}` to `"flip": -vectors, "double": 2 * vectors}`. Which plain curve will the new residual one match?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The error at each step, for each target" id="3daafbfc"
losses = {}
for task, target in targets.items():
    losses[task] = {
        "plain": losses_by_step(lambda: MLP(8, 32), target),
        "residual": losses_by_step(lambda: ResidualLayer(MLP(8, 32)), target),
    }
plots.curve_panels(losses, "step", "MSE", log=True)


# %% slideshow={"slide_type": "skip"} id="37cf7152"
def extra_steps_with_a_shortcut(task):
    """We count the steps during which the error is still above 0.01."""
    residual_steps = (losses[task]["residual"] > 0.01).sum(dim=1)
    plain_steps = (losses[task]["plain"] > 0.01).sum(dim=1)
    return difference(residual_steps, plain_steps)


# %% id="84818913"
claim(
    "A block with a shortcut needs fewer steps than a plain block to learn to copy its input",
    extra_steps_with_a_shortcut("copy"),
    below=0,
    measuring="the extra steps that the shortcut needs to reach an error of 0.01",
    id="copying-is-easier",
)
claim(
    "A block with a shortcut needs more steps than a plain block to learn to erase its input",
    extra_steps_with_a_shortcut("erase"),
    above=0,
    measuring="the extra steps that the shortcut needs to reach an error of 0.01",
    id="erasing-is-harder",
)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="a1e269d8"
# The vertical axis is logarithmic: equal distances on it stand for equal *factors*. To understand the curves, work out what the MLP inside each block has to output.
#
# | The MLP has to output | to copy | to erase | to flip |
# |:--|--:|--:|--:|
# | in a plain block | $x$ | $0$ | $-x$ |
# | in a residual block | $0$ | $-x$ | $-2x$ |
#
# Curves with the same entry in this table look alike in the chart. Zero is the easy output, since an MLP with small weights gives nearly zero from the start.
#
# So a shortcut does not make everything easier. It makes *keeping the input* easy, and getting rid of it harder. Using shortcuts is a bet that most layers of a deep network should change their input only a little.

# %% [markdown] slideshow={"slide_type": "slide"} id="46e3c875"
# ## 6. The same layer, for images
#
# Our proof never used the fact that the branch is an MLP. In networks for images, the branch is made of **convolutions**. A convolution slides a small square of weights, its **kernel**, over the image. At each place it multiplies the pixels under the kernel by the weights, and adds them up. In this example the first window gives $-1 \cdot 0 + 0 \cdot 0 + 1 \cdot 1$ in each of its three rows, which makes 3.

# %% id="c534b1d4"
edge = torch.tensor([[0.0, 0, 1, 1, 1]] * 5)
kernel = torch.tensor([[-1.0, 0, 1]] * 3)
plots.diagram_window_sum(edge, kernel, F.conv2d(edge[None], kernel[None, None])[0])

# %% [markdown] slideshow={"slide_type": "slide"} id="941512d7"
# The output, called a *feature map*, is smaller than the image. A residual layer needs the two to have the same shape, so we first give the image a border of zeros, called **padding**. An image can also hold several numbers at each pixel, such as red, green and blue. These are its **channels**.
#
# `nn.Conv2d(a, b, 3, padding=1)` takes an image of `a` channels, and gives one of `b` channels and the same size, using kernels of 3 × 3. Like a `Linear`, it has a `weight` and a `bias`. That is all you need for the next exercise. Lesson 6 says much more.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="452a0e06"
# ### Exercise 1.2: build a safe layer for images
#
# *6 minutes · medium*
#
# Write a residual layer for images of shape (batch, `channels`, height, width), with a convolution as its branch. It must start as the identity, and be able to learn.


# %% tags=["exercise"] id="408fd14b"
class SafeImageLayer(nn.Module):
    def __init__(self, channels):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("safe-image-layer", SafeImageLayer)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture", "answer"] id="e6f0f312"
# ## What to remember
#
# - A deeper plain network can do worse *on its training set*. That is degradation: a failure to train, and not overfitting.
# - A residual layer is $L(x) = M(x) + x$. Its branch learns the residual, which is a correction to its input.
# - If the branch starts at zero, the layer is the identity, and adding it leaves the network's function as it was.
# - Our network of 32 blocks needed both the shortcuts and branches that start small.
# - <span class="not-live">The shortcut makes keeping the input easy, and erasing it harder.</span>

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="69777c00"
# ## What these experiments do not show
#
# - That deep plain networks can never be trained. Ours had 237 steps of Adam. "Going further" tries other learning rates.
# - That these digits need 32 blocks. We have shown that depth can be made harmless. Lessons 3 and 9 have harder tasks, on which added blocks gain a lot.
# - *Why* the plain network trains badly. Lessons 4, 5 and 13 look inside such networks.
#
# **To read:** the introduction of He, Zhang, Ren and Sun, [Deep Residual Learning for Image Recognition](https://arxiv.org/abs/1512.03385) (2015). The three statements follow Ken Pu's lesson "Residual Networks".
#
# **Next:** [2 · The residual block](02_residual_mlp.ipynb).

# %% [markdown] slideshow={"slide_type": "slide"} id="24cd4d70"
# ## Going further
#
# ### A learning rate for each design
#
# Perhaps the deep plain network lost only because Adam's default learning rate does not suit it. A fair comparison gives each design its own best rate. We choose that rate on a **validation set**, which is a set of digits that is kept out of training. The helper `sweep_rates` trains three seeds at each rate, and reports their errors on those digits.

# %% id="091c2201"
validation_set = Subset(train_set, range(50_000, 55_000))
RATES = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03]


def errors_by_rate(make_block, depth):
    def build():
        return classifier(make_block, depth)

    sweep = sweep_rates(
        build, some_digits, 3, rates=RATES, validation=validation_set, seeds=SEEDS[:3]
    )
    return {rate: 100 * torch.tensor(errors) for rate, errors in sweep.errors.items()}


# %% slideshow={"slide_type": "slide"} slide_title="Validation error against the learning rate" id="81af918d"
by_rate = {
    "plain, 32 blocks": errors_by_rate(plain_block, 32),
    "plain, 1 block": errors_by_rate(plain_block, 1),
}
plots.curves(by_rate, "learning rate", "validation error, %", log_x=True)

# %% id="13da970a"
claim(
    "At every learning rate that we tried, 32 plain blocks get over 25% of the digits wrong",
    torch.cat(list(by_rate["plain, 32 blocks"].values())),
    above=25,
    id="any-rate",
)

# %% [markdown] tags=["answer"] id="8c86af02"
# So the degradation is not a matter of the learning rate. At its best rate, the deep plain network is still far behind the shallow one.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="7a98f94c"
# ### Exercise 1.3: make a plain block copy
#
# *8 minutes · hard*
#
# A ReLU loses negative numbers, but two together lose nothing: $\mathrm{ReLU}(z) - \mathrm{ReLU}(-z) = z$. For $z = -3$ that is $0 - 3$.
#
# With its biases at zero, `MLP(4, 8)` computes `last @ relu(first @ x)`. Choose the two matrices by hand, so that it returns *any* $x$ unchanged. `first` has shape (8, 4), and `last` has (4, 8).


# %% tags=["exercise"] id="9664647f"
def copying_weights():
    return ...  # first, last


check("plain-copy", copying_weights)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f3879a1f"
# ### Exercise 1.4: how small must a branch start?
#
# *10 minutes · open investigation*
#
# Section 3 tried two extremes: a branch with full-sized random weights, and a branch that starts at zero. Try some sizes in between. Write a `make_block` that builds a `plain_block()`, multiplies `block.last.weight` by a factor (under `torch.no_grad()`), and puts a shortcut round it. Pass it to `training_errors`, with 32 blocks. How small does the factor have to be?
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# The branch does not have to start at exactly zero. A factor of 0.1 does about as well as zero, and a factor of 0.5 already removes most of the failure. So what matters is that each layer starts *near* the identity. A good answer compares with `safe_errors[32]` by using `difference`, and does not rank two factors whose interval includes zero.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.
