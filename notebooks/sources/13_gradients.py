# ---
# jupyter:
#   skiplab:
#     finding: "How a deep plain network loses all but a few directions, and that keeping them lets it train"
#     part: 4
#     question: "How can a gradient of the right size be useless?"
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="2e9a2b83"
# # 13 · Gradients
#
# **How can a gradient have the right size, and still be useless?**
#
# Lessons 4 and 5 left us with a puzzle. He initialisation stops the gradients from vanishing, and yet a deep plain network still trains badly. Something else must be going wrong, which the gradient's size does not show. In this lesson we find it. (We leave out lesson 5's BatchNorm, so that the gradient neither fades nor grows.) Then we test our explanation, by building a deep network that trains with no shortcuts at all.
#
# **Afterwards you can** read a picture of a network's singular values, and test an explanation by taking its cause away.
#
# **It builds on** the Jacobians of [lesson 4](04_distant_identity.ipynb), and on `he_linear` and the choice of a learning rate from [lesson 5](05_degradation.ipynb). **It takes** about 40 minutes, with the exercises.

# %% slideshow={"slide_type": "skip"} id="ce74b95b"
from functools import partial

import torch
from torch import nn
from torch.autograd.functional import jacobian
from torch.optim.lr_scheduler import OneCycleLR
from torch.utils.data import Subset

from skiplab import ResidualBlock, check, claim, difference, evaluate, he_linear, load_mnist1d
from skiplab import playgrounds, plots, seeds, sweep_rates
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} id="99f815f6"
# ## 1. A size for each direction
#
# A matrix stretches some directions more than others. In the plane, it turns a circle into an ellipse. The ellipse's longest and shortest radius are called the matrix's **singular values**. Each says how much the matrix stretches one direction.
#
# **An example.** $A = \begin{pmatrix} 2 & 0 \\ 0 & 0.5 \end{pmatrix}$ doubles the first number and halves the second, so its singular values are 2 and 0.5. Applying it again makes the ellipse thinner still.

# %% id="8aae7334"
plots.diagram_ellipses()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="179e84db"
# ### Exercise 13.1: ten uneven layers
#
# *3 minutes · easy*
#
# Each of ten layers is the matrix $A$. What are the largest and the smallest singular value of the whole stack?

# %% tags=["exercise"] id="6ecc9313"
my_largest, my_smallest = ..., ...
check("ten-uneven-layers", (my_largest, my_smallest))

# %% [markdown] slideshow={"slide_type": "slide"} id="ac6e5ba6"
# ## 2. The singular values of a deep network
#
# A 64 × 64 matrix has 64 singular values, because it turns a ball into an ellipse-like shape that has 64 radii, at right angles to each other. The matrix that matters to us is a network's Jacobian. Going forwards, it says how a small change of the input changes the output. Going backwards, it multiplies the gradient. So **if a direction has a tiny singular value, the output cannot see it, and no gradient comes back along it.**
#
# Our layer is a ReLU and then a `Linear`, with He weights. As in lesson 5, the residual version scales its branch by $1/\sqrt{\text{depth}}$.


# %% id="f3a522c1"
def plain_layer(depth):
    return nn.Sequential(nn.ReLU(), he_linear(64, 64))


def residual_layer(depth):
    return ResidualBlock(plain_layer(depth), scale=depth**-0.5)


def stack(make_layer, depth):
    return nn.Sequential(*[make_layer(depth) for _ in range(depth)])


# %% [markdown] slideshow={"slide_type": "slide"} id="0ab25006"
# We take the Jacobian of an untrained stack, at one random input. A ReLU switches off about half of the 64 units, so even one plain layer keeps only about 32 directions. To be fair to it, we draw only the 32 largest singular values of each stack. Values below a millionth are drawn as a millionth. The input is 32 random numbers $z$ followed by their negatives, which section 3 will need.

# %% tags=["nbval-check-output"] id="963d9981"
SEEDS = seeds(5)


