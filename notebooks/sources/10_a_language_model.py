# ---
# jupyter:
#   skiplab:
#     finding: How to train a GPT of your own until it writes English, and what it
#       writes without its shortcuts
#     part: 3
#     question: Can your transformer learn to write?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="c6cf8ab9"
# # 10 · A language model
#
# **Can your transformer learn to write?**
#
# A **language model** predicts how a text goes on. That is all that a chat assistant learns in the first and longest part of its training. In this lesson you build one from your code of lesson 9, train it on Jane Austen's six novels, and watch its writing turn from noise into English. Then you take its shortcuts out, and read what it writes without them.
#
# **Afterwards you can** assemble and train a GPT, sample text from it, judge its loss against simple rivals, and read the block of a current language model.
#
# **It builds on** the attention and the block of [lesson 9](09_the_residual_stream.ipynb). **It takes** about 100 minutes, with the exercises. On two processor cores, five to ten of those minutes are spent computing.

# %% slideshow={"slide_type": "skip"} id="391db859"
import time
from functools import partial

import torch
import torch.nn.functional as F
from torch import nn

from skiplab import Muon, check, claim, count_parameters, counting_loss, difference, get_device
from skiplab import live_losses, load_austen, load_text, playgrounds, plots, progress_bar, rotated
from skiplab import seeds, show_table, your_code
from skiplab import solution  # noqa: F401 (for you to call)

# %% [markdown] slideshow={"slide_type": "slide"} id="b862859b"
# `your_code` fetches an answer from the saved workbook of an earlier lesson. If your answer passes its check, this lesson runs on it. Otherwise you get our version, so you can go on in any case.

# %% id="1ccf7fe8"
attend = your_code("masked-attention")
Attention = your_code("attention-heads")
Block = your_code("transformer-block")

# %% [markdown] slideshow={"slide_type": "slide"} id="5fac3ff3"
# ## 1. The text, and the scores to beat
#
# Our tokens are single characters. The set of all tokens is the model's **vocabulary**. Large models use pieces of words, as you will see in lesson 11, but with characters you can watch the model learn to spell. The last tenth of each novel is the **validation text**. We never train on it, so it shows how well a model predicts text that it has not seen.

# %% id="7a837c09"
DEVICE = get_device()  # a GPU if you have one, and otherwise the CPU
SEEDS = seeds(3)


class Corpus:
    def __init__(self, text):
        self.alphabet = sorted(set(text.training + text.validation))
        self.numbers = {character: number for number, character in enumerate(self.alphabet)}
        self.training, self.validation = self.encode(text.training), self.encode(text.validation)

    def encode(self, characters):  # A character that the corpus never uses is left out.
        numbers = [self.numbers[each] for each in characters if each in self.numbers]
        return torch.tensor(numbers, dtype=torch.long, device=DEVICE)

    def decode(self, tokens):
        return "".join(self.alphabet[token] for token in tokens.tolist())


# %% slideshow={"slide_type": "slide"} slide_title="Jane Austen, as numbers" tags=["nbval-check-output"] id="599490d8"
austen = Corpus(load_austen())
VOCABULARY = len(austen.alphabet)
print(f"{len(austen.training):,} characters to learn from, of {VOCABULARY} kinds.")
print(f'"Emma" becomes {austen.encode("Emma").tolist()}.\n')
print(austen.decode(austen.training[:330]))

# %% [markdown] slideshow={"slide_type": "slide"} id="63a11b7e"
# The loss is again the cross-entropy, $-\ln p$, averaged over the characters. A loss of $\ell$ means that the model is as unsure as if it had to choose among $e^\ell$ equally likely characters. So a loss of 1.1 is like a choice among three.
#
# A loss means little until you know what simple methods score. The simplest counts how often each character occurs. A **bigram** model counts pairs, so it knows that "q" is followed by "u". And the strongest simple rival counts runs of eight characters, and falls back on shorter runs where it has seen too few. Speech recognition relied on such counts for decades.

# %% id="41301917"
counted = {
    "letter frequencies": counting_loss(austen.training, austen.validation, length=1),
    "bigrams": counting_loss(austen.training, austen.validation, length=2),
    "runs of 8 characters": counting_loss(austen.training, austen.validation, length=8),
}
show_table(list(counted), {"validation loss": counted}, ".2f")

# %% [markdown] slideshow={"slide_type": "slide"} id="9efe3090"
# ## 2. Assemble a GPT
#
# **GPT** stands for *generative pre-trained transformer*. Its design is that of lesson 9's network. The longest text that it can read at once is called its **context**. At each place it gives logits for the next token, so one text of 64 characters is 64 training examples.

