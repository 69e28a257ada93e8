# ---
# jupyter:
#   skiplab:
#     finding: Five measurements that find the cause, five sick networks to cure, and
#       a tool that does the measuring
#     part: 2
#     question: Why will my network not train?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="7749746f"
# # 8 · Debugging
#
# **Why will my network not train?**
#
# Sooner or later you will build a network, start it, and watch its loss go nowhere. There is usually no error message, because a network with a bug still computes something. It is tempting to change one setting after another and hope, and that can take days. This lesson gives you five measurements that take seconds each. Then you get five sick networks, and nobody tells you what is wrong with them.
#
# **Afterwards you can** find out why a network does not learn, record any layer's activations with a hook, and use the tool `diagnose` on a model of your own.
#
# **It builds on** the vanishing and exploding signals of lesson [4](04_distant_identity.ipynb), and the residual blocks of lesson [5](05_degradation.ipynb). **It takes** about 90 minutes, with the exercises.

# %% slideshow={"slide_type": "skip"} id="8bc27a57"
import copy
import math
import warnings
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from torch import nn

from skiplab import check, claim, diagnose, evaluate, he_linear, load_mnist, playgrounds, plots
from skiplab import progress_bar, seeds, show_table, sick_network, train
from skiplab import solution  # noqa: F401 (for you to call)


# %% [markdown] slideshow={"slide_type": "slide"} id="3791253d"
# ## 1. A healthy network
#
# A doctor must know what healthy looks like, and so must we. This network has 31 `Linear` layers: a **stem** that reads the image, 14 blocks with two layers each, and a **head** that gives the ten logits. A block computes $x + F(x)$, with its branch scaled by $1/\sqrt{14}$ as in lesson 5. With `keep=0`, it is a plain block. `he_linear` makes a `Linear` layer with lesson 4's He initialisation, which for 64 inputs means random weights with a standard deviation of $\sqrt{2/64} = 0.18$.

# %% id="5e478e0a"
class Block(nn.Module):
    def __init__(self, keep, scale):
        super().__init__()
        self.branch = nn.Sequential(he_linear(64, 64), nn.ReLU(), he_linear(64, 64))
        self.keep, self.scale = keep, scale

    def forward(self, x):
        return self.keep * x + self.scale * self.branch(x)


class Network(nn.Module):
    def __init__(self, keep=1, scale=14**-0.5):
        super().__init__()
        self.stem = nn.Sequential(nn.Flatten(), he_linear(784, 64))
        self.blocks = nn.Sequential(*[Block(keep, scale) for _ in range(14)])
        self.head = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))

    def forward(self, images):
        return self.head(self.blocks(self.stem(images)))


# %% [markdown] slideshow={"slide_type": "slide"} id="d13996e9"
# A fault can lie in the network, in the data or in the settings. So we keep all three together, and call that a **case**. Its four parts are `model`, `images`, `labels` and `rate`, which is the learning rate of the optimiser Adam. We use MNIST, because you can see at a glance whether a digit has the right label.

# %% id="253a4d1e"
SEEDS = seeds(3)
train_set, test_set = load_mnist()


def new_case(seed=SEEDS[0], plain=False):
    torch.manual_seed(seed)
    # In a plain network, this scale keeps the signal's size steady from block to block.
    model = Network(keep=0, scale=0.5**0.5) if plain else Network()
    images, labels = train_set[:10_000]
    return SimpleNamespace(model=model, images=images, labels=labels, rate=0.001)


# %% [markdown] slideshow={"slide_type": "slide"} id="f4c66c55"
# Our test of health is two epochs of training, which are 158 steps. We always train a *copy* of the model, so that the case stays as it was and can be measured again.

# %% id="4a04592f"
def accuracy_after_training(case, rate=None, seed=SEEDS[0]):
    model = copy.deepcopy(case.model)
    with warnings.catch_warnings(action="ignore"):  # `train` warns when a loss blows up.
        train(model, (case.images, case.labels), epochs=2, lr=rate or case.rate, seed=seed)
    return 100 * evaluate(model, test_set[:2000]).accuracy


def three_accuracies(make_case):
    return torch.tensor([accuracy_after_training(make_case(seed), seed=seed) for seed in SEEDS])


# %% id="1998b658"
healthy = new_case()
healthy_accuracies = three_accuracies(new_case)
print(f"The healthy network gets {healthy_accuracies.mean():.0f}% of the test digits right.")

# %% [markdown] id="7c1d52e8"
# That is no more than lesson 0's single layer got, because we train so briefly. It is enough to tell a healthy network from a sick one.

