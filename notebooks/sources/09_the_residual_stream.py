# ---
# jupyter:
#   skiplab:
#     finding: How to write a transformer, and how its layers work together through
#       their shortcuts on a task that one layer fails
#     part: 3
#     question: What do shortcuts do for a transformer?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="92e94a83"
# # 9 · The residual stream
#
# **What do shortcuts do for a transformer?**
#
# Today's language models are transformers, and a transformer is a residual network. In this lesson you write one. You then find out what it takes to solve a simple task perfectly. Last, you look inside, and catch one layer leaving a message that another layer reads. The next three lessons all run on the code that you write here.
#
# **Afterwards you can** write masked attention and a transformer block, read an attention map, and test an explanation by changing what a layer outputs.
#
# **It builds on** the residual layer of lessons [1](01_residual_layers.ipynb) and [2](02_residual_mlp.ipynb). We write that layer as papers do, $x + F(x)$, where the branch $F$ is lesson 1's $M$. You need not know transformers. **It takes** about 90 minutes, with the exercises.

# %% slideshow={"slide_type": "skip"} id="fadbcec7"
from functools import partial
from string import ascii_uppercase

import torch
import torch.nn.functional as F
from torch import nn

from skiplab import check, claim, count_parameters, get_device, live_losses, playgrounds, plots
from skiplab import seeds
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} id="7d353ff6"
# ## 1. A task: recall
#
# A novel introduces a Mr. Woodhouse. Some lines later you read as far as "Mr. Wood…", and you know what comes next. You looked back for the same words, and copied what followed them. Language models learn this trick, and we will study it in its simplest form.
#
# Each of our sequences is a random cycle of 6 to 16 different letters, repeated. The pieces of a sequence are called **tokens**. Here a token is one letter, stored as a number from 0 to 25.

# %% id="fcf4530a"
DEVICE = get_device()  # a GPU if you have one, and otherwise the CPU
SEEDS = seeds(3)


def make_sequences(count):
    shuffled_alphabets = torch.rand(count, 26).argsort(dim=1)
    cycle_lengths = torch.randint(6, 17, (count, 1))
    places_in_cycle = torch.arange(33) % cycle_lengths
    sequences = shuffled_alphabets.gather(1, places_in_cycle)  # the letters at those places
    return sequences.to(DEVICE)  # (count, 33)


def spelled(tokens):
    return "".join(ascii_uppercase[token] for token in tokens.tolist())


# %% slideshow={"slide_type": "slide"} slide_title="Four sequences" id="200766fa"
torch.manual_seed(1000)
test_sequences = make_sequences(500)
for sequence in test_sequences[:4]:
    print(spelled(sequence))

# %% [markdown] id="81971e40"
# At every place, the network must predict the next letter from the letters so far. We score only the second half of each sequence, where the cycle has certainly begun to repeat, so 100% is possible. Every batch has new cycles, so learning them by heart is no use. The network has to learn the *rule*: find an earlier place where the current letter occurred, and answer with the letter that came after it.

# %% [markdown] slideshow={"slide_type": "slide"} id="b36d9934"
# ## 2. Attention
#
# A transformer keeps a vector for each token. The vector's length is the network's **width**. An MLP can work on one such vector, but for our task, a token must also read from other tokens. **Attention** does that. It is like looking something up in a dictionary, except that every entry can match a little. Each token makes three vectors from its own.
#
# | Vector | It says | In our task it might say |
# |:--|:--|:--|
# | the **query**, $q$ | what the token is looking for | "I want the letter that came after a K." |
# | the **key**, $k$ | what the token can be found by | "I came after a K." |
# | the **value**, $v$ | what the token hands over when it is found | "I am an R." |

# %% [markdown] slideshow={"slide_type": "slide"} id="1774466a"
# Token $i$ takes the dot product of its query with the key of each token $j$. That gives a **score**, which is high where the two vectors match. **Softmax** turns the scores into **attention weights**, which are positive and add up to 1: it takes $e$ to the power of each score, and divides by the sum. The token then receives the weighted mean of the values.
#
# $$a_{ij} = \operatorname{softmax}_j\!\left(\frac{q_i \cdot k_j}{\sqrt{d}}\right), \qquad \text{output}_i = \sum_j a_{ij}\, v_j$$
#
# Here $d$ is the number of entries in a query. A dot product of $d$ random entries has a size of about $\sqrt{d}$, so the division keeps the scores moderate. **An example,** with single numbers for values:

