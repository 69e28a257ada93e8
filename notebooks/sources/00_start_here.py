# ---
# jupyter:
#   skiplab:
#     finding: What happened in 2015, what you will make, and how to use the workbook
#     part: 0
#     question: How does this course work?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="8134b5cd"
# # 0 · Start here
#
# In 2015, everyone who worked on recognising photographs believed that deeper networks were better. The yearly ImageNet competition had been won with 8 layers in 2012, and with 22 in 2014. But there the progress stopped. When Kaiming He and three colleagues stacked up more layers, their networks got *worse*, and nobody could say why.
#
# Their remedy was a change of a few characters:
#
# ```python
# x = layer(x)        # a plain layer replaces its input
# x = layer(x) + x    # a residual layer adds to its input
# ```
#
# The `+ x` is called a **shortcut**, and a network that has shortcuts is a **residual network**, or **ResNet**. With shortcuts, the four trained a network of 152 layers, and won that year's competition. Today there are shortcuts in nearly every large network, including the language models that you can chat with.
#
# This course asks **why so small a change does so much**. **It takes** about 25 minutes to work through this first lesson.

# %% slideshow={"slide_type": "skip"} id="5b6c686f"
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Subset

from skiplab import claim, evaluate, get_device, load_mnist, playgrounds, plots, progress_bar
from skiplab import seeds, train_seeds, workbook

# %% [markdown] slideshow={"slide_type": "slide"} id="6ae27f6d"
# ## 1. What you will make
#
# **A network that names photographs.** In lesson 6 you write ResNet-18, one of the networks of Kaiming He's team, and load published weights into it. Then you give it a photograph of your own. Here are its five best guesses, out of 1,000 names, for a portrait of the computer scientist Grace Hopper. (None of its names is "person", so it names her clothes.) In lesson 7 you train a ResNet yourself.

# %% id="5b103921"
plots.diagram_named_photograph()

# %% [markdown] slideshow={"slide_type": "slide"} id="26edc22a"
# **A model that writes English.** In lessons 9 and 10 you write a small GPT, the kind of network behind today's chatbots, and train it on Jane Austen's novels. It starts with no idea of what a word is. A few minutes later, ours continued "She was" like this:
#
# ```text
# She was not her ready proposed by the news voice. He had distressed
# in a residence in intention to did the subject in the prospect of hand
# ```
#
# Then you take the shortcuts out of each network, and watch it fail. Everything runs on a laptop, with no GPU.
#
# **You need** basic PyTorch (tensors, `nn.Linear`, `nn.Module`, a training loop), matrix products and the chain rule. If PyTorch is new to you, start with its own [Learn the Basics](https://pytorch.org/tutorials/beginner/basics/intro.html).

# %% [markdown] slideshow={"slide_type": "slide"} id="bb6d02f8"
# The whole course has twenty lessons, and section 5 lists them. If you have less time, take one of these **two short routes**. Each is five or six hours of work, and each makes sense by itself.
#
# | If you care most about | Take the lessons | You end with |
# |:--|:--|:--|
# | vision | 0, 1, 2, 5, 6 and 7 | a ResNet that you have trained on colour photographs |
# | language | 0, 1, 2, 9 and 10 | a GPT that you have trained to write |
#
# After either route, lesson 19 gives the course's answer on one page.

# %% [markdown] slideshow={"slide_type": "skip"} tags=["playground"] id="3c9d1e72"
# ### Playground: see it happen
#
# You can watch the problem of 2015 right now. In this playground, two networks of 32 blocks are given points that lie on two spirals. They learn to say which spiral a point belongs to. A **block** is a small piece of a network, which is repeated to make it deep. The two start from the same weights, and only the residual one has shortcuts. The background's colour shows which spiral a network would answer at each place.
#
# To start it in a notebook, run all the code cells from the top down to the one below. To run a cell, click it and press **Shift+Enter**.
#
# 1. Which of the two networks learns the spirals?
# 2. Lower the depth to 4. Does the plain network still fail?
# 3. Go back to 32, and try other learning rates. Was the plain network's rate just badly chosen?
#
# You need not understand the other controls and charts yet. The course explains each of them.

# %% slideshow={"slide_type": "skip"} tags=["playground"] id="e57a40b6"
playgrounds.two_networks()