# %% [markdown] slideshow={"slide_type": "slide"} id="e864b82d"
# ## 2. The method
#
# A sick network may get only 10% right. That tells you that something is wrong, but not what, since very different faults all end in the same bad accuracy. So we ask five smaller questions, each of which has a known right answer. The cheap ones come first, and each relies on those before it. There is no use in tuning the learning rate of a network that is given the wrong labels.

# %% id="502c1f98"
plots.diagram_debugging()


# %% [markdown] slideshow={"slide_type": "slide"} id="8a6043fb"
# ### Step 1: look at the data
#
# Look at the very tensors that go into the network, after all your own processing, and not at the files that they came from. Do the labels match the pictures? Are the values of a size near 1, as He initialisation assumes? Are all the classes there?

# %% id="2991cd9f"
def look_at_data(case):
    lowest, highest = case.images.min(), case.images.max()
    print(f"Images of shape {tuple(case.images.shape)}, from {lowest:.3g} to {highest:.3g}.")
    print(f"Examples of each class: {case.labels.bincount().tolist()}")
    return plots.digit_rows({"": (case.images[:10], case.labels[:10].tolist())})


look_at_data(healthy)

# %% [markdown] slideshow={"slide_type": "slide"} id="c124bc5e"
# ### Step 2: check the first loss
#
# A new network knows nothing, so it should give all classes about the same probability. The loss is the cross-entropy, $-\ln p$, where $p$ is the probability that the network gives to the right class. So you can work out the first loss before you run anything.

# %% [markdown] tags=["exercise"] id="d5f03f02"
# ### Exercise 8.1: the loss of guessing
#
# *3 minutes · easy*
#
# What is the loss of a network that gives every class the same probability, with MNIST's 10 classes? And with ImageNet's 1,000?

# %% tags=["exercise"] id="17800a7c"
with_10, with_1000 = ..., ...
check("first-loss", (with_10, with_1000))


# %% [markdown] slideshow={"slide_type": "slide"} id="8621f92b"
# > **Predict.** An image file stores its pixels as numbers from 0 to 255. We forget to divide them by 255. What is the first loss then?
# >
# > - **A.** Still about that of guessing, since the network still knows nothing.
# > - **B.** A little lower, since the digits stand out more clearly.
# > - **C.** More than ten times as high.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** The logits grow with the inputs. The network still knows nothing, but now it is very sure of its random answers, and the cross-entropy punishes a sure, wrong answer hard.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="ea0ccea1"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Is guessing the worst that a network can do?"
# - **Likely guess:** C, from those who remember that large logits make softmax sure.
# - **Change live:** Change `255 * unscaled.images` to `10 * unscaled.images`. The first loss is then only 3 to 6, and the network still trains.
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The first loss" id="5f7c2e17"
def first_loss(case):
    with torch.no_grad():
        return F.cross_entropy(case.model(case.images[:256]), case.labels[:256]).item()


unscaled = new_case()
unscaled.images = 255 * unscaled.images
print(f"guessing:             {math.log(10):6.2f}")
print(f"pixels from 0 to 1:   {first_loss(healthy):6.2f}")
print(f"pixels from 0 to 255: {first_loss(unscaled):6.2f}")

# %% id="aa26d44a"
claim(
    "Unscaled pixels make the first loss more than ten times that of guessing",
    first_loss(unscaled) / math.log(10),
    above=10,
    id="first-loss-shows-scale",
)


# %% [markdown] tags=["answer"] id="ea235aa2"
# A first loss far above that of guessing means that the logits are too large. Either the inputs are too large, or the network makes them so. A first loss that is *right* proves less. A network that always outputs zeros has exactly the loss of guessing too, and may be quite unable to learn.

# %% [markdown] slideshow={"slide_type": "slide"} id="2fb8bf24"
# ### Step 3: overfit one batch
#
# To **overfit** is to learn the training examples by heart. We usually avoid that, but here we want it. Our network has far more weights than it needs to learn 32 examples by heart, so if we train on one small batch again and again, the loss must go to zero. If it does not, then more data and more time will hardly help. The fault is in the network, the loss or the learning rate.

# %% id="c5cea5f5"
def overfit_one_batch(case, steps=100):
    model = copy.deepcopy(case.model)
    optimizer = torch.optim.Adam(model.parameters(), case.rate)
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(case.images[:32]), case.labels[:32])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


