# ---
# jupyter:
#   skiplab:
#     finding: How to write ResNet-18, load its published weights, and have it name
#       your own photograph
#     part: 2
#     question: How do a few blocks become a network that names photographs?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="75759d18"
# # 6 · Convolutional ResNets
#
# **How do a few residual blocks become a network that names photographs?**
#
# The network that won the ImageNet competition of 2015 is still among the most used networks in the world. <span class="not-live">In this lesson you write its smallest version, ResNet-18, from the first layer to the last. Then you load weights that were trained on over a million photographs into your own code, and it tells you what is in a picture from your phone.</span><!-- live: We write its smallest version, ResNet-18, from the first layer to the last. Then we load weights that were trained on over a million photographs into our own code, and it tells us what is in a picture. -->
#
# **Afterwards you can** compute a convolution by hand, write a ResNet, and load published weights into it.
#
# **It builds on** BatchNorm from [lesson 5](05_degradation.ipynb). <span class="not-live">**It takes** about 75 minutes, with the exercises of the main path. Each part that passes its check goes into the network that the lesson uses. If you skip a part, the lesson uses our version of it.</span><!-- lecture: **It takes** about 45 minutes in class. --> The lesson downloads 47 MB of weights, once.

# %% slideshow={"slide_type": "skip"} tags=["lecture"] id="8dbbfb9a"
import copy

import torch
import torch.nn.functional as F
import torchvision
from torch import nn
from torch.optim.lr_scheduler import OneCycleLR
from torchvision.transforms import v2

from skiplab import ResNet, check, claim, count_parameters, evaluate, load_mnist, playgrounds
from skiplab import plots, pretrained, progress_bar, seeds, show_table, train
from skiplab import solution  # noqa: F401 (for you to call)

# %% slideshow={"slide_type": "skip"} tags=["lecture"] id="0f3af195"
published_weights = pretrained.resnet18_weights()  # timm/resnet18.a1_in1k, by Ross Wightman
portrait = pretrained.photograph()  # Grace Hopper, a pioneer of programming

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="880c7c72"
# ## 1. Convolutions
#
# <span class="not-live">Our classifiers so far have flattened every image into one long row of numbers.</span><!-- live: A `Linear` layer takes an image as one long row of numbers. --> That does not work for photographs. One of 224 × 224 pixels, with a red, a green and a blue value for each, has 150,528 numbers, so a `Linear` layer of only 1,000 units would need 150 million weights. It would also have to learn what an eye looks like again for every place at which an eye can be.
#
# A **convolution** solves both problems. It has one small grid of weights, called a **kernel**, which it slides over the image. At each position it multiplies the kernel by the window of pixels under it, number by number, and adds up the products. The results form a new image, called a **feature map**. The same few weights are used at every position, so a pattern that is learned in one place is found in all places.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="2c4f61a6"
# **An example.** This image is dark (0) on the left and bright (1) on the right. The kernel subtracts a window's left column from its right column. In the marked window, each of the three rows gives $(-1 \cdot 0) + (0 \cdot 0) + (1 \cdot 1) = 1$, so the first number of the feature map is 3.

# %% tags=["lecture"] id="10c87252"
tiny_image = torch.tensor([[0.0, 0, 1, 1, 1]]).repeat(5, 1)
edge_kernel = torch.tensor([[-1.0, 0, 1]]).repeat(3, 1)
# PyTorch wants two more axes in front of each. Indexing with None adds an axis of length 1.
tiny_map = F.conv2d(tiny_image[None, None], edge_kernel[None, None])[0, 0]
plots.diagram_window_sum(tiny_image, edge_kernel, tiny_map)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="40cc4f81"
# The feature map is large where the window covers the edge, and 0 where the window is evenly bright. So this kernel detects vertical edges. Here it is on a real photograph, beside the same kernel with its rows and columns swapped. Grey stands for 0, white for a positive number, and black for a negative one.

# %% tags=["lecture"] id="f00da979"
grey = v2.functional.resize(portrait, 160).mean(dim=0, keepdim=True)
two_kernels = torch.stack([edge_kernel, edge_kernel.T]).unsqueeze(1)
vertical, horizontal = 0.5 + F.conv2d(grey, two_kernels, padding=1) / 3
plots.photographs([grey[0], vertical, horizontal], ["image", "vertical edges", "horizontal edges"])

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="c7d2696f"
# We chose those nine weights ourselves. In a network, training chooses them. A real convolutional layer has three more properties.
#
# - **Channels.** An image has the shape (channels, height, width), and a photograph has three channels, one for each colour. A kernel reaches through *all* the channels of its input, and gives one feature map. A layer has many kernels, and their feature maps are the channels of its output.
# - **Padding** is a border of zeros round the input. It lets the window be centred on the outermost pixels too, so that the image does not shrink, as it did in our example.
# - **Stride** is the distance from one window to the next. With a stride of 2, the output is half as high and half as wide. This is called **downsampling**.