# %% id="f56f39ba"
plots.diagram_attention()

# %% [markdown] slideshow={"slide_type": "slide"} id="ee5bf9b1"
# We predict the next letter at all places at once, so one thing must be forbidden. A token may not read the tokens *after* it, because the next one is the answer. The **causal mask** sets those scores to minus infinity, which softmax turns into a weight of exactly 0. Here are four tokens whose scores are all equal. Each row holds the attention weights of one token.

# %% tags=["nbval-check-output"] id="36d421a0"
equal_scores = torch.zeros(4, 4)
above_diagonal = torch.ones(4, 4, dtype=torch.bool).triu(diagonal=1)
print(equal_scores.masked_fill(above_diagonal, -torch.inf).softmax(dim=-1))

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="4184eaea"
# ### Exercise 9.1: write masked attention
#
# *12 minutes · medium*
#
# `queries`, `keys` and `values` each have the shape (batch, heads, tokens, size). We come to heads next, and for now they are only a second batch axis. Return the weighted means of the values, as in the formula, with the causal mask.
#
# The operator `@` multiplies the matrices in the last two axes, and treats all earlier axes as a batch. Make your mask with `device=queries.device`, so that your code runs on a GPU too. Once your function passes its check, the rest of the lesson uses it in place of ours.


# %% tags=["exercise"] id="eb409a01"
def my_attend(queries, keys, values):
    return ...


check("masked-attention", my_attend)


# %% slideshow={"slide_type": "slide"} slide_title="Masked attention" solves="masked-attention" tags=["answer"] id="4f4ca53f"
def attend(queries, keys, values):
    tokens, size = queries.shape[-2:]
    scores = queries @ keys.transpose(-2, -1) / size**0.5
    is_later = torch.ones(tokens, tokens, dtype=torch.bool, device=scores.device).triu(diagonal=1)
    weights = scores.masked_fill(is_later, -torch.inf).softmax(dim=-1)
    return weights @ values


# %% [markdown] slideshow={"slide_type": "slide"} id="0f186a36"
# Where do the three vectors come from? One `Linear`, which we call `project`, makes all of them at once from the token's own vector, so its output is three times as wide. `chunk(3, dim=-1)` then cuts that output into three equal parts along its last axis.
#
# One query lets a token look for one thing. To let it look for several things at once, we cut each query, key and value into equal parts, and run attention on each part by itself. Each of these smaller attentions is a **head**. Their outputs are joined again, and a last `Linear` mixes them. With a width of 32 and 2 heads, the shapes are these.
#
# | Step | Shape |
# |:--|:--|
# | the input, `x` | (batch, tokens, 32) |
# | after `project` | (batch, tokens, 96) |
# | cut into queries, keys and values, in that order | three of (batch, tokens, 32) |
# | each cut into heads | (batch, tokens, 2, 16) |
# | with two axes swapped, into and out of `attend` | (batch, 2, tokens, 16) |
# | swapped back and joined, into and out of `out` | (batch, tokens, 32) |

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="8778b5df"
# ### Exercise 9.2: give it heads
#
# *15 minutes · hard*
#
# Write the layer in that table, for any width and number of heads. It has two `nn.Linear` layers, called `self.project` and `self.out`. You will need `chunk`, `reshape`, and `transpose(1, 2)`, which swaps axes 1 and 2. A `reshape` cannot swap axes: it keeps the numbers in their order.
#
# The layer is *given* the function `attend`. Keep that function, and call it once in `forward`. In lesson 10, you will hand the same class other versions of `attend`.


# %% tags=["exercise"] id="df3d72a9"
class MyAttention(nn.Module):
    def __init__(self, width, heads, attend):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("attention-heads", MyAttention)


# %% slideshow={"slide_type": "slide"} slide_title="Attention with several heads" solves="attention-heads" tags=["answer"] id="fe54413b"
class Attention(nn.Module):
    def __init__(self, width, heads, attend):
        super().__init__()
        self.heads, self.attend = heads, attend
        self.project = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x):
        batch, tokens, width = x.shape
        parts = self.project(x).chunk(3, dim=-1)  # each (batch, tokens, width)
        parts = tuple(part.reshape(batch, tokens, self.heads, -1) for part in parts)
        queries, keys, values = (part.transpose(1, 2) for part in parts)
        mixed = self.attend(queries, keys, values)  # (batch, heads, tokens, width / heads)
        return self.out(mixed.transpose(1, 2).reshape(batch, tokens, width))