# %% [markdown] slideshow={"slide_type": "slide"} id="f13325d3"
# > **Predict.** We try the test on two faults. One network ends in a softmax, although `F.cross_entropy` applies a softmax of its own. The other is given random labels. Which of them still brings its loss on one batch to nearly zero?
# >
# > - **A.** Only the one with random labels.
# > - **B.** Only the one with the extra softmax.
# > - **C.** Neither of them.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Learning by heart works for any labels. But after a first softmax, the outputs lie between 0 and 1, and from such numbers the second softmax can never make a sure answer.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="44ce0a5b"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Does learning by heart need the labels to make sense?"
# - **Likely guess:** B, because a second softmax looks harmless, and random labels look impossible.
# - **Change live:** Run `accuracy_after_training(extra_softmax)` in a new cell. It gets about 80%. Would that alone have told you that there is a bug?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The loss on one batch" id="9bc38a36"
extra_softmax, random_labels = new_case(), new_case()
extra_softmax.model.head.append(nn.Softmax(dim=1))
random_labels.labels = torch.randint(10, (10_000,))
one_batch = {
    "healthy": overfit_one_batch(healthy),
    "random labels": overfit_one_batch(random_labels),
    "extra softmax": overfit_one_batch(extra_softmax),
}
plots.curves(one_batch, "step", "loss on one batch")

# %% id="5fdcf791"
claim(
    "With random labels, the loss on one batch still falls below 0.05",
    one_batch["random labels"][-1],
    below=0.05,
    id="overfits-any-labels",
)
claim(
    "With an extra softmax, the loss on one batch never falls below 1.46",
    min(one_batch["extra softmax"]),
    above=1.46,
    id="softmax-floor",
)


# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="ff2cf9cb"
# The number 1.46 is no accident. At best, the first softmax gives 1 to the right class and 0 to the other nine. The second softmax turns that into the probability $e / (e + 9) = 0.23$, and $-\ln 0.23 = 1.46$. When a loss stops at some odd level, ask what that number could be.
#
# The random labels show what this test cannot do. It tells you that the network can learn, and says nothing about whether your data is worth learning. That is why step 1 comes first.

# %% [markdown] slideshow={"slide_type": "slide"} id="b26d6148"
# ### Step 4: look at each layer
#
# Steps 2 and 3 tell you *that* something is wrong. To find *where*, we need its **activations**, which are the outputs of its layers. We need not edit the network to get them. A **hook** is a function that PyTorch calls each time that a module has run. It is given the module, the module's inputs, and its output.

# %% tags=["nbval-check-output"] id="d1b21f18"
def print_shape(layer, layer_inputs, output):
    print(f"The stem turns {tuple(layer_inputs[0].shape)} into {tuple(output.shape)}.")


stem_handle = healthy.model.stem.register_forward_hook(print_shape)
healthy.model(healthy.images[:5])  # PyTorch calls the hook during this line.
stem_handle.remove()  # Without this, it would be called in every later run too.


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="c4932ced"
# ### Exercise 8.2: record the activations
#
# *10 minutes · medium*
#
# `layers` is a list of some of the model's modules, in the order in which they run. Run `model(inputs)` once, and return a list with the output of each of those layers. Leave no hook behind.
#
# Keep a copy of each output, cut loose from the backward pass: `output.detach().clone()`. Without the copy, a later layer that writes into its input, as `nn.ReLU(inplace=True)` does, could change what you have recorded. Once your function passes its check, the rest of the lesson uses it.

# %% tags=["exercise"] id="f1961e0f"
def my_record(model, layers, inputs):
    return ...


check("record-activations", my_record)


# %% slideshow={"slide_type": "slide"} slide_title="Recording activations with hooks" solves="record-activations" tags=["answer"] id="46fa13d9"
def record(model, layers, inputs):
    outputs = []

    def keep(layer, layer_inputs, output):
        outputs.append(output.detach().clone())

    handles = [layer.register_forward_hook(keep) for layer in layers]
    try:
        model(inputs)
    finally:  # Even after an error, no hook may stay behind.
        for handle in handles:
            handle.remove()
    return outputs


# %% [markdown] slideshow={"slide_type": "slide"} id="e99c2f15"
# We take three measurements at each block, and at the head. (A **unit** is one of the 64 numbers that a layer outputs.)
#
# - **The signal** is how much the output differs from one example to the next: each unit's standard deviation over the batch, averaged over the units. Lesson 5 called it the spread. A layer that gives every image the output (5, 5, 5) has large values, but no signal. It has forgotten its input.
# - **The gradient** tells how hard the loss pulls on the block's first `Linear` layer. We take the norm of that layer's `weight.grad`. Where it is zero, those weights cannot learn.
# - **The dead units** are the units of the ReLU that output zero for *every* example in the batch. A ReLU passes no gradient where it outputs zero, so the weights that lead to a dead unit get no push that could bring it back.