# %% tags=["lecture"] id="6725c277"
plots.diagram_convolution()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="d950913b"
# For a kernel of $k \times k$, with padding $p$ and stride $s$:
#
# $$\text{side out} = \left\lfloor \frac{\text{side in} + 2p - k}{s} \right\rfloor + 1, \qquad \text{weights} = k \cdot k \cdot \text{channels in} \cdot \text{channels out}$$
#
# The brackets $\lfloor\ \rfloor$ mean "round down".
#
# **An example.** In the picture, the side goes from 5 to $\lfloor (5 + 2 - 3) / 2 \rfloor + 1 = 3$. From 16 channels to 32, that convolution has $3 \cdot 3 \cdot 16 \cdot 32 = 4{,}608$ weights, however large the image is. In PyTorch it is `nn.Conv2d(16, 32, 3, stride=2, padding=1, bias=False)`.
#
# In a ResNet, an `nn.BatchNorm2d(channels)` follows each convolution. It is lesson 5's BatchNorm, with one mean and one variance for each channel, taken over all positions of all the images in the batch. It subtracts the mean, so a bias in the convolution would have no effect, and we leave the bias out.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="e47eaa06"
# ### Exercise 6.1: the shape that comes out
#
# *3 minutes · easy*
#
# On paper: an image of shape (32, 15, 15) goes through a 3 × 3 convolution to 64 channels, with stride 2 and padding 1. Then it goes through another, which keeps the 64 channels, with stride 1 and padding 1. What shape comes out?

# %% tags=["exercise"] id="25bfc0ca"
my_shape = ..., ..., ...  # channels, height, width
check("shape-after-a-block", my_shape)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="036038b7"
# ## 2. Build the block
#
# <span class="not-live">Those two convolutions are the branch $F$ of</span><!-- live: Two 3 × 3 convolutions are the branch $F$ of --> ResNet's **basic block**, which computes $\mathrm{ReLU}(x + F(x))$. We give its parts the names that they have in torchvision, PyTorch's library for images. <span class="not-live">Use exactly these names, because published weights find their layers by name.</span><!-- live: The names matter, because published weights find their layers by name. -->

# %% tags=["lecture"] id="95091840"
plots.diagram_basic_block()


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="e39e229e"
# Two things here are new.
#
# **The shortcut cannot always be the identity.** If the branch halves the image or changes the number of channels, then $x$ and $F(x)$ have different shapes, and cannot be added. The shortcut is then a **projection**: a 1 × 1 convolution with the same stride and no padding, followed by a BatchNorm. A 1 × 1 kernel sees one position at a time, so it only mixes that position's channels. torchvision calls the shortcut `downsample`, even where it does not downsample.
#
# **A ReLU follows the sum.** <span class="not-live">In lesson 2 that was a bug, because the ReLU cut off the input's negative numbers.</span><!-- live: That could spoil the shortcut, because a ReLU cuts off negative numbers. --> Here a block's input has itself come out of a ReLU, so it has no negative numbers. When the branch gives zero, the block still hands its input on unchanged.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f0b8ba6c"
# ### Exercise 6.2: build the shortcut
#
# *5 minutes · easy*
#
# Return `nn.Identity()` if the branch keeps the shape. Otherwise return the projection, as an `nn.Sequential` of its two parts. `inputs` and `outputs` are numbers of channels.

# %% tags=["exercise"] id="bb7e3208"
def my_shortcut(inputs, outputs, stride):
    return ...


check("build-the-shortcut", my_shortcut)


# %% slideshow={"slide_type": "slide"} slide_title="The shortcut, or a projection" solves="build-the-shortcut" tags=["answer", "lecture"] id="9f7cb783"
def make_shortcut(inputs, outputs, stride):
    if inputs == outputs and stride == 1:
        return nn.Identity()
    conv = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="3fee928a"
# ### Exercise 6.3: build the basic block
#
# *10 minutes · medium*
#
# Write the block from the diagram, and call its parts `self.conv1`, `self.bn1`, `self.conv2`, `self.bn2` and `self.downsample`. A 3 × 3 convolution has a padding of 1, and no convolution has a bias. The `downsample` is what `make_shortcut(inputs, outputs, stride)` returns, which is the lesson's name for the function of the last exercise.

