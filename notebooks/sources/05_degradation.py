# ---
# jupyter:
#   skiplab:
#     finding: How BatchNorm works, why a deeper plain network still trains worse, and
#       that shortcuts cure it
#     part: 2
#     question: Why can a deeper network be a worse one?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="72b066ea"
# # 5 · Degradation
#
# **Why can a deeper network be a worse one?**
#
# By 2015, the best networks for photographs had about twenty layers, up from eight only three years before. Kaiming He and three colleagues asked the obvious question: can we go on, and simply stack more layers? What they measured puzzled them, and their answer to the puzzle was the residual network. <span class="not-live">In this lesson you repeat their investigation, on networks that train in seconds.</span><!-- live: We first meet BatchNorm, which their networks used, and then follow their argument. -->
#
# **Afterwards you can** <span class="not-live">write BatchNorm, compare two designs fairly, and test an explanation by measuring it.</span><!-- live: write BatchNorm, and say which problem the shortcuts solved. -->
#
# **It builds on** <span class="not-live">lessons [1](01_residual_layers.ipynb) and [2](02_residual_mlp.ipynb). If you are on the short route, and have skipped lessons 3 and 4, you will find here all that you need from them.</span><!-- live: the deep plain networks of [lesson 1](01_residual_layers.ipynb). --> <span class="not-live">**It takes** about 50 minutes, with the exercises of the main path.</span><!-- lecture: **It takes** about 20 minutes in class. -->

# %% slideshow={"slide_type": "skip"} tags=["lecture"] id="6a72efde"
import copy
import math
from functools import partial

import torch
from torch import nn
from torch.optim.lr_scheduler import OneCycleLR
from torch.utils.data import Subset

from skiplab import ResidualBlock, check, claim, count_parameters, difference, evaluate
from skiplab import load_mnist, load_mnist1d, playgrounds, plots, probe_layers, seeds
from skiplab import show_table, sweep_rates, train_seeds
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="6eaf949d"
# Our task is MNIST-1D. Each example is a noisy signal of 40 numbers, in which one of ten short shapes is hidden, and the network must say which. <span class="not-live">Guessing gets 90% wrong, and a linear classifier about 67%. We split the training signals in two. The networks learn from the larger part. The smaller part is the **validation set**, on which we will choose each network's learning rate. The test set plays no part in any choice, so that its error stays an honest measure.</span><!-- live: This cell loads the signals, and splits them into three sets. In class we train nothing on them. We only send one batch through untrained layers, to see what those layers do to it. -->

# %% tags=["nbval-check-output", "lecture"] id="fcd0cbf1"
signals, test_set = load_mnist1d()
fit_set = Subset(signals, range(28_000))
validation_set = Subset(signals, range(28_000, 32_000))
SEEDS = seeds(5)
print(f"{len(fit_set):,} to learn from, {len(validation_set):,} to choose on")
print(f"{len(test_set):,} to test on")

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="67568fdf"
# ## 1. BatchNorm
#
# <span class="not-live">The numbers that a layer outputs are called its **activations**. If the weights are a little too small, the activations shrink at every layer until nothing is left of them.</span><!-- live: In a deep plain network, the activations can shrink at every layer until nothing is left of them. --> He initialisation prevents that at the start of training, by choosing the size of the weights with care. **Batch normalisation**, or **BatchNorm**, is a more direct remedy, from early 2015. It measures the activations at every step, and rescales them.
#
# BatchNorm treats each *unit*, or output of a layer, by itself. It takes that unit's values for all the examples of a batch, and works out their mean $\mu$ and their **variance** $\sigma^2$, which is the mean squared distance from $\mu$. Then it replaces each value $x$ by
#
# $$\hat{x} = \frac{x - \mu}{\sqrt{\sigma^2 + \varepsilon}}$$
#
# The new values have a mean of 0 and a variance of 1. The tiny number $\varepsilon$ only prevents a division by zero.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="9976a3ba"
# **An example.** In a batch of four examples, a unit has the values 2, 4, 4 and 10. Their mean is $\mu = 5$, and their variance is $\sigma^2 = (9 + 1 + 1 + 25) / 4 = 9$. So BatchNorm subtracts 5 from each value, and divides by $\sqrt{9} = 3$.

# %% tags=["lecture"] id="4f04c150"
plots.diagram_batch_norm()


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f3f22ad7"
# ### Exercise 5.1: build BatchNorm
#
# *5 minutes · easy*
#
# `x` has shape (examples, units), so each column holds one unit's values. Return $\hat{x}$, with $\varepsilon$ = `1e-5`. (PyTorch's `var` divides by one less than the number of examples, unless you pass `correction=0`. The check accepts both.)

# %% tags=["exercise"] id="623a18c3"
def my_batch_norm(x):
    return ...


check("write-batch-norm", my_batch_norm)


