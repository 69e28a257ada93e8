# ---
# jupyter:
#   skiplab:
#     finding: "How to write `Residual_MLP`, how a gradient passes through it, and its three usual bugs"
#     part: 1
#     question: "How do we write one, how does it learn, and how does it go wrong?"
# ---

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="6746645e"
# # 2 · The residual block
#
# **How do we write a residual block, and how does it learn?** <span class="not-live">**How does it go wrong?**</span>
#
# Lesson 1 left a question open. A branch that starts at zero outputs nothing, so how can it ever learn? The answer lies in the way that gradients travel through the block. The same picture shows why shortcuts help the early layers of a deep network to learn.
#
# **Afterwards you can** write a residual block from memory, and follow a gradient through it by hand. <span class="not-live">You can also spot the usual bugs.</span>
#
# **It builds on** [lesson 1](01_residual_layers.ipynb): a residual layer is $L(x) = M(x) + x$, with a branch $M$ and a shortcut. <span class="not-live">**It takes** about 45 minutes, with the exercises of the main path.</span><!-- live: **It takes** about 17 minutes in class. -->

# %% slideshow={"slide_type": "skip"} tags=["live", "lecture"] id="9fff3405"
import torch
import torch.nn.functional as F
from torch import nn
from torch.autograd.functional import jacobian
from torch.utils.data import TensorDataset
from torchinfo import summary

from skiplab import check, claim, playgrounds, plots, seeds, show_table, train_seeds
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="c999bcf8"
# ## 1. Write the block
#
# `Residual_MLP` is a residual block whose branch is an MLP. It has two sizes. `input_dim` is the width of the residual stream, which is how many numbers go into the block and come out of it. `hidden_dim` is the number of *hidden units*, which is the width inside the branch.
#
# $$h = \mathrm{ReLU}(W_1 x + b_1), \qquad M(x) = W_2\, h + b_2, \qquad L(x) = M(x) + x$$

# %% tags=["live", "lecture"] id="1e7a3c26"
plots.diagram_residual_mlp()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="9a5f306b"
# ### Exercise 2.1: build the block
#
# *5 minutes · easy*
#
# Write the block from the diagram, with two `nn.Linear` layers that keep PyTorch's default weights. You may call the layers whatever you like. Once your block passes the check, the rest of the lesson uses it under the name `Residual_MLP`.


# %% tags=["exercise"] id="b2966703"
class MyBlock(nn.Module):
    def __init__(self, input_dim, hidden_dim):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("write-the-block", MyBlock)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="307eb329"
# The course's version of the block also has a switch, `zero_init`, for lesson 1's zero initialisation. Later lessons use that switch. <span class="not-live">Your block does not need it.</span>


# %% tags=["live", "lecture", "answer"] solves="write-the-block" id="56a37db4"
class Residual_MLP(nn.Module):
    def __init__(self, input_dim, hidden_dim, zero_init=False):
        super().__init__()
        first = nn.Linear(input_dim, hidden_dim)
        last = nn.Linear(hidden_dim, input_dim)
        if zero_init:
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)
        self.mlp = nn.Sequential(first, nn.ReLU(), last)

    def forward(self, x):
        return self.mlp(x) + x


# %% [markdown] slideshow={"slide_type": "slide"} id="fa4ae0de"
# The package `torchinfo` lists each layer's output shape, and its number of *parameters* (its weights and biases). The shortcut has no row in this table, because it is only a `+`. It costs no parameters at all.

# %% tags=["nbval-check-output"] id="09145b20"
print(summary(Residual_MLP(10, 5), input_size=(32, 10), device="cpu", col_width=14, verbose=0))

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="5d1e7a20"
# We will want to look at the branch's two layers one at a time. `layers_of` finds them in a block, whatever they are called. `last_layer_zero` builds a block with zero initialisation, as the switch does.


# %% tags=["live", "lecture"] id="c47b90e3"
def layers_of(block, input_dim):
    """The first and the last layer of the branch. The first is the one that reads the input."""
    one, other = [part for part in block.modules() if isinstance(part, nn.Linear)]
    return (one, other) if one.in_features == input_dim else (other, one)


