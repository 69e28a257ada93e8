"""The playground's JavaScript computes what PyTorch does, and its presets tell the truth."""

from statistics import median

import pytest
import torch
import torch.nn.functional as F

from skiplab.basics import locations
from skiplab.course.lesson import name_of
from skiplab.playgrounds.in_page.page import page_html
from skiplab.playgrounds.in_page.presets import PRESETS

SETTINGS = {preset.id: preset.settings for preset in PRESETS}
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in (2, 3, 4, 5))]

HELPERS = """async () => {
    const { Experiment } = await import("experiment");
    const { settingsIn } = await import("settings");
    const { journey, survey } = await import("survey");
    const finished = work => {
        for (let next = work.next(); ; next = work.next()) if (next.done) return next.value;
    };
    window.trained = (address, steps) => {
        const { settings, ignored } = settingsIn(address);
        if (ignored.length) throw new Error(`${ignored} is no setting`);
        const experiment = new Experiment(settings);
        while (experiment.steps < steps) experiment.step();
        return experiment;
    };
    window.surveys = ({ runs, examples }) =>
        runs.map(run => finished(survey(run.network, examples)));
    window.journeys = experiment => surveys(experiment)
        .map(each => finished(journey(each, experiment.examples)).map(view => [...view]));
}"""
TEN_STEPS = """([address, deleted]) => {
    const experiment = trained(address, 0);
    const { runs, examples } = experiment;
    deleted.forEach(block => experiment.toggle(block));
    const each = part => runs.map(run => run.network.layers.map(layer => [...layer[part]]));
    const start = each("parameters");
    const steps = Array.from({ length: 10 }, () => {
        const { points, labels } = experiment.step();
        return { points: [...points], labels: [...labels], gradients: each("gradient") };
    });
    return {
        start, steps, end: each("parameters"), losses: runs.map(run => run.losses),
        points: [...examples.points], labels: [...examples.labels], views: journeys(experiment),
        logits: runs.map(run => [...run.network.backpropagate(examples).logits]),
        surveys: surveys(experiment).map(each => ({ ...each, map: [...each.map], streams: null })),
    };
}"""


@pytest.fixture
def modules(page, tmp_path):
    """The playground's page, with its own training paused."""
    (tmp_path / "playground.html").write_text(page_html({}), "utf-8")
    page.goto(f"{(tmp_path / 'playground.html').as_uri()}#depth=1")
    page.get_by_role("button", name="Reset").click()
    page.evaluate(HELPERS)
    return page


def exact(numbers):
    return torch.tensor(numbers, dtype=torch.float64)


class InPyTorch(torch.nn.Module):
    def __init__(self, layers, width, norm, shortcut, scale, deleted):
        super().__init__()
        rows = [width] * (len(layers) - 1) + [1]
        matrices = [exact(layer).view(count, -1) for layer, count in zip(layers, rows, strict=True)]
        self.layers = torch.nn.ParameterList(matrices)  # The last column is the bias.
        self.norm, self.shortcut, self.scale, self.deleted = norm, shortcut, scale, deleted

    def branch(self, layer, x, batch_size):
        if self.norm == "batch":
            variance, mean = torch.var_mean(x[:batch_size], dim=0, correction=0)
            is_one_batch = len(x) == batch_size
            stored = (None, None) if is_one_batch else (mean.detach(), variance.detach())
            x = F.batch_norm(x, *stored, training=is_one_batch)
        elif self.norm == "layer":
            x = F.layer_norm(x, x.shape[1:])
        return F.linear(F.relu(x), layer[:, :-1], layer[:, -1])

    def forward(self, points, batch_size):
        stem, *blocks, head = self.layers
        self.streams = [x := F.linear(points, stem[:, :-1], stem[:, -1])]
        for number, block in enumerate(blocks):
            if number not in self.deleted:
                x = self.shortcut * x + self.scale * self.branch(block, x, batch_size)
            self.streams.append(x)
        return self.branch(head, x, batch_size).flatten()