# %% [markdown] slideshow={"slide_type": "slide"} id="be3da379"
# ## 3. The transformer block
#
# Attention takes means, and taking means makes things alike. Before training, the attention weights are nearly equal, so all tokens receive much the same vector. If that vector *replaced* each token's own, the tokens would soon forget which letters they were. Here is the smallest possible example.

# %% [markdown] tags=["exercise"] id="7bb3bfe8"
# ### Exercise 9.3: averaging on paper
#
# *3 minutes · easy*
#
# Two tokens hold the numbers 2 and 6, and each token's value is just its own number. An attention layer with no mask gives both tokens equal attention weights. How far apart are the two tokens after that layer with no shortcut? And with one?

# %% tags=["exercise"] id="d1640626"
apart_without, apart_with = ..., ...
check("average-two-tokens", (apart_without, apart_with))

# %% [markdown] slideshow={"slide_type": "slide"} id="de75f1bb"
# A **transformer block** is two residual layers. The branch of the first is attention, which moves information between tokens. The branch of the second is an MLP, which works on each token by itself.
#
# Each branch reads its input through a **LayerNorm**, or *norm* for short, which has nothing to do with the norm of a vector. It subtracts the mean of a token's vector from each entry, and divides by the standard deviation, so that (2, 6) becomes (−1, 1). (For this standard deviation, layers divide by $n$, and not by $n - 1$.) A learned weight and bias follow. The branch then gets inputs of a steady size, however large `x` has grown. We use the upper design, **pre-norm**, and return to the lower one in section 6.

# %% id="f00db9f2"
plots.diagram_transformer_block()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f3784a74"
# ### Exercise 9.4: write the block
#
# *6 minutes · easy*
#
# Write the pre-norm block. You are given its two branches. Keep them as `self.attention` and `self.mlp`, and make an `nn.LayerNorm` for each, called `self.norm1` and `self.norm2`. Your `forward` needs two lines and a `return`. You will meet those two lines in the code of nearly every language model.


# %% tags=["exercise"] id="f520757d"
class MyBlock(nn.Module):
    def __init__(self, attention, mlp, width):
        super().__init__()
        ...

    def forward(self, x):
        return ...


check("transformer-block", MyBlock)


# %% slideshow={"slide_type": "slide"} slide_title="The transformer block" solves="transformer-block" tags=["answer"] id="21183fcc"
class Block(nn.Module):
    def __init__(self, attention, mlp, width):
        super().__init__()
        self.norm1, self.attention = nn.LayerNorm(width), attention
        self.norm2, self.mlp = nn.LayerNorm(width), mlp

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% [markdown] id="ed2b7ad8"
# Nothing in this block replaces `x`. Each branch reads it, and adds something to it. So `x` is like a notepad that is passed from layer to layer, on which anyone may write. It is lesson 1's **residual stream**, and each token has its own.

# %% [markdown] slideshow={"slide_type": "slide"} id="4e8dc903"
# The stream starts as the sum of two learned vectors. One stands for the letter, and is called its **embedding**. The other stands for the letter's place, since a dot product cannot otherwise tell near tokens from far ones. `nn.Embedding` is a table of such vectors. At the end, a `Linear` turns each token's stream into 26 **logits**, which are scores for the next letter. This last layer is called the network's head, and has nothing to do with the heads of attention.


# %% id="c98a42dd"
class Transformer(nn.Module):
    def __init__(self, depth=2, width=32, heads=2, block=Block):
        super().__init__()
        self.embedding, self.positions = nn.Embedding(26, width), nn.Embedding(32, width)
        self.blocks = nn.Sequential()
        for _ in range(depth):
            mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
            self.blocks.append(block(Attention(width, heads, attend), mlp, width))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, 26, bias=False)

    def first_stream(self, tokens):  # from (batch, tokens) to (batch, tokens, width)
        return self.embedding(tokens) + self.positions.weight[: tokens.shape[1]]

    def forward(self, tokens):
        return self.head(self.norm(self.blocks(self.first_stream(tokens))))