def last_layer_zero(input_dim, hidden_dim):
    block = Residual_MLP(input_dim, hidden_dim)
    _, last = layers_of(block, input_dim)
    for parameter in last.parameters():  # its weight and its bias
        nn.init.zeros_(parameter)
    return block


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="27c7aee1"
# ## 2. The gradient's two routes
#
# We begin with a block for a single number, $L(x) = 0.2\,\mathrm{ReLU}(0.5\,x) + x$, at $x = 2$. Its branch has three steps, whose slopes are 0.5, 1 and 0.2. (The ReLU's slope is 1 where its input is positive, and 0 where it is negative.) By the chain rule, the branch's slope is their product. The shortcut adds $x$ itself, whose slope is 1. So the block's slope is
#
# $$L'(x) = M'(x) + 1 = 0.2 \cdot 1 \cdot 0.5 + 1 = 1.1.$$
#
# Training needs the slope of the *loss*, which is called its **gradient**. Say that the gradient at the block's output is $g = 3$. That means: if the output rises a little, the loss rises three times as much. Then the gradient at the block's input is
#
# $$g \cdot L'(x) = \underbrace{g \cdot M'(x)}_{\text{through the branch}} + \underbrace{g}_{\text{along the shortcut}} = 0.3 + 3.$$
#
# Working like this, from the output back to the input, is called **backpropagation**. It is what `loss.backward()` does.

# %% slideshow={"slide_type": "slide"} slide_title="The gradient comes back along both routes" tags=["live", "lecture"] id="42484c64"
plots.diagram_two_routes()

# %% [markdown] tags=["live", "lecture"] id="164aad4d"
# Notice that the gradient is not divided between the two routes. Each route gets a full *copy* of $g$, because a sum rises by the same amount whichever of its two terms we raise. The branch may shrink its copy to almost nothing, but the shortcut's copy arrives whole.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="3fa02f09"
# ### Exercise 2.2: a slope by hand
#
# *4 minutes · medium*
#
# Another block is $L(x) = 3\,\mathrm{ReLU}(2x) + x$. What is its slope at $x = 2$, and at $x = -2$?

# %% tags=["exercise"] id="6e935493"
slope_at_2, slope_at_minus_2 = ..., ...
check("slope-by-hand", (slope_at_2, slope_at_minus_2))

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="ba5a519b"
# A real block has many inputs and many outputs, so its slope is a whole table of numbers, called the **Jacobian**. The entry in row $i$ and column $j$ says how fast output $i$ changes when input $j$ changes. The gradient $g$ is now a row of numbers, and backpropagation multiplies it by the Jacobian.
#
# Along the shortcut, each output changes with its own input and with no other. So the shortcut's Jacobian is the identity matrix $I$, which has ones on its diagonal and zeros elsewhere. We write the block's Jacobian as $\partial L / \partial x$, and the branch's as $\partial M / \partial x$:
#
# $$\frac{\partial L}{\partial x} = \frac{\partial M}{\partial x} + I$$

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="affdf156"
# > **Predict.** We build a new `Residual_MLP`, with PyTorch's small default weights. What does its Jacobian look like?
# >
# > - **A.** Like random noise.
# > - **B.** Like the identity matrix, with a little noise.
# > - **C.** Exactly like the identity matrix.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** The entries of the branch's Jacobian are random but small, and the shortcut adds a full 1 along the diagonal.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["live", "lecture"] id="2360a49c"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "How large was the branch's slope in our example?"
# - **Likely guess:** B, from the formula.
# - **Change live:** Change `block = Residual_MLP(4, 16)` to `block = last_layer_zero(4, 16)`. Which option is right now?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The Jacobians of a new block, at a random input" tags=["live", "lecture"] id="ae53dd90"
SEEDS = seeds(5)


