# ---
# jupyter:
#   skiplab:
#     finding: "How depth makes a plain network's loss rugged, how shortcuts keep it smooth, and how a picture can mislead"
#     part: 4
#     question: "What does the loss look like, and can we trust the picture?"
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="48b826b5"
# # 16 · Loss landscapes
#
# **What does the loss look like, with shortcuts and without? And how far can we trust such a picture?**
#
# One of the best-known pictures in deep learning comes from a paper of 2018 by Li and others. It shows the loss of two networks as two landscapes. Without shortcuts the landscape is a wild mountain range, and with them it is a smooth bowl. In this lesson you draw such a picture for networks of your own, and find out what it means for training.
#
# **Afterwards you can** draw a slice through a loss landscape, choose its directions with care, and back a picture with a measurement.
#
# **It builds on** BatchNorm and degradation, from [lesson 5](05_degradation.ipynb). **It takes** about 50 minutes, with the exercises.

# %% slideshow={"slide_type": "skip"} id="86f6b680"
import copy
from functools import partial

import torch
import torch.nn.functional as F
from torch.func import functional_call
from torch.optim.lr_scheduler import OneCycleLR
from torch.utils.data import Subset

from skiplab import DeepClassifier, ResidualBlock, check, claim, count_parameters, difference
from skiplab import evaluate, load_mnist, normed_branch, playgrounds, plots, progress_bar, seeds
from skiplab import show_table, sweep_rates, train_seeds
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} id="3173287e"
# ## 1. A slice through the weights
#
# Think of all of a network's weights as one point $w$, and of the loss as the height of the ground at that point. Training walks downhill on this **loss landscape**. It has far too many dimensions for us to see it whole. So we choose a **direction** $d$, which has one number for each weight, and measure the loss at $w + t\,d$ for a range of distances $t$. The result is called a **slice**.

# %% id="98cf86d2"
plots.diagram_slice()

# %% [markdown] id="172334a8"
# **An example.** The loss $w_1^2 + 4 w_2^2$ is lowest at $(0, 0)$. Along $d = (1, 0)$ its slice is $t^2$, and along $(0, 1)$ it is $4t^2$: a valley half as wide.

# %% [markdown] slideshow={"slide_type": "slide"} id="ddcd0bab"
# We need some trained networks. They classify digits, and their branch is BatchNorm, ReLU and `Linear`, twice over. (Lesson 5's "Going further" writes out `normed_branch` and `DeepClassifier`.) As in He's ResNets, the branches have no factor such as $1/\sqrt{\text{depth}}$. Such a factor helps, but a branch with a BatchNorm in it can train without one. It stays the same size while the stream grows, and is soon small beside it. We take a deep plain network, a deep residual one, and a shallow plain one as a control. Each takes 782 steps of Adam at its own best learning rate, from three seeds.


# %% id="6ef7c169"
def residual_block(width):
    return ResidualBlock(normed_branch(width))


designs = {
    "plain, 2 blocks": partial(DeepClassifier, normed_branch, 2),
    "plain, 16 blocks": partial(DeepClassifier, normed_branch, 16),
    "residual, 16 blocks": partial(DeepClassifier, residual_block, 16),
}

# %% slideshow={"slide_type": "skip"} id="3fac7a0f"
train_set, test_set = load_mnist()
fit_set, validation_set = Subset(train_set, range(50_000)), Subset(train_set, range(55_000, 60_000))
SEEDS, RATES = seeds(3), [0.003, 0.01, 0.03, 0.1, 0.3]


def one_cycle(optimizer, steps, rate):
    return OneCycleLR(optimizer, rate, total_steps=steps)


def trained(build):
    sweep = sweep_rates(
        build, fit_set, 2, rates=RATES, validation=validation_set, seeds=1, schedule=one_cycle
    )
    schedule = partial(one_cycle, rate=sweep.best)
    models, _ = train_seeds(build, fit_set, 2, seeds=SEEDS, schedule=schedule)
    return models


