from dataclasses import replace

import pytest
import torch

from m3hg.model.batch import Turns
from m3hg.model.config import PAPER, FitConfig
from m3hg.model.network import M3HG, Inputs

SMALL = {"modalities": ("t", "a", "v"), "width": 8, "heads": 2}
CONFIGS = [
    FitConfig(**SMALL),
    replace(PAPER, **SMALL),
    FitConfig(**SMALL, context_nodes=False),
    FitConfig(**SMALL, context_nodes=False, inter_fusion=False, intra_fusion=False),
    FitConfig(**SMALL | {"modalities": ("v",), "layers": 1}),
]


def network(config):
    torch.manual_seed(0)
    return M3HG(config, dict.fromkeys("tav", 6)).eval()


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("length", [1, 5])
def test_a_conversation_scores_the_same_alone_and_in_a_batch(random_batch, config, length):
    inputs, turns = random_batch(length, [length, 9, 2])
    first = Inputs(*({m: rows[:length] for m, rows in part.items()} for part in inputs))
    alone = Turns([length], turns.speakers[:length], turns.pairs[:, : length**2])
    together, by_itself = network(config)(inputs, turns)[0], network(config)(first, alone)[0]
    for many, one in zip(together, by_itself, strict=True):
        torch.testing.assert_close(many[: len(one)], one)


@pytest.mark.parametrize("config", CONFIGS)
def test_only_present_clips_count(random_batch, config):
    inputs, turns = random_batch(0, [6, 4])
    model, present = network(config), inputs.present["v"]
    before, shares = model(inputs, turns)
    assert not shares[~present, 2].any() and shares[present, 2].all()
    inputs.values["v"][~present] += 5
    torch.testing.assert_close(model(inputs, turns)[0], before)
    inputs.values["v"][present] *= -1
    assert not torch.allclose(model(inputs, turns)[0].emotion, before.emotion)
