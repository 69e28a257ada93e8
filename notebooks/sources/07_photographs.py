# ---
# jupyter:
#   skiplab:
#     finding: How to train a ResNet to 85% on colour photographs in plain PyTorch,
#       and what happens without its shortcuts
#     part: 2
#     question: How do you train a ResNet of your own?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="c11d9d18"
# # 7 · Photographs
#
# **How do you train a ResNet of your own?**
#
# In lesson 6, somebody else had done the training. Now you do it. You write a complete training program for colour photographs, and improve it step by step, until it gets over 85% of unseen photographs right after a few minutes on a laptop. Then you use your program to repeat the experiment that made ResNets famous.
#
# **Afterwards you can** train a ResNet on colour images with nothing but PyTorch, make that training faster and better, and read a confusion matrix.
#
# **It builds on** degradation from [lesson 5](05_degradation.ipynb), and the blocks of [lesson 6](06_convolutional_resnets.ipynb). **It takes** about 110 minutes, with the exercises. On two processor cores, about eight of those minutes are spent computing. The lesson downloads 170 MB of photographs, once.

# %% slideshow={"slide_type": "skip"} id="42164d3c"
import tempfile
import time
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

from skiplab import check, claim, count_parameters, get_device, live_losses
from skiplab import load_cifar10, playgrounds, plots, seeds, show_table
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} id="43a366cc"
# Nearly every program that trains a network has six parts: a dataset, a loader, augmentation, a training loop, validation and a checkpoint. You will write each of them. The course's package only fetches the data and draws the pictures. The end of section 3 says how to do without it.

# %% id="979f51a5"
plots.diagram_pipeline()

# %% [markdown] slideshow={"slide_type": "slide"} id="d9a43c9e"
# ## 1. The data
#
# **CIFAR-10** has 60,000 colour photographs of 32 × 32 pixels, in ten classes. Alex Krizhevsky, Vinod Nair and Geoffrey Hinton collected it. The photographs come as bytes, which are whole numbers from 0 to 255.

# %% tags=["nbval-check-output"] id="35e17841"
cifar_train, cifar_test = load_cifar10()
CLASSES = cifar_train.classes
print(f"pixels: {tuple(cifar_train.pixels.shape)}, of the type {cifar_train.pixels.dtype}")
print(f"labels: {tuple(cifar_train.labels.shape)}, beginning {cifar_train.labels[:5].tolist()}")

# %% slideshow={"slide_type": "slide"} slide_title="The first twenty photographs" id="9aee514e"
first_names = [CLASSES[label] for label in cifar_train.labels[:20]]
plots.photographs(cifar_train.pixels[:20] / 255, first_names, columns=10)


# %% [markdown] slideshow={"slide_type": "slide"} id="492fcc54"
# This is much harder than MNIST. A bird can be near or far, of any colour, and in front of anything.
#
# PyTorch splits the job of feeding a network in two. A **`Dataset`** knows how to get *one* example. It is a class with two methods: `__len__` says how many examples there are, and `__getitem__` returns the one at a given index. Python calls them when you write `len(dataset)` and `dataset[index]`. A **`DataLoader`** then asks the dataset for examples, and stacks them into batches.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="505b714f"
# ### Exercise 7.1: write the dataset
#
# *5 minutes · easy*
#
# `pixels` and `labels` are tensors like those above. Return an example as the pair `(image, label)`. Networks learn best from inputs that are centred on zero, so scale the image: a byte of 0 should become −1, and a byte of 255 should become 1.

# %% tags=["exercise"] id="0f64b27a"
class MyPhotographs(torch.utils.data.Dataset):
    def __init__(self, pixels, labels): ...

    def __len__(self):
        return ...

    def __getitem__(self, index):
        return ...


check("write-a-dataset", MyPhotographs)


# %% slideshow={"slide_type": "slide"} slide_title="A dataset of photographs" solves="write-a-dataset" tags=["answer"] id="d80208fb"
class Photographs(torch.utils.data.Dataset):
    def __init__(self, pixels, labels):
        self.pixels = pixels
        self.labels = labels

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        image = self.pixels[index] / 127.5 - 1
        return image, self.labels[index]


# %% [markdown] slideshow={"slide_type": "slide"} id="9c30e162"
# We are going to try several **recipes**, which are choices of a network and of a way to train it, and keep the best. If we chose it by its score on the test set, that score would be too good, because we would have picked the recipe that was luckiest on those very photographs. So we hold back the last tenth of the training photographs as a **validation set**, and make every choice on that. We will use the test set once, when there is nothing left to choose. CIFAR-10 is already in a random order. If your own data is sorted by class, shuffle it first, or its last tenth will hold only one class.

# %% id="0b1ae896"
split = len(cifar_train) * 9 // 10
training_set = Photographs(cifar_train.pixels[:split], cifar_train.labels[:split])
validation_set = Photographs(cifar_train.pixels[split:], cifar_train.labels[split:])
print(f"{len(training_set):,} photographs to learn from, and {len(validation_set):,} to choose on")


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="e7a11077"
# ### Exercise 7.2: make the loader
#
# *2 minutes · easy*
#
# `torch.utils.data.DataLoader(dataset, batch_size=..., shuffle=...)` is an object that you can loop over, and each loop is one epoch. With `shuffle=True`, every epoch has a new random order. Return a loader that shuffles if it is for `training`, and otherwise keeps the dataset's order.

# %% tags=["exercise"] id="f850796a"
def my_loader(dataset, training, batch_size=128):
    return ...