def errors_of(models, dataset):
    return [100 * (1 - result.accuracy) for result in evaluate(models, dataset)]


# %% slideshow={"slide_type": "slide"} slide_title="The trained networks" id="8f565f22"
networks = {name: trained(build) for name, build in designs.items()}
scored_on = [Subset(train_set, range(10_000)), test_set]
errors = {name: [errors_of(networks[name], each) for each in scored_on] for name in networks}
show_table(["training error, %", "test error, %"], errors)

# %% tags=["nbval-check-output"] id="445eb712"
dimensions = count_parameters(networks["plain, 16 blocks"][0])
print(f"The landscape of each deep network has {dimensions:,} dimensions.")

# %% [markdown] slideshow={"slide_type": "slide"} id="254107ce"
# The deep plain network shows the degradation that we know from lesson 5. To see what its landscape has to do with that, we need a direction. Our first one is simply random, and we call it *raw*. It moves the weight matrices, and leaves the biases and BatchNorm's own weights alone.
#
# We measure the loss on one batch of 256 training digits, in training mode, because that is the landscape that a step of training sees.

# %% id="62a41a13"
images, labels = train_set[:256]


def raw_direction(model):
    matrices = {name: weight for name, weight in model.named_parameters() if weight.ndim >= 2}
    return {name: torch.randn_like(weight) for name, weight in matrices.items()}


# %% slideshow={"slide_type": "slide"} slide_title="The loss along a line" id="4ff90b14"
@torch.no_grad()
def losses_along(model, direction, distances):
    model = copy.deepcopy(model).train()  # a copy, since training mode moves the running averages
    weights, losses = dict(model.named_parameters()), []
    for t in distances:
        moved = {name: weights[name] + t * direction[name] for name in direction}
        logits = functional_call(model, moved, images)  # runs the model with the moved weights
        losses.append(F.cross_entropy(logits, labels))
    return torch.stack(losses)


def slices(models, make_direction, distances):
    """A row of losses for each model, along a direction of its own."""
    torch.manual_seed(SEEDS[0])
    rows = [losses_along(model, make_direction(model), distances) for model in models]
    return torch.stack(rows)


# %% [markdown] slideshow={"slide_type": "slide"} id="a2ff0b3e"
# ## 2. Two networks, one function
#
# Before we compare networks, we should test our method on a case whose answer we know. In a plain network, every `Linear` but the head's feeds a BatchNorm, in the same block or the next, which divides by the standard deviation. So if we multiply those layers' weights by 10, the network computes the very same function in training mode. We call the result the network's *inflated twin*.


# %% id="cbd2202f"
@torch.no_grad()
def inflated(model):
    twin = copy.deepcopy(model)
    for layer in [*twin.stem.modules(), *twin.blocks.modules()]:
        if isinstance(layer, torch.nn.Linear):
            layer.weight *= 10
            layer.bias *= 10
    return twin


originals = networks["plain, 2 blocks"]
twins = {"original": originals, "inflated twin": [inflated(model) for model in originals]}

# %% [markdown] slideshow={"slide_type": "slide"} id="bc081fe9"
# > **Predict.** The twins give the same answers. We move both by the same steps, along the same random directions. How does the inflated twin's valley look?
# >
# > - **A.** Narrower than the original's.
# > - **B.** The same as the original's.
# > - **C.** Wider than the original's.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** A step of a fixed size is a big change to small weights, and a small change to big ones. So the same function can have a very different slice.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="a493443a"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Is a step of 0.1 large or small? Compared with what?"
# - **Likely guess:** C, because the same step is ten times smaller beside its weights.
# - **Change live:** In `inflated`, change `layer.weight *= 10` to `layer.weight *= 0.1`, and change `layer.bias *= 10` to `layer.bias *= 0.1`. Which twin looks flatter now?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Slices along raw directions" id="5c2e2656"
distances = torch.linspace(-1, 1, 41)
raw = {name: slices(models, raw_direction, distances) for name, models in twins.items()}
plots.curves(raw, "distance along a raw direction", "loss", x=distances)