# %% [markdown] slideshow={"slide_type": "slide"} id="76b9f484"
# ## 4. One block, or two?
#
# The network gets the first 32 letters of a sequence. Its targets are the same letters, moved by one place. Softmax turns its logits into probabilities, and the loss is the **cross-entropy**: $-\ln p$, where $p$ is the probability that it gave to the right letter. Guessing among 26 letters has a loss of $\ln 26 = 3.26$, and a sure, right answer has a loss of 0.


# %% id="d7c2a23c"
def scored_logits(model, sequences):
    return model(sequences[:, :-1])[:, 16:]  # the predictions for sequences[:, 17:]


def recall_loss(model, sequences):
    logits, targets = scored_logits(model, sequences), sequences[:, 17:]
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


@torch.no_grad()
def accuracy_of(model):
    answers = scored_logits(model, test_sequences).argmax(dim=-1)
    return 100 * (answers == test_sequences[:, 17:]).float().mean().item()


# %% [markdown] slideshow={"slide_type": "slide"} id="e6cfe444"
# We train with the optimizer Adam, for 400 steps. (Its `betas` say how slowly it forgets old gradients, and ours are usual for transformers.) `LambdaLR` multiplies the learning rate by what our function returns. The rate climbs from near zero during the first steps, which is called a **warm-up**, and falls to zero in the last quarter. `live_losses` gives a list that draws the losses while we append them.


# %% id="d3063eeb"
def trained(build, seed, rate=0.01, warm_up=30, steps=400):
    torch.manual_seed(seed)
    model = build().to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), rate, betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1, 4 * (1 - step / steps))
    )
    with live_losses(steps) as losses:
        for _ in range(steps):
            loss = recall_loss(model, make_sequences(32))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
    return model, [part.mean().item() for part in torch.tensor(losses).split(10)]


# %% [markdown] slideshow={"slide_type": "slide"} id="bad09856"
# We compare three designs, each from three seeds. The first has two blocks. The second has one block, but it is four times as wide and has eight heads, which gives it seven times as many weights. The third is the first with its shortcuts taken out. We tried four learning rates for each design beforehand, and each gets its best. (`partial(f, a=1)` is the function `f` with `a` already filled in.)


# %% id="71639b7c"
class PlainBlock(Block):
    def forward(self, x):
        x = self.attention(self.norm1(x))
        x = self.mlp(self.norm2(x))
        return x


def three_runs(build, **settings):
    models, losses = zip(*[trained(build, seed, **settings) for seed in SEEDS], strict=True)
    accuracies = torch.tensor([accuracy_of(model) for model in models])
    print(f"Trained three networks with {count_parameters(models[0]):,} weights each.")
    return {"models": models, "losses": losses, "accuracy": accuracies}


# %% [markdown] slideshow={"slide_type": "slide"} id="84932bc6"
# > **Predict.** Which of the three designs get more than half of the letters right?
# >
# > - **A.** Both designs with shortcuts. Seven times the weights makes up for one block.
# > - **B.** Both designs with two blocks. Such a shallow network needs no shortcuts.
# > - **C.** Only the two blocks with shortcuts.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** The rule has two steps. First each token must learn which letter came before it, and only then can a K search for the token that came after a K. Each step takes one attention layer. The second step also needs each token's own letter, and the shortcuts bring it that.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="329f72ce"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "The answer is the letter that came after a K. How would that letter know that it came after a K?"
# - **Likely guess:** A, because in the earlier lessons, width could always stand in for depth.
# - **Change live:** Run `accuracy_of(trained(partial(Transformer, width=16), 0)[0])` in a new cell. How small can the network with two blocks be?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train the three designs" id="313ceba0"
two_blocks = three_runs(Transformer)

# %% id="f10e4ae4"
one_wide_block = three_runs(partial(Transformer, depth=1, width=128, heads=8))

# %% id="6769a792"
no_shortcuts = three_runs(partial(Transformer, block=PlainBlock), rate=0.03)

# %% slideshow={"slide_type": "slide"} slide_title="The loss on the recall task" id="680507e9"
designs = {
    "residual: 2 blocks": two_blocks,
    "residual: 1 wide block": one_wide_block,
    "plain: 2 blocks": no_shortcuts,
}
curves = {name: runs["losses"] for name, runs in designs.items()}
steps_taken = 10 * torch.arange(1, len(two_blocks["losses"][0]) + 1)
plots.curves(curves, "step", "training loss", x=steps_taken)

