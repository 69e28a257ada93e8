# ---
# jupyter:
#   skiplab:
#     finding: How to run DistilGPT2's published weights in your own GPT, delete its
#       blocks, and read its stream
#     part: 3
#     question: What goes on in the stream of a real language model?
# ---

# %% [markdown] slideshow={"slide_type": "slide"} id="5f2a3d2b"
# # 11 · In the wild
#
# **What goes on in the stream of a real language model?**
#
# DistilGPT2 is Hugging Face's smaller version of OpenAI's GPT-2, which learned from millions of web pages. It has over 150 times as many weights as the GPT that you trained, but it is the same design. In this lesson you load its weights into your own classes, and have it write. Then you delete its blocks one at a time, and read its prediction between them. Both make use of the stream that its shortcuts carry.
#
# **Afterwards you can** load published weights into your own GPT, use the logit lens, and take these instruments to any residual network.
#
# **It builds on** hooks from [lesson 9](09_the_residual_stream.ipynb), and the GPT of [lesson 10](10_a_language_model.ipynb). **It takes** about 55 minutes, with the exercises. It downloads about 350 MB from Hugging Face, once. If something is missing, the second cell says what, and stops.

# %% slideshow={"slide_type": "skip"} id="982cf2a5"
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import nn

from skiplab import check, claim, counting_loss, instruments, load_austen, playgrounds, plots
from skiplab import pretrained, progress_bar, seeds, your_code
from skiplab import solution  # noqa: F401 (for you to call)

# %% slideshow={"slide_type": "skip"} id="6be1f7ba"
reference, tokenizer = pretrained.distilgpt2()  # distilbert/distilgpt2, by Hugging Face

# %% [markdown] slideshow={"slide_type": "slide"} id="37731fa2"
# ## 1. Real weights in your GPT
#
# `reference` is the model in Hugging Face's own code. We need it only for its weights, and to check ours against it. Everything else is what you wrote in the last two lessons.

# %% id="cd5504bf"
attend = your_code("masked-attention")
Attention = your_code("attention-heads")
Block = your_code("transformer-block")
GPT = your_code("assemble-a-gpt")
generate = your_code("sample-a-text")

# %% [markdown] slideshow={"slide_type": "slide"} id="61365049"
# This model's tokens are not characters. Its **tokenizer** cuts a text into pieces from a vocabulary of 50,257. A common word is one token, together with the space before it, and a rare word is several.


# %% tags=["nbval-check-output"] id="86b40240"
def tokens_of(text):
    return torch.tensor(tokenizer.encode(text, verbose=False))


example = tokens_of("Mr. Woodhouse was fond of society.")
print([tokenizer.decode(token) for token in example])
print(example.tolist())

# %% [markdown] slideshow={"slide_type": "slide"} id="15ec25ba"
# It has 6 blocks, a width of 768, 12 heads and a context of 1,024. Its MLPs use GELU, which is a ReLU with a rounded corner. It has learned positions, like your first GPT, and no rotary ones.


# %% id="bbb097cf"
def make_block(width=768):
    gelu = nn.GELU(approximate="tanh")
    mlp = nn.Sequential(nn.Linear(width, 4 * width), gelu, nn.Linear(4 * width, width))
    return Block(Attention(width, 12, attend), mlp, width)


# %% [markdown] slideshow={"slide_type": "slide"} id="1a542035"
# Now we copy the weights, layer by layer. Two things differ, apart from the names. GPT-2 stores each matrix in its blocks as (inputs, outputs), and `nn.Linear` as (outputs, inputs), so we transpose them. And its head has no weights of its own: it uses the embedding's table again.