# %% tags=["exercise"] id="8132a0b9"
class MyBasicBlock(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("build-the-basic-block", MyBasicBlock)


# %% slideshow={"slide_type": "slide"} slide_title="The basic block" solves="build-the-basic-block" tags=["answer", "lecture"] id="2764325f"
class BasicBlock(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = make_shortcut(inputs, outputs, stride)

    def forward(self, x):
        branch = torch.relu(self.bn1(self.conv1(x)))
        branch = self.bn2(self.conv2(branch))
        return torch.relu(branch + self.downsample(x))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="5399ce57"
# ## 3. Build the network
#
# ResNet-18 sorts photographs into the 1,000 classes of ImageNet. It has a **stem**, four **stages** of two blocks each, and a **head**. In the picture, each F is the branch of one basic block, and each shape is channels × height × width.

# %% tags=["lecture"] id="5fec5d80"
plots.diagram_resnet()


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="6452f9e0"
# - **The stem** makes the photograph small quickly, because a convolution's cost grows with the number of pixels. It halves the sides with a strided convolution, and halves them again by **max pooling**, which keeps only the largest number in each window.
# - **Each stage** after the first begins by halving the sides and doubling the channels. So the network gradually gives up knowing *where* things are, and gains room to say *what* they are.
# - **The head** takes the mean of each feature map, which is called **global average pooling**. A `Linear` layer turns those 512 means into one score, or logit, for each class.
#
# The "18" counts the layers with weights along the longest route: one in the stem, sixteen in the branches, and one in the head.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="e084abe4"
# ### Exercise 6.4: build a stage
#
# *5 minutes · medium*
#
# Return an `nn.Sequential` of `count` blocks, each made by `block(inputs, outputs, stride)`. The stage as a whole goes from `inputs` channels to `outputs`, with the given stride. Its first block makes that change, and the other blocks keep the shape. (`nn.Sequential(*blocks)` makes one module from a list.)

# %% tags=["exercise"] id="e94a2bfa"
def my_stage(block, inputs, outputs, count, stride):
    return ...


check("build-a-stage", my_stage)


# %% slideshow={"slide_type": "slide"} slide_title="A stage" solves="build-a-stage" tags=["answer", "lecture"] id="e1df7e4c"
def make_stage(block, inputs, outputs, count, stride):
    first = block(inputs, outputs, stride)
    return nn.Sequential(first, *[block(outputs, outputs, 1) for _ in range(count - 1)])


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="5501af4a"
# ### Exercise 6.5: your own ResNet-18
#
# *12 minutes · medium*
#
# Write the whole network from the picture. The lesson's names for your block and your stage are `BasicBlock` and `make_stage`. Call the parts `conv1`, `bn1`, `maxpool`, `layer1` to `layer4`, and `fc`.
#
# - `conv1` has a padding of 3, and no bias.
# - The max pooling is `nn.MaxPool2d(3, stride=2, padding=1)`.
# - `forward` gets a batch of shape (images, 3, height, width), and returns logits of shape (images, 1000).

# %% tags=["exercise"] id="77067f24"
class MyResNet18(nn.Module):
    def __init__(self):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("build-resnet-18", MyResNet18)


# %% slideshow={"slide_type": "slide"} slide_title="ResNet-18" solves="build-resnet-18" tags=["answer", "lecture"] id="40bc0a2f"
class ResNet18(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.layer1 = make_stage(BasicBlock, 64, 64, 2, 1)
        self.layer2 = make_stage(BasicBlock, 64, 128, 2, 2)
        self.layer3 = make_stage(BasicBlock, 128, 256, 2, 2)
        self.layer4 = make_stage(BasicBlock, 256, 512, 2, 2)
        self.fc = nn.Linear(512, 1000)

    def forward(self, x):
        x = self.maxpool(torch.relu(self.bn1(self.conv1(x))))
        x = self.layer2(self.layer1(x))
        x = self.layer4(self.layer3(x))
        return self.fc(x.mean(dim=(2, 3)))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="7d572129"
# ## 4. Give it the published weights
#
# Training this network on ImageNet would take a laptop months, so we take weights that someone else has trained. They come as a **state dict**: a dictionary from each weight's name to its tensor. `model.state_dict()` makes such a dictionary, and `model.load_state_dict(...)` copies one into a model. We first load them into torchvision's own ResNet-18, which will be our reference.

# %% tags=["nbval-check-output", "lecture"] id="c207713f"
for weight_name in ["conv1.weight", "layer2.0.conv1.weight", "layer2.0.downsample.0.weight"]:
    print(f"{weight_name} has the shape {tuple(published_weights[weight_name].shape)}")

reference = torchvision.models.resnet18().eval()
print(reference.load_state_dict(published_weights))


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="3ee41faa"
# <span class="not-live">If all your names are torchvision's, that one call works for your network too. But torchvision calls the two layers of a projection `0` and `1`, and you may have given them other names. So we copy the weights layer by layer, which works in both cases.</span><!-- live: Our layers have the same names as torchvision's. So we go through the reference's layers, and copy each one's weights into our layer of that name. -->

# %% tags=["lecture"] id="8e3f61b7"
def part_called(name, model):
    """The part with a name such as "layer2.0.conv1". A number is a place in an nn.Sequential."""
    for step in name.split("."):
        model = model[int(step)] if step.isdigit() else getattr(model, step)
    return model


def with_published_weights(model):
    for name, layer in reference.named_modules():
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d | nn.Linear):
            part_called(name, model).load_state_dict(layer.state_dict())
    return model.eval()  # so that BatchNorm uses the statistics that came with the weights


network = with_published_weights(ResNet18())

# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="5f9caf5a"
# Published weights expect inputs like those that they were trained on. The usual preparation for ImageNet takes a square of 224 × 224 pixels from the middle of the picture. Each colour is then **standardised**: we subtract its mean over ImageNet, and divide by its standard deviation. At the other end, `softmax` turns the logits into probabilities, which are positive and add up to 1.

# %% tags=["lecture"] id="386d7317"
middle_square = v2.Compose([v2.Resize(256), v2.CenterCrop(224)])
standardise = v2.Normalize(mean=[0.485, 0.456, 0.406], std=[0.229, 0.224, 0.225])
CLASSES = torchvision.models.ResNet18_Weights.DEFAULT.meta["categories"]


@torch.no_grad()
def best_answers(model, square):
    """The five likeliest classes, with their probabilities."""
    logits = model(standardise(square).unsqueeze(0))[0]  # a batch of one image
    probabilities, classes = logits.softmax(dim=0).topk(5)
    return {CLASSES[k]: p.item() for k, p in zip(classes, probabilities, strict=True)}


# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground", "lecture"] id="97515edf"
# ### Playground: name your own photograph
#
# ImageNet has no class called "person", so here the network names what Grace Hopper wears. Now give it a picture of your own. It goes only to the computer on which this notebook runs.
#
# 1. Try an animal, a vehicle, a fruit, or something from your kitchen. ImageNet has about 120 breeds of dog alone.
# 2. Try something that is not among the 1,000 classes, such as a tree. Are the probabilities lower?
# 3. Photograph one thing from close by and from far away. When does the answer change?

# %% tags=["playground", "lecture"] id="3345bd06"
def look_at(photograph):
    square = middle_square(photograph)
    return square, best_answers(network, square)


playgrounds.photo_namer(look_at, portrait)


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="7dda48be"
# In code of your own, `look_at(skiplab.open_picture("cat.jpg"))` does the same.
#
# A sensible answer does not prove that the network is wired rightly. The real test is to give two networks the same weights and the same input, and to compare all their outputs. As a control, we also test a network whose blocks have forgotten their shortcuts. They inherit all their layers from `BasicBlock`, and only their `forward` is new. (`ResNet` is the package's general version of the class that you wrote.)

# %% tags=["lecture"] id="a926cbea"
class PlainBlock(BasicBlock):
    def forward(self, x):
        branch = torch.relu(self.bn1(self.conv1(x)))
        return torch.relu(self.bn2(self.conv2(branch)))


def plain_resnet18():
    """The package's ResNet is your class, with the block, depths and widths as arguments."""
    return ResNet(PlainBlock, counts=[2, 2, 2, 2], widths=[64, 128, 256, 512])


# %% [markdown] slideshow={"slide_type": "slide"} tags=["lecture"] id="98069100"
# > **Predict.** What happens when we load the published weights into the network of plain blocks?
# >
# > - **A.** Loading stops with an error.
# > - **B.** The weights load, and the network gives the same answers with less confidence.
# > - **C.** The weights load, and the answers are nonsense.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** Loading checks only the names and shapes of the weights, and never looks at `forward`. Each branch has learned what to add to `x`. Without the shortcut, `x` itself is lost, and a correction means little without the thing that it corrects.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} tags=["lecture"] id="cb414774"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which mistakes would a count of the parameters miss?"
# - **Likely guess:** C, because the block still has all its parts, and computes something else with them.
# - **Change live:** Run `best_answers(network, square.flip(1))` in a new cell. It turns the portrait upside down. A convolution finds a pattern at any position, but does it find it at any angle?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Two networks against torchvision's" tags=["lecture"] id="707e2503"
square = middle_square(portrait)
batch = standardise(square).unsqueeze(0)
candidates = {"with shortcuts": network, "without": with_published_weights(plain_resnet18())}
mismatches, answers = {}, {}
for design, candidate in candidates.items():
    mismatches[design] = (candidate(batch) - reference(batch)).abs().max().item()
    answers[design] = ", ".join(list(best_answers(candidate, square))[:3])
show_table(list(candidates), {"largest gap in a logit": mismatches, "best answers": answers}, ".2g")

# %% tags=["lecture"] id="4324872e"
claim(
    "With the published weights, this ResNet-18 gives the same logits as torchvision's",
    mismatches["with shortcuts"],
    below=1e-3,
    id="same-outputs",
)
claim(
    "Without its shortcuts, the same weights give very different logits",
    mismatches["without"],
    above=1,
    id="test-has-teeth",
)


# %% [markdown] slideshow={"slide_type": "slide"} id="785fda0d"
# ## 5. Look inside
#
# The stem's 64 kernels each have 7 × 7 weights for each of the three colours, so we can show a kernel as a tiny colour picture. The picture shows the pattern to which that kernel responds most. These are the 24 kernels with the largest weights.

# %% id="12a29196"
def stretched(image):
    """Scaled to the range from 0 to 1, so that it can be shown."""
    return (image - image.min()) / (image.max() - image.min())


kernels = network.conv1.weight.detach()  # (64, 3, 7, 7)
largest = kernels.flatten(1).norm(dim=1).topk(24).indices
plots.photographs([stretched(kernels[k]) for k in largest], [""] * 24, columns=12)


# %% [markdown] slideshow={"slide_type": "slide"} id="eb383b22"
# Nobody designed these. Training found detectors of edges and stripes at many angles, much like the kernel that we wrote by hand, and detectors of spots of colour.
#
# The later kernels have too many channels to draw, but we can look at the feature maps that they make. This function runs the network as far as the end of a given stage.

# %% id="5dc67d38"
def stream_after(last_stage, images):
    x = F.max_pool2d(torch.relu(network.bn1(network.conv1(images))), 3, stride=2, padding=1)
    for stage in [network.layer1, network.layer2, network.layer3, network.layer4][:last_stage]:
        x = stage(x)
    return x[0]  # (channels, height, width), for the first image


# %% slideshow={"slide_type": "slide"} slide_title="The three most varied feature maps of each stage" id="1020fdb8"
maps, map_captions = [], []
for stage_number in [1, 2, 3, 4]:
    stream = stream_after(stage_number, batch).detach()
    most_varied = stream.std(dim=(1, 2)).topk(3).indices
    maps += [stretched(stream[channel]) for channel in most_varied]
    map_captions += [f"layer{stage_number}, {stream.shape[1]} × {stream.shape[2]}"] * 3
plots.photographs(maps, map_captions, columns=6)


# %% [markdown] slideshow={"slide_type": "slide"} id="0c93f464"
# In the first stage you can still recognise the portrait. In the third stage, the three maps light up at the face, the collar and the cap. By the last stage each map has only 7 × 7 positions, and says only roughly where something was found.
#
# How can a 3 × 3 kernel find something as large as a face? A number in the second layer is made from 3 × 3 numbers of the first, and each of those is made from 3 × 3 pixels. The windows overlap, and together they cover 5 × 5 pixels. The part of the photograph on which one number depends is called its **receptive field**, and it grows with every layer. We can measure it with a gradient, since a pixel outside the field has a gradient of exactly zero.

# %% id="010c8909"
def receptive_field(last_stage):
    """True for each pixel on which the middle position of that stage's output depends."""
    pixels = batch.clone().requires_grad_()
    stream = stream_after(last_stage, pixels)
    middle = stream.shape[1] // 2
    [gradient] = torch.autograd.grad(stream[:, middle, middle].sum(), pixels)
    return (gradient[0] != 0).any(dim=0)


# %% [markdown] slideshow={"slide_type": "slide"} id="7123b352"
# > **Predict.** The stem's convolution and its pooling together see 11 pixels across, and after the first stage the receptive field is 43 pixels wide. Each stage has four 3 × 3 convolutions. How wide is the field after the third stage?
# >
# > - **A.** About 45 pixels, since all the kernels are equally small.
# > - **B.** About 105 pixels, since each stage adds another 32.
# > - **C.** Over 200 pixels, which is nearly the whole photograph.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** Each downsampling doubles the distance, in pixels of the photograph, between neighbouring positions. So a later stage widens the field by about twice as much as the stage before it.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="28f4e76f"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "How many pixels of the photograph lie between two neighbours of a 14 × 14 map?"
# - **Likely guess:** B, because every stage has the same number of convolutions.
# - **Change live:** Run `receptive_field(0).any(dim=0).sum()` in a new cell. It measures the stem alone. Can you get that number from the stem's two windows and the first one's stride?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="What one position sees, after each stage" id="85e4ccfd"
fields = {stage: receptive_field(stage) for stage in [1, 2, 3, 4]}
field_widths = {stage: field.any(dim=0).sum().item() for stage, field in fields.items()}
plots.photographs(
    [torch.where(field, square, 1.0) for field in fields.values()],
    [f"layer{stage}: {width} pixels" for stage, width in field_widths.items()],
)

# %% id="0cf7ba80"
claim(
    "After the third stage, one position depends on a part of the photograph over 200 pixels wide",
    field_widths[3],
    above=200,
    id="field-grows",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="a506eaa2"
# A 3 × 3 convolution widens the field by one position on each side. In the first stage, positions lie 4 pixels apart, so the stage adds 4 convolutions × 2 sides × 4 pixels = 32 pixels to the stem's 11. Each later stage doubles the distance between positions, but its first convolution still reads the finer grid of the stage before. So the second stage adds 2 × (4 + 8 + 8 + 8) = 56 pixels, and the third adds 2 × (8 + 16 + 16 + 16) = 112. That makes 11 + 32 + 56 + 112 = 211. By the fourth stage, one position sees the whole photograph.
#
# This is one reason why networks for photographs are deep. Small kernels are cheap, but it takes many layers of them to see a whole object. And lesson 5 showed that many layers need shortcuts in order to train.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer", "lecture"] id="9a425fdd"
# ## What to remember
#
# - A convolution slides a small kernel over an image, and uses the same weights at every position. Each kernel makes one feature map.
# - A ResNet is a stem, stages of residual blocks, and a head. <span class="not-live">From stage to stage the image gets smaller, the channels get more, and the receptive field grows.</span><!-- live: From stage to stage the image gets smaller, and the number of channels grows. -->
# - The shortcut is the identity wherever it can be, and a 1 × 1 projection where the shape changes.
# - Weights load by name and shape alone. To know that a network is right, compare its outputs with those of a reference.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer", "lecture"] id="33a03710"
# ## What these experiments do not show
#
# - How accurate the network is. One photograph is a test of the wiring, and no more.
# - That a plain network could not name photographs. We took the shortcuts out of a network that had been trained with them. The fair test is to train both. In the paper, the two are about level at 18 layers, and the plain one falls behind at 34. <span class="not-live">The next lesson makes such a test.</span>
#
# **To read:** section 3 and table 1 of He, Zhang, Ren and Sun, [Deep Residual Learning for Image Recognition](https://arxiv.org/abs/1512.03385) (2015). The weights are [timm/resnet18.a1_in1k](https://huggingface.co/timm/resnet18.a1_in1k), whose page says how they were trained.
#
# <span class="not-live">**Next:** in [7 · Photographs](07_photographs.ipynb) you train a ResNet yourself.</span><!-- lecture: **Next:** at home you write ResNet-18 yourself, and it names a photograph of your own. -->

# %% [markdown] slideshow={"slide_type": "slide"} id="f11f6fc0"
# ## Going further
#
# ### ResNet-50 and its bottleneck
#
# ResNet-50 has four times as many channels in its stream as ResNet-18, and 3 × 3 convolutions on so many channels would cost too much. So its blocks are **bottlenecks**. A 1 × 1 convolution first reduces the channels to a quarter, the 3 × 3 convolution works on those, and another 1 × 1 convolution restores them. We put the stride on the 3 × 3 convolution, as torchvision does. The original network had it on the first 1 × 1 convolution.

# %% id="2d610013"
plots.diagram_bottleneck()


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="b5a792cf"
# ### Exercise 6.6: build the bottleneck
#
# *8 minutes · medium*
#
# Write the bottleneck from the diagram, with the names that it shows: `conv1` to `conv3`, `bn1` to `bn3`, and `downsample`. The 1 × 1 convolutions need no padding.

# %% tags=["exercise"] id="4b106c79"
class MyBottleneck(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("build-the-bottleneck", MyBottleneck)


# %% slideshow={"slide_type": "slide"} slide_title="The bottleneck block" solves="build-the-bottleneck" tags=["answer"] id="762c68ce"
class Bottleneck(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        narrow = outputs // 4
        self.conv1 = nn.Conv2d(inputs, narrow, 1, bias=False)
        self.conv2 = nn.Conv2d(narrow, narrow, 3, stride, padding=1, bias=False)
        self.conv3 = nn.Conv2d(narrow, outputs, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(narrow), nn.BatchNorm2d(narrow)
        self.bn3 = nn.BatchNorm2d(outputs)
        self.downsample = make_shortcut(inputs, outputs, stride)

    def forward(self, x):
        branch = torch.relu(self.bn1(self.conv1(x)))
        branch = torch.relu(self.bn2(self.conv2(branch)))
        return torch.relu(self.bn3(self.conv3(branch)) + self.downsample(x))


# %% [markdown] slideshow={"slide_type": "slide"} id="f651ba93"
# With that block and more blocks in each stage, the same plan gives ResNet-50. It has almost three times the layers of ResNet-18, and only about twice the weights.

# %% id="3fd74354"
resnet50 = ResNet(Bottleneck, counts=[3, 4, 6, 3], widths=[256, 512, 1024, 2048])
print(f"ResNet-18 has {count_parameters(network):,} parameters.")
print(f"ResNet-50 has {count_parameters(resnet50):,} parameters.")

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="697dc0bb"
# ### Exercise 6.7: what the bottleneck saves
#
# *5 minutes · medium*
#
# On paper: how many weights do the convolutions of `BasicBlock(256, 256)` have? And those of `Bottleneck(256, 256)`? Leave out the BatchNorms.

# %% tags=["exercise"] id="5765d288"
in_basic, in_bottleneck = ..., ...
check("bottleneck-weights", (in_basic, in_bottleneck))

# %% [markdown] slideshow={"slide_type": "slide"} id="248673d8"
# ### The pre-activation block
#
# In the basic block, a ReLU stands on the shortcuts' route after every sum. A year later, the same authors moved each BatchNorm and ReLU in front of its convolution. In this **pre-activation** block, nothing follows the sum, so the block computes exactly $x + F(x)$.

# %% id="45e5699e"
plots.diagram_activation_orders()


# %% [markdown] slideshow={"slide_type": "slide"} id="c7d23c46"
# The order matters little at ordinary depths, and much at extreme ones. These are the test errors that [He and his colleagues](https://arxiv.org/abs/1603.05027) measured on CIFAR-10, the photographs of the next lesson, in per cent.
#
# | | 110 layers | 164 layers | 1,001 layers |
# |:--|--:|--:|--:|
# | a ReLU after the sum | 6.61 | 5.93 | 7.61 |
# | pre-activation | 6.37 | 5.46 | 4.92 |
#
# With a ReLU after each sum, 1,001 layers are worse than 164. With pre-activation they are better. The transformers of Part III use this order too.

# %% [markdown] slideshow={"slide_type": "slide"} id="d86860ec"
# ### A small ResNet that reads your handwriting
#
# Three of your blocks are enough for MNIST's digits. We train this network for one epoch, from one seed.

# %% id="420b9b1d"
class SmallResNet(nn.Module):
    def __init__(self):
        super().__init__()
        first = nn.Conv2d(1, 16, 5, stride=2, padding=2, bias=False)
        self.stem = nn.Sequential(first, nn.BatchNorm2d(16), nn.ReLU())
        self.blocks = nn.Sequential(
            BasicBlock(16, 16, 1), BasicBlock(16, 32, 2), BasicBlock(32, 64, 2)
        )
        self.head = nn.Linear(64, 10)

    def forward(self, images):
        return self.head(self.blocks(self.stem(images)).mean(dim=(2, 3)))


# %% [markdown] slideshow={"slide_type": "slide"} id="2ed9f6cd"
# > **Predict.** Lesson 3 puts three tiny residual blocks on top of a linear classifier. That network gets about 700 of the 10,000 test digits wrong, after four epochs. How many does this network get wrong, after one?
# >
# > - **A.** Fewer than 150.
# > - **B.** About 300.
# > - **C.** About 600.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** The tiny blocks of that classifier work on its ten logits, and never see the image. Convolutions see the strokes themselves, and recognise a stroke wherever it lies.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="70fe3c50"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** Take the vote while the next cell runs. It is the lesson's longest.
# - **Likely guess:** B, because the network is small, and one epoch is little.
# - **Change live:** Nothing: run this one before class.
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="One epoch on MNIST" id="511dc75f"
def one_cycle(optimizer, steps):
    return OneCycleLR(optimizer, 0.01, total_steps=steps)


train_set, test_set = load_mnist()
[SEED] = seeds(1)
torch.manual_seed(SEED)
resnet = SmallResNet()
train(resnet, train_set, epochs=1, schedule=one_cycle, seed=SEED)

predictions = evaluate(resnet.cpu(), test_set).predictions
mistakes = (predictions != test_set.labels).sum().item()
print(f"It has {count_parameters(resnet):,} parameters, and makes {mistakes} mistakes.")

# %% id="57dfa948"
claim(
    "After one epoch, the small ResNet gets fewer than 150 of the 10,000 test digits wrong",
    mistakes,
    below=150,
    id="ninety-nine",
)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="9c5428ad"
# ### Playground: draw a digit
#
# Draw in the black square. MNIST's digits were scaled to fit a 20 × 20 box, and centred by their ink. The playground does the same to yours.
#
# 1. Draw a small digit in a corner, and switch *centre and scale* off. What has the network really learned?
# 2. Turn a 3 into an 8, or a 1 into a 7, one short stroke at a time. When does it change its mind?
# 3. Draw a letter, or a scribble. Does it ever say "I don't know"?

# %% tags=["playground"] id="30590764"
playgrounds.drawing_pad(resnet)

# %% [markdown] slideshow={"slide_type": "slide"} id="8dc5a1ac"
# ### Scoring in training mode
#
# A new model is in training mode, and stays there until you call `.eval()`. In that mode, BatchNorm uses the statistics of the batch that it is given. Forgetting the call is one of the most common bugs with ResNets, so let us make it on purpose.

# %% id="e4425d09"
test_images, test_labels = test_set[:]


@torch.no_grad()
def accuracy_of(model, rows):
    batches = progress_bar(rows.split(100), "scoring")
    hits = [model(test_images[each]).argmax(dim=1) == test_labels[each] for each in batches]
    return 100 * torch.cat(hits).float().mean().item()


torch.manual_seed(SEED)
shuffled, by_label = torch.randperm(len(test_labels)), test_labels.argsort(stable=True)

# %% [markdown] slideshow={"slide_type": "slide"} id="8908d604"
# > **Predict.** We score it in *training* mode, under `torch.no_grad()`. First the test set is shuffled. Then it is sorted, so that a batch holds only one kind of digit. When does the accuracy fall badly?
# >
# > - **A.** Only when it is shuffled.
# > - **B.** Only when it is sorted.
# > - **C.** Both times.
# > - **D.** Neither time.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** That is what makes the bug dangerous. A shuffled batch has nearly the usual statistics, so your test passes. In a batch of only sevens, BatchNorm subtracts the mean, and with it what makes them sevens.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="35d6129e"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What is the mean of a batch of sevens?"
# - **Likely guess:** D, because the network did all of its learning in that mode.
# - **Change live:** Change `rows.split(100)` to `rows.split(10)`. Does the bug still hide in shuffled batches of ten?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Accuracy in per cent, on shuffled and on sorted batches" id="d5032b8b"
careful, careless = copy.deepcopy(resnet).eval(), copy.deepcopy(resnet).train()
right_mode = {"shuffled": accuracy_of(careful, shuffled), "sorted": accuracy_of(careful, by_label)}
wrong_mode = {
    "shuffled": accuracy_of(careless, shuffled),
    "sorted": accuracy_of(careless, by_label),
}
afterwards = accuracy_of(careless.eval(), shuffled)

by_mode = {"evaluation mode": right_mode, "training mode": wrong_mode}
by_mode["evaluation mode, afterwards"] = [afterwards, None]
show_table(["shuffled", "sorted"], by_mode, ".1f")

# %% id="4d000baa"
claim(
    "In training mode, sorting the test set lowers the accuracy by more than 50 points",
    wrong_mode["shuffled"] - wrong_mode["sorted"],
    above=50,
    id="bug-shows",
)
claim(
    "Back in evaluation mode, the network is less accurate than it was before the mistake",
    right_mode["shuffled"] - afterwards,
    above=0.5,
    id="bug-lasts",
)


# %% [markdown] tags=["answer"] id="6afa1a7b"
# No weight changed, and yet the last row is worse. BatchNorm's running averages are updated in the *forward* pass, which `torch.no_grad()` does not stop. They now describe the last digits that went through, the nines.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="9cd4a61b"
# ### Exercise 6.8: score in any mode
#
# *5 minutes · medium*
#
# Return a model's logits for `images`, as evaluation mode gives them. Your function may be called in the middle of training, or after it, so leave the model exactly as you found it. `model.training` says which mode it is in.

# %% tags=["exercise"] id="859bf6b6"
def my_scores(model, images):
    return ...


check("scores-in-any-mode", my_scores)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="5b3055e4"
# ### Exercise 6.9: where does the answer come from?
#
# *15 minutes · open investigation*
#
# Find out which part of a photograph gives ResNet-18 its answer. Cover one patch of `square` at a time with grey, as in `covered[:, 0:56, 0:56] = 0.5` on a copy, and see with `best_answers` how the probability of the best answer changes. Then try a photograph of your own.
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# On the portrait, the answer "suit" comes from the jacket. Covering the lower left quarter takes its probability from 20% to 4%, while covering the upper left quarter *raises* it, because the probabilities add up to 1 and its rivals lose their evidence. No small patch removes the answer, since the evidence is spread out. A good answer tries more than one size of patch, and notices that a grey square is itself something that the network may never have seen.
#
# </details>

# %% tags=["exercise"] id="62af6120"
# Your experiment goes here.