# %% id="35ca7784"
claim(
    "At the end of a raw slice, the original network's loss is higher than its inflated twin's",
    raw["original"][:, -1] - raw["inflated twin"][:, -1],
    above=0,
    measuring="the difference of the two losses",
    id="raw-misleads",
)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="7d49ab19"
# So with raw directions, we can make a network look flatter without changing what it does. Such pictures cannot be used to compare two networks. (The twin's valley is not a full ten times as wide, because the direction also moves the head, which we did not inflate.)
#
# The remedy is to measure each step against the weights that it changes. A **filter** is the set of weights that makes one output. In a `Linear` layer, that is one row of the matrix. We scale each row of the direction so that it has the same norm as that row of the weights. This is called **filter normalisation**.
#
# **An example.** A row of weights is $(6, 8)$, whose norm is 10. If its row of the direction is $(0, 2)$, we scale that up to $(0, 10)$. At the distance $t = 0.5$, every filter has then moved by half of its own norm.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="7dd577a3"
# ### Exercise 16.1: normalise a direction
#
# *5 minutes · medium*
#
# Write filter normalisation. `direction` and `weight` are matrices of the same shape. Return the direction, with each row scaled to the norm of the same row of `weight`.


# %% tags=["exercise"] id="b575ea79"
def my_normalised(direction, weight):
    return ...


check("filter-normalise", my_normalised)


# %% slideshow={"slide_type": "slide"} slide_title="A filter-normalised direction" tags=["answer"] solves="filter-normalise" id="897cd306"
def normalised(direction, weight):
    unit_rows = direction / direction.norm(dim=1, keepdim=True)
    return unit_rows * weight.norm(dim=1, keepdim=True)


# %% [markdown] id="2a6c83f0"
# A direction through the whole network has one matrix for each layer, and we normalise each of them. (In a convolution, `flatten(1)` would first turn each filter into a row.)


# %% id="f15b47dc"
def fair_direction(model):
    direction = {}
    for name, raw_matrix in raw_direction(model).items():
        direction[name] = normalised(raw_matrix, model.get_parameter(name).detach())
    return direction


# %% slideshow={"slide_type": "slide"} slide_title="Slices along normalised directions" id="b51f0696"
fair = {name: slices(models, fair_direction, distances) for name, models in twins.items()}
plots.curves(fair, "distance along a normalised direction", "loss", x=distances)

# %% id="d5542894"
claim(
    "Along filter-normalised directions, a network and its inflated twin have the same slice",
    (fair["original"] - fair["inflated twin"]).abs().max(),
    below=0.02,
    measuring="the largest gap between the two slices",
    id="normalising-mends",
)

# %% [markdown] slideshow={"slide_type": "slide"} id="4171092e"
# ## 3. The famous picture
#
# Now we can compare networks fairly. Two directions span a plane, and the loss over that plane is a surface. We measure it at 31 × 31 points, for the first seed of each design. The trained network is at the centre.

# %% id="04768ff1"
GRID = torch.linspace(-1, 1, 31)


@torch.no_grad()
def plane(model):
    torch.manual_seed(SEEDS[0])
    across, up = fair_direction(model), fair_direction(model)
    rows = []
    for t in progress_bar(GRID, "rows"):
        start = copy.deepcopy(model)
        for name, step in up.items():
            start.get_parameter(name).add_(t * step)
        rows.append(losses_along(start, across, GRID))
    return torch.stack(rows)