# %% id="1592befc"
def load_block(ours, theirs):
    ours.norm1.load_state_dict(theirs.ln_1.state_dict())
    ours.norm2.load_state_dict(theirs.ln_2.state_dict())
    linears = [
        (ours.attention.project, theirs.attn.c_attn),
        (ours.attention.out, theirs.attn.c_proj),
        (ours.mlp[0], theirs.mlp.c_fc),
        (ours.mlp[2], theirs.mlp.c_proj),
    ]
    for our_layer, their_layer in linears:
        our_layer.load_state_dict({"weight": their_layer.weight.T, "bias": their_layer.bias})


# %% slideshow={"slide_type": "slide"} slide_title="DistilGPT2, in your own classes" id="6acb59ef"
gpt = GPT(50_257, 1024, 768, [make_block() for _ in progress_bar(range(6), "blocks")])
gpt.embedding.load_state_dict(reference.transformer.wte.state_dict())
gpt.positions.load_state_dict(reference.transformer.wpe.state_dict())
gpt.norm.load_state_dict(reference.transformer.ln_f.state_dict())
gpt.head.weight = gpt.embedding.weight
for our_block, their_block in zip(gpt.blocks, reference.transformer.h, strict=True):
    load_block(our_block, their_block)
gpt.requires_grad_(False)  # We will not train it, so PyTorch need keep nothing for gradients.

# Compare the two models on one text. `[None]` makes it a batch of one, as `unsqueeze(0)` does.
largest_gap = (gpt(example[None]) - reference(example[None]).logits).abs().max().item()

# %% id="25059649"
claim(
    "Our GPT gives the reference's logits, to within rounding",
    largest_gap,
    below=0.01,
    id="real-weights-fit",
)

# %% [markdown] slideshow={"slide_type": "slide"} id="778a5c02"
# If even one detail of your attention or your block were different, those logits would be far apart. Here is what your sampling loop now writes.


# %% id="e466fa47"
def continued(prompt, count=20):
    torch.manual_seed(seeds(1)[0])
    return tokenizer.decode(generate(gpt, tokens_of(prompt), count, 1024, 0.7))


PROMPT = "The best way to learn a new language is"
print(continued(PROMPT, count=35))

# %% [markdown] slideshow={"slide_type": "slide"} id="ba1710ac"
# ## 2. Delete a block
#
# In a plain network, each layer makes a new code of its own, which only the next layer can read. Take one layer out, and the rest get nonsense. In a residual network, each block only adds to a stream that all of them share. Does that make a difference?
#
# To delete a block, a hook returns the block's input in place of its output. `@contextmanager` lets us use the function in a `with` statement, at whose end the block is back.


# %% id="ceb07dfd"
@contextmanager
def deleted(block):
    def hand_on_the_input(module, inputs, output):
        return inputs[0]

    with block.register_forward_hook(hand_on_the_input):
        yield  # The body of your `with` runs here.


# %% [markdown] slideshow={"slide_type": "slide"} id="95b54126"
# > **Predict.** We delete each of the six blocks in turn, with no retraining. What does the model write?
# >
# > - **A.** Nonsense every time. Each block is a sixth of the network.
# > - **B.** Nonsense without the first block, and mostly English without any other.
# > - **C.** Mostly English every time.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **B.** Every later block has learned to read what the first one writes. The middle blocks can partly stand in for each other.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="87357320"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "Which block's writing do all the others read?"
# - **Likely guess:** C, because the shortcuts were advertised as a way round any block.
# - **Change live:** Run `with deleted(gpt.blocks[2]), deleted(gpt.blocks[3]): print(continued(PROMPT))` in a new cell. Can it spare two blocks at once?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="What it writes without each block" id="9291d55b"
for number, block in enumerate(gpt.blocks, start=1):
    with deleted(block):
        print(f"Without block {number}: …{continued(PROMPT).removeprefix(PROMPT)!r}")

# %% [markdown] slideshow={"slide_type": "slide"} id="bc9babf2"
# `<|endoftext|>` is the token that stood between two web pages in training, so after it the model starts a new subject. It can also get stuck, and repeat one token. One sample can mislead, so we also measure the loss. We use six passages of 256 tokens from the six novels. Single sentences could understate the damage, because they never ask the model to use anything that it read long before. We cannot retrain this model from other seeds, so the passages give us our error bars.

