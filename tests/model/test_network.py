from dataclasses import replace

import pytest
import torch

from m3hg.model import network as m3hg_network
from m3hg.model.batch import Inputs, Turns
from m3hg.model.config import PAPER, FitConfig
from m3hg.model.ensemble import Ensemble, NetworkAsHeads
from m3hg.model.graph import META_PATHS, build_graph
from m3hg.model.heads import TuningHeads
from m3hg.registry import find_network

SMALL = {"modalities": ("t", "a", "v"), "width": 8, "heads": 2}
BOTH = [FitConfig(**SMALL), replace(PAPER, **SMALL)]
GRAPHS = [
    *BOTH,
    FitConfig(**SMALL, readout=False),
    FitConfig(**SMALL, context_nodes=False),
    FitConfig(**SMALL, context_nodes=False, inter_fusion=False, intra_fusion=False),
    FitConfig(**SMALL | {"modalities": ("v",), "layers": 1}),
]
BASELINES = [FitConfig(name, **SMALL) for name in ("mlp", "two-step")] + [
    FitConfig(name, **SMALL | {"modalities": ("t",)}) for name in ("rankcp", "ecpe2d")
]
FEATURES = dict.fromkeys("tav", 6)


def network(config):
    torch.manual_seed(0)
    model = find_network(config.network)(config, FEATURES).eval()
    if config.network == "two-step":  # so that there are candidate pairs
        torch.nn.init.constant_(model.cause.bias, 3)
        torch.nn.init.constant_(model.emotion.bias[:1], -3)
    return model


@pytest.mark.parametrize("config", GRAPHS + BASELINES)
@pytest.mark.parametrize("length", [1, 5])
def test_a_conversation_scores_the_same_alone_and_in_a_batch(random_batch, config, length):
    inputs, turns = random_batch(length, [9, length])
    last = Inputs(*({m: rows[9:] for m, rows in part.items()} for part in inputs))
    alone = Turns([length], turns.speakers[9:], turns.pairs[:, 81:] - 9)
    for many, one in zip(network(config)(inputs, turns), network(config)(last, alone), strict=True):
        torch.testing.assert_close(many[-len(one) :], one)


@pytest.mark.parametrize("config", BOTH + BASELINES)
def test_the_pairs_asked_for_in_training_give_no_label_away(random_batch, config):
    inputs, turns = random_batch(0, [5, 3])
    some = turns.pairs[0] % 2 == 0
    whole = network(config)(inputs, turns)
    part = network(config)(inputs, turns._replace(pairs=turns.pairs[:, some]))
    torch.testing.assert_close(part, whole._replace(pair=whole.pair[some]))


@pytest.mark.parametrize("config", GRAPHS + BASELINES[:2])
def test_only_present_clips_count(random_batch, config):
    inputs, turns = random_batch(0, [6, 4])
    model, present = network(config), inputs.present["v"]
    before, weights = model.explain(inputs, turns)
    if config.network == "m3hg":
        assert not weights[~present, 2].any() and weights[present, 2].all()
    inputs.values["v"][~present] += 5
    torch.testing.assert_close(model(inputs, turns), before)
    inputs.values["v"][present] *= -1
    assert not torch.allclose(model(inputs, turns).emotion, before.emotion)


@pytest.mark.parametrize("config", BOTH + [replace(c, modalities=("t",)) for c in BOTH] + BASELINES)
def test_every_parameter_gets_a_gradient(random_batch, config):
    model = network(config)
    sum(logits.square().sum() for logits in model(*random_batch(0, [9, 6]))).backward()
    assert not [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()]


@pytest.mark.parametrize("config", BOTH)
def test_every_meta_path_changes_the_output(random_batch, config, monkeypatch):
    inputs, turns = random_batch(0, [9, 6])

    def output(config, without):
        def pruned(*arguments):
            graph = build_graph(*arguments)
            kept = graph.path != without
            edges = {k: getattr(graph, k)[kept] for k in ("source", "target", "path")}
            return replace(graph, **edges)

        monkeypatch.setattr(m3hg_network, "build_graph", pruned)
        return network(config)(inputs, turns).pair

    def dead(config):
        whole = output(config, -1)
        return [
            p for n, p in enumerate(META_PATHS) if (output(config, n) - whole).abs().max() < 1e-6
        ]

    assert dead(config) == []
    assert {path.target for path in dead(replace(config, readout=False))} == {"dt", "da", "dv"}


def test_the_network_stands_in_for_a_member_that_is_absent(random_batch):
    inputs, turns = random_batch(3, [9, 9])
    members, _ = Ensemble(FitConfig(**SMALL), FEATURES, TuningHeads(6)).eval()(inputs, turns)
    assert list(members) == ["network", "tuning_heads", "without_text"]
    no_media = ~(inputs.present["a"] | inputs.present["v"])
    own, network = members["without_text"], members["network"]
    assert no_media.any() and torch.equal((own.emotion == network.emotion).all(1), no_media)
    assert torch.equal(own.pair == network.pair, no_media[turns.pairs[0]])


@pytest.mark.parametrize("tuned", [True, False])
def test_only_beside_tuning_heads_is_text_withheld_from_the_network(random_batch, tuned):
    inputs, turns = random_batch(0, [9, 9])
    config = FitConfig(**SMALL, dropout=0)
    ensemble = Ensemble(config, FEATURES, TuningHeads(2) if tuned else None)

    def emotions():
        return ensemble(inputs, turns)[0]["network"].emotion

    torch.manual_seed(0)
    assert torch.equal(emotions(), emotions()) != tuned  # turn dropout, in training alone
    ensemble.eval()
    before = emotions()
    inputs.values["t"][:, -2:] += 1
    assert torch.equal(emotions(), before) == tuned


@pytest.mark.parametrize("name", ["m3hg", "rankcp"])
def test_a_network_can_be_the_tuning_head(random_batch, name):
    inputs, turns = random_batch(0, [4, 2])
    heads, text = NetworkAsHeads(6, FitConfig(name, **SMALL)), inputs.values["t"]
    heads.standardise.measure(text)
    heads(text.requires_grad_(), turns).pair.sum().backward()
    assert text.grad.any(dim=1).all()