# %% [markdown] slideshow={"slide_type": "slide"} id="075791f0"
# > **Predict.** Which of our three networks have a rugged landscape, full of small bumps and hollows?
# >
# > - **A.** Both plain networks.
# > - **B.** Both deep networks.
# > - **C.** Only the deep plain network.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** It takes depth *and* the lack of shortcuts. The deep residual network has a landscape like that of a shallow one.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="bc0d13f5"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which of the three trained badly?"
# - **Likely guess:** C, from the table of errors.
# - **Change live:** Run `plots.surfaces({"untrained": plane(designs["plain, 16 blocks"]())}, GRID)` in a new cell. This is the deep plain network before any training. Which way is downhill?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Three loss landscapes" id="2f45256b"
planes = {name: plane(models[0]) for name, models in networks.items()}
plots.surfaces(planes, GRID)

# %% [markdown] slideshow={"slide_type": "slide"} id="95023464"
# Here are the same three landscapes from above, as maps. Each line joins points of equal loss. To back the picture with a number, we count the **local minima**: the points that lie lower than all their eight neighbours. A smooth bowl has just one. (They are minima only within this plane. Some other direction may still lead down from them.)

# %% id="57256e22"
plots.contours(planes, GRID)


# %% slideshow={"slide_type": "slide"} slide_title="Count the local minima" id="544bc907"
def local_minima(losses):
    lowest_nearby = -F.max_pool2d(-losses[None], kernel_size=3, stride=1)[0]
    return (losses[1:-1, 1:-1] == lowest_nearby).sum().item()


minima = {name: local_minima(losses) for name, losses in planes.items()}
show_table(list(minima), {"local minima": minima})

# %% id="72d84753"
claim(
    "The deep plain network's plane has many local minima",
    minima["plain, 16 blocks"],
    above=3,
    id="rugged",
)
claim(
    "The planes of the deep residual network and the shallow one have hardly any local minima",
    [minima["residual, 16 blocks"], minima["plain, 2 blocks"]],
    below=4,
    id="smooth",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="A crater in a rugged plateau" tags=["answer"] id="f59e64e7"
# The residual network sits in a wide bowl, and from anywhere in the picture the slope leads to its bottom. The deep plain network sits in a crater. Around the crater is a high, rugged plateau, on which the local slope says nothing about where the crater is.
#
# That is the contrast of the famous picture. Theirs is more dramatic, with tall peaks where we have a plateau. It shows convolutional networks of 56 layers, in evaluation mode. There BatchNorm no longer corrects the size of the activations, so moving the weights can make the logits, and the loss, enormous. We let BatchNorm adapt, as it does in training. Then only the head's own weights can make the logits grow, so the loss rises far more slowly.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="af9bea00"
# ### Playground: walk round the landscape
#
# 1. Turn the surfaces. From how far out would a ball roll to the bottom of each?
# 2. Lower the ceiling, which cuts off everything above it. How much ground is left below a loss of 1?
# 3. Switch to the shallow plain network. Could you tell it from the deep residual one, without the titles?

# %% tags=["playground"] id="afa269c7"
pairs = {}
for rival in ("plain, 16 blocks", "plain, 2 blocks"):
    pairs[rival] = {rival: planes[rival], "residual, 16 blocks": planes["residual, 16 blocks"]}
playgrounds.landscapes(pairs, GRID)

# %% [markdown] slideshow={"slide_type": "slide"} id="c177cea8"
# ## 4. Can training trust its gradient?
#
# Those pictures show where training *ended*, and only in two of many thousands of directions. What matters for learning is the ground where training *begins*. Gradient descent measures the slope at one point, and then takes a whole step in that direction. That works only if the slope is still much the same at the end of the step. A map cannot tell us whether it is, because a ripple that is too small to see can still be very steep.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="7acb6c9f"
# ### Exercise 16.2: a ripple on a hill
#
# *4 minutes · easy*
#
# A network has one weight, $w$. Its loss is a straight hillside with a tiny ripple on it:
#
# $$\text{loss}(w) = w + 0.001 \sin(10{,}000\, w)$$
#
# What is the slope of the loss at $w = 0$? And what is it a tiny step away, at $w = \pi / 10{,}000$?

# %% tags=["exercise"] id="0b2082b8"
my_slope_here, my_slope_nearby = ..., ...
check("slope-of-a-ripple", (my_slope_here, my_slope_nearby))

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Does the gradient still point the same way?" id="5be1c0a7"
# To look for such ripples, we move an *untrained* network's weights a little, and ask whether its gradient still points the same way. We measure that by the **cosine** of the angle between the two gradients. It is 1 if they point the same way, and 0 if they are unrelated.
#
# $$\cos(a, b) = \frac{a \cdot b}{\|a\|\, \|b\|}$$
#
# **An example.** $(3, 4)$ and $(4, 3)$ both have the norm 5, so their cosine is $24 / 25 = 0.96$. For $(3, 4)$ and $(4, -3)$ it is 0.


# %% slideshow={"slide_type": "slide"} slide_title="The gradient, a short distance away" id="e455204b"
def gradient_at(model, direction, t):
    """The gradient of all the weight matrices, as one long vector."""
    moved = {name: model.get_parameter(name) + t * direction[name] for name in direction}
    loss = F.cross_entropy(functional_call(model, moved, images), labels)
    gradients = torch.autograd.grad(loss, list(moved.values()))
    return torch.cat([gradient.flatten() for gradient in gradients])


DISTANCES = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]