def jacobians(seed):
    torch.manual_seed(seed)
    block = Residual_MLP(4, 16)
    x = torch.randn(4)
    first, last = layers_of(block, 4)
    branch = nn.Sequential(first, nn.ReLU(), last)
    return {"branch": jacobian(branch, x), "shortcut": torch.eye(4), "block": jacobian(block, x)}


# %% slideshow={"slide_type": "slide"} slide_title="The Jacobians of the branch, the shortcut and the block" tags=["live", "lecture"] id="b9411dd0"
plots.matrices(jacobians(SEEDS[0]), "input j", "output i")

# %% tags=["live", "lecture"] id="ec630e76"
claim(
    "A new block's Jacobian is near the identity matrix, but not equal to it",
    [(jacobians(seed)["block"] - torch.eye(4)).abs().max() for seed in SEEDS],
    above=0.01,
    below=0.6,
    measuring="the largest difference between their entries",
    id="jacobian-has-identity",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["live", "lecture", "answer"] id="5eb16738"
# The third matrix is the sum of the other two. Imagine sending the gradient $g = (1, 0, 0, 0)$ back, which picks out a matrix's top row. Through the branch alone, little is left of it. Through the whole block, it passes almost unchanged. In a deep network this happens once in every block. So with weights as small as these, the gradient reaches the first layers only along the shortcuts. (Larger weights keep it alive in a plain network too. Lessons 4 and 5 show that such a network still trains badly.)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture", "playground"] id="d2b818fd"
# ### Playground: bend the plane
#
# If the stream has only two numbers, we can draw what a block does to a grid of points. The slider multiplies a random branch by a scale.
#
# 1. Start at scale 0, and turn it up. When does the grid fold over itself?
# 2. Switch the shortcut off, and go back to a small scale. What is left of the grid?

# %% tags=["live", "lecture", "playground"] id="b8eca76c"
playgrounds.bending_grid()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="e59bbbcd"
# ## 3. A weight's gradient
#
# So far we have followed the gradient from a block's output to its input. But what training changes is the weights. A weight $w$ multiplies some value $a$ that comes in. If we raise $w$ a little, the product rises $a$ times as much. So if the gradient $g$ comes back to that product,
#
# $$\text{the gradient of } w = a \cdot g = (\text{what comes in}) \cdot (\text{what comes back}).$$

# %% tags=["live", "lecture"] id="208d697c"
plots.diagram_weight_gradient()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="6398cc37"
# Let us apply that rule to the block of section 2. Its first weight is $w_1 = 0.5$, its last weight is $w_2 = 0.2$, and its hidden unit has the value $h = \mathrm{ReLU}(0.5 \cdot 2) = 1$.
#
# | Weight | What comes in | What comes back | Its gradient |
# |:--|--:|--:|--:|
# | $w_2$ | $h = 1$ | $g = 3$ | $1 \cdot 3 = 3$ |
# | $w_1$ | $x = 2$ | $w_2 \cdot g = 0.6$ | $2 \cdot 0.6 = 1.2$ |
#
# Now set $w_2 = 0$, as zero initialisation does. The gradient of $w_2$ is still $h \cdot g = 3$, because a weight's own value is not one of the two factors. That is why a last layer that starts at zero can learn. The gradient of $w_1$ is 0 for now, but only until $w_2$ has taken its first step.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="cd282905"
# It might look tidier to start *both* layers at zero, and the block would be the identity just the same. We compare three starts, on a task that needs a curve: each coordinate $x$ of a point should become $\sin 3x$.


# %% tags=["live", "lecture"] id="276d9369"
def both_zero():
    block = Residual_MLP(2, 32)
    for parameter in block.parameters():
        nn.init.zeros_(parameter)
    return block


starts = {
    "default": lambda: Residual_MLP(2, 32),
    "last layer zero": lambda: last_layer_zero(2, 32),
    "both layers zero": both_zero,
}
torch.manual_seed(SEEDS[0])
points = torch.rand(128, 2) * 2 - 1
bent = torch.sin(3 * points)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="c70179c6"
# We measure a layer's gradient by its **norm**, or length: the square root of the sum of its squared entries. We also train each block for 300 steps of Adam. For comparison we take the *best shift*, which is the best that one can do by adding the same constant to every point.


# %% tags=["live", "lecture"] id="f0ed0db4"
def gradient_norms_at(step, build):
    torch.manual_seed(SEEDS[0])
    block = build()
    optimizer = torch.optim.Adam(block.parameters(), lr=0.01)
    for _ in range(step):
        optimizer.zero_grad()
        F.mse_loss(block(points), bent).backward()
        optimizer.step()
    first, last = layers_of(block, 2)
    return [each.grad.norm().item() for each in (first.weight, first.bias, last.weight, last.bias)]


def losses_by_step(build):
    pairs = TensorDataset(points, bent)  # just one batch, so an epoch is one step
    _, histories = train_seeds(build, pairs, 300, seeds=SEEDS, lr=0.01)
    return torch.tensor([history.step_losses for history in histories])


# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture"] id="535af03c"
# > **Predict.** How does the block with both layers at zero learn the curve?
# >
# > - **A.** As well as the one with only its last layer at zero.
# > - **B.** More slowly, since it needs a few more steps to get going.
# > - **C.** Not at all.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** The same function does not mean the same training: gradients depend on the weights.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["live", "lecture"] id="477f7c4b"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Work out the table again, with both weights at zero."
# - **Likely guess:** B, since the first layer was only one step late before.
# - **Change live:** Run `gradient_norms_at(200, both_zero)` in a new cell. Has anything changed after 200 steps?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Each weight's gradient, at the first two steps" tags=["live", "lecture"] id="e28ce737"
norms = {}
for start, build in starts.items():
    for step in (1, 2):
        norms[f"{start}, step {step}"] = gradient_norms_at(step, build)
show_table(["gradient of W₁", "of b₁", "of W₂", "of b₂"], norms, ".2g")

# %% slideshow={"slide_type": "slide"} slide_title="The error at each step, from the three starts" tags=["live", "lecture"] id="7d23d1d4"
losses = {name: losses_by_step(build) for name, build in starts.items()}
best_shift = F.mse_loss(points + (bent - points).mean(dim=0), bent).item()
plots.curves(losses, "step", "MSE", log=True, baselines={"best shift": best_shift})

# %% tags=["live", "lecture"] id="b7589868"
claim(
    "With its last layer at zero, the block learns: its error ends below 10% of the best shift's",
    losses["last layer zero"][:, -1] / best_shift,
    below=0.1,
    measuring="the block's error divided by the best shift's",
    id="zero-learns",
)
claim(
    "With both layers at zero, the block does no better than adding a constant to its input",
    losses["both layers zero"][:, -1] / best_shift,
    above=0.999,
    measuring="the block's error divided by the best shift's",
    id="only-shifts",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["live", "lecture", "answer"] id="5d5feec6"
# With $W_1$ and $b_1$ at zero, the hidden units are all zero, so nothing comes *in* to $W_2$. With $W_2$ at zero, nothing comes *back* to $W_1$. Each layer waits for the other to move first, and so neither ever moves. Only the last bias $b_2$ has a gradient, and all that it can do is shift every point alike.
#
# So start only the *last* layer at zero. In the table you can see that the first layer then gets a gradient from step 2 on.

# %% [markdown] slideshow={"slide_type": "slide"} id="04dffa21"
# ## 4. Three usual bugs
#
# The sum `branch(x) + x` is easy to write, and there are three common ways to get it wrong.
#
# **Bug 1: the branch changes the width.** This branch turns 10 numbers into 5, so PyTorch cannot add the input to its output.

# %% tags=["nbval-check-output"] id="78faf0a4"
narrowing = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 5))
ten_wide = torch.zeros(32, 10)
try:
    narrowing(ten_wide) + ten_wide