# %% slideshow={"slide_type": "slide"} slide_title="Three measurements for each block" id="3da20235"
def look_at_layers(case):
    model, images, labels = copy.deepcopy(case.model), case.images[:256], case.labels[:256]
    F.cross_entropy(model(images), labels).backward()
    # Each branch is Linear, ReLU, Linear, and so is the head.
    parts = [block.branch for block in model.blocks] + [model.head]
    outputs = record(model, [*model.blocks, model.head], images)
    after_relu = record(model, [part[1] for part in parts], images)

    signals = [output.std(dim=0).mean().item() for output in outputs]
    gradients = [part[0].weight.grad.norm().item() for part in parts]
    dead = [100 * (units == 0).all(dim=0).float().mean().item() for units in after_relu]
    panels = {"signal": signals, "gradient": gradients, "dead units, %": dead}
    return plots.measures(panels, "block (15 is the head)", log=["signal", "gradient"])


# %% slideshow={"slide_type": "slide"} slide_title="A healthy network, layer by layer" id="7e1d103e"
look_at_layers(healthy)


# %% [markdown] id="f77d06ee"
# This is what healthy looks like. From the first block to the last, the signal and the gradient change by less than a factor of 10, and hardly any unit is dead. The two jumps at the head are no fault either. Its signal is smaller because its weights start smaller, and its gradient is larger because it has no factor of $1/\sqrt{14}$. Faults show as factors of 100 and more, so always read the numbers on the axes.

# %% [markdown] slideshow={"slide_type": "slide"} id="8859957a"
# Here is how to read these panels when something is wrong.
#
# - **A steady slope** across many powers of ten means that every block has the same fault.
# - **A jump** by a factor of 100 or more means that this one place has it.
# - **A zero is passed on.** The signal runs forwards, so look at the *first* place where it is zero. The gradient runs backwards, so look at the *last* place where it is zero.
# - **Dead units** are a cause only if nearly all the units of a layer are dead. When a signal has vanished or exploded, up to half of them may be dead as a side effect.

# %% [markdown] slideshow={"slide_type": "slide"} id="bd1af5ec"
# > **Predict.** We kill all the units in block 7, by setting the biases before its ReLU to −10. We do that to the residual network, and to a plain one of the same depth. Without the fault, both of them train. Which still trains with it?
# >
# > - **A.** Neither. A chain is as weak as its weakest link.
# > - **B.** The residual network, about as well as before.
# > - **C.** The residual network, but clearly worse than before.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** The signal and the gradient both go around the dead branch, along its shortcut. What is left is a healthy network with 13 blocks.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="a87a29c4"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What does a residual block compute when its branch outputs zero?"
# - **Likely guess:** B, after seven lessons about shortcuts.
# - **Change live:** Change `case.model.blocks[6:7]` to `case.model.blocks[1:]`. With 13 dead branches, the residual network still gets about 87%, because the stem and the head can read digits by themselves.
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="One dead layer, with and without shortcuts" id="b5c5a74a"
def with_dead_layer(case):
    for block in case.model.blocks[6:7]:
        nn.init.constant_(block.branch[0].bias, -10)
    return case


lesions = {
    "plain": three_accuracies(lambda seed: new_case(seed, plain=True)),
    "plain, dead layer": three_accuracies(lambda seed: with_dead_layer(new_case(seed, plain=True))),
    "residual": healthy_accuracies,
    "residual, dead layer": three_accuracies(lambda seed: with_dead_layer(new_case(seed))),
}
plots.dots(lesions, "test accuracy, %")