# %% slideshow={"slide_type": "slide"} slide_title="What each design answers" id="f4b70bf0"
print(f"{'the sequence':24}{spelled(test_sequences[0])}")
for name, runs in designs.items():
    answers = scored_logits(runs["models"][0], test_sequences[:1])[0].argmax(dim=-1)
    print(f"{name:24}{spelled(answers):>33}")
plots.dots({name: runs["accuracy"] for name, runs in designs.items()}, "letters right, %")

# %% id="56018489"
claim(
    "Two blocks with shortcuts get more than 98% of the letters right",
    two_blocks["accuracy"],
    above=98,
    id="two-blocks-recall",
)
claim(
    "One wide block, and two blocks without shortcuts, each get less than 50% right",
    torch.maximum(one_wide_block["accuracy"], no_shortcuts["accuracy"]),
    below=50,
    measuring="the accuracy of the better of the two, for each seed",
    id="rivals-do-not",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="495afac5"
# The loss of the two blocks falls suddenly, when they find the rule. The wide block does better than guessing, because it can see which letters are in the cycle, and which of them have not come up lately. But it does not find the rule. So on this task depth matters, and more weights are no substitute for it.
#
# The plain network has the depth, but does not find the rule in these 400 steps either. In a convolutional network it takes many layers before shortcuts matter. In this transformer, they matter already with two blocks. One reason is that an attention layer without a shortcut replaces a token by a mean of tokens. Exercise 9.5 asks whether that is the only reason.

# %% [markdown] slideshow={"slide_type": "slide"} id="877dbbad"
# ## 5. How the two blocks work together
#
# An **attention map** shows where each token looks. It is a picture of the weights $a_{ij}$: the square in row $i$ and column $j$ is dark if token $i$ reads a lot from token $j$. The upper right half is always empty, since no token may read a later one.
#
# The function below only collects those weights, and you can skim it. Your `attend` returns the weights times the values, so with the identity matrix for values it returns the weights themselves. We show the mean of the two heads.


# %% id="e1a4841e"
@torch.no_grad()
def attention_maps(model, tokens, heads=2):
    stream, maps = model.first_stream(tokens.unsqueeze(0)), {}
    identity = torch.eye(len(tokens), device=DEVICE).expand(1, heads, -1, -1)
    for number, block in enumerate(model.blocks, start=1):
        parts = block.attention.project(block.norm1(stream)).chunk(3, dim=-1)
        queries, keys, _ = (p.reshape(1, len(tokens), heads, -1).transpose(1, 2) for p in parts)
        weights = attend(queries, keys, identity)
        maps[f"block {number}"] = weights[0].mean(dim=0)
        stream = block(stream)
    return maps


# %% slideshow={"slide_type": "slide"} slide_title="The attention maps of the two blocks" id="5c1ea94c"
recaller, example = two_blocks["models"][0], test_sequences[0, :-1]
plots.attention_maps(attention_maps(recaller, example), spelled(example))

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Reading the maps" tags=["answer"] id="55ca910a"
# **Block 2 fetches the answer.** Take the bottom row of the right-hand map, which belongs to the last token. Go down from its darkest square, and read the letter of that column. It is an earlier copy of the letter that must come *next*. The same holds for all the rows in the lower half.
#
# **Block 1 looks one step back.** In the left-hand map, the dark squares form a line just below the diagonal, which means that each token reads the token before it. Why does the line stop halfway? No cycle is longer than 16 letters, so block 2 can find every answer in about the first half of the sequence, and indeed the right half of its map is empty. Since block 2 does not read the later tokens, block 1 has no reason to prepare them.
#
# Below the line, block 1 looks elsewhere, and in the bottom row even at the right letter. But a map shows only where a token looks, and not whether the network uses what it reads there. So we will test our reading with an experiment.

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="An explanation in two steps" tags=["answer"] id="b7e14c09"
# How does block 2 know where the answer lies? Take the short sequence **K M P K**, whose next letter is M. The maps suggest two steps.
#
# 1. Block 1 writes a note into each token's stream. The M gets the note "the letter before me is K".
# 2. In block 2, the last K asks "who has the note that K came before it?". The M has, so the K copies the letter M from it, and gives that as its answer.
#
# The second step reads two things from the M's stream. It finds the M by its note, which block 1 added. Then it copies the letter M itself, which came along the shortcuts. An attention head that does this is called an **induction head**. Olsson and others found such heads in language models of many sizes.

# %% [markdown] slideshow={"slide_type": "slide"} id="4483635c"
# A map only suggests an explanation. To test it, we **intervene**: we change what block 1's attention writes, and see whether block 2 behaves as the explanation says it must.
#
# We need not edit the network for that. A **hook** is a function that PyTorch calls each time that a module has run, with the module's inputs and its output. If the hook returns something, that replaces the output. We call what block 1's attention writes into a token's stream its *note*. Our first hook erases all the notes. Our second moves each note on to the next token.


# %% id="a385b21e"
def erase(module, inputs, output):
    return torch.zeros_like(output)


def move_on(module, inputs, output):
    return output.roll(1, dims=1)  # Each token gets what was meant for the one before it.


@torch.no_grad()
def answers_with(hook, model):
    with model.blocks[0].attention.register_forward_hook(hook):  # removed after the `with`
        return scored_logits(model, test_sequences).argmax(dim=-1)


# %% [markdown] slideshow={"slide_type": "slide"} id="7db48e1e"
# > **Predict.** A cycle contains K, R, D, in that order, so the right answer after K is R. We move every note on by one token. If our explanation is right, what does the network now answer after K?
# >
# > - **A.** R, as before.
# > - **B.** D, the letter after the right one.
# > - **C.** K, the letter before the right one.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** The note "the letter before me is K" belonged to R, and now lies in the stream of D. Block 2 looks for that note, finds D, and copies it.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="8baf98b0"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which token holds the note about K now?"
# - **Likely guess:** B, for anyone who follows the note with a finger.
# - **Change live:** Change `output.roll(1, dims=1)` to `output.roll(2, dims=1)`. Is the answer still the letter after next?
#
# </details>


# %% slideshow={"slide_type": "slide"} slide_title="The network's answers, when its notes are changed" id="ea1cbc79"
def share_of_answers(hook, places_ahead):
    # The scored places begin at 16. We leave out the last one, which has no letter after next.
    targets = test_sequences[:, 16 + places_ahead : 31 + places_ahead]
    answers = torch.stack([answers_with(hook, model)[:, :-1] for model in two_blocks["models"]])
    return 100 * (answers == targets).float().mean(dim=(1, 2)).cpu()


shares = {
    "erased: the next letter": share_of_answers(erase, 1),
    "moved: the next letter": share_of_answers(move_on, 1),
    "moved: the letter after next": share_of_answers(move_on, 2),
}
plots.dots(shares, "share of the answers, %")

# %% id="32309466"
claim(
    "With the first attention's output moved on by one token, over 60% of the answers are the "
    "letter after next",
    shares["moved: the letter after next"],
    above=60,
    id="notes-are-read",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="9c7bc3cc"
# Erasing the notes ruins the network, but any damage might do that. Moving them is the stronger test, because the explanation predicted exactly *which* wrong answer would come, and it came. We changed no weight, and did not touch block 2. So block 1 writes into the residual stream what block 2 reads. The stream is how the layers of a transformer talk to each other.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="5b2aaaaa"
# ### Playground: a cycle of your own
#
# Type a cycle of letters, and press Enter. It is repeated to fill the 32 places.
#
# 1. Move the notes on. Which way do the stripes in block 2's map move?
# 2. Erase the notes. What is left of the stripes?
# 3. Try a cycle in which a letter occurs twice, such as `ABCDAEFG`. Why must this network be unsure after an A?

# %% tags=["playground"] id="8de96fc7"
playgrounds.recall(recaller, attention_maps, {"erased": erase, "moved on": move_on})

# %% [markdown] slideshow={"slide_type": "slide"} id="91d20288"
# ## 6. Where should the norm go?
#
# The first transformer, in 2017, had its norms *after* the sums. That design is called **post-norm**. It has shortcuts too, but a norm stands on the way from each shortcut to the next. In pre-norm, the way from the embedding to the last norm is clear.
#
# $$\text{pre-norm:}\quad x + F(\mathrm{norm}(x)) \qquad\qquad \text{post-norm:}\quad \mathrm{norm}(x + F(x))$$
#
# We train each with six blocks, at the same learning rate as before, but with no warm-up. We also train post-norm with a warm-up of 100 steps.


# %% id="58602bfb"
class PostNormBlock(Block):
    def forward(self, x):
        x = self.norm1(x + self.attention(x))
        x = self.norm2(x + self.mlp(x))
        return x


# %% [markdown] slideshow={"slide_type": "slide"} id="77cd75a0"
# > **Predict.** Which of the three runs fail to learn the rule?
# >
# > - **A.** Only post-norm without a warm-up.
# > - **B.** Both runs of post-norm.
# > - **C.** Both runs without a warm-up.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Post-norm can learn the task, but large steps at the very start wreck it. Pre-norm survives them.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="284b9495"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "A branch writes something huge by mistake. What is left of the embedding after the next norm, in each design?"
# - **Likely guess:** B, because its norms stand on the shortcuts' route.
# - **Change live:** Run `accuracy_of(trained(deep_post_norm, 0, rate=0.003, warm_up=1)[0])` in a new cell. Does a lower rate do the job of the warm-up?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Six blocks, with the norms in each place" id="15ddee88"
deep_post_norm = partial(Transformer, depth=6, block=PostNormBlock)
placements = {
    "pre-norm, no warm-up": three_runs(partial(Transformer, depth=6), warm_up=1),
    "post-norm, no warm-up": three_runs(deep_post_norm, warm_up=1),
    "post-norm, with a warm-up": three_runs(deep_post_norm, warm_up=100),
}

# %% slideshow={"slide_type": "slide"} slide_title="The loss of pre-norm and post-norm" id="d3b766cc"
placement_curves = {name: runs["losses"] for name, runs in placements.items()}
plots.curves(placement_curves, "step", "training loss", x=steps_taken)

# %% id="e8b2c8ee"
pre, post, warmed_post = (runs["accuracy"] for runs in placements.values())
claim(
    "With no warm-up, pre-norm's mean accuracy is over 40 points above post-norm's",
    (pre - post).mean(),
    above=40,
    measuring="pre-norm's accuracy minus post-norm's, in percentage points",
    id="pre-norm-needs-no-warm-up",
)
claim(
    "A warm-up raises post-norm's mean accuracy by over 30 points",
    (warmed_post - post).mean(),
    above=30,
    measuring="the accuracy with a warm-up minus that without one, in percentage points",
    id="warm-up-rescues-post-norm",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="de0a482b"
# Post-norm can do the task just as well. But it is harder to get started, and needs a warm-up or a lower learning rate. Xiong and others traced this to its large gradients at the start of training, and showed that pre-norm can do without the warm-up. When one run costs millions, a design that forgives a poor choice of settings is worth a lot, and most large language models now have their norms inside the branches.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="b789cef2"
# ### Exercise 9.5: which shortcut matters?
#
# *15 minutes · open investigation*
#
# A block has two shortcuts, and `PlainBlock` left out both. Write one subclass of `Block` that leaves out only the shortcut around attention, and one that leaves out only the shortcut around the MLP. Guess first, and then train each with `three_runs(partial(Transformer, block=YourBlock))`.
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# Both matter. In our trials, the network without the shortcut around attention got 30 to 35% right with every seed. Without the shortcut around the MLP, two seeds stayed below 20%, and one found the rule and got 95%. In that design, the letter and the note can still reach block 2, but only if the MLP learns to pass both on. A good answer gives all three seeds, because a mean of such different results describes none of them.
#
# </details>

# %% tags=["exercise"] id="3437d584"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="db71d8df"
# ## What to remember
#
# - Attention gives each token a weighted mean of the values of the tokens up to itself. Queries and keys decide the weights.
# - A transformer block is `x = x + attention(norm(x))`, and then `x = x + mlp(norm(x))`.
# - Layers talk to each other through the residual stream. Each adds to it, and a later layer can read what any earlier one wrote.
# - Some tasks take two steps, and so need depth. The shortcuts make that depth much quicker to train.
# - To test an explanation, intervene, and predict the exact result.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="fb850794"
# ## What these experiments do not show
#
# - That one block could never learn recall. With five times the steps and 16 heads, ours reached 37%. Sanford, Hsu and Telgarsky prove that a network of one layer needs very many more weights than a network of two, as the sequences grow long.
# - That a plain transformer can never learn recall. With lesson 10's optimizer and five times the steps, we saw it reach 71% from one seed, and 99% from another.
# - That every layer of a real language model has a job which is so easy to name.
#
# **To read:** Vaswani and others, [Attention Is All You Need](https://arxiv.org/abs/1706.03762) (2017). Olsson and others, [In-context Learning and Induction Heads](https://arxiv.org/abs/2209.11895) (2022). Xiong and others, [On Layer Normalization in the Transformer Architecture](https://arxiv.org/abs/2002.04745) (2020). Sanford, Hsu and Telgarsky, [One-layer transformers fail to solve the induction heads task](https://arxiv.org/abs/2408.14332) (2024).
#
# **Next:** save this workbook. [10 · A language model](10_a_language_model.ipynb) reads your three answers from it, and trains them on six novels.

# %% [markdown] slideshow={"slide_type": "slide"} id="6720d09c"
# ## Going further
#
# ### Which layer wrote the answer?
#
# In a pre-norm network, the last stream is a plain sum of the embeddings and of what each branch wrote. The head is linear, so the logits are a sum too, with one part for each of those *writes*. Only the last norm is in the way. It subtracts the mean, which is linear, and divides by the standard deviation, which is not. But for one token that is just a number. So we work it out from the *whole* stream, and divide every write by that same number.
#
# **An example.** The writes $(4, 0)$ and $(1, 3)$ add up to $(5, 3)$, whose standard deviation is 1 (with `correction=0`). Minus their own means, they are $(2, -2)$ and $(-1, 1)$. These add up to $(1, -1)$, which is the norm's output.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="57cb2477"
# ### Exercise 9.6: split a norm
#
# *7 minutes · hard*
#
# `writes` has the shape (writers, width), and its rows add up to a stream. Return a tensor of the same shape whose rows add up to `torch.layer_norm(stream, [width])`. Each row must be that writer's own part, as in the example.


# %% tags=["exercise"] id="42d780b4"
def my_split(writes):
    return ...


check("split-the-norm", my_split)


# %% slideshow={"slide_type": "slide"} slide_title="Each write's part of the norm's output" solves="split-the-norm" tags=["answer"] id="c75ff5fb"
def split(writes):
    centred = writes - writes.mean(dim=1, keepdim=True)
    std = (centred.sum(dim=0).square().mean() + 1e-5).sqrt()  # of the whole stream
    return centred / std


# %% [markdown] slideshow={"slide_type": "slide"} id="a93e8590"
# We send each part through the norm's learned weight and through the head. Each part then adds something to all 26 logits. A writer's *credit* is how much more it adds to the right letter than to the average letter. This method is called **direct logit attribution**.


# %% id="847c79ff"
@torch.no_grad()
def credits_of(model, sequences):
    writes = {"embeddings": model.first_stream(sequences[:, :-1])}
    for number, block in enumerate(model.blocks, start=1):
        writes[f"attention {number}"] = block.attention(block.norm1(sum(writes.values())))
        writes[f"MLP {number}"] = block.mlp(block.norm2(sum(writes.values())))
    at_last_token = torch.stack(list(writes.values()), dim=1)[:, :, -1]  # (batch, writers, width)
    credits = []
    for own_writes, right in zip(at_last_token, sequences[:, -1].tolist(), strict=True):
        logit_parts = model.head(split(own_writes) * model.norm.weight)  # (writers, 26)
        credits.append(logit_parts[:, right] - logit_parts.mean(dim=1))
    return dict(zip(writes, torch.stack(credits).mean(dim=0).tolist(), strict=True))


# %% slideshow={"slide_type": "slide"} slide_title="Each writer's mean credit, for the last letter of 200 sequences" id="deada9d6"
plots.bars(credits_of(recaller, test_sequences[:200]), "credit for the right letter")

# %% [markdown] tags=["answer"] id="e64f45be"
# The second attention layer gets most of the credit, since it fetches the answer. The first gets much less, although section 5 showed that the network fails without it. This method measures only what a layer gives *directly* to the logits. A layer can matter just as much by writing something for a later layer to read.