def assert_close(ours, pytorchs, tolerance=1e-6):
    torch.testing.assert_close(exact(ours), pytorchs.detach(), atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize(
    ("norm", "zero", "deleted"),
    [("none", False, []), ("batch", False, [2]), ("layer", False, []), ("none", True, [])],
)
def test_outputs_gradients_and_ten_steps_are_pytorchs(modules, norm, zero, deleted):
    address = f"depth=6&width=5&shortcut=0.8&scale=0.6&rate=0.01&norm={norm}&zero={zero}"
    seen = modules.evaluate(TEN_STEPS, [address, deleted])
    plain_start, residual_start = seen["start"]
    blocks = [[0] * 30] * 6 if zero else plain_start[1:-1]
    assert residual_start == [plain_start[0], *blocks, plain_start[-1]]

    for run, (shortcut, scale) in enumerate([(0, 1), (0.8, 0.6)]):
        model = InPyTorch(seen["start"][run], 5, norm, shortcut, scale, deleted)
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
        for step, loss_seen in zip(seen["steps"], seen["losses"][run], strict=True):
            logits = model(exact(step["points"]).view(-1, 2), batch_size=32)
            loss = F.binary_cross_entropy_with_logits(logits, exact(step["labels"]))
            optimizer.zero_grad()
            loss.backward()
            assert_close(loss_seen, loss)
            for gradient, layer in zip(step["gradients"][run], model.layers, strict=True):
                expected = torch.zeros_like(layer) if layer.grad is None else layer.grad
                assert_close(gradient, expected.flatten())
            optimizer.step()
        for weights, layer in zip(seen["end"][run], model.layers, strict=True):
            assert_close(weights, layer.flatten())

        points, labels = exact(seen["points"]).view(-1, 2), exact(seen["labels"])
        ticks = torch.linspace(-1.95, 1.95, 40, dtype=torch.float64)
        grid = torch.cartesian_prod(-ticks, ticks).flip(1)
        logits, on_the_grid = model(torch.cat([points, grid]), batch_size=256).split([256, 1600])
        survey = seen["surveys"][run]
        assert_close(seen["logits"][run], logits)
        assert_close(survey["map"], on_the_grid)
        assert_close(survey["loss"], F.binary_cross_entropy_with_logits(logits, labels))
        assert_close(survey["wrong"], ((logits > 0) != labels).double().mean())
        sizes = [stream[:256].square().mean().sqrt() for stream in model.streams]
        assert_close(survey["activations"], torch.stack(sizes))

        # The last picture of the points is their two principal components, turned and rescaled.
        last = model.streams[-1][:256]
        spread = torch.linalg.svdvals(last - last.mean(dim=0))[:2]
        drawn = torch.linalg.svdvals(exact(seen["views"][run][-1]).view(-1, 2))
        assert_close((drawn / drawn.norm()).tolist(), spread / spread.norm(), tolerance=0.03)


def wrong(page, address, steps):
    """The shares of the points that the plain and the residual network get wrong."""
    script = "([address, steps]) => surveys(trained(address, steps)).map(each => each.wrong)"
    return page.evaluate(script, [address, steps])


def test_each_preset_leads_to_a_lesson_of_the_course():
    assert {preset.lesson for preset in PRESETS} <= {name_of(path) for path in locations.lessons()}


@pytest.mark.parametrize("seed", SEEDS)
def test_depth_holds_the_plain_network_back_and_half_a_shortcut_does_not_do(modules, seed):
    plain, residual = wrong(modules, f"{SETTINGS['degradation']}&seed={seed}", 300)
    assert plain > 0.25 and residual < 0.05
    assert wrong(modules, f"{SETTINGS['degradation']}&depth=4&seed={seed}", 1000)[0] < 0.05
    assert wrong(modules, f"{SETTINGS['half']}&seed={seed}", 300)[1] > 0.15


@pytest.mark.exhaustive
@pytest.mark.parametrize("rate", [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3])
def test_no_rate_saves_the_plain_network(modules, rate):
    addresses = [f"{SETTINGS['degradation']}&rate={rate}&seed={seed}" for seed in (1, 2, 3)]
    assert min(wrong(modules, address, 1000)[0] for address in addresses) > 0.1


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", SEEDS)
def test_a_stream_explodes_unless_its_branches_are_small_or_zero(modules, seed):
    def untrained(address):
        script = "address => surveys(trained(address, 0)).map(s => [s.loss, s.activations])[1]"
        return modules.evaluate(script, f"{address}&seed={seed}")

    loss, activations = untrained(SETTINGS["explosion"])
    assert loss > 1e6 and activations[-1] > 1e6 * activations[0]
    assert wrong(modules, f"{SETTINGS['explosion']}&scale=0.1&seed={seed}", 500)[1] < 0.05

    loss, activations = untrained(SETTINGS["identity"])
    assert len(set(activations)) == 1
    assert untrained(f"{SETTINGS['identity']}&zero=false")[0] > 100 * loss
    assert wrong(modules, f"{SETTINGS['identity']}&seed={seed}", 1000)[1] < 0.05


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", SEEDS)
def test_a_deleted_block_wrecks_only_the_plain_network(modules, seed):
    script = """address => {
        const experiment = trained(address, 1000);
        const wrong = () => surveys(experiment).map(each => each.wrong);
        const damage = block => [experiment.toggle(block), wrong(), experiment.toggle(block)][1];
        return [wrong(), ...Array.from({ length: 20 }, (_, block) => damage(block))];
    }"""
    whole, *damaged = modules.evaluate(script, f"{SETTINGS['lesion']}&seed={seed}")
    plain, residual = map(median, zip(*damaged, strict=True))
    assert max(whole) < 0.02 and plain > 0.25 and residual < 0.02


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", SEEDS)
def test_the_residual_networks_points_move_in_smaller_steps(modules, seed):
    script = """address => {
        const experiment = trained(address, 1000);
        return [surveys(experiment)[1].wrong, journeys(experiment)];
    }"""
    residual_wrong, views = modules.evaluate(script, f"{SETTINGS['flow']}&seed={seed}")
    plain, residual = exact(views).view(2, 21, 256, 2).diff(dim=1).norm(dim=3).mean(dim=(1, 2))
    assert residual_wrong < 0.02 and plain > 1.5 * residual


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_without_batchnorm_the_plain_network_needs_a_low_rate(modules, seed):
    address = f"{SETTINGS['degradation']}&norm=none&seed={seed}"
    assert wrong(modules, f"{address}&rate=0.001", 600)[0] < 0.05
    plain, residual = wrong(modules, f"{address}&rate=0.01&scale=0.2", 600)
    assert plain > 0.25 and residual < 0.05