except RuntimeError as error:
    print("RuntimeError:", error)

# %% [markdown] id="3978b1c4"
# The fix is to end the branch at the width that it started from. If the width really has to change, give the shortcut a `Linear(10, 5)` of its own. A layer on the shortcut is called a **projection**, and lesson 6 needs a few of them.

# %% [markdown] slideshow={"slide_type": "slide"} id="96268469"
# **Bug 2: the branch has a width of one.** By mistake, a branch ends in `nn.Linear(16, 1)`.

# %% [markdown] id="9cb2d53b"
# > **Predict.** We add its output, of shape (32, 1), to an input of shape (32, 10): 32 examples, with ten *features* each. What happens?
# >
# > - **A.** An error, as in bug 1.
# > - **B.** One number is added to all ten features.
# > - **C.** Only the first feature changes.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** PyTorch **broadcasts**: it stretches an axis of length 1 to fit.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="618d5bdc"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Who expects an error?"
# - **Likely guess:** A, after bug 1.
# - **Change live:** Run `too_narrow(batch).shape, block_output.shape` in a new cell. Which of the two shapes shows the bug?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="What the block adds to each feature" id="444f4b8a"
torch.manual_seed(SEEDS[0])
batch = torch.randn(32, 10)
too_narrow = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 1))
block_output = too_narrow(batch) + batch