# %% [markdown] slideshow={"slide_type": "slide"} id="0720b3a4"
# ## 2. How to use a notebook
#
# A notebook is a column of *cells*, which hold text or code. Click a cell and press **Shift+Enter** to run it and move on. Go from the top, since each cell needs those above it. `[*]` beside a cell means that it is still running.
#
# If you have not done so yet, run the code cells above. The imports take a few seconds, while PyTorch loads. `skiplab` is the course's package of helpers, for chores such as loading data and drawing.

# %% [markdown] slideshow={"slide_type": "slide"} id="0270f4af"
# | If | Then |
# |:--|:--|
# | you want to stop for today | Save with **Ctrl+S** (**Cmd+S** on a Mac). `python start.py` brings you back to that lesson. |
# | you come back, or get a `NameError` | Python has forgotten everything, though your results still show. Click the cell where you were, and choose *Run → Run All Above Selected Cell*. |
# | you changed a cell | Run it, and then the cells below it that use it. |
# | a cell takes too long | Press the ■ button. The red `KeyboardInterrupt` that follows does no harm. |
# | you have wrecked a lesson | Run `python start.py reset 3` in a terminal, with that lesson's number. You get a fresh one, and your old one is kept in the folder `earlier`. |
# | text turns into `#` and `*` signs | You opened it for editing. Press **Shift+Enter**. |
# | the first cell fails | Run `python start.py doctor` in a terminal. |

# %% [markdown] slideshow={"slide_type": "skip"} id="91f0c3ad"
# **On Colab** there is no `start.py`. Save a copy in your Drive before you begin, and use *Runtime → Run before* when you come back. For a fresh lesson, open it from the course's book again.

# %% [markdown] slideshow={"slide_type": "slide"} id="b6470f3b"
# ## 3. Guess, then run
#
# You learn more from an experiment if you have said beforehand what you expect. So most experiments in this course begin with a prediction. Let us try one.
#
# Our data is **MNIST**: small grey pictures of handwritten digits, each with its label. Networks learn from the *training set*. The *test set* is kept back, so that we can see how well a network does on digits that it has never met.

# %% tags=["nbval-check-output"] id="3b4d26d9"
train_set, test_set = load_mnist()
print(f"{len(train_set):,} training images and {len(test_set):,} test images")

# %% slideshow={"slide_type": "slide"} slide_title="Ten of the training images" id="37242716"
print("Training will run on:", get_device())
plots.digit_rows({"digits": train_set[:10]})


# %% [markdown] slideshow={"slide_type": "slide"} id="1b342c93"
# The simplest classifier is one `Linear` layer, from an image's 784 pixels to ten numbers, one for each digit. These raw outputs are called **logits**. The classifier's answer is the digit with the highest logit.
#
# In your own copy of a lesson, the cell under each question takes your letter. After the experiment comes a cell that calls `workbook.result`, and tells you what happened. That cell waits until you have guessed, so that you cannot see an answer by accident. If you would rather not guess, write `skip` in place of a letter.

# %% [markdown] id="5489bc8a"
# > **Predict.** After one *epoch* (one pass through the training set), what share of the test images does this classifier get right?
# >
# > - **A.** About 30%.
# > - **B.** About 60%.
# > - **C.** About 90%.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** The layer knows nothing of strokes or loops. But these digits are centred and of one size, so which pixels are inked already tells a lot.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="350a8492"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** Take a show of hands for each of the three numbers.
# - **Likely guess:** B, the safe middle.
# - **Change live:** Change `accuracies_after(epochs=1)` to `accuracies_after(epochs=0)`, and run the cells again. See what a claim looks like when it does not hold.
#
# </details>

# %% [markdown] slideshow={"slide_type": "slide"} id="b682d608"
# Training involves chance, because the starting weights and the order of the examples are random. A **seed** is a number that fixes those random draws. One run could be lucky, so we train five networks, from five seeds. The helper `train_seeds` does that, and `evaluate` scores them.
#
# A result also needs a **control**: the same experiment, without the thing that we are testing. Here we test what training does, so the control is the same five networks with no training.

# %% id="df9001db"
def linear_classifier():
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 10))  # Flatten lines up the 28 × 28 pixels


SEEDS = seeds(5)


def accuracies_after(epochs):
    models, _ = train_seeds(linear_classifier, train_set, epochs, seeds=SEEDS)
    return [100 * result.accuracy for result in evaluate(models, test_set)]