def agreement_by_distance(build, seed):
    torch.manual_seed(seed)
    model = build()
    direction = fair_direction(model)
    here = gradient_at(model, direction, 0)
    return [F.cosine_similarity(here, gradient_at(model, direction, t), dim=0) for t in DISTANCES]


# %% [markdown] slideshow={"slide_type": "slide"} id="3cf21461"
# > **Predict.** We move every filter of the untrained deep plain network by 1% of its norm. How well does the new gradient agree with the old one?
# >
# > - **A.** Almost perfectly, with a cosine above 0.9.
# > - **B.** Fairly well, with a cosine of about 0.7.
# > - **C.** Hardly at all, with a cosine below 0.3.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** A tiny change in an early layer grows on its way through the plain blocks. It switches many later ReLUs on or off, and so the gradient takes quite different routes.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="8822ee58"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "How much can change, in a step that would be invisible on our maps?"
# - **Likely guess:** A, because 1% is so little.
# - **Change live:** Change `normed_branch, 2)` to `normed_branch, 6)`, so that the shallow control has 6 blocks. Where does its line go?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="How far does a gradient stay valid?" id="288d62a9"
agreement = {}
for design, make_network in designs.items():
    agreement[design] = torch.tensor([agreement_by_distance(make_network, s) for s in SEEDS])
plots.curves(agreement, "distance moved", "cosine of the gradients", x=DISTANCES, log_x=True)

# %% slideshow={"slide_type": "subslide"} id="a2743432"
ONE_PER_CENT = DISTANCES.index(0.01)
claim(
    "After a move of 1%, the deep plain network's gradient has a cosine below 0.3 with the old one",
    agreement["plain, 16 blocks"][:, ONE_PER_CENT],
    below=0.3,
    id="shattered",
)
claim(
    "After the same move, the deep residual network's gradient still has a cosine above 0.5",
    agreement["residual, 16 blocks"][:, ONE_PER_CENT],
    above=0.5,
    id="gradient-holds",
)

# %% [markdown] slideshow={"slide_type": "slide"} id="d9cc55e2"
# Does that matter for a real step of training? We take one step of Adam from each untrained network, at several learning rates, and see how far the loss on our batch falls.


# %% id="6d4ddb81"
def fall_after_one_step(build, rate, seed):
    torch.manual_seed(seed)
    model = build()
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    before = F.cross_entropy(model(images), labels)
    before.backward()
    optimizer.step()
    after = F.cross_entropy(model(images), labels)
    return (before - after).item()


def falls_by_rate(build):
    falls = {}
    for rate in progress_bar([1e-6, 1e-5, 1e-4, 0.001, 0.003, 0.01, 0.03, 0.1], "rates"):
        falls[rate] = torch.tensor([fall_after_one_step(build, rate, seed) for seed in seeds(10)])
    return falls