check("make-a-loader", my_loader)


# %% slideshow={"slide_type": "slide"} slide_title="A loader" solves="make-a-loader" tags=["answer"] id="588ac0a1"
def make_loader(dataset, training, batch_size=128):
    return torch.utils.data.DataLoader(dataset, batch_size, shuffle=training)


# %% id="4cac66e3"
sample_images, sample_labels = next(iter(make_loader(validation_set, training=False)))
print(f"A batch has {tuple(sample_images.shape)} images and {tuple(sample_labels.shape)} labels.")


# %% [markdown] slideshow={"slide_type": "slide"} id="a54525da"
# ## 2. A first attempt
#
# We begin with the network that He and his colleagues designed for CIFAR-10. Its branch is that of lesson 6's basic block.

# %% id="1614e310"
def make_branch(inputs, outputs, stride):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
    )


# %% [markdown] slideshow={"slide_type": "slide"} id="597c5b44"
# Its shortcut is simpler than lesson 6's projection, and has no weights. Where the branch halves the image, the shortcut takes every second pixel. Where the branch adds channels, the shortcut adds channels of zeros. With `residual=False`, the block leaves the shortcut out.

# %% id="f6842cdd"
class Block(nn.Module):
    def __init__(self, inputs, outputs, stride=1, residual=True):
        super().__init__()
        self.branch = make_branch(inputs, outputs, stride)
        self.stride, self.new_channels, self.residual = stride, outputs - inputs, residual

    def forward(self, x):
        if not self.residual:
            return torch.relu(self.branch(x))
        shortcut = x[:, :, :: self.stride, :: self.stride]
        if self.new_channels:  # F.pad takes (before, after) for each axis, from the last one
            shortcut = F.pad(shortcut, [0, 0, 0, 0, 0, self.new_channels])
        return torch.relu(shortcut + self.branch(x))


# %% [markdown] slideshow={"slide_type": "slide"} id="f9de9895"
# Between a stem and a head, the network has three stages of $n$ blocks each. Every block has two convolutions, so that makes $6n + 2$ layers. The smallest network in He's paper had 20 layers, and we start with 8. A network's **width** is the number of channels in its first stage.

# %% id="d2c216fe"
def make_network(stem, body, channels):
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 10)]  # each map's mean
    network = nn.Sequential(stem, nn.BatchNorm2d(stem.out_channels), nn.ReLU(), *body, *head)
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)  # He initialisation, from lesson 4
    return network


# %% slideshow={"slide_type": "slide"} slide_title="The paper's network for CIFAR-10" id="ec4079b9"
def paper_resnet(layers=8, width=16, residual=True):
    blocks, inputs = [], width
    for outputs, stride in [(width, 1), (2 * width, 2), (4 * width, 2)]:
        blocks.append(Block(inputs, outputs, stride, residual))
        for _ in range((layers - 2) // 6 - 1):
            blocks.append(Block(outputs, outputs, 1, residual))
        inputs = outputs
    stem = nn.Conv2d(3, width, 3, padding=1, bias=False)
    return make_network(stem, blocks, 4 * width)


# %% [markdown] slideshow={"slide_type": "slide"} id="2d56c59e"
# The paper's optimizer is not Adam but **SGD**, stochastic gradient descent, which moves each weight by the learning rate times its gradient. It has two additions.
#
# - **Momentum** of 0.9 adds 0.9 times the previous step to the new one. Directions in which the batches agree build up, and directions in which they disagree cancel.
# - **Weight decay** shrinks every weight a little at each step, which works against overfitting.
#
# A **schedule** changes the learning rate during the run. PyTorch's `LambdaLR` multiplies the rate by whatever a function of ours returns. Our first rule leaves the rate as it is.

# %% id="07930176"
def sgd(weights, rate):
    return torch.optim.SGD(weights, lr=rate, momentum=0.9, weight_decay=5e-4)


def constant(progress):
    return 1


def make_schedule(optimizer, rule, steps):
    """`rule` gets the progress of the run, from 0 to 1, and returns a factor for the rate."""
    return torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rule(step / steps))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="e9bb0621"
# ### Exercise 7.3: write the training loop
#
# *10 minutes · medium*
#
# Take one step of training for each batch, with `F.cross_entropy(logits, labels)` as the loss. This turns the logits into probabilities, which is called the *softmax*, and takes minus the logarithm of the right class's probability.
#
# - The model may arrive in evaluation mode. `model.train()` puts it into training mode.
# - The model's **device** is the CPU or GPU that holds its weights. Move each batch there, with `images.to(device)` and `labels.to(device)`. On a CPU that does nothing, and on a GPU it is needed.
# - After each `optimizer.step()`, call `schedule.step()`.
# - Append each batch's loss to the list `losses`, as a plain number. The function returns nothing.

# %% tags=["exercise"] id="04ee19d6"
def my_epoch(model, batches, optimizer, schedule, losses):
    device = next(model.parameters()).device  # noqa: F841 (for you to use)
    for images, labels in batches:  # noqa: B007
        ...


check("train-one-epoch", my_epoch)


# %% slideshow={"slide_type": "slide"} slide_title="One epoch of training" solves="train-one-epoch" tags=["answer"] id="ef71e41f"
def train_one_epoch(model, batches, optimizer, schedule, losses):
    device = next(model.parameters()).device
    model.train()
    for images, labels in batches:
        images, labels = images.to(device), labels.to(device)
        loss = F.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="2eabdbe9"