# %% slideshow={"slide_type": "slide"} slide_title="Each dot is one seed's accuracy" id="0dfe1a52"
untrained = accuracies_after(epochs=0)
one_epoch = accuracies_after(epochs=1)
plots.dots({"untrained": untrained, "one epoch": one_epoch}, "test accuracy, %")

# %% id="51e1ca7a"
claim(
    "After one epoch, a single linear layer gets between 88% and 92% of the test digits right",
    one_epoch,
    above=88,
    below=92,
    id="linear-90",
)


# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="43f7330b"
# Each mark in the chart is one seed. The numbers on the right are their mean ± their **standard deviation**, which is their typical distance from that mean. Remember this result: a deep network that scores 90% on MNIST has done no better than one layer.
#
# The box with the tick is a **claim**. It checks one of our sentences against the numbers that you have just measured. We chose its bounds, here 88 and 92, after running the experiment ourselves. So a claim is not a proof. It tells you whether your run agrees with our text.

# %% [markdown] slideshow={"slide_type": "slide"} id="fa19f564"
# ## 4. What the helpers do
#
# There is nothing special inside those two helpers. Here is the same work in plain PyTorch, so that you know what they stand for. This function sets the seed, builds a network, and trains it for one epoch. A `DataLoader` hands out the examples in shuffled *batches* of 128. To save time, we use only 10,000 digits, and a higher learning rate.

# %% id="2dfbb677"
def trained_from(seed):
    torch.manual_seed(seed)  # fixes the starting weights, and the order of the examples
    model = linear_classifier()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    batches = DataLoader(Subset(train_set, range(10_000)), batch_size=128, shuffle=True)
    for images, labels in batches:
        loss = F.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


# %% [markdown] slideshow={"slide_type": "slide"} id="257c1f95"
# The second function does what `evaluate` does. It counts the right answers on the test set, and changes no weights.

# %% id="0c34f883"
@torch.no_grad()  # we do not train here, so we need no gradients
def accuracy_of(model):
    model.eval()  # some layers behave differently in training and in evaluation
    right = 0
    for images, labels in DataLoader(test_set, batch_size=1000):
        answers = model(images).argmax(dim=1)
        right += (answers == labels).sum().item()
    return 100 * right / len(test_set)


# %% [markdown] slideshow={"slide_type": "slide"} id="f82f9696"
# > **Predict.** We run these two functions for five seeds. The code and the data are the same each time. How far apart will the best and the worst accuracy be?
# >
# > - **A.** Not at all: they will be equal.
# > - **B.** Up to a few percentage points.
# > - **C.** More than ten percentage points.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** Each seed starts from other weights and meets the digits in another order, so each ends with slightly different weights.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="46b7c8de"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What differs between the five runs?"
# - **Likely guess:** B, after the last chart.
# - **Change live:** Change `torch.manual_seed(seed)` to `torch.manual_seed(7)`. Every run now has the same seed. What happens to the five marks?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The loop over the seeds" id="694eb66b"
by_hand = []
for seed in progress_bar(SEEDS, "seeds"):
    by_hand.append(accuracy_of(trained_from(seed)))
plots.dots({"our own loop": by_hand}, "test accuracy, %")