def singular_values(make_layer, depth, seed):
    torch.manual_seed(seed)
    z = torch.randn(32)
    matrix = jacobian(stack(make_layer, depth), torch.cat([z, -z]), vectorize=True)
    values = torch.linalg.svdvals(matrix)  # largest first
    return values[:32].clamp(min=1e-6)  # anything smaller is lost in rounding errors


def over_seeds(make_layer, depth):
    return torch.stack([singular_values(make_layer, depth, seed) for seed in SEEDS])


print(f"We look at {len(singular_values(plain_layer, 1, seed=0))} singular values of each stack.")

# %% [markdown] slideshow={"slide_type": "slide"} id="2cd24337"
# > **Predict.** He's weights keep the overall size of a signal the same at each layer. What do the singular values of 32 plain layers look like?
# >
# > - **A.** They are all near 1.
# > - **B.** They are all tiny.
# > - **C.** A few are of an ordinary size, and most are tiny.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** Each layer keeps the size only *on average*. It stretches some directions and shrinks others, and these factors multiply from layer to layer, as they did for the ellipse.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="f012f687"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "If everyone's money is multiplied by a random factor each day, who has it after a month?"
# - **Likely guess:** A, because each layer keeps the size.
# - **Change live:** Change `(1, 8, 32)` to `(1, 8, 32, 128)`. What do four times as many layers do to each design?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The singular values, from the largest to the smallest" id="3074233c"
spectra = {"plain": {}, "residual": {}}
for layers in (1, 8, 32):
    spectra["plain"][f"depth {layers}"] = over_seeds(plain_layer, layers)
    spectra["residual"][f"depth {layers}"] = over_seeds(residual_layer, layers)
plots.curve_panels(spectra, "direction", "singular value", log=True)