# %% id="c7cec79f"
other_parts, novels = (" ".join(part.split()) for part in load_austen())  # with no line breaks
pieces = [novels[at : at + 1500] for at in range(0, len(novels), 70_000)]
passages = [tokens_of(piece)[1:257] for piece in pieces]  # Token 0 may be half a word.


def loss_of(logits, tokens):
    return F.cross_entropy(logits[0, :-1], tokens[1:])  # Each place predicts the token after it.


def losses_on(texts):
    return torch.stack([loss_of(gpt(tokens[None]), tokens) for tokens in texts])


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="dfc22469"
# ### Exercise 11.1: what does guessing score?
#
# *3 minutes · easy*
#
# The model chooses among 50,257 tokens. The cross-entropy is $-\ln p$, where $p$ is the probability that it gave to the right one. What is the loss of giving all tokens the same probability?

# %% tags=["exercise"] id="c487fdc1"
my_loss = ...
check("guessing-loss", my_loss)

# %% [markdown] slideshow={"slide_type": "slide"} id="6787e477"
# Guessing is a weak baseline, since a model can beat it just by knowing which words are common. So our baseline is the loss of doing just that, with the tokens' frequencies counted in other parts of the novels. All these losses are higher than lesson 10's, because a token here is about four characters.

# %% id="4337a327"
chunks = [other_parts[at : at + 100_000] for at in range(0, len(other_parts), 100_000)]
other_tokens = torch.cat([tokens_of(chunk) for chunk in progress_bar(chunks)])
counted = counting_loss(other_tokens, torch.cat(passages), length=1)
baseline = {"token frequencies": counted}
intact = losses_on(progress_bar(passages))


# %% slideshow={"slide_type": "slide"} slide_title="The loss with each block deleted" id="a56b616c"
def losses_without(block):
    with deleted(block):
        return losses_on(passages)


damaged = {f"without block {k + 1}": losses_without(gpt.blocks[k]) for k in progress_bar(range(6))}
plots.dots({"intact": intact} | damaged, "loss", baselines=baseline, each="passage")

# %% id="2231a7ff"
lead = counted - intact.mean()
first, *middle, _ = ((each - intact).mean() / lead for each in damaged.values())
claim(
    "Without block 1, the model loses all its lead over the token frequencies, and more",
    first,
    above=1,
    id="first",
)
claim(
    "Deleting any one of blocks 2 to 5 costs less than a third of that lead",
    middle,
    below=1 / 3,
    id="survives",
)

# %% [markdown] slideshow={"slide_type": "subslide"} tags=["answer"] id="61344f3a"
# Deleting any block raises the loss, but the blocks are far from equal. The first block turns bare embeddings into what all the others expect to read. A middle block makes one correction among several, and the model still works without it. People use this to make large models cheaper, by cutting out blocks and then training a little more.
#
# The last block is a puzzle. Without it the sample reads well, and yet the loss is very high. The model has become far too sure of its favourite token, and the loss punishes a sure answer that is wrong. When we halved its logits, about two thirds of the damage went away. So read the samples *and* measure the loss, since each can miss what the other shows.

# %% [markdown] slideshow={"slide_type": "slide"} id="ab1d3e91"
# ## 3. Read the prediction after each block
#
# The last norm and the head read the stream after block 6. But it is the same stream all the way through, so nothing stops us from handing those two an earlier state of it. That shows what the model would answer if it stopped there. The method is called the **logit lens**. It was described in 2020 by a blogger who writes as nostalgebraist.

# %% id="4d122805"
plots.diagram_logit_lens()

# %% [markdown] slideshow={"slide_type": "slide"} id="baaf5360"
# A hook that returns nothing only watches, so it can collect the stream after each block for us.