# ### Exercise 7.4: write the evaluation loop
#
# *7 minutes · medium*
#
# Return the model's answer for every image, as one tensor of class numbers on the CPU. Each batch is again a pair of images and labels, and you need only the images.
#
# Two things differ from training. `model.eval()` makes BatchNorm use its running statistics, so that an image's answer does not depend on the rest of its batch. And inside `with torch.no_grad():`, PyTorch does not keep what it would need for a backward pass.

# %% tags=["exercise"] id="df2e7ce0"
def my_predict(model, batches):
    return ...


check("predict-classes", my_predict)


# %% slideshow={"slide_type": "slide"} slide_title="The model's answers" solves="predict-classes" tags=["answer"] id="42396aba"
def predict(model, batches):
    device = next(model.parameters()).device
    model.eval()
    answers = []
    with torch.no_grad():
        for images, _ in batches:
            logits = model(images.to(device))
            answers.append(logits.argmax(dim=1).cpu())
    return torch.cat(answers)


# %% slideshow={"slide_type": "slide"} slide_title="Accuracy, in per cent" id="0945b97a"
def accuracy_of(model, dataset):
    loader = make_loader(dataset, training=False)
    labels = torch.cat([labels for _, labels in loader])
    is_right = predict(model, loader) == labels
    return 100 * is_right.float().mean().item()


# %% [markdown] slideshow={"slide_type": "slide"} id="023192fe"
# Now we put the parts together. `live_losses` gives us an empty list that draws its contents while your loop appends to it.

# %% id="d7076116"
DEVICE = get_device()  # a GPU if you have one, and otherwise the CPU
SEEDS = seeds(3)


def trained_for_one_epoch(build, make_optimizer, rule, loader, seed):
    torch.manual_seed(seed)  # It decides the starting weights, and the order of the batches.
    model = build().to(DEVICE)
    optimizer = make_optimizer(model.parameters())
    schedule = make_schedule(optimizer, rule, steps=len(loader))
    with live_losses(len(loader)) as losses:
        train_one_epoch(model, loader, optimizer, schedule, losses)
    return model, losses


# %% [markdown] slideshow={"slide_type": "slide"} id="89db12c0"
# To compare recipes, we give each of them one epoch, and note its time and its accuracy. To save time we use one seed here. With a constant learning rate, two seeds can differ by about five points, so a difference of that size means nothing. We tried a few learning rates for each recipe beforehand, and use the best one. `partial(sgd, rate=0.1)` is the function `sgd` with its rate filled in.

# %% id="ffb9a5d8"
def attempt(build, make_optimizer, rule):
    loader = make_loader(training_set, training=True)
    started = time.perf_counter()
    model, _ = trained_for_one_epoch(build, make_optimizer, rule, loader, SEEDS[0])
    seconds = time.perf_counter() - started
    accuracy = accuracy_of(model, validation_set)
    print(f"{accuracy:.1f}% of the validation set is right, after {seconds:.1f} s of training.")
    return {"accuracy": accuracy, "seconds": seconds}


# %% id="9b2824ef"
first = attempt(paper_resnet, partial(sgd, rate=0.1), constant)

# %% [markdown] slideshow={"slide_type": "slide"} id="cba9ea30"
# ## 3. Make it faster, and then better
#
# Guessing would score 10%, so the program works. But the paper trained for about 180 epochs, and at this speed that would take hours. We improve the recipe in five steps.
#
# ### Step 1: work on fewer pixels
#
# A convolution applies its kernels at every position, so a block on 32 × 32 positions costs 16 times as much as the same block on 8 × 8. Our second network therefore shrinks the image at once, as ResNet-18's stem does, and spends a part of the saving on more channels.

# %% id="81ae6256"
plots.diagram_two_designs()


# %% [markdown] slideshow={"slide_type": "slide"} id="d6ed4508"
# We also store the tensors **channels last**. That changes no shape and no result. It puts all the channels of one pixel side by side in memory, which is the order in which a convolution reads them fastest.

# %% id="3c4f3f93"
def fast_resnet(widths=(32, 40, 80), residual=True):
    in_stem, in_first, in_second = widths
    stem = nn.Conv2d(3, in_stem, 4, stride=2, padding=1, bias=False)  # 32 × 32 becomes 16 × 16
    first_stage = [nn.MaxPool2d(2), Block(in_stem, in_first, residual=residual)]  # 8 × 8
    second_stage = [nn.MaxPool2d(2), Block(in_first, in_second, residual=residual)]  # 4 × 4
    network = make_network(stem, first_stage + second_stage, in_second)
    return network.to(memory_format=torch.channels_last)


# %% id="e839e42b"
fewer_pixels = attempt(fast_resnet, partial(sgd, rate=0.1), constant)


# %% [markdown] slideshow={"slide_type": "slide"} id="ee0851d9"
# ### Step 2: lower the learning rate in the end
#
# Each batch is only a small sample of the data, so each gradient is partly noise. A high rate makes quick progress at first, but later it keeps the weights jumping around the good values. A rate that falls to zero lets them settle. Our rule also has a **warm-up**: the rate climbs from zero during the first tenth of the run, while the untrained network's gradients are the least reliable.

# %% id="0f1b0e17"
def up_and_down(progress):
    return min(progress / 0.1, (1 - progress) / 0.9)


with_schedule = attempt(fast_resnet, partial(sgd, rate=0.2), up_and_down)