# %% slideshow={"slide_type": "slide"} slide_title="What one step of Adam gains" id="62faacee"
falls = {name: falls_by_rate(build) for name, build in designs.items()}
plots.curves(falls, "learning rate", "fall in the loss", log_x=True)

# %% slideshow={"slide_type": "subslide"} id="cd6c6965"
best_fall = {name: max(by_rate.values(), key=torch.mean) for name, by_rate in falls.items()}
claim(
    "With each at its own best rate, one step helps the deep residual network more than the "
    "deep plain one",
    difference(best_fall["residual, 16 blocks"], best_fall["plain, 16 blocks"]),
    above=0,
    measuring="the residual network's fall in the loss minus the deep plain network's",
    id="a-step-gains",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Shattered gradients" tags=["answer"] id="3121cbe9"
# At the start of training, the deep plain network's landscape is rugged at a far finer scale than our maps could show. Its gradient is correct, but only over a tiny distance. At the two smallest rates, its loss falls further than the other networks' losses do, because its slope is so steep. If that slope held, a step ten times as long would lower the loss ten times as much. But the longer step runs past the place where the slope changes, and the loss falls *less*. Balduzzi and others, who saw the same effect when they changed the *input* a little, called such gradients **shattered**.
#
# At high rates, the deep plain network gains a little again. It does not need its blocks for that: when we moved only its head, the best step gained even more.

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="7c31e9ab"
# In a residual block, the gradient is a sum of two parts. The part that goes along the shortcut meets no ReLU that might switch. The part that goes through the branch does, but in most blocks it is the smaller part. So the sum is not as steady as the gradient of a shallow network. But it holds over a far longer distance than the deep plain network's, and its steps do lower the loss.

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="b58e20c4"
# If you have read [lesson 13](13_gradients.ipynb), you saw a deep plain network whose gradients were too much *alike*. That was another test. There the weights stood still and the mistake changed, so the gradient should have changed too. Here the task stays the same and the weights hardly move, so the gradient should stay as it was. A useful gradient must pass both tests.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="2c2f804a"
# ### Exercise 16.3: walk from one network to another
#
# *10 minutes · open investigation*
#
# The bowl of section 3 may suggest that the residual network's landscape has only one valley. Test that. Take two networks from `networks["residual, 16 blocks"]`. Make a direction that is the second one's parameters minus the first one's, including the biases, and pass it to `losses_along`, with distances from 0 to 1. Both ends are good. Are they in the same valley?
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# No. The loss rises to a ridge between them, which is many times higher than at either end. So the bowl is one of very many, and our two random directions did not show any of the others. A good answer checks that the loss at 1 is the second network's own, and tries several pairs. It does not conclude that *no* low route exists, since it has tried only the straight one.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="3f789cb3"
# ## What to remember
#
# - A picture of a loss landscape is a slice, along directions that somebody chose.
# - Raw directions confuse the size of the weights with flatness. Use filter normalisation.
# - Depth makes a plain network's landscape rugged. With shortcuts it stays much smoother.
# - In a deep plain network, the gradient changes completely after a tiny move, so a step along it hardly lowers the loss.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="4ca889d7"
# ## What these experiments do not show
#
# - That the residual landscape is a simple bowl. We saw two random directions, and others are far steeper, or lead to other valleys.
# - That the loss over the *whole* training set is as rugged. We measured one batch, and bumps partly cancel between examples.
# - That wide valleys do better on new data. We looked only at the training loss.
#
# **To read:** Li, Xu, Taylor, Studer and Goldstein, [Visualizing the Loss Landscape of Neural Nets](https://arxiv.org/abs/1712.09913) (2018). Balduzzi and others, [The Shattered Gradients Problem](https://arxiv.org/abs/1702.08591) (2017).
#
# **Next:** any other closer look on [the map](00_start_here.ipynb), or [19 · Why shortcuts work](19_why_shortcuts_work.ipynb).
