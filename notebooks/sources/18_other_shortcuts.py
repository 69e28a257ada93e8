# ---
# jupyter:
#   skiplab:
#     finding: "What the shortcut does in the LSTM, in the U-Net, and in models with several residual streams"
#     part: 4
#     question: "Where else does the shortcut turn up?"
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="63f8fd2a"
# # 18 · Other shortcuts
#
# **Where else does the shortcut turn up?**
#
# The ResNet was not the first network with a shortcut, and it will not be the last. We visit three of its relatives. The LSTM, from 1997, has a shortcut through time. The U-Net, which is at the heart of many image generators, has shortcuts between large and small versions of a picture. And some of the newest language models have several residual streams side by side. In each of them we find the shortcut, and see what goes wrong without it.
#
# **Afterwards you can** find the shortcut in an unfamiliar design, and predict what happens to a signal that travels along it.
#
# **It builds on** the leaky shortcut and the gate in the "Going further" of [lesson 5](05_degradation.ipynb), and on the convolutions of [lesson 6](06_convolutional_resnets.ipynb). **It takes** about 70 minutes, with the exercises.

# %% slideshow={"slide_type": "skip"} id="0b21c457"
from functools import partial

import torch
from torch import nn
from torch.optim.lr_scheduler import OneCycleLR
from torch.utils.data import TensorDataset

from skiplab import check, claim, evaluate, load_mnist, playgrounds, plots, seeds, show_table
from skiplab import sweep_rates, train_seeds
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} id="f92d2418"
# ## 1. Through time: the LSTM
#
# A **recurrent network**, or RNN, reads a sequence one step at a time. It keeps what it knows so far in a vector $h$, its **state**. At each step $t$, the same layer makes a new state from the input $x_t$ and the old state:
#
# $$h_t = \tanh(W\,[x_t, h_{t-1}]).$$
#
# The square brackets put the two vectors end to end, and $\tanh$ squashes each number into the range from −1 to 1. So reading 30 inputs is like passing through a plain network of 30 layers, with time as its depth. To reach the first input, a gradient has to pass through all of them.


# %% id="43f8baed"
class PlainStep(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2 + 16, 16)  # 2 inputs, and a state of 16 numbers

    def forward(self, x, state, memory):  # it has no use for a memory
        return self.layer(torch.cat([x, state], dim=1)).tanh(), memory


# %% [markdown] slideshow={"slide_type": "slide"} id="987fc079"
# The **LSTM**, which stands for long short-term memory, gave the RNN a shortcut. It keeps a second vector, the **memory** $c$, and each step *adds* to that. In the form that is usual today, the shortcut is multiplied by a **forget gate** $f$, which the network works out at each step. The sigmoid squashes it into the range from 0 to 1:
#
# $$c_t = f \cdot c_{t-1} + (\text{what to write}), \qquad f = \text{sigmoid}(W_f\,[x_t, h_{t-1}] + b).$$

# %% id="3e536a33"
plots.diagram_lstm()

# %% [markdown] slideshow={"slide_type": "slide"} id="b8c94cf6"
# Despite its name, $f$ is the share of the memory that is *kept*. Where it starts depends on the bias $b$. With $b = 0$ it starts near 0.5, and we call the gate *half open*. With $b = 4$ it starts near 0.98, and the gate is *wide open*.
#
# Take care: lesson 5's gate gave the *branch's* share, so it was best almost shut. This gate gives the *shortcut's* share. In the code, `content` is what the step would like to write. Two more gates choose how much of that to write, and how much of the memory to show as the state.


# %% id="e0995246"
class LSTMStep(nn.Module):
    def __init__(self, b):
        super().__init__()
        self.layer = nn.Linear(2 + 16, 4 * 16)  # four layers of 16 units, in one
        self.b = b

    def forward(self, x, state, memory):
        forget, write, show, content = self.layer(torch.cat([x, state], dim=1)).chunk(4, dim=1)
        kept = (forget + self.b).sigmoid() * memory
        memory = kept + write.sigmoid() * content.tanh()
        return show.sigmoid() * memory.tanh(), memory