# %% [markdown] slideshow={"slide_type": "slide"} id="8cef85e8"
# ### Step 3: let every direction learn
#
# SGD moves each weight in proportion to its gradient. Suppose that one weight has the gradient 10, and another has 0.5. The rate has to be low, or else the first weight overshoots. But at that rate, the second weight hardly moves. It would be better to give both a step of the same size.
#
# A real layer has the same problem with whole *patterns* of weights. Think of its weights as a matrix, with one row for each kernel. Its gradient is a matrix too, and can be split into patterns:
#
# $$\begin{pmatrix} 10.5 & 9.5 \\ 9.5 & 10.5 \end{pmatrix} = 10 \begin{pmatrix} 1 & 1 \\ 1 & 1 \end{pmatrix} + 0.5 \begin{pmatrix} 1 & -1 \\ -1 & 1 \end{pmatrix}$$
#
# The first pattern changes all four weights alike, and the second makes the two kernels differ. We call each pattern a **direction**, and its factor its **strength**. A few directions are very strong, and all the others are weak. So most of a step of SGD goes into teaching the layer the same few things.
#
# **Muon** is an optimizer from 2024, by Keller Jordan and others, that evens this out. It keeps the directions of the update, and gives them all about the same strength. That is called **orthogonalising** the matrix.

# %% [markdown] slideshow={"slide_type": "slide"} id="768530be"
# **An example.** The matrix `lopsided` holds our two gradients, 10 and 0.5, on its diagonal. Each is a direction of its own. `orthogonalise` brings both strengths roughly to 1. They come out as 0.72 and 1.20, which is even enough, considering that one was twenty times the other. (The method is rough, so their order can even swap.) The function works just as well when the directions are patterns that spread over the whole matrix. It is called a Newton–Schulz iteration, and its three constants are Jordan's. You do not need to follow why it works.

# %% id="0bacbaba"
def orthogonalise(matrix):
    x = matrix / (matrix.norm() + 1e-7)  # Now no direction is stronger than 1.
    for _ in range(3):  # Each round makes a weak direction about 3.4 times as strong.
        square = x @ x.T
        x = 3.4445 * x + (-4.775 * square + 2.0315 * square @ square) @ x
    return x


lopsided = torch.tensor([[10.0, 0.0], [0.0, 0.5]])
print(orthogonalise(lopsided).round(decimals=2))


# %% [markdown] slideshow={"slide_type": "slide"} id="3e266fa0"
# The rest of Muon is SGD with momentum. `momentum` is a running sum of the gradients, in which the older ones fade by 0.8 at each step. The update is the current gradient plus 0.8 times that sum. Muon orthogonalises this update, if it is a matrix, and takes the step. `decay` is the weight decay, which is 0 for now. In an optimizer of your own, `self.param_groups` holds the weights and the settings, and `self.state` is a place to keep something for each weight.

# %% id="1e4fd3ac"
class Muon(torch.optim.Optimizer):
    def __init__(self, weights, rate, decay=0.0):
        super().__init__(weights, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self):
        [group] = self.param_groups  # The schedule writes the current rate into this.
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.mul_(0.8).add_(weight.grad)
            update = weight.grad + 0.8 * momentum
            if weight.ndim > 1:
                update = orthogonalise(update.flatten(1)).reshape(weight.shape)
                update = update + group["decay"] * weight
            weight -= group["lr"] * update


# %% [markdown] slideshow={"slide_type": "slide"} id="3bb866c5"
# > **Predict.** The network, the batches and the schedule stay the same, and Muon takes the place of SGD. What happens to the accuracy after one epoch?
# >
# > - **A.** It changes by less than two points, since both follow the same gradients.
# > - **B.** It rises by more than five points.
# > - **C.** It falls, since the weak directions are mostly noise.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** One epoch has only 352 steps. In so short a run, SGD has hardly begun to move along the weak directions, and there is a lot to learn in them.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="f90ec42f"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "With strengths of 10 and 0.5, how many steps does SGD need to move as far in the weak direction as one step moves in the strong one?"
# - **Likely guess:** B, because the lesson would hardly introduce an optimizer that does nothing.
# - **Change live:** Run `attempt(fast_resnet, partial(torch.optim.Adam, lr=0.005), up_and_down)` in a new cell. Adam evens out the single weights, and not the directions. How much of Muon's gain does it get?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="One epoch with Muon" id="0aaf2f7e"
with_muon = attempt(fast_resnet, partial(Muon, rate=0.12), up_and_down)

# %% id="51a7e756"
ladder = {
    "the first attempt": first,
    "with fewer pixels": fewer_pixels,
    "and a schedule": with_schedule,
    "and Muon": with_muon,
}
show_table(["accuracy", "seconds"], ladder, ".1f")

# %% id="9c96de4c"
claim(
    "In one epoch, Muon reaches an accuracy more than 5 points above that of SGD",
    with_muon["accuracy"] - with_schedule["accuracy"],
    above=5,
    id="muon-helps",
)


# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="a9af6493"
# Using fewer pixels cut the time to a fraction. It cost about five points in our run, which is as much as two seeds can differ. The schedule and Muon then raised the accuracy at almost no cost in time. None of these gains came from the shortcuts, which all four networks have. The fast network has only six layers, and it trains about as well without them, as `partial(fast_resnet, residual=False)` will show you. Section 5 finds the depth at which they begin to matter in a short run.