# %% id="6de98a3a"
@torch.no_grad()
def streams_of(model, blocks, inputs):
    streams = []

    def keep(module, inputs, output):
        streams.append(output)

    hooks = [block.register_forward_hook(keep) for block in blocks]
    try:
        model(inputs)
    finally:  # even after an error
        for hook in hooks:
            hook.remove()
    return streams


# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="9577aad7"
# ### Exercise 11.2: write the lens
#
# *3 minutes · easy*
#
# `model` is a `GPT`, and `stream` has the shape (batch, tokens, width). Return the logits that the model would give if this were its stream after the last block.


# %% tags=["exercise"] id="fdfd8022"
def my_lens(model, stream):
    return ...


check("read-the-stream", my_lens)


# %% slideshow={"slide_type": "slide"} slide_title="The logit lens" solves="read-the-stream" tags=["answer"] id="a26d94ff"
def lens(model, stream):
    return model.head(model.norm(stream))


# %% id="f9fd765b"
def logits_by_block(tokens):
    return [lens(gpt, stream) for stream in streams_of(gpt, gpt.blocks, tokens[None])]


# %% [markdown] slideshow={"slide_type": "slide"} id="c29ddead"
# > **Predict.** This model was never trained to answer early. How does the loss change as we read the stream later and later?
# >
# > - **A.** It falls from block to block.
# > - **B.** It stays level for five blocks, and drops only at the sixth.
# > - **C.** It rises for five blocks, and drops only at the sixth.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **A.** Nothing in its training asked for early streams to be readable. But the shortcuts carry whatever a block writes straight to the head, so the head can read a part of what each block writes.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="5953ff30"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What happens to the numbers that block 3 adds, on their way to the head?"
# - **Likely guess:** A, because the shortcuts carry every early stream to the head.
# - **Change live:** Run `show_lens("One, two, three, four, five")` in a new cell. After which block does the model begin to count?
#
# </details>


# %% slideshow={"slide_type": "slide"} slide_title="The likeliest next token, by token and by block" id="37a2c366"
def show_lens(text):
    tokens = tokens_of(text)
    chances, best = torch.cat(logits_by_block(tokens)).softmax(dim=-1).max(dim=-1)
    words = [[tokenizer.decode(token) for token in row] for row in best]
    return plots.token_table(words, chances, [tokenizer.decode(token) for token in tokens])


show_lens("He has lived in New York for more than twenty")

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Reading the table" tags=["answer"] id="4b237f95"
# Read a column from the bottom to the top, and you see one prediction take shape. A fixed pair, such as "New York" or "more than", is settled after one block. The last column takes longer. After "twenty", the early blocks guess "thousand", which fits that word alone. From block 4 on, the guess is "years", which fits the sentence. Notice too that the top row is paler than the one below it: the last block makes the model less sure.

# %% slideshow={"slide_type": "slide"} slide_title="The loss when the head reads the stream early" id="2d8af42b"
rows = [[loss_of(each, p) for each in logits_by_block(p)] for p in progress_bar(passages)]
readings = torch.tensor(rows)
plots.curves({"logit lens": readings}, "blocks that have run", "loss", baselines=baseline)

# %% id="22594b0b"
claim(
    "On every passage, the stream after five blocks gives a lower loss than that after one",
    readings[:, 0] - readings[:, 4],
    above=0,
    id="refines",
)

# %% [markdown] tags=["answer"] id="809f17b8"
# The prediction is refined step by step. But look at the baseline: the first readings are worse than it, partly because they too are over-confident. The lens shows only what the head can read, and a block may also write for other blocks. We have just seen that the model cannot do without block 1.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["playground"] id="b001dfbb"
# ### Playground: the next word, block by block
#
# Each bar is the likeliest next token, as read after that block. A token that begins a word begins with a space.
#
# 1. Type the start of a sentence of your own, and press Enter. How does the likeliest token change from block to block?
# 2. Delete each block in turn. What happens to the final answer?