# %% id="56bb90e7"
claim(
    "The best seed beats the worst seed, but by less than 4 percentage points",
    max(by_hand) - min(by_hand),
    above=0,
    below=4,
    measuring="the best accuracy minus the worst",
    id="seeds-differ",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="74f8a739"
# So if one design beats another by a fraction of a point in a single run, that may be pure luck. This is why the course trains several seeds wherever the time allows. From now on we leave that loop to `train_seeds`. It trains all the seeds side by side, which is several times faster.

# %% [markdown] slideshow={"slide_type": "slide"} table_of_part=1 id="5ff6387e"
# ## 5. The map
#
# **Part I gives the idea, and is the core of the course.** Take it in order.
#
# | Lesson | Its question | Minutes |
# |:--|:--|--:|
# | [1 · Residual layers](01_residual_layers.ipynb) | How can we add a layer and be sure to lose nothing? | 50 |
# | [2 · The residual block](02_residual_mlp.ipynb) | How do we write one, how does it learn, and how does it go wrong? | 45 |
# | [3 · Stacking on MNIST](03_stacking_on_mnist.ipynb) | What does a trained classifier gain from added blocks? | 40 |
# | [4 · Distant identity](04_distant_identity.ipynb) | Can twenty layers learn to copy their input? | 55 |
#
# Each of these lessons has **exercises**. Put your answer in place of the `...`, and `check` tells you what is wrong with it, if anything. It also offers hints, and tells you how to see our solution. You can never get stuck: if a lesson needs what you were asked to write, it goes on with your code when that has passed its check, and otherwise with ours. Each lesson also has a **playground**, which is a picture with sliders. Some end with optional extras, under "Going further". The minutes leave out those extras, and the lines marked "Try this".

# %% [markdown] slideshow={"slide_type": "slide"} table_of_part=2 id="53c7d3a1"
# **Part II leads to real ResNets.** It shows the problem that shortcuts were invented to solve, and then you build the network that solved it, and train it on photographs. Take it in order too. Lessons 6 and 7 each download something once, so they need the internet the first time.
#
# | Lesson | Its question | Minutes |
# |:--|:--|--:|
# | [5 · Degradation](05_degradation.ipynb) | Why can a deeper network be a worse one? | 50 |
# | [6 · Convolutional ResNets](06_convolutional_resnets.ipynb) | How do a few blocks become a network that names photographs? | 75 |
# | [7 · Photographs](07_photographs.ipynb) | How do you train a ResNet of your own? | 110 |
# | [8 · Debugging](08_debugging.ipynb) | Why will my network not train? | 90 |

# %% [markdown] slideshow={"slide_type": "slide"} table_of_part=3 id="e3cb3d69"
# **Part III leads to language models,** whose transformers are residual networks too. You can begin it straight after lesson 2. Take it in order, because each lesson runs on the code that you wrote in the ones before. Lesson 11 downloads a model.
#
# | Lesson | Its question | Minutes |
# |:--|:--|--:|
# | [9 · The residual stream](09_the_residual_stream.ipynb) | What do shortcuts do for a transformer? | 90 |
# | [10 · A language model](10_a_language_model.ipynb) | Can your transformer learn to write? | 100 |
# | [11 · In the wild](11_in_the_wild.ipynb) | What goes on in the stream of a real language model? | 55 |
# | [12 · Start at zero](12_start_at_zero.ipynb) | How can we change a trained network, and still keep the original? | 60 |

# %% [markdown] slideshow={"slide_type": "slide"} table_of_part=4 id="4f570b27"
# **Part IV takes closer looks,** at one idea each. After lessons 1 to 5, take those that you like, in any order. Lesson 18 also builds on lesson 6.
#
# | Lesson | Its question | Minutes |
# |:--|:--|--:|
# | [13 · Gradients](13_gradients.ipynb) | How can a gradient of the right size be useless? | 40 |
# | [14 · A thousand layers](14_a_thousand_layers.ipynb) | What does great depth need, besides shortcuts? | 60 |
# | [15 · Paths and lesions](15_paths_and_lesions.ipynb) | What happens if we take a trained network apart? | 55 |
# | [16 · Loss landscapes](16_loss_landscapes.ipynb) | What does the loss look like, and can we trust the picture? | 50 |
# | [17 · Residual flows](17_residual_flows.ipynb) | What if depth is time? | 50 |
# | [18 · Other shortcuts](18_other_shortcuts.ipynb) | Where else does the shortcut turn up? | 70 |

# %% [markdown] slideshow={"slide_type": "slide"} table_of_part=5 id="2a69588c"
# **The last lesson** joins all that you have found into one answer. It also guides you through three papers, and suggests projects.
#
# | Lesson | Its question | Minutes |
# |:--|:--|--:|
# | [19 · Why shortcuts work](19_why_shortcuts_work.ipynb) | What is the answer, and what is still open? | 25 |

# %% [markdown] slideshow={"slide_type": "slide"} id="20121266"
# **Your progress.** The next cell reads your saved notebooks, so save first. In a terminal, `python start.py progress` shows the same.

# %% id="75fcc8f2"
workbook.progress()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="1df5a639"
# ## What to remember
#
# - A residual layer adds its result to its input. That small change made very deep networks trainable.
# - Make a guess before you run an experiment.
# - A result needs a control, and several seeds.
# - A claim that holds shows one thing, in one setting. So each lesson ends by saying what its experiments do *not* show.
#
# **Next:** [1 · Residual layers](01_residual_layers.ipynb).