# %% [markdown] slideshow={"slide_type": "slide"} id="ec3c9b23"
# ### Step 4: train for longer, with augmentation
#
# Now that an epoch is cheap, we can afford several, and a wider network. But a network that sees the same photographs again and again begins to learn them by heart. **Augmentation** works against that. It changes each training image at random, in a way that keeps its label: a mirrored cat is still a cat, and so is a cat that has moved by two pixels. Validation images are never changed at random.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="ff028a2a"
# ### Exercise 7.5: augment a batch
#
# *12 minutes · hard*
#
# `images` has the shape (batch, 3, 32, 32). Return a new batch of that shape, with two changes.
#
# 1. Mirror each image left to right, with a probability of one half. `images.flip(3)` mirrors all of them, and `torch.where(condition, a, b)` takes `a` where the condition is true, and `b` elsewhere.
# 2. Move the images by a random number of pixels from −2 to 2 downwards, and by another such number to the right. One move for the whole batch is enough. `F.pad(images, [2, 2, 2, 2])` adds a border of 2 pixels, and you can then cut out a window of 32 × 32 at a random place.

# %% tags=["exercise"] id="9583625b"
def my_augment(images):
    return ...


check("augment-a-batch", my_augment)


# %% slideshow={"slide_type": "slide"} slide_title="Augmentation, by the batch" solves="augment-a-batch" tags=["answer"] id="62be55e3"
def augment(images):
    is_mirrored = torch.rand(len(images), 1, 1, 1) < 0.5
    images = torch.where(is_mirrored, images.flip(3), images)
    padded = F.pad(images, [2, 2, 2, 2])
    top, left = torch.randint(5, (2,)).tolist()
    return padded[:, :, top : top + 32, left : left + 32]


# %% id="24e06337"
torch.manual_seed(SEEDS[0])
versions = torch.cat([augment(sample_images[:1]) for _ in range(8)])
plots.photographs((versions + 1) / 2, [f"epoch {epoch}" for epoch in range(1, 9)], columns=8)


# %% [markdown] slideshow={"slide_type": "slide"} id="1bf828e9"
# A long run should also survive a closed laptop or a crash. So after each epoch we write a **checkpoint**: a file with what is needed to go on. The model, the optimizer and the schedule can each give their numbers as a `state_dict()`, and take them back with `load_state_dict`. This function reads a checkpoint. Our `history` is a list with the validation accuracy after each epoch.

# %% id="e9d30db4"
def load_checkpoint(path, model, optimizer, schedule):
    checkpoint = torch.load(path, map_location="cpu")
    model.load_state_dict(checkpoint["model"])
    optimizer.load_state_dict(checkpoint["optimizer"])
    schedule.load_state_dict(checkpoint["schedule"])
    return checkpoint["history"]


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="ed3c6922"
# ### Exercise 7.6: save a checkpoint
#
# *4 minutes · easy*
#
# Write the file that `load_checkpoint` reads. `torch.save(something, path)` writes a dictionary to a file.

# %% tags=["exercise"] id="40b55ede"
def my_save(path, model, optimizer, schedule, history):
    return ...


check("save-a-checkpoint", my_save)


# %% slideshow={"slide_type": "slide"} slide_title="Saving a checkpoint" solves="save-a-checkpoint" tags=["answer"] id="c5f28336"
def save_checkpoint(path, model, optimizer, schedule, history):
    checkpoint = {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "schedule": schedule.state_dict(),
        "history": history,
    }
    torch.save(checkpoint, path)


# %% [markdown] slideshow={"slide_type": "slide"} id="cb4ee761"
# Here is the whole program. If the checkpoint's file exists, `fit` goes on after the last epoch that it saved. So give each new run a new file name. To go on with a run, ask for the same number of epochs as before, because the schedule depends on it. Only the random order of the remaining batches will differ. The expression that makes `batches` is a *generator*, which augments each batch at the moment when the loop asks for it.

# %% id="95deb440"
def fit(model, optimizer, epochs, path):
    loader = make_loader(training_set, training=True, batch_size=256)
    schedule = make_schedule(optimizer, up_and_down, steps=epochs * len(loader))
    history = load_checkpoint(path, model, optimizer, schedule) if Path(path).exists() else []
    with live_losses((epochs - len(history)) * len(loader)) as losses:
        while len(history) < epochs:
            batches = ((augment(images), labels) for images, labels in loader)
            train_one_epoch(model, batches, optimizer, schedule, losses)
            history.append(accuracy_of(model, validation_set))
            save_checkpoint(path, model, optimizer, schedule, history)
    return history


# %% [markdown] slideshow={"slide_type": "slide"} id="29f4892c"
# This is the lesson's long run, of three or four minutes on two cores, from one seed. It has nine epochs, a wider network, batches of 256 and some weight decay. Its learning rate stays high for longer, so do not worry if its first epochs score less than your one-epoch runs did. The checkpoint goes into a new temporary folder, so the cell starts afresh each time that you run it. With a name of your own, such as `"photographs.pt"`, you could interrupt the cell and run it again, and it would go on.

# %% id="d6410e65"
EPOCHS, WIDTHS = 9, (48, 64, 128)
checkpoint_path = Path(tempfile.mkdtemp()) / "photographs.pt"
torch.manual_seed(SEEDS[0])
network = fast_resnet(WIDTHS).to(DEVICE)
muon = Muon(network.parameters(), rate=0.1, decay=0.05)
accuracies = fit(network, muon, EPOCHS, checkpoint_path)