# %% id="04ae39b9"
def guesses(text):
    best = [logits[0, -1].softmax(dim=0).max(dim=0) for logits in logits_by_block(tokens_of(text))]
    return [(tokenizer.decode(token), chance.item()) for chance, token in best]


PROMPTS = ["She opened the", "The United States of", "Thank you very", "He has lived in New"]

# %% slideshow={"slide_type": "slide"} slide_title="The next word, block by block" tags=["playground"] id="098ffb20"
playgrounds.next_token(guesses, PROMPTS, gpt.blocks, deleted)

# %% [markdown] slideshow={"slide_type": "slide"} id="433de33f"
# ## 4. How much does a block change the stream?
#
# It is often said that a residual block makes only a small change to the stream. We can measure that, as the length of what the block adds, divided by the length of the stream that it gets. PyTorch calls a tensor's length its `norm()`, which has nothing to do with LayerNorm.
#
# **An example.** A block turns $(3, 4)$ into $(3, 5)$. It added $(0, 1)$, so its change is $1 / 5$.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="f2b08d0b"
# ### Exercise 11.3: write that instrument
#
# *5 minutes · medium*
#
# Given a list of streams, such as `streams_of` returns, return one change for each pair of neighbours. Take each length over the whole tensor.


# %% tags=["exercise"] id="27525b9b"
def my_changes(streams):
    return ...


check("relative-change", my_changes)

# %% [markdown] slideshow={"slide_type": "slide"} id="65ff14d1"
# > **Predict.** A length over the whole tensor counts all 256 tokens of a passage. After block 3, what share of the *squared* length belongs to the first token alone?
# >
# > - **A.** Under 1%, like each of the others.
# > - **B.** About 5%.
# > - **C.** Over a third.
#
# <details><summary>Make your guess, then open the answer</summary>
#
# **C.** A few of the first token's numbers are enormous, whatever the text is. They are called **massive activations**, and many trained transformers have them.
#
# </details>

# %% [markdown] slideshow={"slide_type": "notes"} id="c47fd6f0"
# <details><summary><small>Presenter's note</small></summary>
#
# - **Ask:** "What do we assume, when we take one length over a whole tensor?"
# - **Likely guess:** A, because nothing makes the first word special.
# - **Change live:** Run `streams_of(gpt, gpt.blocks, example[None])[2][0, 0].abs().topk(5)` in a new cell. It lists the first token's five largest numbers, of 768. Are they in the same places for another text?
#
# </details>

# %% slideshow={"slide_type": "slide"} slide_title="The length of each token's stream" id="5e6b37e3"
after_block_3 = [streams_of(gpt, gpt.blocks, p[None])[2] for p in progress_bar(passages)]
lengths = [stream[0].norm(dim=-1) for stream in after_block_3]  # one for each token
labels = [f"{k + 1}. {tokenizer.decode(passages[0][k]).strip()}" for k in range(8)]
plots.bars(dict(zip(labels, lengths[0][:8], strict=True)), "length after block 3")

# %% id="d6c6ea2c"
claim(
    "In every passage, the first token holds over a third of the stream's squared length",
    [each[0] ** 2 / each.square().sum() for each in lengths],
    above=1 / 3,
    id="first-token",
)

# %% [markdown] slideshow={"slide_type": "slide"} slide_title="Why the first token?" tags=["answer"] id="fc5ed508"
# A token's attention weights must add up to 1, even when it finds nothing useful to read. It then gives its attention to the first token, which every token can see. Sun and others showed that the huge numbers are what draws that attention. Once one block has written them, the shortcuts carry them on through the others.

# %% [markdown] slideshow={"slide_type": "slide"} id="828097af"
# Does that one token distort our measurement? `instruments.changes` is your instrument with a mask, `keep`, which is true for the tokens that count. We measure over the first 64 tokens of each passage, and then again without the first token.