# %% id="84e855d2"
plots.diagram_gpt()

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="dfb2abb9"
# ### Exercise 10.1: assemble the model
#
# *10 minutes · medium*
#
# `tokens` has the shape (batch, tokens), and may be shorter than the context. Return logits of the shape (batch, tokens, vocabulary). Give the parts these names.
#
# | Name | Part |
# |:--|:--|
# | `self.embedding`, `self.positions` | an `nn.Embedding` each, with one vector for each kind of token, and one for each place in the context |
# | `self.blocks` | `nn.Sequential(*blocks)`, where the star hands over the list's items one by one |
# | `self.norm`, `self.head` | the last `nn.LayerNorm`, and an `nn.Linear` with no bias |
#
# If you make the places with `torch.arange`, give it `device=tokens.device`.


# %% tags=["exercise"] id="9a0c5584"
class MyGPT(nn.Module):
    def __init__(self, vocabulary, context, width, blocks):
        super().__init__()
        ...

    def forward(self, tokens):
        return ...


check("assemble-a-gpt", MyGPT)


# %% slideshow={"slide_type": "slide"} slide_title="The GPT" solves="assemble-a-gpt" tags=["answer"] id="014e17d7"
class GPT(nn.Module):
    def __init__(self, vocabulary, context, width, blocks):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.positions = nn.Embedding(context, width)
        self.blocks = nn.Sequential(*blocks)
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, vocabulary, bias=False)

    def forward(self, tokens):
        places = torch.arange(tokens.shape[1], device=tokens.device)
        x = self.embedding(tokens) + self.positions(places)
        x = self.blocks(x)
        return self.head(self.norm(x))


# %% [markdown] slideshow={"slide_type": "slide"} id="fae7c63b"
# Our first GPT has four blocks, a width of 64 and a context of 64. As is usual, the MLP's hidden layer is four times as wide as the stream.


# %% id="d00ead9c"
def make_block(width, attend, block=Block, heads=2):
    mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width))
    return block(Attention(width, heads, attend), mlp, width)


def first_gpt():
    return GPT(VOCABULARY, 64, 64, [make_block(64, attend) for _ in range(4)])


def context_of(model):
    return model.positions.num_embeddings


# %% [markdown] slideshow={"slide_type": "slide"} id="c206567d"
# ## 3. Make it write
#
# The model only predicts one token. To write, we draw a token at random with the predicted probabilities, append it to the text, and ask again. This is called **sampling**. The text with which we start is the **prompt**.
#
# Always taking the likeliest token soon leads in circles. Drawing with the model's own probabilities sometimes picks a silly one. The **temperature** chooses a point in between: we divide the logits by it before the softmax. At 1 nothing changes, and near 0 the likeliest token always wins.

# %% [markdown] tags=["exercise"] id="2e651337"
# ### Exercise 10.2: a temperature on paper
#
# *4 minutes · easy*
#
# Two tokens have the logits $\ln 3$ and $0$, so softmax gives them the probabilities 3/4 and 1/4. What is the first token's probability at a temperature of 0.5?

# %% tags=["exercise"] id="0fd9c88d"
my_probability = ...
check("cool-the-logits", my_probability)

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f67fd4f5"
# ### Exercise 10.3: write the sampling loop
#
# *12 minutes · medium*
#
# `tokens` is the prompt, a tensor with one axis. Return it with `count` new tokens appended. For each new token, do this.
#
# 1. Give the model the last `context` tokens, as a batch of one.
# 2. Take the logits at the last place, divide them by the temperature, and turn them into probabilities.
# 3. Draw one token with `torch.multinomial(probabilities, 1)`, and append it with `torch.cat`.


# %% tags=["exercise"] id="f7b8acdf"
def my_generate(model, tokens, count, context, temperature):
    return ...


check("sample-a-text", my_generate)


# %% slideshow={"slide_type": "slide"} slide_title="The sampling loop" solves="sample-a-text" tags=["answer"] id="aa3d08e4"
def generate(model, tokens, count, context, temperature):
    for _ in range(count):
        logits = model(tokens[-context:].unsqueeze(0))[0, -1]
        probabilities = (logits / temperature).softmax(dim=0)
        tokens = torch.cat([tokens, torch.multinomial(probabilities, 1)])
    return tokens