# %% slideshow={"slide_type": "slide"} slide_title="The long run" id="58e05aa6"
one_epoch_only = {"step 3": with_muon["accuracy"]}
plots.curves({"step 4": accuracies}, "epoch", "validation accuracy, %", baselines=one_epoch_only)


# %% [markdown] slideshow={"slide_type": "subslide"} id="4e0b7a91"
# Step 4 changed several things at once. Do not give augmentation much of the credit for its gain: in a trial of six epochs, augmentation added only about one point.

# %% [markdown] slideshow={"slide_type": "slide"} id="76a2d57b"
# ### Step 5: ask twice
#
# The last step needs no training. We show the network each photograph and its mirror image, and average the two sets of logits. Some of its mistakes are accidents of one view, and the other view corrects them. We load the weights from the checkpoint, as you would on another day.

# %% id="54ae092a"
class BothWays(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, images):
        return (self.model(images) + self.model(images.flip(3))) / 2


restored = fast_resnet(WIDTHS)
restored.load_state_dict(torch.load(checkpoint_path, map_location="cpu")["model"])
classifier = BothWays(restored).to(DEVICE)
print(f"Validation accuracy with one view: {accuracies[-1]:.1f}%")
print(f"Validation accuracy with both:     {accuracy_of(classifier, validation_set):.1f}%")

# %% [markdown] slideshow={"slide_type": "slide"} id="cd3d5893"
# Every choice is now made, so it is time for the test set. We run the network on it once, and keep its answers.

# %% id="a7fcd769"
test_set = Photographs(cifar_test.pixels, cifar_test.labels)
test_answers = predict(classifier, make_loader(test_set, training=False))
test_accuracy = 100 * (test_answers == cifar_test.labels).float().mean().item()
print(f"Test accuracy: {test_accuracy:.1f}%, with {count_parameters(classifier):,} weights")

# %% id="cf2a511b"
claim(
    "The finished network gets more than 85% of CIFAR-10's test photographs right",
    test_accuracy,
    above=85,
    id="eighty-five",
)

# %% [markdown] slideshow={"slide_type": "slide"} id="d7037219"
# ### The same program, without the course's package
#
# The training program took four things from `skiplab`, and each has a short replacement.
#
# ```python
# from torchvision.datasets import CIFAR10
#
# data = CIFAR10("data", train=True, download=True)  # for load_cifar10; train=False is the test set
# pixels = torch.from_numpy(data.data).permute(0, 3, 1, 2)  # It has the colours on the last axis.
# labels, CLASSES = torch.tensor(data.targets), data.classes
#
# DEVICE = "cuda" if torch.cuda.is_available() else "cpu"  # for get_device
# SEEDS = [0, 1, 2]  # for seeds
# losses = []  # for the `with live_losses(...)` line
# ```
#
# For images of your own, set the number of classes in `make_network` and in `confusion_matrix`, and resize all the images to one size. If that is not 32 × 32, change the 32 in `augment`. The networks take any size, because their head averages over the positions. With only a few thousand images, use smaller batches, such as 64, so that an epoch has enough steps.

# %% [markdown] slideshow={"slide_type": "slide"} id="6fe45d7c"
# ## 4. Look at the mistakes
#
# One number does not tell you what a network has learned. Here are its first twenty mistakes on the test set, each with the true class above the network's answer.

# %% id="ac9f0531"
wrong = (test_answers != cifar_test.labels).nonzero().flatten()[:20]
verdicts = [f"{CLASSES[cifar_test.labels[k]]}\n→ {CLASSES[test_answers[k]]}" for k in wrong]
plots.photographs(cifar_test.pixels[wrong] / 255, verdicts, columns=10)


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="02e63816"
# ### Exercise 7.7: count the confusions
#
# *5 minutes · easy*
#
# A **confusion matrix** counts every kind of mistake. Its entry in row $i$ and column $j$ is the number of photographs of class $i$ for which the network answered $j$. Return it as a 10 × 10 tensor of floats. `labels` and `answers` each hold one class number for each photograph.

# %% tags=["exercise"] id="3de4345e"
def my_confusions(labels, answers):
    return ...


check("count-the-confusions", my_confusions)


# %% slideshow={"slide_type": "slide"} slide_title="The confusion matrix" solves="count-the-confusions" tags=["answer"] id="391fd1fd"
def confusion_matrix(labels, answers):
    counts = torch.zeros(10, 10)
    for label, answer in zip(labels.tolist(), answers.tolist(), strict=True):
        counts[label, answer] += 1
    return counts


# %% [markdown] slideshow={"slide_type": "slide"} id="17612cac"
# > **Predict.** Which two classes does the network confuse most often?
# >
# > - **A.** Cats and dogs.
# > - **B.** Automobiles and trucks.
# > - **C.** Birds and airplanes.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Cats and dogs have the same colours and the same poses, and sit in the same rooms. What tells them apart is mostly in the face, which here is a few pixels wide.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="7829662c"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which of the twenty mistakes would you have made too?"
# - **Likely guess:** A, because both are furry, and of much the same shape.
# - **Change live:** Run `counts[:2, 2:8].sum() + counts[8:, 2:8].sum()` in a new cell. How many of the 4,000 vehicles were taken for an animal?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="What is mistaken for what" id="0cfa6bd8"
counts = confusion_matrix(cifar_test.labels, test_answers)
plots.confusions(counts, CLASSES)