added = block_output - batch
show_table(range(10), {"added to example 0": added[0], "added to example 1": added[1]}, ".2f")

# %% id="32e6ac95"
claim(
    "The block adds the same number to all ten features of an example",
    added.std(dim=1).max(),
    below=1e-6,
    measuring="the spread of the ten amounts that it adds",
    id="broadcast",
)

# %% [markdown] tags=["answer"] id="f7ecc34b"
# There is no error message, and the block's output even has the right shape. But if the ten features are logits, the block is useless, because adding one number to all of them never changes which is the highest. So check the shape of the *branch's* output, and not only the block's.

# %% [markdown] slideshow={"slide_type": "slide"} id="a8561ed4"
# **Bug 3: the branch works in place.** To save memory, `nn.ReLU(inplace=True)` writes its result into the tensor that it was given, and makes no new one. Here is a block whose branch begins with such a ReLU, and ends in a layer of zeros.


# %% id="12428ebd"
def relu_first_block(x, inplace):
    last = nn.Linear(4, 4)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    branch = nn.Sequential(nn.ReLU(inplace=inplace), last)
    return branch(x) + x


# %% [markdown] slideshow={"slide_type": "slide"} id="066aad64"
# > **Predict.** The branch outputs zero, so the block ought to be the identity. With `inplace=True`, what does it return for the input $(-2, -1, 1, 2)$?
# >
# > - **A.** $(0, 0, 1, 2)$
# > - **B.** $(0, 0, 0, 0)$
# > - **C.** $(-2, -1, 2, 4)$
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** The shortcut holds the *same tensor* as the branch, and not a copy of it. By the time of the sum, the ReLU has overwritten that tensor.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="e45851da"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "How many tensors called x are there?"
# - **Likely guess:** A, for those who ask where the result goes.
# - **Change live:** Change `signed.clone(), inplace=True` to `signed, inplace=True`. What happens to our own tensor, in the table's first row?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The block's output, with and without inplace" id="feecff61"
signed = torch.tensor([-2.0, -1.0, 1.0, 2.0])
in_place = relu_first_block(signed.clone(), inplace=True)
out_of_place = relu_first_block(signed.clone(), inplace=False)
show_table(range(4), {"x": signed, "inplace=True": in_place, "inplace=False": out_of_place})

# %% id="ad8d39e2"
claim(
    "With a ReLU that works in place, the block returns ReLU(x) where it should return x",
    (in_place - signed.relu()).abs().max(),
    below=1e-9,
    measuring="the largest gap between the block's output and ReLU(x)",
    id="inplace",
)