# %% slideshow={"slide_type": "slide"} slide_title="What an untrained GPT writes" id="778d2bb5"
@torch.no_grad()
def written(model, prompt="She was ", count=150, temperature=0.7, corpus=austen):
    tokens = generate(model, corpus.encode(prompt), count, context_of(model), temperature)
    return corpus.decode(tokens)


torch.manual_seed(SEEDS[0])
print(written(first_gpt().to(DEVICE)))

# %% [markdown] slideshow={"slide_type": "slide"} id="30c3b2a8"
# ## 4. Train it
#
# A training example is a *window* of the text, one token longer than the context. The model reads all but its last token, and the targets are all but its first. `tokens.unfold(0, size, step)` gives the windows of that size which start at every `step`-th token, as the rows of a matrix. To measure the loss quickly, `loss_on` uses about 400 windows that are spread over the whole text.


# %% id="f728fa15"
def next_token_loss(model, windows):
    logits = model(windows[:, :-1])
    return F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


@torch.no_grad()
def loss_on(model, tokens, count=400):
    context = context_of(model)
    windows = tokens.unfold(0, context + 1, max(context, len(tokens) // count))
    batches = progress_bar(windows.split(32), delay=1)  # The bar shows only if this takes long.
    sums = [next_token_loss(model, batch) * len(batch) for batch in batches]
    return sum(sums).item() / len(windows)


# %% [markdown] slideshow={"slide_type": "slide"} id="a42c672b"
# The loop is that of lesson 9, with batches of 16 random windows. The learning rate warms up for 5% of the steps, stays level, and falls to zero over the last 60%. We will soon use two optimizers at once, so the loop takes a list of schedules, each of which knows its optimizer.


# %% id="22075e0b"
def make_schedules(optimizers, steps):
    def factor(step):
        return min((step + 1) / (0.05 * steps), 1, (steps - step) / (0.6 * steps))

    return [torch.optim.lr_scheduler.LambdaLR(optimizer, factor) for optimizer in optimizers]


def take_steps(model, schedules, count, tokens):
    windows = tokens.unfold(0, context_of(model) + 1, 1)
    with live_losses(count) as losses:
        for _ in range(count):
            loss = next_token_loss(model, windows[torch.randint(len(windows), (16,))])
            model.zero_grad()
            loss.backward()
            for schedule in schedules:
                schedule.optimizer.step()
                schedule.step()
            losses.append(loss.item())


# %% [markdown] slideshow={"slide_type": "slide"} id="5b00caa8"
# Before we spend minutes on one model, we improve the recipe in short runs of 250 steps, with one seed. Unless we say otherwise, each design gets the best of a few learning rates that we tried beforehand.


# %% id="38747e32"
def short_run(build, make_optimizers, seed=SEEDS[0], steps=250, corpus=austen):
    torch.manual_seed(seed)
    model = build().to(DEVICE)
    started = time.perf_counter()
    take_steps(model, make_schedules(make_optimizers(model), steps), steps, corpus.training)
    seconds = time.perf_counter() - started
    loss = loss_on(model, corpus.validation)
    print(f"The validation loss is {loss:.3f}, after {seconds:.1f} s of training.")
    return model, loss


def adam(model, rate=0.01):
    return [torch.optim.Adam(model.parameters(), rate, betas=(0.9, 0.95))]


_, first_loss = short_run(first_gpt, adam)

# %% [markdown] slideshow={"slide_type": "slide"} id="d92496a3"
# ### Rotary positions
#
# That is not much better than bigrams. One reason is that our model learns each place by itself. It has to find out that place 8 comes after place 7, and then, all over again, that 41 comes after 40. In a text, only the *distance* between two tokens matters.
#
# **Rotary positions**, by Su and others, build that in. Take the entries of a query or a key in pairs, and think of each pair as the hand of a clock. Rotate the hand by a fixed angle for each place in the text. Rotating both hands by the same angle does not change their dot product, so it now depends on how far apart the tokens are, and not on where they are. Some pairs rotate fast, to tell near tokens apart, and some slowly, for far ones. The helper `rotated` does this. Here one query meets one key at several places.

# %% id="6f312fd3"
torch.manual_seed(0)
one_query, one_key = torch.randn(2, 1, 32)
scores = rotated(one_query.expand(50, 32)) @ rotated(one_key.expand(50, 32)).T
for reader, read in [(8, 7), (41, 40), (8, 4), (41, 37)]:
    print(f"The query at place {reader}, and the key at {read}: {scores[reader, read]:.3f}")

# %% [markdown] slideshow={"slide_type": "slide"} id="8599961f"
# Your `Attention` class needs no change. We hand it an `attend` that rotates the queries and the keys first. The learned positions now have little to do. We keep them, so that your `GPT` needs no change either, and start them at zero, where they add no noise to the stream.


# %% id="0acb318c"
def attend_with_rotation(queries, keys, values):
    return attend(rotated(queries), rotated(keys), values)


def rotary_gpt(blocks, width=64, context=64, vocabulary=VOCABULARY):
    model = GPT(vocabulary, context, width, blocks)
    nn.init.zeros_(model.positions.weight)
    return model


def make_gpt(depth=4, width=64, block=Block, heads=2, **sizes):
    blocks = [make_block(width, attend_with_rotation, block, heads) for _ in range(depth)]
    return rotary_gpt(blocks, width, **sizes)


_, rotary_loss = short_run(make_gpt, adam)

# %% [markdown] slideshow={"slide_type": "slide"} id="c35ed34f"
# ### A better optimizer
#
# The gradient of a weight matrix mixes many corrections. A few are asked for by nearly every example, such as "expect more spaces", and so they are large. Others, such as "expect a u after a q", come from few examples, and are tiny. An ordinary step is mostly made of the large ones, so the rest is learned very slowly. The optimizer **Muon** evens this out. It uses matrix algebra to split each update into patterns of weights that change together, and gives the strong and the weak patterns about the same size. [Lesson 7](07_photographs.ipynb) writes it out, and here you can use it as a tool. It takes the matrices of the blocks, and Adam keeps the other weights. *Weight decay*, which shrinks the weights a little at each step, helps only in our long run.


# %% id="55801c00"
def muon_and_adam(model, rate=0.04, adam_rate=None, weight_decay=0):
    matrices = [weight for weight in model.blocks.parameters() if weight.ndim == 2]
    others = [weight for weight in model.parameters() if weight not in set(matrices)]
    return [
        Muon(matrices, rate, weight_decay),
        torch.optim.Adam(others, adam_rate or rate, betas=(0.9, 0.95)),
    ]


def three_runs(build, make_optimizers=muon_and_adam, steps=250):
    runs = [short_run(build, make_optimizers, seed, steps) for seed in SEEDS]
    return runs[0][0], torch.tensor([loss for _, loss in runs])  # one model, and all the losses


# %% slideshow={"slide_type": "slide"} slide_title="Each improvement lowers the loss" id="e5b6a060"
small_gpt, usual_losses = three_runs(make_gpt)
ladder = {"the first GPT": first_loss, "with better positions": rotary_loss}
plots.bars(ladder | {"and with Muon": usual_losses[0]}, "validation loss after 250 steps")

# %% [markdown] slideshow={"slide_type": "slide"} id="fca557ce"
# ### The long run
#
# Now we take a width of 96 and a context of 128, and train for 1,600 steps. That takes two to four minutes on two cores, with one seed. The model writes a sample at four moments on the way, so you can read what it has learned so far.

# %% [markdown] slideshow={"slide_type": "slide"} id="7f67b612"
# > **Predict.** In what order does the model learn?
# >
# > - **A.** First whole sentences from the novels, by heart, and then how to vary them.
# > - **B.** First grammar, and then spelling.
# > - **C.** First the length of words and their common letters, then spelling, and then grammar.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** Training takes the largest and easiest gains first, and those come from the nearest characters. What needs a longer view comes later.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="5ff904af"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** Start the next cell first, and take the vote while it runs.
# - **Likely guess:** C, because children learn in much that order.
# - **Change live:** Run `print(written(gpt, "Mr. Darcy ", temperature=0.1))` in a new cell. What goes wrong at a very low temperature?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="From noise to English" id="b27f9fb7"
STAGES = [25, 75, 300, 1200]
torch.manual_seed(SEEDS[0])
gpt = make_gpt(width=96, context=128).to(DEVICE)
long_schedules = make_schedules(muon_and_adam(gpt, 0.02, weight_decay=0.03), sum(STAGES))
progress = {}
for stage, length in enumerate(STAGES, start=1):
    take_steps(gpt, long_schedules, length, austen.training)
    progress[sum(STAGES[:stage])] = loss_on(gpt, austen.validation, count=100)
    print(f"After {sum(STAGES[:stage])} steps: {written(gpt, count=130)!r}\n")

# %% slideshow={"slide_type": "slide"} slide_title="The loss of the long run" id="77255e29"
final_loss = loss_on(gpt, austen.validation, count=len(austen.validation))  # on all of it
print(f"With {count_parameters(gpt):,} weights, the final validation loss is {final_loss:.3f}.")
plots.curves({"our GPT": progress}, "step", "validation loss", log_x=True, baselines=counted)

# %% id="e92182dd"
claim(
    "The finished GPT has a loss below 1.25 on the whole validation text",
    final_loss,
    below=1.25,
    id="writes-english",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="What the model has learned" tags=["answer"] id="7ef2dc80"
# The model was never told that there are words. It has learned to spell them, to put them in an order that often sounds right, and to punctuate, all from guessing the next character. It has not learned to mean anything: a sentence forgets how it began.
#
# It is far ahead of bigrams, but it has not yet caught up with counting runs of eight characters. It has read the novels only about once, and its loss is still falling. In this, a network differs from a table of counts. The counts have nothing more to learn from this text, and can never use a hint that lies further back than seven characters. A transformer goes on improving with more steps, more weights and more text.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="c4d21302"
# ### Playground: your prompt, your blocks
#
# Type the start of a sentence, and press Enter. A block that is switched off adds nothing, and only its shortcuts are left.
#
# 1. Switch off each block in turn. Which one does the model need most? Does it still write words?
# 2. Switch off all four. What is left is the embedding and the head, which can see only one character.
# 3. Try the lowest and the highest temperature.

# %% tags=["playground"] id="c63d5c4b"
playgrounds.writer(gpt, written, austen.alphabet)

# %% [markdown] slideshow={"slide_type": "slide"} id="326cc148"
# ## 5. Take `x +` out
#
# We go back to the short runs, and delete the two shortcuts from each of the four blocks. Nothing else changes, so the plain model starts from the very same weights. We tried nine pairs of learning rates for it, and give it the best.


# %% id="b7438315"
class PlainBlock(Block):
    def forward(self, x):
        x = self.attention(self.norm1(x))
        x = self.mlp(self.norm2(x))
        return x


# %% [markdown] slideshow={"slide_type": "slide"} id="7ad5e786"
# > **Predict.** With its shortcuts, the model reaches a loss of about 1.65 in a short run. Where does it end without them?
# >
# > - **A.** A little behind, below 2. Four blocks are not deep.
# > - **B.** At about the level of bigrams, 2.45.
# > - **C.** Clearly worse than bigrams, although a bigram model needs only the current character.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** Without shortcuts, even the current character hardly reaches the head. Four attention layers have each replaced it by a mean over the text so far.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="efad960f"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "By which route does the head learn what the current character is?"
# - **Likely guess:** B, because so large a network should at least manage what a table of pairs does.
# - **Change live:** Run `short_run(partial(make_gpt, depth=1, block=PlainBlock), muon_and_adam)[1]` in a new cell. Is a single plain block better than four?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The same model, without its shortcuts" id="397a6e0b"
plain_optimizers = partial(muon_and_adam, rate=0.01, adam_rate=0.001)
plain_gpt, plain_losses = three_runs(partial(make_gpt, block=PlainBlock), plain_optimizers)

# %% slideshow={"slide_type": "slide"} slide_title="What each of them writes" id="3e7ebeab"
torch.manual_seed(SEEDS[0])
print(f"With shortcuts: {written(small_gpt, count=90)!r}\n")
print(f"Without them:   {written(plain_gpt, count=90)!r}")
floors = {name: counted[name] for name in ("letter frequencies", "bigrams")}
plots.dots({"residual": usual_losses, "plain": plain_losses}, "validation loss", baselines=floors)

# %% id="0cbcc76c"
claim(
    "From the same start but without shortcuts, the model has a higher loss than a table of "
    "bigrams",
    plain_losses - counted["bigrams"],
    above=0,
    measuring="the plain model's loss minus that of the bigrams",
    id="plain-is-below-bigrams",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="97fc414a"
# Eight additions, two in each block, which have no weights at all, make the difference between words and loose letters. With the shortcuts, the head sees each character's embedding from the first step on. The model can learn bigrams at once, and the blocks then add corrections. Without them, the character has to pass through all eight branches. Each untrained MLP scrambles it, and each untrained attention layer blends it with all the characters before it.

# %% [markdown] slideshow={"slide_type": "slide"} id="d399bf3f"
# If that blending is a large part of the trouble, we can help the plain model in another way. Let each token begin by attending mostly to *itself*, so that attention hands it on. Among vectors of the same norm, a vector has the largest dot product with itself: (3, 4) · (3, 4) = 25, but (3, 4) · (4, 3) = 24. So a token attends most to itself if its key equals its query.
#
# We therefore start the keys and the queries with the same matrix. We choose an *orthogonal* one, which stretches no direction more than another. The keys then have similar norms, so few of them win merely by being large. This is the strongest simple rival to shortcuts that we found. Of seven pairs of rates that we tried for it, the plain model's pair was again the best.


# %% id="456941a1"
@torch.no_grad()
def plain_with_careful_start():
    model = make_gpt(block=PlainBlock)
    for block in model.blocks:
        for_queries, for_keys, _ = block.attention.project.weight.chunk(3)
        for_keys.copy_(nn.init.orthogonal_(for_queries))
    return model


_, careful_losses = three_runs(plain_with_careful_start, plain_optimizers)

# %% slideshow={"slide_type": "slide"} slide_title="A careful start, beside the shortcuts" id="8e8ec8d5"
starts = {"plain: the usual start": plain_losses, "plain: a careful start": careful_losses}
plots.dots({"residual": usual_losses} | starts, "validation loss", baselines=floors)

# %% id="5a2accfe"
claim(
    "Even with a careful start, the plain model's loss is over 0.2 above the residual model's",
    careful_losses - usual_losses,
    above=0.2,
    measuring="the difference between the two losses",
    id="shortcuts-beat-a-careful-start",
)

# %% [markdown] tags=["answer"] id="9e3838d3"
# The careful start takes the plain model past the bigrams, so the blending did matter. But it is still far behind, and someone had to understand the fault to think of it. A shortcut hands the token on exactly, from any start.

# %% [markdown] slideshow={"slide_type": "slide"} id="db2b9dab"
# ## 6. Deep, or wide?
#
# Shortcuts let us choose depth. Should we? One block with a width of 120 has about as many weights as our four blocks of 64. We give it six heads, so that it can look at several places at once, as the four blocks can with two heads each. Then we compare in two ways. At **equal size**, the single block gets the same 250 steps. But it is also quicker, so at **equal time** it gets 375 steps. The printed seconds show how well that fits your computer, if nothing else keeps it busy.

# %% [markdown] slideshow={"slide_type": "slide"} id="13d2ac3b"
# > **Predict.** How does the single wide block compare with the four narrow ones?
# >
# > - **A.** It is behind at equal size, and about level at equal time.
# > - **B.** It is clearly behind both times.
# > - **C.** It is ahead both times.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Four blocks learn more from each step. One block makes up for that by taking more steps in the same time.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="947d1bce"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "If you pay for a computer by the hour, which of the two comparisons do you care about?"
# - **Likely guess:** B, because one block failed so badly at lesson 9's task.
# - **Change live:** Run `short_run(partial(one_block, heads=2), wide_optimizers, steps=375)[1]` in a new cell. What would we have concluded, if we had given the rival only two heads?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train the shallow, wide rival" id="6d31f64e"
one_block = partial(make_gpt, depth=1, width=120, heads=6)
wide_optimizers = partial(muon_and_adam, rate=0.06)
_, same_size_losses = three_runs(one_block, wide_optimizers)
_, same_time_losses = three_runs(one_block, wide_optimizers, steps=375)

# %% slideshow={"slide_type": "slide"} slide_title="Depth against width" id="64eaa755"
deep_size, wide_size = count_parameters(make_gpt()), count_parameters(one_block())
print(f"Four blocks have {deep_size:,} weights, and the one wide block has {wide_size:,}.")
shapes = {
    "4 blocks, 250 steps": usual_losses,
    "1 block, 250 steps": same_size_losses,
    "1 block, 375 steps": same_time_losses,
}
plots.dots(shapes, "validation loss")

# %% id="3d74d5b9"
claim(
    "At equal size and steps, one wide block ends with a higher loss than four blocks",
    difference(same_size_losses, usual_losses),
    above=0,
    measuring="the wide block's loss minus that of the four blocks",
    id="depth-at-equal-size",
)
claim(
    "With 50% more steps, the wide block's mean loss is within 0.04 of that of the four blocks",
    (same_time_losses - usual_losses).mean(),
    above=-0.04,
    below=0.04,
    measuring="the mean of that difference over our three seeds, after the longer run",
    id="level-at-equal-time",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="c87b0f0d"
# The second claim has no interval, so it speaks only of our three runs. They leave room for a true difference of a few hundredths, in either direction.
#
# The two comparisons give different answers, so always ask which one a paper has made. In a run this short, a model mostly learns to spell, which takes only the last few characters, and one attention layer can fetch those. Depth is then worth about what it costs. It pays when there is something to learn that takes several steps, as lesson 9's recall did. Large language models have dozens of blocks.

# %% [markdown] slideshow={"slide_type": "slide"} id="54cbc441"
# ## 7. Three ideas from today's models
#
# People still improve the residual layer. Here are three ideas that have helped in the public contests to train a small GPT as fast as possible. We add each by itself to our four blocks, and keep the learning rate.
#
# **Zeroed projections.** A branch's last `Linear` is called its output projection. (It is in the branch, unlike lesson 2's projection on a shortcut.) If it starts at zero, each block starts as the identity, as in lesson 1.


# %% id="fc3e2439"
def with_zeroed_projections():
    model = make_gpt()
    for block in model.blocks:
        for projection in (block.attention.out, block.mlp[-1]):
            nn.init.zeros_(projection.weight)
            nn.init.zeros_(projection.bias)
    return model


# %% [markdown] slideshow={"slide_type": "slide"} id="52ca5edd"
# **The embedding, mixed into each block.** As the blocks add to the stream, the embedding becomes an ever smaller part of it. A long shortcut adds it again before each block, times a learned number.


# %% id="2826e485"
class MixedBlocks(nn.Module):
    def __init__(self, blocks):
        super().__init__()
        self.blocks = nn.ModuleList(blocks)
        self.shares = nn.Parameter(torch.full([len(blocks)], 0.1))

    def forward(self, embedded):
        x = embedded
        for block, share in zip(self.blocks, self.shares, strict=True):
            x = block(x + share * embedded)
        return x


def with_embedding_mixed_in():
    return rotary_gpt([MixedBlocks([make_block(64, attend_with_rotation) for _ in range(4)])])


# %% [markdown] slideshow={"slide_type": "slide"} id="f43ec021"
# **The value residual,** by Zhou and others, is a shortcut for attention's values. Each later block uses the mean of its own values and the first block's. So it can fetch from another token what that token *is*, and not only what earlier blocks have made of it.


# %% id="9b2ad2d5"
def with_value_residual():
    kept = {}

    def attend_first(queries, keys, values):
        kept["values"] = values
        return attend_with_rotation(queries, keys, values)

    def attend_later(queries, keys, values):
        return attend_with_rotation(queries, keys, (values + kept["values"]) / 2)

    later_blocks = [make_block(64, attend_later) for _ in range(3)]
    return rotary_gpt([make_block(64, attend_first), *later_blocks])


# %% [markdown] slideshow={"slide_type": "slide"} id="9483d967"
# > **Predict.** The ordinary shortcuts lowered the loss by more than 1. By how much does the best of these three ideas lower it further?
# >
# > - **A.** By more than 0.3.
# > - **B.** By between 0.05 and 0.3.
# > - **C.** By less than 0.05.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** All three help information or gradients to travel through many blocks. We have only four, and the ordinary shortcuts already do that job.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="c749fb7e"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "How far apart were two seeds of the same design? How small a gain could we see at all?"
# - **Likely guess:** B, because an idea would hardly be published for less.
# - **Change live:** Run `short_run(with_embedding_mixed_in, muon_and_adam)[0].blocks[0].shares` in a new cell. Did the model want more of the embedding than the 0.1 that it started with, or less?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="Train with each idea" id="d4919020"
ideas = {
    "zeroed projections": three_runs(with_zeroed_projections)[1],
    "the embedding mixed in": three_runs(with_embedding_mixed_in)[1],
    "the value residual": three_runs(with_value_residual)[1],
}

# %% [markdown] slideshow={"slide_type": "slide"} id="d74ba742"
# For each idea we subtract the usual model's loss, seed by seed, so a negative number is a gain. The interval says where the true mean change lies, with 95% confidence. If it contains 0, our three seeds cannot tell the idea from chance.

# %% id="fe146507"
for idea, idea_losses in ideas.items():
    print(f"Change with {idea}, and its interval: {difference(idea_losses, usual_losses)}")
plots.dots({"the usual model": usual_losses} | ideas, "validation loss")

# %% id="a7aa8aea"
claim(
    "None of the three ideas lowers the mean loss by as much as 0.05",
    max((usual_losses - each).mean() for each in ideas.values()),
    below=0.05,
    measuring="the largest fall in the loss that any of the three gave",
    id="refinements-are-small",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="6945c08d"
# In our run, all three intervals contain 0, and reach about 0.02 to either side of their means. So none of the three ideas can be seen at this size. That uncertainty is itself about one per cent of the loss. A gain of that size is valuable in a large model, and three seeds cannot reliably show it. To see it, you would need a deeper model, a longer run and more seeds.
#
# That is worth knowing when you read a paper. One run of each design could easily have made any of these ideas look like a gain, or like a loss.

# %% [markdown] slideshow={"slide_type": "slide"} id="85effac1"
# ## 8. Read a current model
#
# Here is the path of the stream through one block of Andrej Karpathy's [nanochat](https://github.com/karpathy/nanochat), a small, complete chat model, as it was in early 2026. We have put it into our own words and names.
#
# ```python
# x = kept_share * x + embedding_share * embedded                       # 1
# x = x + attention(rms_norm(x), extra_values=value_embedding(tokens))  # 2
# x = x + down(relu(up(rms_norm(x))) ** 2)                              # 3
# ```
#
# Before you go on, find the shortcuts. Is this pre-norm or post-norm? Which of section 7's ideas can you see?

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="The block, in the course's words" tags=["answer"] id="47292b53"
# - Lines 2 and 3 are your block: two residual layers, each with its norm inside the branch. `rms_norm` is a LayerNorm that does not subtract the mean.
# - Line 1 mixes the embedding in. It also multiplies the stream by a learned number, which starts at about 1, so the shortcut starts as the identity.
# - `extra_values` is a relative of the value residual. It comes straight from a table of the tokens, and not from the first block.
# - What you cannot see here is familiar too. The attention has rotary positions, both output projections start at zero, and Muon trains the matrices.
#
# The squared ReLU is new, and so are some details of its attention, such as a norm on the queries and the keys. But you have written the frame that holds it all.

# %% [markdown] slideshow={"slide_type": "slide"} id="53c427fc"
# ## 9. A text of your own
#
# Put a plain text file beside this notebook, and its name into the next cell. A whole book works best, in any language. With only a few pages, the model learns them by heart, and its validation loss stays high.

# %% id="6e1853b9"
MY_FILE = ""  # such as "my_book.txt"
if MY_FILE:
    my_corpus = Corpus(load_text(MY_FILE))
    build_mine = partial(make_gpt, vocabulary=len(my_corpus.alphabet))
    my_gpt, _ = short_run(build_mine, muon_and_adam, steps=1000, corpus=my_corpus)
    opening = my_corpus.decode(my_corpus.validation[:20])
    print(written(my_gpt, opening, count=400, corpus=my_corpus))

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="8ae57b63"
# ### Exercise 10.4: the challenge
#
# *30 minutes · open investigation*
#
# Your budget is the time that the quickest short run of the usual model took on your computer. What is the lowest validation loss that you can reach within it? Start from this, and change the depth, the width, the context, the steps or the rate.
#
# ```python
# short_run(partial(make_gpt, depth=2, width=64), muon_and_adam, steps=450)
# ```
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# In so short a time, a smaller model that takes more steps wins. In our trials, two blocks with a width of 48 fitted in 580 steps and reached 1.60, against the usual model's 1.65. Halving the context allowed even more steps, but ended at 1.67. The best size grows with the budget, which is why our long run is wider. A good answer gives the seconds of each run, and repeats its best recipe with another seed.
#
# </details>

# %% tags=["exercise"] id="08f69ecd"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="e06290f4"
# ## What to remember
#
# - A GPT is an embedding, a stack of transformer blocks, a norm and a head. It learns by predicting the next token, and writes by sampling one token at a time.
# - Judge a loss against simple rivals. Counting is a strong one when there is little time to train.
# - Without shortcuts, a GPT of only four blocks loses track of its own tokens. A careful start helps, but shortcuts help more.
# - Compare designs at equal time, as well as at equal size.
# - In our small model, the simple `x + F(x)` does nearly all the work. Today's refinements of it are small in comparison.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="8556ffbc"
# ## What these experiments do not show
#
# - That a plain GPT never catches up, or that depth never pays. We compared runs of a few seconds.
# - That the three refinements are useless. Their authors measured them on much larger models, in much longer runs.
# - How well the model predicts other authors. We also chose our settings on the validation text, which makes its loss look a little better.
#
# **To read:** Radford and others, Language Models are Unsupervised Multitask Learners (2019), which describes GPT-2. Karpathy's [nanoGPT](https://github.com/karpathy/nanoGPT). Su and others, [RoFormer](https://arxiv.org/abs/2104.09864) (2021). Zhou and others, [Value Residual Learning](https://arxiv.org/abs/2410.17897) (2024). Our counting model is Kneser and Ney's (1995).
#
# **Next:** save this workbook. [11 · In the wild](11_in_the_wild.ipynb) loads a published model's 82 million weights into your GPT.