# %% [markdown] slideshow={"slide_type": "slide"} id="448ba700"
# Our task tests memory alone. The network reads 30 random numbers, and must then repeat the first of them. Each number comes with a marker, which is 1 for the number to remember, and 0 for the 29 distractions.


# %% id="3e3d652f"
class Reader(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step, self.head = step, nn.Linear(16, 1)

    def forward(self, sequences):
        state = memory = sequences.new_zeros(len(sequences), 16)
        for x in sequences.unbind(dim=1):
            state, memory = self.step(x, state, memory)
        return self.head(state)


def recall_set(count, length=30):
    numbers, markers = torch.randn(count, length), torch.zeros(count, length)
    markers[:, 0] = 1
    return TensorDataset(torch.stack([numbers, markers], dim=2), numbers[:, :1])


# %% [markdown] slideshow={"slide_type": "slide"} id="760a340a"
# Before any training, we measure the gradient of the answer at each input. An input's **lag** is the number of steps that come after it, so the first input has a lag of 29.

# %% id="1e515b2d"
SEEDS = seeds(5)
readers = {
    "plain RNN": lambda: Reader(PlainStep()),
    "LSTM, half open": lambda: Reader(LSTMStep(b=0)),
    "LSTM, wide open": lambda: Reader(LSTMStep(b=4)),
}


def gradient_by_lag(build, seed):
    """The gradient's norm at each input, divided by that at the newest input."""
    torch.manual_seed(seed)
    sequences = recall_set(64).tensors[0].requires_grad_()
    build()(sequences).sum().backward()
    norms = sequences.grad.norm(dim=(0, 2)).flip(0)
    return norms / norms[0]


# %% [markdown] slideshow={"slide_type": "slide"} id="efa80957"
# > **Predict.** All three networks have PyTorch's default weights. In which of them is the gradient at the first input more than a hundredth of that at the newest input?
# >
# > - **A.** In both LSTMs, since they have a shortcut.
# > - **B.** Only in the LSTM whose gate starts wide open.
# > - **C.** In all three.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** A half open gate is lesson 5's leaky shortcut. It passes on only half of the gradient at each of the 29 steps. The routes through the state add some more, but the gradient still fades exponentially.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="f788ab54"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What is 0.5 to the power of 29? And 0.98?"
# - **Likely guess:** A, since the LSTM is known for its long memory.
# - **Change live:** Change `LSTMStep(b=4)` to `LSTMStep(b=1)`. That bias is a common choice. Up to what lag is it enough?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The gradient against the lag, before training" id="d2b19982"
by_lag = {}
for reader, make_reader in readers.items():
    by_lag[reader] = torch.stack([gradient_by_lag(make_reader, seed) for seed in SEEDS])
plots.curves(by_lag, "lag", "relative gradient", x=range(30), log=True)

# %% id="f798e6a5"
claim(
    "With a wide open gate, the first input gets over a hundredth of the newest input's gradient",
    by_lag["LSTM, wide open"][:, -1],
    above=0.01,
    measuring="the first input's gradient divided by the newest input's",
    id="open-gate-keeps",
)

# %% [markdown] slideshow={"slide_type": "slide"} id="4352d89d"
# Does that matter for learning? We train each design for 200 steps of Adam, at three learning rates, from three seeds. The loss is the mean squared error. A network that has forgotten the number can do no better than to answer 0, which has a loss of 1.


# %% slideshow={"slide_type": "skip"} id="9963babf"
def one_cycle(optimizer, steps, rate):
    return OneCycleLR(optimizer, rate, total_steps=steps)


def trained(build, data, rate):
    schedule = partial(one_cycle, rate=rate)
    models, _ = train_seeds(build, data, 1, batch_size=32, seeds=SEEDS[:3], schedule=schedule)
    return models


def losses(models, data):
    return torch.tensor([result.loss for result in evaluate(models, data)])


# %% id="650aed94"
def recall_losses(build, length=30):
    """Each seed's loss on new sequences, at each of three learning rates."""
    torch.manual_seed(SEEDS[0])
    data, new_data = recall_set(6400, length), recall_set(20_000, length)
    return {rate: losses(trained(build, data, rate), new_data) for rate in (0.01, 0.05, 0.25)}


# %% slideshow={"slide_type": "slide"} slide_title="The error in repeating the first number" id="e27d3048"
recall = {name: recall_losses(build) for name, build in readers.items()}
plots.curves(recall, "learning rate", "test MSE", log_x=True, baselines={"answering 0": 1})

# %% slideshow={"slide_type": "subslide"} id="381212ed"
claim(
    "The LSTM that starts wide open learns the task: at its best rate, its loss is below 0.1",
    torch.stack(list(recall["LSTM, wide open"].values())).amin(dim=0),
    below=0.1,
    measuring="each seed's lowest loss over the three rates",
    id="start-open",
)
claim(
    "At every rate, the LSTM that starts half open learns nothing, and its loss stays above 0.8",
    torch.cat(list(recall["LSTM, half open"].values())),
    above=0.8,
    id="half-open-fails",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="A gate should start open" tags=["answer"] id="ce727b70"
# The gate is learned, so it *could* open by itself. But the gradient that would tell it to open has to come through that same gate, and too little of it arrives. The plain RNN is handicapped too. At a high rate, its large steps can change its weights enough to learn a part of the task, but it does not come near the open gate.
#
# A forget gate should therefore start open, for the same reason that a residual branch should start small. Both make each step start as the identity.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="162a47d1"
# ### Exercise 18.1: how open is open?
#
# *3 minutes · easy*
#
# A forget gate has the same value at every step, and nothing is written. What value leaves half of the memory after 100 steps? Give four decimals, or a formula.

# %% tags=["exercise"] id="f9e287c6"
my_gate = ...
check("keep-half", my_gate)

# %% [markdown] slideshow={"slide_type": "slide"} id="9815a894"
# ## 2. Across resolutions: the U-Net
#
# Some networks turn one picture into another. To understand the picture as a whole, they shrink it step by step, and then they enlarge it again. But shrinking loses the fine detail. A **U-Net** adds shortcuts, called **long skips**, which hand each level's picture straight across to the other side.

# %% id="43e76db8"
plots.diagram_u_net()

# %% [markdown] slideshow={"slide_type": "slide"} id="5ec8d60a"
# A long skip is not added. It is **concatenated**: its channels are put beside those that come up from below, with `torch.cat([below, skip], dim=1)`. The next layer can then use both.
#
# | Part | What it is | Its output's shape |
# |:--|:--|:--|
# | `down1`, `down2` | `nn.Conv2d(…, 4, stride=2, padding=1)`, which halves the sides | 8 × 14 × 14, then 16 × 7 × 7 |
# | `squeeze`, `spread` | `nn.Linear`, on the flattened picture | 16, then 16 × 7 × 7 |
# | `up2`, `up1` | `nn.ConvTranspose2d(…, 4, stride=2, padding=1)`, which doubles the sides | 8 × 14 × 14, then 1 × 28 × 28 |
#
# A *transposed* convolution works the other way round from an ordinary one: it multiplies its kernel by one input pixel, and adds the result to a 4 × 4 window of the output. The windows lie 2 pixels apart, so the sides double. A ReLU follows each part, except `squeeze` and `up1`.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="46e5d8aa"
# ### Exercise 18.2: build the U-Net
#
# *12 minutes · hard*
#
# Write it from the diagram and the table, with those six names. Its input has the shape (examples, 1, 28, 28). Each `up` layer reads a concatenation, so it has twice as many input channels as come from below.


# %% tags=["exercise"] id="21691941"
class MyUNet(nn.Module):
    def __init__(self):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("build-a-u-net", MyUNet)


# %% slideshow={"slide_type": "slide"} slide_title="The U-Net" tags=["answer"] solves="build-a-u-net" id="19a81b77"
class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down1, self.down2 = nn.Conv2d(1, 8, 4, 2, 1), nn.Conv2d(8, 16, 4, 2, 1)
        self.squeeze, self.spread = nn.Linear(784, 16), nn.Linear(16, 784)
        self.up2 = nn.ConvTranspose2d(16 + 16, 8, 4, 2, 1)
        self.up1 = nn.ConvTranspose2d(8 + 8, 1, 4, 2, 1)

    def forward(self, x):
        fine = self.down1(x).relu()
        coarse = self.down2(fine).relu()
        middle = self.spread(self.squeeze(coarse.flatten(1))).relu().view(coarse.shape)
        rising = self.up2(torch.cat([middle, coarse], dim=1)).relu()
        return self.up1(torch.cat([rising, fine], dim=1))


# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Cut a route" id="2d791469"
# The U-Net has two routes: the long skips, and the *middle*, which goes through `squeeze` and `spread`. To learn what each is for, we cut it. An `up` layer gets the first half of its input from below, and the second half along the long skip. `Cut` multiplies one of the halves by 0.


# %% id="6d38a1f5"
class Cut(nn.Module):
    def __init__(self, layer, below=1, skip=1):
        super().__init__()
        self.layer, self.below, self.skip = layer, below, skip

    def forward(self, x):
        from_below, from_skip = x.chunk(2, dim=1)
        return self.layer(torch.cat([self.below * from_below, self.skip * from_skip], dim=1))


# %% [markdown] slideshow={"slide_type": "slide"} id="c63bf1d3"
# Cutting the skips forces the whole picture through 16 numbers, which might be unfair. So we also try a network with no skips and a middle of 256 numbers, which has over ten times as many weights.


# %% id="f914a06e"
def without_skips(middle=16):
    net = UNet()
    net.squeeze, net.spread = nn.Linear(784, middle), nn.Linear(middle, 784)
    net.up2, net.up1 = Cut(net.up2, skip=0), Cut(net.up1, skip=0)
    return net


def without_middle():
    net = UNet()
    net.up2 = Cut(net.up2, below=0)
    return net


u_nets = {"U-Net": UNet, "no skips": without_skips, "no middle": without_middle}
u_nets["no skips, wide"] = partial(without_skips, middle=256)

# %% [markdown] slideshow={"slide_type": "slide"} id="e2c9a601"
# The task is to repair a damaged picture. We wipe out the lowest 12 rows of a digit, and the network has to output the whole digit. So it must hand on the upper rows exactly, and guess the lower ones. Each design takes 200 steps of Adam, at its own best rate.

# %% tags=["nbval-check-output"] id="1443c6f6"
train_set, test_set = load_mnist()
WIPED_ROWS = torch.arange(16, 28)


def repair_set(images):
    return TensorDataset(images.index_fill(2, WIPED_ROWS, 0), images)


repair_training = repair_set(train_set[:6400][0])
repair_validation = repair_set(train_set[59_500:][0])
damaged, whole = repair_set(test_set[:1000][0]).tensors
print(f"{len(repair_training):,} damaged digits to learn from")


# %% slideshow={"slide_type": "skip"} id="6b8c2e8f"
def trained_to_repair(build):
    trial = {"validation": repair_validation, "seeds": 1, "schedule": one_cycle}
    rates = [0.003, 0.01, 0.03, 0.1]
    sweep = sweep_rates(build, repair_training, 1, batch_size=32, rates=rates, **trial)
    return trained(build, repair_training, sweep.best)


# %% [markdown] slideshow={"slide_type": "slide"} id="b3d9dc83"
# > **Predict.** Which cut does more harm to the *upper* rows, which the network can see? And which to the *wiped* rows?
# >
# > - **A.** Cutting the skips harms the upper rows most, and cutting the middle harms the wiped rows most.
# > - **B.** Cutting the middle does more harm to both.
# > - **C.** Cutting the skips does more harm to both.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** The skips carry the detail of what is there. Only the middle sees the whole digit, and so only it can guess what is missing.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="4245f216"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What could you say about a digit in sixteen numbers?"
# - **Likely guess:** A, from the way that the diagram was explained.
# - **Change live:** Change `torch.arange(16, 28)` to `torch.arange(16, 18)`, which wipes out only two rows. Is the middle still needed?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="What each design makes of half a digit" id="9ba67a5c"
repairers = {name: trained_to_repair(build) for name, build in u_nets.items()}
gallery = {"input": damaged}
for design in ("no skips", "no middle", "U-Net"):
    gallery[design] = repairers[design][0](damaged[:10]).detach().clamp(0, 1)
plots.digit_rows(gallery)


# %% slideshow={"slide_type": "slide"} slide_title="The error in the rows that were seen, and in the others" id="6f098964"
@torch.no_grad()
def errors_in(rows, models):
    gaps = [(model(damaged) - whole)[:, :, rows] for model in models]
    return torch.stack([gap.square().mean() for gap in gaps])


in_seen = {name: errors_in(torch.arange(16), models) for name, models in repairers.items()}
in_wiped = {name: errors_in(WIPED_ROWS, models) for name, models in repairers.items()}
rows = {name: [in_seen[name], in_wiped[name]] for name in repairers}
show_table(["MSE in the upper rows", "MSE in the wiped rows"], rows, ".4f")

# %% slideshow={"slide_type": "subslide"} id="3540a7f9"
claim(
    "Without skips, the error in the upper rows is over twice the U-Net's, even with a wide middle",
    torch.minimum(in_seen["no skips"], in_seen["no skips, wide"]) / in_seen["U-Net"],
    above=2,
    measuring="the lower of the two errors without skips, divided by the U-Net's",
    id="skips-help",
)
claim(
    "Without the middle, the error in the wiped rows is over 1.1 times the U-Net's",
    in_wiped["no middle"] / in_wiped["U-Net"],
    above=1.1,
    measuring="the ratio of the two errors",
    id="middle-helps",
)

# %% [markdown] tags=["answer"] id="2c8457ba"
# So each route has its own job. The skips carry the detail, and the middle works out the overall shape. It is the same division of labour as in a residual block: the shortcut keeps what is already there, so that the branch is free to work on what is missing.

# %% [markdown] slideshow={"slide_type": "slide"} id="f33cbd4d"
# A **DenseNet** uses concatenation at every layer. Each layer puts a few new numbers beside all the old ones, so nothing is ever overwritten. Like a sum, this gives the input a clear route to the output. The price is that the stream gets wider at every layer.

# %% id="0081b3a5"
plots.diagram_dense_block()

# %% [markdown] slideshow={"slide_type": "slide"} id="f5fc7793"
# ## 3. Several streams: hyper-connections
#
# Why would anyone want more than one residual stream? In a large language model, a hundred branches all read from one vector, and all add to it. Whatever an early block wants to tell a late block has to share that vector with everything else.
#
# A wider stream would give them more room, but it is expensive: a stream that is four times as wide needs branches with sixteen times as many weights. **Hyper-connections**, from 2024, get the room without that cost. They keep four streams of the usual width. Each branch reads *one* weighted sum of the four, so it stays as small as before, and it adds its output to each stream with a learned weight. So the model can keep something safe in one stream, while it works in another.

# %% slideshow={"slide_type": "slide"} slide_title="Four streams, mixed by a matrix H" id="095f94e1"
plots.diagram_streams()

# %% [markdown] id="91ad0f1f"
# On the shortcut, a learned 4 × 4 matrix $H$ mixes the streams. It starts as the identity.

# %% [markdown] slideshow={"slide_type": "slide"} id="7aa0e8e7"
# So something stands on the shortcut again, and by now that should make you suspicious. After 100 blocks, the shortcuts alone have multiplied the input by $H_{100} \cdots H_2 H_1$.
#
# We measure that product by its **gain**: the largest value that any stream can reach, if all of them start between −1 and 1. To compute it, drop the signs, add up each row, and take the largest sum. The identity has a gain of 1.
#
# **An example.** The row $(1.1, -0.2)$ turns the streams $(1, -1)$ into $1.3$.
#
# We train nothing here. To stand in for the changes that training makes, we add small random numbers to each identity matrix.


# %% id="42f1dafc"
def free_matrix():
    return torch.eye(4) + 0.2 * torch.randn(4, 4)


def gain(matrix):
    return matrix.abs().sum(dim=1).max()


# %% [markdown] slideshow={"slide_type": "slide"} id="e1c85816"
# A later paper, *mHC* for short, restricts $H$. It must be **doubly stochastic**, which means that no entry is negative, and that each row and each column adds up to 1. (Despite the name, nothing here is random.) Each new stream is then a weighted mean of the old ones.
#
# **An example.** $\begin{pmatrix} 0.9 & 0.1 \\ 0.1 & 0.9 \end{pmatrix}$ turns the streams $(10, 0)$ into $(9, 1)$.
#
# The *Sinkhorn* method makes such a matrix from any other. First make every entry positive. Then divide each column by its sum, divide each row by its sum, and repeat.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="6a6151c4"
# ### Exercise 18.3: make it doubly stochastic
#
# *6 minutes · medium*
#
# Write the Sinkhorn method. Drop the signs with `abs`, and then do 50 rounds of dividing the columns and the rows by their sums.


# %% tags=["exercise"] id="779f91e0"
def my_doubly_stochastic(matrix):
    return ...


check("make-it-doubly-stochastic", my_doubly_stochastic)


# %% slideshow={"slide_type": "slide"} slide_title="The Sinkhorn method" tags=["answer"] solves="make-it-doubly-stochastic" id="1e0c2533"
def doubly_stochastic(matrix):
    matrix = matrix.abs()
    for _ in range(50):
        matrix = matrix / matrix.sum(dim=0, keepdim=True)
        matrix = matrix / matrix.sum(dim=1, keepdim=True)
    return matrix


# %% [markdown] slideshow={"slide_type": "slide"} id="a0d152a3"
# We follow the gain of the product through 100 blocks, with free matrices, and with the same matrices made doubly stochastic.


# %% id="2e73cc68"
def gains_by_depth(restricted, seed):
    torch.manual_seed(seed)
    product = torch.eye(4)
    gains = []
    for _ in range(100):
        matrix = doubly_stochastic(free_matrix()) if restricted else free_matrix()
        product = matrix @ product
        gains.append(gain(product))
    return torch.stack(gains)


# %% [markdown] slideshow={"slide_type": "slide"} id="6b9779a8"
# > **Predict.** A free $H$ is the identity on average. For which kind of matrix does the gain stay near 1, over 100 blocks?
# >
# > - **A.** For both kinds, since the random parts cancel.
# > - **B.** Only for the doubly stochastic ones.
# > - **C.** For neither kind.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** Each free matrix stretches some direction a little, and these factors multiply. A doubly stochastic matrix only takes weighted means, and a mean can never exceed the largest of its numbers.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="8a6b2964"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Can a weighted mean of four numbers be larger than all of them?"
# - **Likely guess:** B, since a mean cannot grow.
# - **Change live:** Change `0.2 * torch.randn(4, 4)` to `0.05 * torch.randn(4, 4)`. Does the gain of the free matrices stop growing, or does it only grow more slowly?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The shortcuts' gain against depth" id="4775fa9c"
free_gains = torch.stack([gains_by_depth(False, seed) for seed in seeds(32)])
restricted_gains = torch.stack([gains_by_depth(True, seed) for seed in SEEDS])
both_gains = {"free": free_gains, "doubly stochastic": restricted_gains}
plots.curves(both_gains, "blocks", "gain", log=True)

# %% id="84d0d748"
claim(
    "After 100 blocks with free matrices, a typical run has a gain above 10",
    free_gains[:, -1].median(),
    above=10,
    measuring="the median gain of 32 runs",
    id="free-explodes",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="96fabd62"
# The doubly stochastic line is at exactly 1, as it must be. The rule for the rows protects the streams on their way forwards. On its way back, the gradient is multiplied by the columns, which is why they need the rule too.
#
# This happens in real models too. The mHC paper measured gains of up to 3,000 in a *trained* language model with free matrices, and that model's training became unstable. With the restriction, the gains stayed below about 1.6. That is not quite 1, because the authors stop the Sinkhorn method after only 20 rounds.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="02ad1fe8"
# ### Playground: mix four streams
#
# Each stream holds one number, and there are no branches. The slider sets how far each matrix lies from the identity.
#
# 1. With free matrices, try several runs. Can you tell beforehand which stream will end on top?
# 2. Make the matrices doubly stochastic. What happens to the streams' mean? And to their differences?
# 3. So does a gain of 1 mean that nothing is lost? At which place of the slider is nothing lost?
#
# <details><summary>What to notice</summary>
#
# Doubly stochastic matrices keep the streams' mean exactly. But taking means again and again makes the streams alike, so their differences fade. Only with $H = I$ is everything kept.
#
# </details>

# %% tags=["playground"] id="8d6c51db"
playgrounds.mixed_streams()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="982d02ba"
# ### Exercise 18.4: how long a lag can a half open gate learn?
#
# *12 minutes · open investigation*
#
# The half open LSTM failed on sequences of 30 numbers. Is it unable to do the task, or is only the lag too long? Call `recall_losses(readers["LSTM, half open"], length=...)` with shorter sequences, and find roughly the length at which it stops learning. Then look up that lag in section 1's chart of gradients. How small is the gradient there?
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# With 5 numbers it learns the task almost perfectly, so the design is able to do it. It stops learning somewhere between 10 and 15 numbers, where the first input gets between a hundredth and a thousandth of the newest input's gradient. Near that limit some seeds succeed and others fail. A good answer looks at all three rates and at the single seeds, and says that the limit holds only for these 200 steps.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="299df374"
# ## What to remember
#
# | The design | What stands on its shortcut | How the routes are joined | What to watch |
# |:--|:--|:--|:--|
# | the residual layer | nothing | by a sum | The branch must start small. |
# | the LSTM | a gate | by a sum | The gate must start open. |
# | the U-Net | nothing, across many layers | by concatenation | The skips carry the detail, and the middle carries the shape. |
# | hyper-connections | a matrix | by a sum | The product of the matrices must not grow. |
#
# When you meet a new design, find its shortcut. Then ask what stands on it, and what becomes of that when it is applied a hundred times.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="dc51a997"
# ## What these experiments do not show
#
# - That only an open gate can learn a long lag. Each network had 200 steps, and default weights.
# - That a network without skips could never learn to hand on the detail. It may do so with far longer training.
# - That several streams raise the accuracy. The papers report that for large language models, which we cannot train here. We tested only the arithmetic of their shortcuts.
#
# **To read:** Ronneberger, Fischer and Brox, [U-Net](https://arxiv.org/abs/1505.04597) (2015). Huang and others, [Densely Connected Convolutional Networks](https://arxiv.org/abs/1608.06993) (2016). Zhu and others, [Hyper-Connections](https://arxiv.org/abs/2409.19606) (2024). Xie and others, [mHC](https://arxiv.org/abs/2512.24880) (2025). The LSTM is due to Hochreiter and Schmidhuber.
#
# **Next:** any other closer look on [the map](00_start_here.ipynb), or [19 · Why shortcuts work](19_why_shortcuts_work.ipynb).