# %% slideshow={"slide_type": "slide"} slide_title="BatchNorm, written out" solves="write-batch-norm" tags=["answer", "lecture"] id="4983c052"
def batch_norm(x):
    mean = x.mean(dim=0)  # over the batch: one number for each unit
    variance = ((x - mean) ** 2).mean(dim=0)
    return (x - mean) / (variance + 1e-5).sqrt()


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="66ae7bf1"
# Let us see it work. We send one batch through 16 untrained layers, each a `Linear` and a ReLU, and measure how much each layer's units vary from one example to the next. We call this standard deviation their *spread*. If they hardly vary, the layer has lost track of its input. The weights are PyTorch's default ones, which are too small for a deep network, or those weights times 4, which are too large.

# %% tags=["lecture"] id="79ba77ca"
@torch.no_grad()
def spread_at_each_layer(seed, weights_times, normalise):
    torch.manual_seed(seed)
    x, _ = signals[:256]
    spreads = []
    for _ in range(16):
        layer = nn.Linear(40, 40)
        x = weights_times * layer(x)
        if normalise:
            x = batch_norm(x)
        x = torch.relu(x)
        spreads.append(x.std(dim=0).mean().item())  # over the examples, then the units' mean
    return spreads


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="57c62a71"
# > **Predict.** With BatchNorm in every layer, what does it change if the weights are four times as large?
# >
# > - **A.** The activations are four times as large, at every layer.
# > - **B.** Nothing: the activations are the same.
# > - **C.** The activations still grow with depth, but more slowly.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** If a unit's values are four times as large, then so are their mean and their standard deviation. The factor appears in both the top and the bottom of the fraction in BatchNorm's formula, and cancels.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["lecture"] id="801cad0e"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Multiply the example's 2, 4, 4 and 10 by four. What does BatchNorm give now?"
# - **Likely guess:** B, for those who try the example.
# - **Change live:** Change `"large weights": 4` to `"large weights": 2.5`. Without BatchNorm, how close to the right size do the weights have to be?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The activations of 16 untrained layers" tags=["lecture"] id="7b2c8663"
WEIGHT_SIZES = {"small weights": 1, "large weights": 4}
spreads = {"without BatchNorm": {}, "with BatchNorm": {}}
for size, factor in WEIGHT_SIZES.items():
    spreads["without BatchNorm"][size] = [spread_at_each_layer(s, factor, False) for s in SEEDS]
    spreads["with BatchNorm"][size] = [spread_at_each_layer(s, factor, True) for s in SEEDS]
plots.curve_panels(spreads, "layer", "spread over the examples", log=True)