# %% slideshow={"slide_type": "subslide"} id="87714a26"
plain_32, residual_32 = spectra["plain"]["depth 32"], spectra["residual"]["depth 32"]
claim(
    "After 32 plain layers, the 16th singular value is less than a thousandth of the largest",
    plain_32[:, 15] / plain_32[:, 0],
    below=0.001,
    measuring="the 16th value divided by the largest",
    id="few",
)
claim(
    "After 32 residual layers, even the 32nd singular value is over a tenth of the largest",
    residual_32[:, 31] / residual_32[:, 0],
    above=0.1,
    measuring="the 32nd value divided by the largest",
    id="many",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="What the gradient's size does not show" tags=["answer"] id="27dbb6ce"
# The deep plain network has squashed a ball of inputs into something like a needle. Its few largest singular values are still of an ordinary size, and they are enough to give the gradient an ordinary norm. So a measurement of the gradient's size finds nothing wrong. But along most directions, next to nothing gets through. Going forwards, inputs that differ in those directions look the same to the head. Going backwards, every gradient is bent towards the same few directions, whatever mistake the network has made. Papers call this **rank collapse**.
#
# The residual network's curve hardly changes with depth. Each of its layers is the identity plus a branch, and the deeper the stack, the smaller we scale each branch. So the total stretch stays about the same. (The half that we did not draw is healthy too: even its 64th value is about 0.2.)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="c41f7d20"
# ### Exercise 13.2: measure agreement
#
# *4 minutes · easy*
#
# The **cosine** of the angle between two vectors says how well their directions agree. It is 1 or −1 if they lie along one line, and 0 if they are at right angles.
#
# $$\cos(a, b) = \frac{a \cdot b}{\|a\|\, \|b\|}$$
#
# For example, $(3, 4)$ and $(4, 3)$ both have the norm 5, so their cosine is $24 / 25$. Write the cosine for two tensors of the same shape. Treat each of them as one long vector.


# %% tags=["exercise"] id="0b2082b8"
def my_agreement(first, second):
    return ...


check("gradient-agreement", my_agreement)


# %% [markdown] slideshow={"slide_type": "slide"} id="7e0a93d4"
# With the cosine, we can see what the singular values mean for learning. We take 200 pairs of random gradients at a stack's output, which stand for two unrelated mistakes that the network could make on the same input. We send them back through the stack, and ask how well the two of each pair agree when they reach its input. We drop the cosine's sign, since we only ask whether they lie along one line.


# %% id="a8d25c61"
def agreement_at_the_input(make_layer, seed):
    torch.manual_seed(seed)
    matrix = jacobian(stack(make_layer, depth=32), torch.randn(64), vectorize=True)
    first, second = torch.randn(200, 64), torch.randn(200, 64)  # gradients at the output
    cosines = torch.cosine_similarity(first @ matrix, second @ matrix, dim=1)
    return cosines.abs().mean().item()


# %% slideshow={"slide_type": "slide"} slide_title="Two unrelated mistakes, after 32 layers" id="d6937b1e"
agreement = {
    "plain": [agreement_at_the_input(plain_layer, seed) for seed in SEEDS],
    "residual": [agreement_at_the_input(residual_layer, seed) for seed in SEEDS],
}
plots.dots(agreement, "size of the cosine between the two gradients")

# %% id="39b0e5fa"
claim(
    "Unrelated mistakes give more similar gradients after 32 plain layers than after residual ones",
    difference(agreement["plain"], agreement["residual"]),
    above=0.2,
    measuring="the difference of the cosines' sizes",
    id="mistakes-alike",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="A suspect" tags=["answer"] id="f2c6487b"
# Two random vectors of 64 numbers have a cosine of about 0.1, and the residual stack raises that only a little. After the plain stack, they lie much closer to one line. So whatever mistake the network makes on this input, its first layers are told to move along much the same line, one way or the other. Most of the news about *which* mistake it was has been lost on the way.
#
# Now we have a suspect: perhaps the plain network trains badly *because* it has lost most directions. But shortcuts change many things at once, so their success does not prove that.

# %% [markdown] slideshow={"slide_type": "slide"} id="9635eace"
# ## 3. Take the cause away
#
# A real test removes the suspect, changes nothing else, and looks whether the failure goes too. So we want a *plain* network that lets 32 directions through its 64 units, as one ReLU does, and stretches all 32 equally, however deep it is. We can get one by choosing its starting weights, with two tools.
#
# **The first tool is for the `Linear`.** An **orthogonal** matrix only rotates or reflects, so it turns a circle into the same circle. All its singular values are 1, and so are those of any product of such matrices.
#
# **The second tool is for the ReLU,** which throws away negative numbers. We store each number $z$ twice, as $z$ and as $-z$. One of the two always gets through, and subtracting them gives $z$ back: $\mathrm{ReLU}(z) - \mathrm{ReLU}(-z) = z$. We call this a **mirror**. It is why our input holds 32 numbers followed by their negatives.

# %% slideshow={"slide_type": "slide"} slide_title="A number passes a ReLU unharmed" id="aa993da1"
plots.diagram_mirror()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="0cef7299"
# ### Exercise 13.3: build the mirror
#
# *6 minutes · hard*
#
# A layer receives $\mathrm{ReLU}(z)$ followed by $\mathrm{ReLU}(-z)$, as one long vector. Return the weights that turn it into `matrix @ z` followed by `-matrix @ z`, ready for the next ReLU. The weights have twice as many rows and columns as `matrix`, and `torch.cat` can join their four parts.


# %% tags=["exercise"] id="9346660b"
def my_mirror(matrix):
    return ...


check("mirror-a-matrix", my_mirror)


# %% slideshow={"slide_type": "slide"} slide_title="The mirror's weights" tags=["answer"] solves="mirror-a-matrix" id="da038e03"
def mirror(matrix):
    top = torch.cat([matrix, -matrix], dim=1)  # reads ReLU(z) − ReLU(−z), which is z
    return torch.cat([top, -top], dim=0)  # writes the result, and then its negative


# %% [markdown] slideshow={"slide_type": "slide"} id="604694e5"
# This gives us two new plain layers, which differ from the first only in their starting weights. One uses both tools. The other is a control: it has the mirror, but an ordinary random matrix inside it.


# %% id="084cf18d"
@torch.no_grad()
def layer_from(matrix):
    layer = plain_layer(depth=1)
    layer[1].weight.copy_(mirror(matrix))
    return layer


def orthogonal_layer(depth):
    return layer_from(nn.init.orthogonal_(torch.empty(32, 32)))


def mirror_only_layer(depth):
    return layer_from(torch.randn(32, 32) / 32**0.5)  # keeps the size on average


# %% slideshow={"slide_type": "slide"} slide_title="The singular values of four stacks of 32 layers" id="27e96455"
designs = {
    "plain, He weights": plain_layer,
    "plain, mirror only": mirror_only_layer,
    "plain, mirror and orthogonal": orthogonal_layer,
    "residual": residual_layer,
}
four_spectra = {name: over_seeds(make_layer, 32) for name, make_layer in designs.items()}
plots.curves(four_spectra, "direction", "singular value", log=True)

# %% [markdown] id="0f1099a4"
# With both tools, all 32 directions of $z$ are stretched equally. (The line lies at $\sqrt{2}$ and not at 1, only because of how we measure. A nudge of 1 to one of the 64 inputs shows in two outputs, once with each sign, and the vector (1, −1) has the length $\sqrt{2}$.) The mirror alone does not prevent the collapse.

# %% [markdown] slideshow={"slide_type": "slide"} id="da0a2be1"
# Now we put each stack of 32 layers between a stem and a head, and train it on MNIST-1D for 438 steps of Adam. Training is free to change every weight. As in lesson 5, we use a one-cycle schedule, and give each design the learning rate that is best for it, here over three seeds.


# %% id="172f1ab4"
class Classifier(nn.Module):
    def __init__(self, make_layer):
        super().__init__()
        self.stem, self.layers = nn.Linear(40, 32), stack(make_layer, depth=32)
        self.head = nn.Linear(64, 10)

    def forward(self, x):
        z = self.stem(x)
        return self.head(self.layers(torch.cat([z, -z], dim=1)))


# %% slideshow={"slide_type": "skip"} id="71196687"
signals, test_set = load_mnist1d()
fit_set, validation_set = Subset(signals, range(28_000)), Subset(signals, range(28_000, 32_000))
RATES = [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]


def one_cycle(optimizer, steps, rate):
    return OneCycleLR(optimizer, rate, total_steps=steps)


def errors_at_its_best_rate(make_layer, rates=RATES):
    build = partial(Classifier, make_layer)
    sweep = sweep_rates(
        build, fit_set, 2, rates=rates, validation=validation_set, seeds=3, schedule=one_cycle
    )
    results = evaluate(sweep.models, test_set)
    return torch.tensor([100 * (1 - result.accuracy) for result in results])


# %% [markdown] slideshow={"slide_type": "slide"} id="fe5ecf1d"
# > **Predict.** Suppose that the lost directions really are what holds a deep plain network back. Which of the two new plain networks will then do much better than the one with He weights?
# >
# > - **A.** Only the one with the mirror and orthogonal matrices.
# > - **B.** Both of them.
# > - **C.** Neither of them, since they have no shortcuts.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** It is the only plain network whose singular values are all equal, and it is the only one that does much better.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="2754bb95"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which result would show that our explanation is wrong?"
# - **Likely guess:** A, from the last chart.
# - **Change live:** Change `nn.Linear(40, 32), stack(make_layer, depth=32)` to `nn.Linear(40, 32), stack(make_layer, depth=4)`. Do the starting weights still matter, with only four layers?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The test error of the four designs" id="f5eae940"
errors = {}
for design, layer_maker in designs.items():
    worth_trying = RATES[:4] if "plain" in design else RATES[2:]  # high rates wreck plain stacks
    errors[design] = errors_at_its_best_rate(layer_maker, worth_trying)
plots.dots(errors, "test error, %")

# %% slideshow={"slide_type": "subslide"} id="455684fd"
level = errors["plain, mirror and orthogonal"]
claim(
    "A plain network has a higher error with He weights than with equal singular values",
    difference(errors["plain, He weights"], level),
    above=0,
    measuring="the difference of the errors, in percentage points",
    id="plain-learns",
)
claim(
    "The mirror alone is not enough: its error is higher than with orthogonal matrices inside it",
    difference(errors["plain, mirror only"], level),
    above=0,
    measuring="the difference of the errors, in percentage points",
    id="not-the-mirror",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="A network should start as an isometry" tags=["answer"] id="5558bf1e"
# Our explanation has passed its test. The same plain network trains far better if it starts with all its directions intact.
#
# A function that keeps every distance the same is called an **isometry**, and its singular values are all 1. It loses nothing, because two inputs that differ still differ by just as much at the output. So **a deep network should start close to an isometry.** It need not be exact, as the residual network shows. It only has to be close enough that no direction is lost.
#
# Careful weights are one way to get there, but they are fragile. The mirror needs twice the units, and it works only for a ReLU. Training also changes those weights from its first step on. A shortcut with a small branch starts close to the simplest isometry of all, the identity, whatever the branch is made of. In this experiment it also ends with the lowest error.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="50147085"
# ### Playground: depth and directions
#
# Here the singular values are drawn on an ordinary axis, as a share of the largest.
#
# 1. With He weights, add layers one at a time. At which depth are fewer than five directions above 20%?
# 2. Do the same with the residual design. What changes between 4 layers and 64?
# 3. Watch the number in the title. Could you have seen the collapse from the largest value alone?


# %% tags=["playground"] id="79ee7c6d"
def values_of(name, depth, seed):
    return singular_values(designs[name], depth, seed)


playgrounds.singular_value_dial(designs, values_of)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="9fe0732d"
# ### Exercise 13.4: is a shortcut enough?
#
# *10 minutes · open investigation*
#
# Write a `make_layer` that has a shortcut, but does not scale its branch down. Draw its singular values at depth 32, beside those of `residual_layer`. Then try a scale of 0.5. From those pictures, predict the order of the three errors, and test your prediction with `errors_at_its_best_rate`. If it warns that the best rate lies at the edge of its list, give it other `rates`.
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# With a full-sized branch, the singular values are huge, and they also spread over many powers of ten. So a shortcut alone does not keep the directions: each layer must be *near* the identity. The error is far higher too. At a scale of 0.5, the values spread over only about two powers of ten, and the network trains almost as well as with the small scale. So the values need not be equal, as long as they do not collapse. A good answer divides each curve by its largest value before it compares them, and notices that this experiment changes both the size and the spread.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="78c64f91"
# ## What to remember
#
# - A Jacobian's singular values say how much gets through a network in each direction, both forwards and backwards.
# - He initialisation keeps the size only on average. In a deep plain network, a few directions take over and the rest are lost. The gradient's norm does not show this.
# - A deep network trains well if it starts close to an **isometry**, a function that keeps all distances. A shortcut with a small branch is the easy way to get one.
# - To test an explanation, take its cause away, and change nothing else.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="72aa6e08"
# ## What these experiments do not show
#
# - That the other plain networks would never catch up. Each had 438 steps of Adam.
# - That the singular values explain everything. The residual network beat the plain one whose values were all equal, and we measured them only before training.
# - That this task needs 32 layers. As lesson 5 found, a shallow network does well on it.
#
# **To read:** Balduzzi and others, [The Shattered Gradients Problem](https://arxiv.org/abs/1702.08591) (2017), who call the mirror "looks linear" initialisation. Xiao and others, [Dynamical Isometry and a Mean Field Theory of CNNs](https://arxiv.org/abs/1806.05393) (2018), who train very deep plain networks.
#
# **Next:** any other closer look on [the map](00_start_here.ipynb), or [19 · Why shortcuts work](19_why_shortcuts_work.ipynb).