# %% id="ae7c14fd"
pair_counts = (counts + counts.T).triu(diagonal=1)  # each pair of classes once, in both directions
runner_up = pair_counts.flatten().topk(2).values[1]
claim(
    "Cats and dogs are confused more than 1.5 times as often as any other two classes",
    pair_counts[CLASSES.index("cat"), CLASSES.index("dog")] / runner_up,
    above=1.5,
    id="cats-and-dogs",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="58b50f22"
# (The claim adds both directions for each pair: cats taken for dogs, and dogs taken for cats.) Most mistakes stay within a group: an animal is taken for another animal, or a vehicle for another vehicle. Nobody told the network about these groups. The matrix also tells you where more work would pay, which here is on the animals.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="4cb24f4d"
# ### Playground: what upsets the network?
#
# 1. Rotate a few photographs. At what angle do the answers go wrong? Our augmentation never rotated anything.
# 2. Add noise until the answer changes. Can you still recognise the photograph yourself?
# 3. Take the colour away. Which classes need it?

# %% tags=["playground"] id="8787e7aa"
playgrounds.photo_changes(classifier, validation_set, CLASSES)

# %% [markdown] slideshow={"slide_type": "slide"} id="9cf96dbd"
# ## 5. Take the shortcuts out
#
# Figure 6 of the ResNet paper shows the training curves of plain and residual networks of 20 to 56 layers, on these same photographs. It is the picture that convinced people, and you now have everything that you need to draw it.
#
# We keep the paper's design, and its optimizer, SGD. To fit a laptop, we halve the sides of the photographs and the width of the network, and train for 300 steps in place of 64,000. We use batches of 64, our own schedule and weight decay, and no augmentation.

# %% id="d45957c5"
half_size = F.interpolate(cifar_train.pixels, size=16, mode="bilinear", antialias=True)
small_training = Photographs(half_size[:split][:19_200], cifar_train.labels[:split][:19_200])
small_seen = Photographs(half_size[:split][:2_000], cifar_train.labels[:split][:2_000])
small_validation = Photographs(half_size[split:][:2_000], cifar_train.labels[split:][:2_000])


# %% [markdown] slideshow={"slide_type": "slide"} id="84a56d0d"
# This time some differences will be small, so every design is trained from three seeds, and we claim only gaps of more than five points. We measure its error on 2,000 photographs that it was trained on, and on 2,000 that it has never seen. As in the paper, all designs get the same learning rate.

# %% id="6d6106c4"
def three_runs(layers, residual, width=8, rate=0.1):
    def build():
        return paper_resnet(layers, width, residual).to(memory_format=torch.channels_last)

    loader = make_loader(small_training, training=True, batch_size=64)
    runs = {"losses": [], "training": [], "validation": []}
    for seed in SEEDS:
        optimizer = partial(sgd, rate=rate)
        model, losses = trained_for_one_epoch(build, optimizer, up_and_down, loader, seed)
        runs["losses"].append([part.mean().item() for part in torch.tensor(losses).split(25)])
        runs["training"].append(100 - accuracy_of(model, small_seen))
        runs["validation"].append(100 - accuracy_of(model, small_validation))
    return {name: torch.tensor(values) for name, values in runs.items()}


# %% [markdown] slideshow={"slide_type": "slide"} id="e1775388"
# > **Predict.** We train networks of 8, 20 and 32 layers. A plain network and a residual one of the same depth start from exactly the same weights. At which depths does the residual one have a much lower training error, by more than five points?
# >
# > - **A.** At all three depths.
# > - **B.** At 20 and 32 layers.
# > - **C.** Only at 32 layers.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** Eight layers train well enough without shortcuts. At twenty, the plain network is already far behind after our 300 steps. In the paper's far longer runs on ImageNet, 18 plain layers still kept up.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="5944a076"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** Take the vote while the next two cells run. They need about a minute each.
# - **Likely guess:** A, because it is natural to credit a ResNet's accuracy to the part that it is named after.
# - **Change live:** Run `three_runs(32, residual=False, rate=0.03)["training"]` in a new cell. Did the deep plain network only need a lower learning rate?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train the plain networks, and then the residual ones" id="e6445ca0"
DEPTHS = [8, 20, 32]
plain = {layers: three_runs(layers, residual=False) for layers in DEPTHS}

# %% id="adcae30a"
residual = {layers: three_runs(layers, residual=True) for layers in DEPTHS}

# %% slideshow={"slide_type": "slide"} slide_title="The paper's Figure 6, at a laptop's size" id="4f2c344e"
panels = {
    "plain": {f"{layers} layers": plain[layers]["losses"] for layers in DEPTHS},
    "residual": {f"{layers} layers": residual[layers]["losses"] for layers in DEPTHS},
}
steps_taken = 25 * torch.arange(1, len(plain[8]["losses"][0]) + 1)
plots.curve_panels(panels, "step", "training loss", x=steps_taken)

# %% slideshow={"slide_type": "slide"} slide_title="Error on the training set, and on the validation set" id="e76f3847"
errors = {}
for part in ["training", "validation"]:
    errors[f"{part} set"] = {
        "plain": {layers: plain[layers][part] for layers in DEPTHS},
        "residual": {layers: residual[layers][part] for layers in DEPTHS},
    }
plots.curve_panels(errors, "layers", "error, %")

# %% id="8d8801b2"
claim(
    "Without shortcuts, 32 layers have a training error over 5 points above that of 8 layers",
    plain[32]["training"] - plain[8]["training"],
    above=5,
    id="photographs-degrade",
)
claim(
    "At 20 and at 32 layers, shortcuts lower the mean training error by more than 5 points",
    min((plain[n]["training"] - residual[n]["training"]).mean() for n in (20, 32)),
    above=5,
    id="shortcuts-rescue",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Our figure, beside the paper's" tags=["answer"] id="29dbd104"
# (The second claim's number is the smaller of the two gains.) All the errors are high, because the runs are tiny, so look at the gaps between the lines. This is lesson 5's degradation, on real photographs. Each added layer makes the plain network worse, and it is worse on the photographs that it was trained on, so the cause is not overfitting. With shortcuts, the same layers and the same starting weights train at every depth.
#
# In our 300 steps, the shortcuts remove most of the harm of depth, and the added layers do not yet bring a gain. In the paper's 64,000 steps they do. Its plain networks got worse with depth, as ours do, and its residual networks got better. The table has their test errors, in per cent. The figure for 110 layers is the mean of five runs.
#
# | Layers | 20 | 32 | 44 | 56 | 110 |
# |:--|--:|--:|--:|--:|--:|
# | Test error | 8.75 | 7.51 | 7.17 | 6.97 | 6.61 |

# %% [markdown] slideshow={"slide_type": "slide"} id="277a791b"
# Is a deep network the best use of its weights, then? Its strongest simple rival is a shallow plain network that spends as many weights on width.

# %% id="bd9704ac"
wide = three_runs(8, residual=False, width=20)
rivals = {
    f"residual, 32 layers, {count_parameters(paper_resnet(32, 8)):,} weights": residual[32],
    f"plain, 8 wide layers, {count_parameters(paper_resnet(8, 20)):,} weights": wide,
}
plots.dots({name: runs["validation"] for name, runs in rivals.items()}, "validation error, %")

# %% id="c3d11fe8"
claim(
    "After 300 steps, the deep residual network has a higher error than the shallow, wide one",
    residual[32]["validation"] - wide["validation"],
    above=0,
    id="width-is-quicker",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="3320c62a"
# With this little training, width gains more than depth does. That is why our fast network is shallow and wide. Shortcuts do not make depth the best choice for every task and every budget. They make it possible to choose depth, and [lesson 9](09_the_residual_stream.ipynb) has a task on which no amount of width that we tried can replace it.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="b3884dc8"
# ### Exercise 7.8: the challenge
#
# *30 minutes · open investigation*
#
# Your budget is the time that the first attempt took on your computer. What is the best validation accuracy that you can reach within it? Start from this, and change the widths, the number of epochs, the rate, the blocks or the augmentation. Leave the test set alone.
#
# ```python
# my_network = fast_resnet((32, 40, 80)).to(DEVICE)
# fit(my_network, Muon(my_network.parameters(), rate=0.1), 3, "challenge_1.pt")
# ```
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# In our trials, three epochs of the small network reached 78%, and `BothWays` raised that to 79%. One epoch of a network with twice the width took about as long, and reached only 76%. So within a fixed time, more steps were worth more than more channels. A good answer gives the seconds of each run, changes one thing at a time, and repeats its best recipe with another seed before it believes a gain of one point.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="65926341"
# ## What to remember
#
# - A training program has a dataset, a loader, augmentation, a training loop, validation and a checkpoint.
# - Call `model.train()` before training, and `model.eval()` before scoring. Choose on a validation set, and use the test set once.
# - Make an epoch cheap first, so that you can try many things. Where you can, change one thing at a time.
# - Look at the mistakes, and not only at the accuracy.
# - A plain network gets worse as it gets deeper, even on its training set. Shortcuts remove most of that harm.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="b35a2218"
# ## What these experiments do not show
#
# - That Muon keeps its lead over SGD in a run of hundreds of epochs. We compared them for one.
# - That depth lowers the error, or that a deep plain network never catches up. For both, we rely on the paper's long runs, whose settings are below.
# - That the network would recognise your photographs. Its test images come from the same collection as its training images.
#
# **To read:** section 4.2 of He, Zhang, Ren and Sun, [Deep Residual Learning for Image Recognition](https://arxiv.org/abs/1512.03385) (2015). Keller Jordan, [94% on CIFAR-10 in 3.29 Seconds on a Single GPU](https://arxiv.org/abs/2404.00498) (2024), and his description of [Muon](https://kellerjordan.github.io/posts/muon/).
#
# **Next:** [8 · Debugging](08_debugging.ipynb) shows what to do when a network of yours will not train.

# %% [markdown] slideshow={"slide_type": "slide"} id="0920d37b"
# ## Going further
#
# ### The paper's full run, on a GPU
#
# If you have a GPU, your program can make the paper's own run. We have not run it at this size. These are the paper's settings, and what to change for each.
#
# | The paper has | In your program |
# |:--|:--|
# | 20, 32, 44 or 56 layers, with widths 16, 32 and 64 | `paper_resnet(56)`, and `paper_resnet(56, residual=False)` |
# | SGD at a rate of 0.1, with momentum 0.9 and weight decay 0.0001 | `torch.optim.SGD(weights, 0.1, momentum=0.9, weight_decay=1e-4)` |
# | 64,000 steps, with batches of 128 | `batch_size=128` in `fit`, and 182 epochs |
# | the rate divided by 10 after 32,000 steps, and again after 48,000 | in `fit`, a rule that returns 1 until the progress is 0.5, then 0.1 until 0.75, and then 0.01 |
# | mirroring, and moves of up to 4 pixels | in `augment`, a border of 4 and `torch.randint(9, (2,))` |