# %% tags=["lecture"] id="2b24f71f"
claim(
    "With BatchNorm, every layer's activations have a spread near 0.6, with either size of weights",
    torch.tensor(list(spreads["with BatchNorm"].values())).flatten(),
    above=0.4,
    below=0.8,
    id="batch-norm-steadies",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer", "lecture"] id="7934f0f8"
# Without BatchNorm, each layer multiplies the spread by about the same factor, so the spread shrinks or grows exponentially with depth. With BatchNorm, the two lines lie on top of each other, and stay level. The size of the weights no longer matters to the size of the activations. (The spread is 0.6 and not 1 because the ReLU then sets half of the values to zero.)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="9584c8e7"
# PyTorch's `nn.BatchNorm1d` adds two things to our function.
#
# **A learned scale and shift.** It returns $\gamma\, \hat{x} + \beta$, with one $\gamma$ and one $\beta$ for each unit. Without them, every unit would be forced to have a mean of 0, and so the ReLU after it would be on for about half of the examples. A unit that detects something rare needs to be on less often, and a negative $\beta$ allows that. They start at $\gamma = 1$ and $\beta = 0$, and PyTorch calls them `weight` and `bias`.
#
# **An evaluation mode.** During training, one example's result depends on the other examples in its batch. We do not want that when we use the network, perhaps on a single example. So BatchNorm keeps running averages of $\mu$ and $\sigma^2$ while it trains, and after `model.eval()` it uses those. Our helpers set the mode for you.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="6aeca4b4"
# ## 2. The puzzle of depth
#
# With He initialisation and BatchNorm, the activations keep their size at any depth. That seemed to remove the last obstacle to very deep networks. <span class="not-live">So let us build some, with both remedies.</span><!-- live: So He and his colleagues built deep plain networks, with both remedies. -->
#
# From here on we write a block as the papers do. Its branch is $F(x)$, and a residual block computes $x + F(x)$. This is lesson 1's $M(x) + x$, with another letter. <span class="not-live">In our code, `keep` multiplies the shortcut. With `keep=1` the block is residual. With `keep=0` it is plain, and computes only $F(x)$.</span><!-- live: A plain block has no shortcut, and computes only $F(x)$. -->

# %% id="21a8bfb7"
plots.diagram_normed_block()


# %% slideshow={"slide_type": "slide"} slide_title="One block, plain or residual" id="892bd4c5"
def he_linear(inputs, outputs):
    layer = nn.Linear(inputs, outputs)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    nn.init.zeros_(layer.bias)
    return layer


class Block(nn.Module):
    def __init__(self, hidden, scale, keep):
        super().__init__()
        self.norm = nn.BatchNorm1d(32)
        self.first = he_linear(32, hidden)
        self.last = he_linear(hidden, 32)
        self.scale, self.keep = scale, keep

    def forward(self, x):
        branch = self.last(torch.relu(self.first(self.norm(x))))
        return self.keep * x + self.scale * branch


# %% [markdown] slideshow={"slide_type": "slide"} id="443360d5"
# A network is a row of these blocks, between two `Linear` layers. The first, the **stem**, turns the input into the stream, and the last, the **head**, turns the stream into logits.
#
# Lesson 1 found that a residual branch should start small. Its BatchNorm already holds it at a fixed size, and to make the first branches small too, we scale each branch by $1/\sqrt{\text{depth}}$. With 16 blocks, that is 1/4. A variance is made of squares, so each branch's variance falls to 1/16. The variances of unrelated terms add up, so the 16 branches together add as much variance as one unscaled branch would. A plain network gets the same scale, and does not notice it, because the next BatchNorm undoes it. In a residual network the scale does matter, since it sets how large the branch is beside the shortcut.

# %% id="7595862f"
class Network(nn.Module):
    def __init__(self, depth, keep=1):
        super().__init__()
        self.stem = nn.Linear(40, 32)
        blocks = [Block(hidden=32, scale=depth**-0.5, keep=keep) for _ in range(depth)]
        self.blocks = nn.Sequential(*blocks)
        self.head = nn.Sequential(nn.BatchNorm1d(32), nn.Linear(32, 10))

    def forward(self, x):
        return self.head(self.blocks(self.stem(x)))


# %% [markdown] slideshow={"slide_type": "slide"} id="2c9412d2"
# A learning rate that suits a shallow network may not suit a deep one. If we gave all of them the same rate, the deep one might lose only because of our choice. So each design gets its own rate.
#
# The rate also changes during a run, by a rule called a **schedule**. Ours is *one cycle*: the rate climbs to the chosen value during the first 30% of the steps, and then falls to almost zero.

# %% tags=["nbval-check-output"] id="a06d5ef6"
RATES = [0.001, 0.003, 0.01, 0.03, 0.1]
EPOCHS = 4
print(f"Each network takes {EPOCHS * math.ceil(len(fit_set) / 128)} steps of Adam.")


def one_cycle(optimizer, steps, rate):
    return OneCycleLR(optimizer, rate, total_steps=steps)


# %% [markdown] slideshow={"slide_type": "slide"} id="24bfc25b"
# `sweep_rates` trains one network at each of the rates, and tells us which had the lowest error on the validation set. At that rate we then train five networks, one from each seed. (Python's `partial(f, a)` is the function `f` with its argument `a` already filled in.)

# %% id="ba3cacc2"
def best_rate(build):
    sweep = sweep_rates(
        build, fit_set, EPOCHS, rates=RATES, validation=validation_set, seeds=1, schedule=one_cycle
    )
    return sweep.best


def trained(build, rate, epochs=EPOCHS):
    """Five trained networks, and the history of each one's training."""
    schedule = partial(one_cycle, rate=rate)
    return train_seeds(build, fit_set, epochs, seeds=SEEDS, schedule=schedule)


def errors(models, data=test_set):
    return torch.tensor([100 * (1 - result.accuracy) for result in evaluate(models, data)])


# %% slideshow={"slide_type": "slide"} slide_title="The same procedure, at three depths" id="7b07528a"
DEPTHS = [1, 4, 16]


def at_each_depth(keep):
    rates, models, histories = {}, {}, {}
    for depth in DEPTHS:
        build = partial(Network, depth, keep)
        rates[depth] = best_rate(build)
        models[depth], histories[depth] = trained(build, rates[depth])
    return rates, models, histories


# %% slideshow={"slide_type": "skip"} id="f0c1c8d5"
def training_curves(histories):
    """Each depth's training loss, as the mean of every 12 steps, with a row for each seed."""
    curves = {}
    for depth in DEPTHS:
        losses = torch.tensor([history.step_losses for history in histories[depth]])
        curves[f"depth {depth}"] = losses.unfold(1, min(12, losses.shape[1]), 12).mean(dim=2)
    return curves


def show_results(rates, training, test):
    rows = {f"depth {depth}": [rates[depth], training[depth], test[depth]] for depth in DEPTHS}
    show_table(["best rate", "training error, %", "test error, %"], rows)


def steps_of(curves):
    return 12 * torch.arange(1, curves["depth 1"].shape[1] + 1)


# %% [markdown] slideshow={"slide_type": "slide"} id="cd99be3c"
# > **Predict.** We train *plain* networks of 1, 4 and 16 blocks, each at its best rate. As the lesson's title says, the deepest will have the highest error on the test set. What about its error on the *training* set?
# >
# > - **A.** It is the lowest, because the deepest network has the most weights.
# > - **B.** It is about the same as that of the others.
# > - **C.** It is the highest too.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** The deep network has many more weights, and yet it fits even the training set worse.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="5760ba2c"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "The activations cannot shrink away now. What is left to go wrong?"
# - **Likely guess:** A, since a network with more weights can overfit.
# - **Change live:** Change `EPOCHS = 4` to `EPOCHS = 12`. Every network now trains for three times as long. Do the 16 plain blocks catch up with one block?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train the plain networks" id="724e1ddb"
plain_rates, plain, plain_histories = at_each_depth(keep=0)
plain_training = {depth: errors(plain[depth], fit_set) for depth in DEPTHS}
plain_test = {depth: errors(plain[depth]) for depth in DEPTHS}
show_results(plain_rates, plain_training, plain_test)

# %% slideshow={"slide_type": "slide"} slide_title="Plain networks, as they train" id="615c15b1"
plain_curves = training_curves(plain_histories)
plots.curves(plain_curves, "step", "training loss", x=steps_of(plain_curves))

# %% id="2840d1f1"
claim(
    "16 plain blocks have a higher test error than 1 plain block",
    difference(plain_test[16], plain_test[1]),
    above=0,
    id="degrades",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer", "lecture"] id="0de13cc7"
# <span class="not-live">Each line is the mean of five seeds, and its band goes from the best seed to the worst. The deepest network learns the most slowly, and is still far behind at the end.</span><!-- live: In lesson 1, a deep plain network learned worse than a shallow one, even on its training set. -->
#
# He and his colleagues saw the same picture, with convolutional networks of 20 and 56 layers on small photographs. It is the first figure of their paper. They called the effect **degradation**: beyond some depth, adding layers makes a network worse.

# %% [markdown] slideshow={"slide_type": "slide"} id="a9401103"
# ## 3. Three explanations
#
# There are three well-known reasons for a deep network to do badly. Each of them predicts something that we can measure.
#
# | The explanation | If it is right, then |
# |:--|:--|
# | **Overfitting.** The network learns its training examples by heart, and fails on new ones. | its error on the *training* set is low |
# | **Vanishing gradients.** The first blocks get almost no gradient, as in lesson 4, and so cannot learn. | the first block's gradient is far smaller than the last block's |
# | **Too little capacity.** Sixteen plain blocks cannot compute a good answer, whatever their weights. | no choice of their weights does as well as one block |
#
# The first two are easy to measure. The helper `probe_layers` sends one batch forwards and backwards, and reports the norm of the gradient of each block's *weights*. For the third, we cannot try all possible weights. But a single good choice would be enough to prove it wrong, so we will try to make one by hand.

# %% [markdown] slideshow={"slide_type": "slide"} settled_by="exists" id="5f9605aa"
# > **Predict.** Which explanation will pass its test?
# >
# > - **A.** Overfitting.
# > - **B.** Vanishing gradients.
# > - **C.** Too little capacity.
# > - **D.** None of them.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **D.** The training error is high, the first block gets a large gradient, and good weights for 16 plain blocks do exist.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="8979d262"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which of the three can we rule out from what we have already seen?"
# - **Likely guess:** B, because of lesson 4.
# - **Change live:** Change `(copier.first, 100), (copier.last, -100)` to `(copier.first, 0), (copier.last, 0)`. What does the ReLU then do to the network that we built?
#
# </details>

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="0ef4bb45"
# ### Exercise 5.2: copy through a ReLU
#
# *3 minutes · easy*
#
# We want a plain block that passes on its input unchanged. The difficulty is its ReLU, which turns every negative number into 0. On paper: a unit computes $\mathrm{ReLU}(x + b_1) + b_2$, and $x$ always lies between −3 and 5. What is the smallest $b_1$ with which the result can equal $x$? What must $b_2$ then be?

# %% tags=["exercise"] id="ec5cfd75"
my_biases = ..., ...  # b1, b2
check("copy-through-a-relu", my_biases)


# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Sixteen good plain blocks, by hand" id="c09f472f"
# We use the idea of that exercise, with biases of +100 and −100. Both `Linear` layers of the block get the identity matrix, so that only their biases act. In evaluation mode, a new BatchNorm changes almost nothing, since its stored mean and variance start at 0 and 1.
#
# Then we take a *trained* network of one block, and put 15 such blocks after its block. The result is a plain network of 16 blocks, with the same layers as the deep network that trained so badly.

# %% id="25cfb629"
@torch.no_grad()
def deepened(model):
    copier = Block(32, scale=1, keep=0)
    for layer, bias in [(copier.first, 100), (copier.last, -100)]:
        layer.weight.copy_(torch.eye(32))
        layer.bias.fill_(bias)
    deep = copy.deepcopy(model)
    for _ in range(15):
        deep.blocks.append(copy.deepcopy(copier))
    return deep


# %% slideshow={"slide_type": "slide"} slide_title="Training error: trained, and built by hand" id="e5e05153"
built_by_hand = errors([deepened(model) for model in plain[1]], fit_set)
training_errors = {
    "plain, 1 block": plain_training[1],
    "plain, 16 blocks, trained": plain_training[16],
    "plain, 16 blocks, built by hand": built_by_hand,
}
plots.dots(training_errors, "training error, %")


# %% slideshow={"slide_type": "slide"} slide_title="The gradient at each of the 16 plain blocks" id="918e657d"
def gradient_norms(models):
    batch = signals[:256]
    return torch.tensor([probe_layers(net, net.blocks, batch).gradient_norms for net in models])


untrained, _ = train_seeds(partial(Network, 16, keep=0), fit_set, epochs=0, seeds=SEEDS)
norms = {"plain, untrained": gradient_norms(untrained), "plain, trained": gradient_norms(plain[16])}
plots.curves(norms, "block", "gradient norm", log=True)

# %% slideshow={"slide_type": "slide"} slide_title="The three tests" id="1a8b0a2f"
claim(
    "It is not overfitting: 16 plain blocks have a higher training error than 1 block",
    difference(plain_training[16], plain_training[1]),
    above=0,
    id="not-overfitting",
)
first_over_last = torch.cat([each[:, 0] / each[:, -1] for each in norms.values()])
claim(
    "The gradients do not vanish: the first block's gradient is larger than the last block's",
    first_over_last,
    above=1,
    measuring="the first block's gradient norm divided by the last block's",
    id="not-vanishing",
)
claim(
    "Capacity is not lacking: the 16 blocks built by hand are within 0.1 points of 1 block",
    (built_by_hand - plain_training[1]).abs(),
    measuring="the gap between the training errors, in percentage points",
    below=0.1,
    id="exists",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="What is left" tags=["answer", "lecture"] id="c3d17229"
# <span class="not-live">All three explanations fail. An overfitted network would do well on its training set, and this one does not. The gradient travels from right to left in our chart, and it does not fade away: it reaches the first block even *larger* than it began. (That claim's number is the first block's gradient divided by the last block's, before and after training.) And 16 plain blocks can be exactly as good as one, since we have just built such a network.</span><!-- live: He and his colleagues ruled out three explanations. It is not **overfitting**, because the deeper network was worse on its training set too. It is not **vanishing gradients**, because with BatchNorm the gradients kept a healthy size. And it is not **too little capacity**: take the trained 20 layers, add 36 layers that only copy their input, and you have 56 layers that are exactly as good. -->
#
# So the fault lies in the training itself. **Degradation is a failure of optimisation.** In other words, good weights for the deep network exist, but training does not find them. <span class="not-live">Copying the input in 15 of the blocks would be enough to match the shallow network, and training finds nothing as good as that.</span><!-- live: Copying the input in the extra layers would be enough to match the shallow network, and training finds nothing as good as that. -->
#
# <span class="not-live">Our tests do not say *why* the training fails. The growing gradient is one suspect. "Going further" shows where it comes from, and [lesson 13](13_gradients.ipynb) shows that a gradient can have the right size and still be useless.</span>

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="97b8c0be"
# ## 4. Add the shortcuts
#
# <span class="not-live">The network that we built by hand gave He and his colleagues their idea.</span><!-- live: Those layers that only copy gave He and his colleagues their idea. --> To copy its input, a plain block needs two whole matrices and two biases to be just right. A block that computes $x + F(x)$ copies its input as soon as $F(x)$ is near zero, and small weights are enough for that. So with a shortcut, a block that has nothing useful to add can easily get out of the way.
#
# <span class="not-live">We repeat the experiment of section 2, and change only one thing: `keep=1`. The shortcuts add no weights, and each seed gives the same starting weights and the same batches as before.</span><!-- live: So they trained plain networks and residual networks of the same depths. The shortcuts add no weights, so the comparison is fair. -->

# %% [markdown] slideshow={"slide_type": "slide"} id="a0f1458c"
# > **Predict.** With shortcuts, how do 16 blocks compare with 1 block?
# >
# > - **A.** They have a lower error.
# > - **B.** They have the same error, because the 15 extra blocks learn to copy.
# > - **C.** They still have a higher error, but the gap is smaller.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Each block starts by passing on its input, with something random added. Training turns that addition into a useful correction.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="1638cda0"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "If a block can easily do nothing, has it any reason to do only that?"
# - **Likely guess:** B, after the network that we built by hand.
# - **Change live:** Change `scale=depth**-0.5` to `scale=1`. Do the shortcuts still prevent degradation? How much of the gain from depth is left?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train the residual networks" id="55355161"
residual_rates, residual, residual_histories = at_each_depth(keep=1)
residual_training = {depth: errors(residual[depth], fit_set) for depth in DEPTHS}
residual_test = {depth: errors(residual[depth]) for depth in DEPTHS}
show_results(residual_rates, residual_training, residual_test)

# %% slideshow={"slide_type": "slide"} slide_title="Without shortcuts, and with them" id="fce9b8e8"
both_curves = {"plain": plain_curves, "residual": training_curves(residual_histories)}
plots.curve_panels(both_curves, "step", "training loss", x=steps_of(plain_curves))

# %% slideshow={"slide_type": "slide"} slide_title="Test error against depth" id="2aa3608d"
plots.curves({"plain": plain_test, "residual": residual_test}, "blocks", "test error, %")

# %% id="f5d0a34c"
claim(
    "With shortcuts, 1 block has a higher test error than 16 blocks",
    difference(residual_test[1], residual_test[16]),
    above=0,
    id="depth-pays",
)


# %% [markdown] slideshow={"slide_type": "slide"} slide_title="The same result, on a million photographs" tags=["answer", "lecture"] id="f9798797"
# <span class="not-live">The order of the training curves is reversed. Without shortcuts the deepest network was the worst of the three, and with shortcuts it is the best. The degradation is gone.</span><!-- live: In lesson 1, a deep network that failed without shortcuts learned well with them. -->
#
# He, Zhang, Ren and Sun found the same with convolutional networks on ImageNet, a set of over a million photographs. These are their errors, in per cent.
#
# | | 18 layers | 34 layers |
# |:--|--:|--:|
# | plain | 27.94 | 28.54 |
# | residual | 27.88 | 25.03 |
#
# They went on to 152 layers, and with such networks they won the ImageNet competition of 2015.<!-- live: To see why, read each row of the table from left to right. More layers make the plain network worse, and they make the residual network better. -->

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer", "lecture"] id="85f818d1"
# ## What to remember
#
# - BatchNorm gives each unit a mean of 0 and a variance of 1 over the batch, so the activations keep their size at any depth.
# - Even with BatchNorm, a deep plain network is worse than a shallow one, on the training set too. That is degradation.
# - Degradation is not overfitting, not vanishing gradients, and not a lack of capacity. Good weights exist, and training does not find them.
# - Shortcuts cure it. A residual block keeps its input, and only has to learn what to add to it.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer", "lecture"] id="e47df1b7"
# ## What these experiments do not show
#
# - <span class="not-live">That the deep plain network would never catch up. Every network had 876 steps of Adam.</span><!-- live: That degradation happens with BatchNorm. In class we only measured untrained layers, and took that result from the paper. The whole lesson trains such networks, and tests the three explanations. -->
# - <span class="not-live">That the shortcuts earn the whole gain from depth. Our residual branches were also scaled down, and [lesson 14](14_a_thousand_layers.ipynb) says more about such scales.</span>
# - <span class="not-live">That a deep network is the best choice for this small task. "Going further" tries a shallow, wide one.</span><!-- live: That every task needs a deep network. Shortcuts only make a deep network trainable. -->
#
# **To read:** He, Zhang, Ren and Sun, [Deep Residual Learning for Image Recognition](https://arxiv.org/abs/1512.03385) (2015). Ioffe and Szegedy, [Batch Normalization](https://arxiv.org/abs/1502.03167) (2015).
#
# **Next:** [6 · Convolutional ResNets](06_convolutional_resnets.ipynb) builds the network that won.

# %% [markdown] slideshow={"slide_type": "slide"} id="f1a27b13"
# ## Going further
#
# ### Does this task need depth at all?
#
# Shortcuts make a deep network trainable. That does not mean that every task needs one. The strongest simple rival of our 16 blocks is a plain network with only two hidden layers, which spends about as many weights on **width**, the number of units in a layer. It gets the same steps, and its own best rate.

# %% id="f277ef68"
def wide_network():
    first = [nn.Linear(40, 160), nn.BatchNorm1d(160), nn.ReLU()]
    second = [nn.Linear(160, 160), nn.BatchNorm1d(160), nn.ReLU()]
    return nn.Sequential(*first, *second, nn.Linear(160, 10))


print(f"{count_parameters(wide_network()):,} weights, against {count_parameters(Network(16)):,}")
wide_models, _ = trained(wide_network, best_rate(wide_network))
wide_test = errors(wide_models)

# %% slideshow={"slide_type": "slide"} slide_title="Deep and thin, against shallow and wide" id="bf8519a9"
rivals = {"residual, 16 blocks": residual_test[16], "plain, 2 wide layers": wide_test}
plots.dots(rivals, "test error, %")

# %% id="e0db411d"
claim(
    "The 16 residual blocks have a higher test error than two wide plain layers",
    difference(residual_test[16], wide_test),
    above=0,
    id="width-is-enough",
)


# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="81d54860"
# On signals of 40 numbers, the shallow network wins. Our residual networks did improve with depth, but they also gained weights, and on this task the same weights do more in two wide layers. So this lesson shows that shortcuts make a deep network *trainable*. It does not show that depth is better than width. That depends on the task.

# %% [markdown] slideshow={"slide_type": "slide"} id="2fa7becb"
# ### What must the shortcut be?
#
# If a shortcut is good, a cleverer one might be better. We try a *leaky* shortcut, with `keep=0.5`, and a **gate**, as in the [highway networks](https://arxiv.org/abs/1505.00387) that came a few months before ResNet. In a gated block, a small layer gives each unit a number $g$ between 0 and 1, which says how much of the branch to take:
#
# $$g \cdot F(x) + (1 - g) \cdot x, \qquad g = \mathrm{sigmoid}(Wx + b) = \frac{1}{1 + e^{-(Wx + b)}}$$
#
# **An example.** With $b = 0$, $g$ starts near 0.5, so the gate is half open. With $b = -4$ it starts near 0.02: the gate is almost shut, and lets in 2% of the branch.

# %% slideshow={"slide_type": "slide"} slide_title="A gated block" id="eec957de"
class Highway(nn.Module):
    def __init__(self, bias):
        super().__init__()
        self.branch, self.gate = Block(32, scale=1, keep=0), nn.Linear(32, 32)
        nn.init.constant_(self.gate.bias, bias)

    def forward(self, x):
        g = torch.sigmoid(self.gate(x))
        return g * self.branch(x) + (1 - g) * x


def errors_with(make_block):
    """Sixteen such blocks, at the rate that was best for the identity shortcut."""

    def build():
        network = Network(depth=0)  # only a stem and a head
        network.blocks.extend(make_block() for _ in range(16))
        return network

    models, _ = trained(build, residual_rates[16])
    return errors(models)


# %% [markdown] slideshow={"slide_type": "slide"} id="a0232ab2"
# > **Predict.** A gate can learn to be the identity shortcut, or anything better. With 16 blocks, which do clearly *worse* than the identity: the leaky shortcut, the half open gate, or the almost shut gate?
# >
# > - **A.** Only the leaky shortcut.
# > - **B.** The leaky shortcut and the half open gate.
# > - **C.** All three.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** What a network *can* become is a poor guide to what training finds. Where it starts matters too.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="0d333789"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What share of the input passes sixteen half open gates?"
# - **Likely guess:** B, since section 3 showed that training does not find every good solution.
# - **Change live:** Run `errors_with(lambda: Block(32, scale=0.25, keep=0.9))` in a new cell. Can you tell so small a leak from the identity?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train with each kind of shortcut" id="0387caa9"
leaky = errors_with(lambda: Block(32, scale=0.25, keep=0.5))
half_open = errors_with(lambda: Highway(bias=0))

# %% id="9a960f58"
almost_shut = errors_with(lambda: Highway(bias=-4))

# %% slideshow={"slide_type": "slide"} slide_title="Test error with each kind of shortcut" id="186ecb3b"
identity = residual_test[16]
shortcuts = {"residual: identity": identity, "times 0.5": leaky}
shortcuts.update({"gate, half open": half_open, "gate, almost shut": almost_shut})
plots.dots(shortcuts, "test error with 16 blocks, %")

# %% id="2dc43b79"
harm = difference(torch.minimum(leaky, half_open), identity)
claim(
    "The leaky shortcut and the half open gate both have a higher error than the identity",
    harm,
    above=0,
    measuring="the test error of the better of the two, minus the identity's",
    id="keep-it-clear",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="8fe98605"
# The claim compares the identity with whichever of the two is better. Whatever stands on the shortcut is applied once in every block. After 16 blocks the input has been halved 16 times, while the last branch has been halved at most once. So the output is almost all branch, and almost no input, much as in a plain network. The almost shut gate starts close to the identity, and its mean error is about the same, although its seeds differ far more from each other. (We gave every kind of shortcut the rate that was best for the identity.)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="The same test, with 110 layers" tags=["answer"] id="c5d3d5cf"
# He and his colleagues [tried such variants](https://arxiv.org/abs/1603.05027) in 2016, with 110 convolutional layers on small photographs (CIFAR-10). These are their test errors, in per cent. "Fails" means an error above 20%.
#
# | Identity | Shortcut × 0.5 | Shortcut and branch × 0.5 | Gate, bias 0 to −5 | Gate, bias −6 |
# |--:|--:|--:|--:|--:|
# | 6.61 | fails | 12.35 | fails | 8.70 |
#
# We agree about halving. We differ about the gate: a bias of −4 failed for them, and does well for us. Their gate had to start even more tightly shut. One possible reason is that their input had to pass 54 gates, and ours only 16.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="abc26795"
# ### Exercise 5.3: a small leak
#
# *2 minutes · easy*
#
# Each of 50 blocks computes $0.9\,x + F(x)$. What share of the input reaches the output along the shortcuts alone?

# %% tags=["exercise"] id="acf67e50"
my_share = ...
check("leaky-shortcuts", my_share)


# %% [markdown] slideshow={"slide_type": "slide"} id="7cff70e9"
# ### Why the plain network's gradient grows
#
# We look at a deeper network, on digits, with two BatchNorms in each block. (Lesson 16 uses this network too.) Its branch has a BatchNorm and a ReLU *before* each `Linear`, an order called **pre-activation**.

# %% id="8a07836c"
def normed_branch(width, zero_init=False):
    first, last = he_linear(width, width), he_linear(width, width)
    if zero_init:
        nn.init.zeros_(last.weight)
    return nn.Sequential(
        nn.BatchNorm1d(width), nn.ReLU(), first, nn.BatchNorm1d(width), nn.ReLU(), last
    )


# %% slideshow={"slide_type": "slide"} slide_title="A deep classifier for digits" id="e4c04824"
class DeepClassifier(nn.Module):
    def __init__(self, make_block, depth, width=32, input_shape=(1, 28, 28), classes=10):
        super().__init__()
        self.stem = nn.Sequential(nn.Flatten(), nn.Linear(math.prod(input_shape), width))
        self.blocks = nn.Sequential(*[make_block(width) for _ in range(depth)])
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, classes))

    def forward(self, images):
        return self.head(self.blocks(self.stem(images)))


# %% slideshow={"slide_type": "skip"} id="9a9e1eb4"
digits, _ = load_mnist()
torch.manual_seed(SEEDS[0])
deep_pair = {
    "plain": DeepClassifier(normed_branch, 24),
    "residual": DeepClassifier(lambda width: ResidualBlock(normed_branch(width)), 24),
}
stats = {name: probe_layers(net, net.blocks, digits[:256]) for name, net in deep_pair.items()}

# %% slideshow={"slide_type": "slide"} slide_title="Gradients and activations at each block" id="a00fd803"
plots.layers(stats, "24 blocks, before training", unit="block")

# %% id="750a62ff"
growth = stats["plain"].gradient_norms[0] / stats["plain"].gradient_norms[-1]
claim(
    "In the plain network, the first block's weights get over 1,000 times the last one's gradient",
    growth,
    above=1000,
    id="exploding",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="6ad6ae2b"
# The plain network's activations keep their size, and its gradient **explodes**: it grows by about the same factor at every layer, on its way back. The residual network's gradient grows hundreds of times less. Its stream grows instead, since every block adds to it, and that is the subject of lesson 14.

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Where the factor comes from" tags=["answer"] id="7d92d502"
# A ReLU shrinks the activations more than it shrinks the gradient, and the next BatchNorm enlarges both alike. So the gradient comes out too large.
#
# To see by how much, follow a unit with mean 0 and variance 1, as from `torch.randn`. The ReLU sets half of its values to zero, so their mean square becomes 0.5, and their mean rises to 0.4. A variance is the mean square minus the squared mean, so theirs is only $0.5 - 0.4^2 = 0.34$. BatchNorm divides by $\sqrt{0.34}$ to repair that, and by the chain rule it divides the gradient by the same number. But the ReLU only blocks half of the gradient's entries. (The `Linear` layer between the two scales both directions alike, so we leave it out.)
#
# | | The ReLU multiplies it by | BatchNorm multiplies it by | Together |
# |:--|--:|--:|--:|
# | the activations' variance, going forwards | 0.34 | 1 / 0.34 | 1 |
# | the gradient's mean square, going back | 0.5 | 1 / 0.34 | 1.47 |
#
# BatchNorm makes up for what the activations lost, which is more than the gradient lost. So the gradient's norm grows by $\sqrt{1.47} \approx 1.2$ at each BatchNorm. There are two in a block, so 46 from the first block to the 24th, and $1.2^{46}$ is several thousand. (Yang and others, [A Mean Field Theory of Batch Normalization](https://arxiv.org/abs/1902.08129), 2019.)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="8b117edc"
# ### Playground: turn the shortcut on
#
# These are the blocks just above, with a factor on the shortcut. At 0 the block is plain. Nothing is trained.
#
# 1. With the factor at 0, add blocks. How many does it take for the first and the last gradient to differ by a factor of 100?
# 2. At 32 blocks, raise the factor. Does half a shortcut have half the effect? What happens to the stream above 1?
# 3. Switch on the zero start. Which factor keeps all three panels level?

# %% tags=["playground"] id="4f40e4f4"
playgrounds.shortcut_dial(digits)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="4bc50733"
# ### Exercise 5.4: a learned shortcut
#
# *10 minutes · open investigation*
#
# The helper `ResidualBlock` is lesson 1's `ResidualLayer`, with an option for the shortcut. Use it to put a `Linear(32, 32)` there: `ResidualBlock(Block(32, scale=0.25, keep=0), shortcut=...)`, and pass a function that makes such a block to `errors_with`. It differs from the identity in two ways: it learns, and it starts at random. Design a control that tells the two apart. (`nn.init.eye_` makes a matrix the identity.)
# <details><summary>When you are done: what a good answer finds</summary>
#
# A learned shortcut does far worse than the fixed identity, whether it starts at random or as the identity. Started at random, the error is near that of the plain network. Started as the identity, it is only somewhat lower, because training moves sixteen matrices on the route at once. A good answer also tries a lower rate for that one, through `trained`. At 0.003 it gains several points, and is still behind the fixed identity.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.