# %% [markdown] tags=["answer"] id="02c77025"
# So never change a block's input in place. That also rules out writing `x += self.mlp(x)`. Here is a good test for any new block: start its branch at zero, feed it numbers of both signs, and check that the output equals a *copy* of the input.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="97cc7a0b"
# ### Exercise 2.3: fix a block
#
# *5 minutes · medium*
#
# This block is meant to start as the identity, for inputs of either sign, and then to learn. It runs without an error, but it has two bugs. Fix both.
#
# <details><summary>When you are done: a remark on the answer</summary>
#
# One of the two bugs is the ReLU after the sum, which cuts off the negative numbers of the input. In lesson 6 you will see that He's own block has exactly such a ReLU. It is harmless there, because each of his blocks gets its input from the ReLU of the block before. That input has no negative numbers to lose. (Only at great depth does the ReLU start to matter.)
#
# </details>


# %% tags=["exercise"] id="9b1b42b5"
class BrokenBlock(nn.Module):
    def __init__(self, width, hidden):
        super().__init__()
        self.first, self.last = nn.Linear(width, hidden), nn.Linear(hidden, width)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x):
        return torch.relu(self.last(torch.relu(self.first(x))) + x)


check("mend-the-block", BrokenBlock)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["live", "lecture", "answer"] id="9dcc7c9e"
# ## What to remember
#
# - `Residual_MLP` is a Linear, a ReLU and a Linear, plus the input. Its output has the shape of its input.
# - The sum sends a full copy of the gradient along both routes. So the block's Jacobian is the branch's Jacobian plus the identity matrix.
# - A weight's gradient is what comes in, times what comes back. So a branch whose last layer starts at zero can learn, but one whose layers both start at zero cannot.
# - <span class="not-live">Check the shape of the branch's output, and never change a block's input in place.</span>

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="6e5dbd78"
# ## What these experiments do not show
#
# - That zero initialisation ends up better than the default weights. In a single block both learned well. The size of the start matters only in deep stacks.
# - That shortcuts keep the gradients healthy in every deep network. Lesson 4 finds exceptions.
#
# **To read:** He, Zhang, Ren and Sun, [Identity Mappings in Deep Residual Networks](https://arxiv.org/abs/1603.05027) (2016), on why the shortcut is best left untouched.
#
# **Next:** [3 · Stacking on MNIST](03_stacking_on_mnist.ipynb). On the short route for vision, go to [5 · Degradation](05_degradation.ipynb). On the short route for language, go to [9 · The residual stream](09_the_residual_stream.ipynb).

# %% [markdown] slideshow={"slide_type": "slide"} id="6ea9a6fa"
# ## Going further
#
# Here are three more exercises. The second builds a block that was proposed in a paper of 2020.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="e39d2558"
# ### Exercise 2.4: count the parameters
#
# *3 minutes · easy*
#
# On paper: how many parameters does `Residual_MLP(64, 16)` have?

# %% tags=["exercise"] id="3f7fbd02"
parameters = ...
check("count-parameters", parameters)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="9dac4dc3"
# ### Exercise 2.5: another way to start at zero
#
# *8 minutes · medium*
#
# Leave both layers of the branch random, and multiply its output by one trainable number: $L(x) = \alpha\, M(x) + x$. This is called *ReZero*. Write the block so that it starts as the identity and can learn. (`nn.Parameter(tensor)` makes a tensor trainable.)


# %% tags=["exercise"] id="0813f4ca"
class ReZeroBlock(nn.Module):
    def __init__(self, width, hidden):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("zero-dial", ReZeroBlock)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="ef56dd47"
# ### Exercise 2.6: zero the first layer instead
#
# *8 minutes · open investigation*
#
# Zero the *first* layer's weights, and leave the last layer's weights random. (`first, last = layers_of(block, 2)` names the layers of a `Residual_MLP(2, 32)`.) Can you make that block start as the identity? Can it learn? Use `gradient_norms_at` and `losses_by_step`, with the first bias at zero and at random.
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# With $W_1$, $b_1$ and $b_2$ at zero the block is the identity, and only $b_2$ learns. The hidden units are all 0, so $W_2$ gets no gradient, and a ReLU passes none back at 0. With a random $b_1$ the block does learn, but it starts as a shift, unless you set $b_2$ to cancel that. Either way it learns far more slowly than with the last layer at zero.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.