# %% id="dae79399"
def changes_from(start):
    keep = torch.arange(64).unsqueeze(0) >= start
    found = [instruments.changes(gpt, gpt.blocks, p[None, :64], keep=keep) for p in passages]
    return torch.tensor(found)


changes = {"all tokens": changes_from(0), "without the first": changes_from(1)}

# %% slideshow={"slide_type": "slide"} slide_title="How much each block changes the stream" id="3c500076"
plots.curves(changes, "block", "change to the stream", log=True)

# %% id="f04e82e7"
claim(
    "Without the first token, block 4's change to the stream is more than twice as large",
    changes["without the first"][:, 3] / changes["all tokens"][:, 3],
    above=2,
    id="hidden-change",
)

# %% [markdown] tags=["answer"] id="db28baf8"
# Block 1's change is large either way, because the embeddings that it gets are small. Over all tokens, block 2's change is large too, since that block writes the first token's huge numbers. Blocks 3 to 5 then seem to do little. But that is only because the first token is huge and hardly changes, so it hides the changes of the others. For them, even these blocks add a good fraction of the stream's length. Before you trust a mean or a length, look at what it is made of.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["exercise"] id="7c2c3861"
# ### Exercise 11.4: attention, or the MLP?
#
# *10 minutes · open investigation*
#
# Each block has two branches, `block.attention` and `block.mlp`. Inside `with instruments.silenced(branch):`, a branch outputs zeros. Use that and `losses_on(passages)` on each branch of the first block, and then of a middle one. Which branch is missed more?
#
# <details><summary>When you are done: what a good answer finds</summary>
#
# In the first block both branches matter. In our trials, silencing its attention raised the loss by about 1.5, and silencing its MLP by 3 to 4. In block 3, each branch cost less than 0.2. A good answer gives the rise over `intact` for each passage, and notices that the damages of the two branches need not add up to that of the whole block.
#
# </details>

# %% tags=["exercise"] id="d0034c7d"
# Your experiment goes here.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="5d643a96"
# ## What to remember
#
# - The GPT that you wrote is the real design. With published weights, it gives a published model's logits.
# - This model survives the loss of a middle block, though nobody trained it to. The first block is different.
# - The logit lens reads a prediction off that stream, block by block.
# - One token can hold most of a stream's length. Look before you average, and give every measure a baseline.

# %% [markdown] slideshow={"slide_type": "slide"} tags=["answer"] id="3891e528"
# ## What these experiments do not show
#
# - That large models behave like this small one, or that other kinds of text suffer equally.
# - That the shortcuts are why it survives. We have no plain twin of this model. [Lesson 15](15_paths_and_lesions.ipynb) has that control.
# - What an early stream *contains*. The lens shows only what the head can read in it.
#
# **To read:** nostalgebraist, [interpreting GPT: the logit lens](https://www.lesswrong.com/posts/AcKRB8wDpdaN6v6ru/interpreting-gpt-the-logit-lens) (2020). Sun, Chen, Kolter and Liu, [Massive Activations in Large Language Models](https://arxiv.org/abs/2402.17762) (2024). The model card of [distilbert/distilgpt2](https://huggingface.co/distilbert/distilgpt2) says how it was trained, and gives its licence.
#
# **Next:** [12 · Start at zero](12_start_at_zero.ipynb) teaches a trained language model a new style, without changing any of its weights.

# %% [markdown] slideshow={"slide_type": "slide"} id="9ffcdd44"
# ## Going further
#
# ### A model of your own
#
# `skiplab.instruments` has this lesson's hooks, made to work on any PyTorch model. They need only the model, a list of its blocks, and a batch. `print(model)` shows where the blocks are: look for a `ModuleList` or a `Sequential` of like parts. The course's page `docs/your-own-model.md` has examples.
#
# | To ask | Use |
# |:--|:--|
# | Does this block matter? | `deleted` or `silenced` |
# | When is the answer there? | `readings` |
# | How much does each block do? | `changes` |
# | Does the gradient reach every block? | `probe_layers` |