# %% id="be8844fb"
claim(
    "One dead layer costs the plain network more than 40 points of accuracy",
    lesions["plain"] - lesions["plain, dead layer"],
    above=40,
    id="dead-layer-stops-plain",
)
claim(
    "The same dead layer changes the residual network's mean accuracy by less than 3 points",
    (lesions["residual"] - lesions["residual, dead layer"]).mean().abs(),
    below=3,
    id="shortcuts-hide-faults",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="0861523d"
# In a plain network, everything must pass through every layer, so one dead layer stops it all. A residual network goes around the damage. That is its strength, and for debugging it is also a danger: **shortcuts hide faults.** A residual network can train well while some of its blocks do nothing, and the score will not tell you. So look at the layers once even when training seems to work.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="42d684ea"
# ### Playground: plant a fault
#
# Learn how each fault looks while you know where it is. The fault goes into the first layer of the block that you choose.
#
# 1. Which of the three panels show the dead layer? Then switch the shortcuts off. Which layers lose their gradient now?
# 2. Multiply the weights by 100. Do the shortcuts protect the later blocks from that?
# 3. Divide the weights by 100. With shortcuts you can hardly see it. What happens without them?

# %% tags=["playground"] id="3a9f2f63"
playgrounds.planted_fault(new_case, look_at_layers)


# %% [markdown] slideshow={"slide_type": "slide"} id="42cf524e"
# ### Step 5: sweep the learning rate
#
# Steps 1, 2 and 4 look at the network before its first update, so they cannot see a bad learning rate. To **sweep** the rate is to train briefly at several rates, and compare. Nobody knows the right rate even roughly, so we go up by factors of 10.

# %% id="2cd7c8b8"
def sweep_the_rate(case):
    rates = [0.000001, 0.00001, 0.0001, 0.001, 0.01, 0.1, 1]
    accuracies = [accuracy_after_training(case, rate) for rate in rates]
    levels = {"guessing": 10, "perfect": 100}
    return plots.curves(
        {"": accuracies}, "learning rate", "accuracy, %", x=rates, log_x=True, baselines=levels
    )


# %% slideshow={"slide_type": "slide"} slide_title="The healthy network at seven learning rates" id="f656da2d"
sweep_the_rate(healthy)


# %% [markdown] id="3170c60d"
# A healthy network gives a hill. On its left, the steps are too small to get anywhere in the time. On its right, they are so large that they wreck the weights. Choose a rate near the top. If even the best rate gives a bad score, then the rate was not the problem. (In a real project, score the sweep on validation data, and keep the test set for the end, as lesson 7 does.)

# %% [markdown] slideshow={"slide_type": "slide"} id="b3fec56f"
# ## 3. Five sick networks
#
# `sick_network("A")` gives you a case like our healthy one, with **one** fault in its network, its data or its rate. There are five cases, A to E. Each has a different one of these eight causes:
#
# `"wrong labels"` · `"unscaled inputs"` · `"softmax twice"` · `"exploding signal"` · `"vanishing signal"` · `"dead units"` · `"rate too high"` · `"rate too low"`

# %% [markdown] id="80e8c120"
# A curve is easier to judge beside a healthy one, so for step 3 we will draw both.

# %% id="9517b869"
def look_at_one_batch(case):
    losses = {"this case": overfit_one_batch(case), "healthy": one_batch["healthy"]}
    return plots.curves(losses, "step", "loss on one batch", log=True)


# %% slideshow={"slide_type": "slide"} slide_title="The five cases, after two epochs of training" id="941e400a"
def sick_accuracies(letter):
    return three_accuracies(lambda seed: sick_network(letter, seed))


sick = {f"case {letter}": sick_accuracies(letter) for letter in "ABCDE"}
plots.dots({"healthy": healthy_accuracies, **sick}, "test accuracy, %")

# %% [markdown] slideshow={"slide_type": "slide"} id="75756680"
# All five fail, and the accuracies do not say why. For each case, go through the steps in order, and run each line in a cell of its own. Step 3 only tells you *that* something is wrong, so go on to steps 4 and 5 to learn what.
#
# ```python
# look_at_data(case_a)
# first_loss(case_a)
# look_at_one_batch(case_a)
# look_at_layers(case_a)
# sweep_the_rate(case_a)
# ```
#
# Then look closely at the part that you suspect, as with `case_a.model.blocks[0].branch[0].weight.std()`. Last, write a function that **repairs the case that it is given, and returns the name of the cause.** The check trains your repaired case, which must reach 75%. This is the form, for a sixth case:
#
# ```python
# def my_cure(case):
#     case.images = case.images / 255
#     return "unscaled inputs"
# ```

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="84d4fde3"
# ### Exercise 8.3: case A
#
# *10 minutes · medium*
#
# Measure case A, name the cause, and repair it.

# %% tags=["exercise"] id="52399351"
case_a = sick_network("A")
# Your measurements go here, and in new cells below.

# %% tags=["exercise"] id="696f4cb2"
def my_cure_a(case):
    return ...


check("sick-network-a", my_cure_a)


# %% slideshow={"slide_type": "slide"} slide_title="The cure for case A" solves="sick-network-a" tags=["answer"] id="a6d25514"
def cure_a(case):
    for block in case.model.blocks:
        for layer in (block.branch[0], block.branch[2]):
            nn.init.kaiming_normal_(layer.weight)
    return "exploding signal"


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="83a09f4d"
# ### Exercise 8.4: case B
#
# *8 minutes · medium*
#
# Measure case B, name the cause, and repair it.

# %% tags=["exercise"] id="d07de713"
case_b = sick_network("B")
# Your measurements of case B go here.

# %% tags=["exercise"] id="414d45b5"
def my_cure_b(case):
    return ...


check("sick-network-b", my_cure_b)


# %% slideshow={"slide_type": "slide"} slide_title="The cure for case B" solves="sick-network-b" tags=["answer"] id="ff462586"
def cure_b(case):
    nn.init.zeros_(case.model.head[0].bias)
    return "dead units"


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="09e0338c"
# ### Exercise 8.5: case C
#
# *5 minutes · easy*
#
# Measure case C, name the cause, and repair it.

# %% tags=["exercise"] id="0e470873"
case_c = sick_network("C")
# Your measurements of case C go here.

# %% tags=["exercise"] id="1d38038e"
def my_cure_c(case):
    return ...


check("sick-network-c", my_cure_c)


# %% slideshow={"slide_type": "slide"} slide_title="The cure for case C" solves="sick-network-c" tags=["answer"] id="7e30db78"
def cure_c(case):
    case.rate = 0.001
    return "rate too high"


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="91a0dfac"
# ### Exercise 8.6: case D
#
# *10 minutes · hard*
#
# Measure case D, name the cause, and repair it.

# %% tags=["exercise"] id="018880eb"
case_d = sick_network("D")
# Your measurements of case D go here.

# %% tags=["exercise"] id="0fa48773"
def my_cure_d(case):
    return ...


check("sick-network-d", my_cure_d)


# %% slideshow={"slide_type": "slide"} slide_title="The cure for case D" solves="sick-network-d" tags=["answer"] id="3724f3ac"
def cure_d(case):
    for block in case.model.blocks:
        block.keep = 1
    return "vanishing signal"


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="8218e400"
# ### Exercise 8.7: case E
#
# *8 minutes · medium*
#
# Measure case E, name the cause, and repair it.

# %% tags=["exercise"] id="56e7caa5"
case_e = sick_network("E")
# Your measurements of case E go here.

# %% tags=["exercise"] id="cad6b4e5"
def my_cure_e(case):
    return ...


check("sick-network-e", my_cure_e)


# %% slideshow={"slide_type": "slide"} slide_title="The cure for case E" solves="sick-network-e" tags=["answer"] id="0f9dabf2"
def cure_e(case):
    case.labels = case.labels.roll(-1)
    return "wrong labels"


# %% [markdown] slideshow={"slide_type": "slide"} id="c63ce9c1"
# Finish all five before you go on, because the rest of the lesson gives the answers away. We now train the repaired cases, with your cures wherever they have passed their checks.

# %% id="ea5c08b6"
def cured_accuracies(letter, cure):
    def repaired(seed):
        case = sick_network(letter, seed)
        cure(case)
        return case

    return three_accuracies(repaired)


cures = {"A": cure_a, "B": cure_b, "C": cure_c, "D": cure_d, "E": cure_e}
cured = {f"case {letter}": cured_accuracies(letter, cure) for letter, cure in cures.items()}

# %% slideshow={"slide_type": "slide"} slide_title="Test accuracy in per cent, before and after the cures" id="6f769b2b"
show_table(["sick", "cured"], {name: [sick[name], cured[name]] for name in sick})

# %% id="4ee5990f"
claim(
    "Each cure raises its case's mean accuracy by more than 30 points",
    [(cured[name] - sick[name]).mean() for name in sick],
    above=30,
    id="cures-work",
)


# %% [markdown] slideshow={"slide_type": "slide"} slide_title="What gave each case away" tags=["answer"] id="5664904a"
# | Case | The first step that fails | What settles it | The fault |
# |:--|:--|:--|:--|
# | A | 2: the first loss is huge | Step 4: the signal grows tenfold in every block. | The weights came from `torch.randn`, with no He scale. |
# | B | 3: the loss stays at that of guessing | Step 4: all the head's units are dead, and every gradient is zero. | The head's biases were near −10. |
# | C | 3: the loss shoots up | Step 4 is healthy, and step 5 shows a hill at lower rates. | The rate was 0.3. |
# | D | 3: the loss falls late, and is still falling at the end | Step 4: the signal shrinks in every block, to a millionth. | The shortcuts were missing, so each block handed on only its small, scaled branch. (Section 2's plain network has a larger scale.) |
# | E | 1: the labels do not match | Each label fits the picture before its own. | The labels had slipped by one place. |
#
# In section 2, a dead layer did the residual network no harm. In case B it is fatal, because no shortcut goes around the head.

# %% [markdown] slideshow={"slide_type": "slide"} id="51f4f577"
# ### Step 4 on a network of any design
#
# `look_at_layers` knows that our network has `blocks` and a `head`. For any other network, `model.named_modules()` lists all its parts with their names, and we can put a hook on each. Some layers, such as attention and the LSTM, return a tuple, whose first entry is the output. For the gradients, go through `model.named_parameters()` in the same way.

# %% id="ba02108e"
def signal_of_each_module(model, inputs):
    model, signals = copy.deepcopy(model), {}  # The hooks go on a copy, and vanish with it.
    names = {module: name for name, module in model.named_modules() if name}

    def measure(module, module_inputs, output):
        activations = output[0] if isinstance(output, tuple) else output
        signals[names[module]] = activations.std(dim=0).mean().item()

    for module in names:
        module.register_forward_hook(measure)
    model(inputs)
    return signals


# %% slideshow={"slide_type": "slide"} slide_title="The last five signals of case B" id="d5f5884b"
signals_of_b = signal_of_each_module(sick_network("B").model, healthy.images[:256])
for module_name, signal in list(signals_of_b.items())[-5:]:
    print(f"{module_name:8} {signal:.3f}")


# %% [markdown] id="e15b1774"
# The signal is alive after `head.0`, and gone after `head.1`, which is the ReLU. So you would look at those two modules, and at any code between them.

# %% [markdown] slideshow={"slide_type": "slide"} id="6c6cc411"
# ## 4. A tool that measures for you
#
# Now that you can take the measurements yourself, you can let a tool take them. `diagnose` works on any PyTorch model. It finds the blocks by itself, runs one batch forwards and backwards, and makes a trial of a few steps of training. It works on a copy of the weights, so your model stays as it is. You give it the model, the data and the rate. Here is its report on case D. It names a layer as PyTorch does, counting from 0, so `blocks.6` is the seventh block. In the chart, a shaded band with a finding's number marks the place of that finding.

# %% id="c8115e0a"
def report_on(case):
    return diagnose(case.model, (case.images, case.labels), lr=case.rate)


# %% slideshow={"slide_type": "slide"} slide_title="The report on case D" id="03665385"
report_on(sick_network("D"))

# %% slideshow={"slide_type": "slide"} slide_title="What diagnose finds in each case" id="df0a8c7e"
findings = {letter: report_on(sick_network(letter)).findings for letter in progress_bar("ABCDE")}
findings["healthy"] = report_on(healthy).findings
for name, found in findings.items():
    described = [f"{each.problem} ({each.where or 'the whole model'})" for each in found]
    print(f"{name:8} {'; '.join(described) or 'No fault found'}")

# %% id="3de9ba44"
claim(
    "diagnose finds a fault in more than three of the five cases",
    sum(bool(findings[letter]) for letter in "ABCDE"),
    above=3,
    id="diagnose-finds-four",
)


# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="67a0c9c1"
# The tool does steps 2 to 5 for you, and it names the place. It misses case E, because it cannot know what a picture shows, so step 1 remains your job. It also never sees your training loop, so it cannot notice a forgotten `optimizer.zero_grad()`. And a finding is only the cause as far as measuring can tell it. For case D it says that the signal vanishes, but not that you had meant those blocks to have shortcuts.

# %% [markdown] slideshow={"slide_type": "slide"} id="30478689"
# ### Two faults that the five steps can miss
#
# `diagnose` makes two more tests, which you can also make by hand.
#
# **Does each shortcut work?** Set all the weights and biases of a block's branch to zero. If its shortcut is the identity, the block must then output exactly its input. This finds the one block in a row that has lost its `x +`, which the rest of the network may well hide. As in lesson 2, we try numbers of both signs.

# %% id="c14028f6"
def hands_on_its_input(block):
    silenced, x = copy.deepcopy(block), torch.linspace(-1, 1, 64)[None]
    for weight in silenced.parameters():
        nn.init.zeros_(weight)
    return torch.equal(silenced(x), x)


one_missing = new_case().model.blocks
one_missing[9].keep = 0
print([number for number, block in enumerate(one_missing) if not hands_on_its_input(block)])


# %% [markdown] slideshow={"slide_type": "slide"} id="9a5667cd"
# **Do the examples stay apart?** Run an image in two different batches, in evaluation mode. Apart from rounding, it must get the same logits both times. If it does not, the examples **leak** into each other. The usual causes are a `reshape` where a `transpose` was needed, and a mean or a softmax along the batch's axis. Another is that PyTorch's layers for sequences, such as `nn.LSTM`, expect the batch on the second axis, unless you give them `batch_first=True`. This stem deals the pixels of each image out over the whole batch.

# %% id="e376dea2"
class WrongFlatten(nn.Module):
    def forward(self, images):
        # The shape comes out right, but `reshape` does not put one image in each column.
        return images.reshape(784, len(images)).T


leaking = new_case()
leaking.model.stem[0] = WrongFlatten()

# %% [markdown] slideshow={"slide_type": "slide"} id="ea2f685d"
# > **Predict.** This network cannot learn to read digits. Which of steps 2 and 3 gives that away?
# >
# > - **A.** Step 2: the first loss is far too high.
# > - **B.** Step 3: it cannot overfit one batch.
# > - **C.** Neither of them.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** The values have their usual size, so the first loss is right. And one fixed batch is always scrambled in the same way, so the network can learn it by heart, as it did with random labels.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="e8df7dc8"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What does the first layer see, when the same batch comes a second time?"
# - **Likely guess:** B, because scrambled images seem impossible to learn.
# - **Change live:** Run `report_on(with_dead_layer(new_case()))` in a new cell. The tool also finds the fault that the shortcuts hid in section 2.
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="A reshape that mixes the examples" id="b412c5db"
leaking_loss = overfit_one_batch(leaking)[-1]
print(f"The first loss is {first_loss(leaking):.2f}.")
print(f"On one batch, the loss falls to {leaking_loss:.4f}.")
print(f"The test accuracy is {accuracy_after_training(leaking):.0f}%.\n")
print(report_on(leaking))

# %% id="9ac55fd0"
claim(
    "The network whose examples leak still brings its loss on one batch below 0.05",
    leaking_loss,
    below=0.05,
    id="leak-overfits",
)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f17968f8"
# ### Exercise 8.8: fool the tool
#
# *15 minutes · open investigation*
#
# Plant a fault of your own in `new_case()`, so that `accuracy_after_training` stays below 50% while `report_on` finds nothing. Which measurement would have found your fault? If you work with someone else, swap cases, and find each other's.
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# Faults in the *meaning* of the data get past the tool. Train on inverted images, `1 - case.images`, and the network learns them well but fails on the test digits. Or give it only the digits 0 to 3. Step 1 finds both. A good answer also notices that these networks do well on their own training data. When training goes well and testing does not, compare the two sets of data first.
#
# </details>

# %% tags=["exercise"] id="3fa12a00"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} id="22c1fb25"
# ## From symptom to cure
#
# | Symptom | Measure | Likely causes, and their cures |
# |:--|:--|:--|
# | The first loss is far too high. | the inputs' range; each layer's signal | **Unscaled inputs:** scale them. **Exploding signal:** use He initialisation, and scale or normalise the branches. |
# | The first loss is NaN (not a number). | the first NaN among the layers | **NaN in the data:** clean it. **A division by zero, or a bad root or logarithm:** add a small number first. |
# | The loss shoots up. | a sweep of the rate | **Rate too high:** lower it, or add a warm-up. |
# | The loss hardly moves, even on one batch. | where the signal and the gradient end; a sweep | **Vanishing signal:** add shortcuts. **Dead units, zero weights or a `detach` on the only path:** start biases at 0 and a norm's weights at 1, and remove the `detach`. **Rate too low:** raise it. |
# | The loss stops halfway. | the outputs' sum | **Softmax twice:** give the loss the raw logits. |
# | One batch is learned, but not the dataset. | pictures and labels; one example in two batches | **Wrong labels:** repair the data. **Examples that leak:** repair the operation that crosses the batch's axis. |
# | Only the test score is bad. | both sets of data, in evaluation mode | **BatchNorm in the wrong mode:** call `eval()`. **Different processing:** make it the same. **Overfitting:** add data. |
# | More blocks do not help. | each shortcut; the gradients | **A faulty shortcut:** write exactly `x + branch(x)`. **Dead branches:** start only their last layer at zero. |

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="edfce49f"
# ## What to remember
#
# - A bad score does not name its cause. Measure before you change anything, and change one thing at a time.
# - Look at the data. Check the first loss. Overfit one batch. Look at each layer. Sweep the rate.
# - Hooks let you follow the signal through any model, without editing it.
# - Shortcuts hide faults. A residual network that trains may still have dead branches.
# - `diagnose(model, dataset, lr=…)` makes the measurements for you, but only you can tell whether the data is right.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="438ff585"
# ## What these experiments do not show
#
# - That this task needs 31 layers. A shallow network reads digits as well. We chose a deep one because it has more places to go wrong.
# - That a sick network could never recover. We gave each 158 steps of Adam, and some would improve with many more.
# - That real faults come one at a time, or are this severe. After each repair, start again from step 1.
#
# **To read:** Karpathy, [A Recipe for Training Neural Networks](https://karpathy.github.io/2019/04/25/recipe/) (2019), from which we take the first three steps and the test for leaks. Glorot and Bengio, [Understanding the difficulty of training deep feedforward neural networks](https://proceedings.mlr.press/v9/glorot10a.html) (2010), who looked at each layer in this way.
#
# **Next:** [9 · The residual stream](09_the_residual_stream.ipynb) begins Part III, and finds the same shortcuts in a transformer.
