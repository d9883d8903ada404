from contextlib import suppress

import pytest
import torch
from torch import nn

from m3hg.errors import M3hgError
from m3hg.training import trainer
from m3hg.utils.hardware import halving


def train(checkpoint=None, stop_at=None, scores=None, fits=99, dropout=0.3, **options):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(3, 8), nn.Dropout(dropout), nn.Linear(8, 1))
    data, seen = torch.randn(12, 3), []

    def loss(batch):
        if len(batch) > fits:
            raise torch.OutOfMemoryError
        if (seen.append(batch) or len(seen)) == stop_at:
            raise KeyboardInterrupt
        return module(data[list(batch)]).square().mean()

    def validate():
        return scores.pop(0) if scores else -float(module(data).square().mean())

    epochs = [[range(4), range(4, 8), range(8, 12)]] * 3
    run = trainer.Trainer(
        "", module, [(module, 0.05)], loss, validate, checkpoint=checkpoint, **options
    )
    history = run.run(epochs)
    return nn.utils.parameters_to_vector(module.parameters()), history, len(seen)


@pytest.mark.parametrize("stop_at", [2, 4, 9])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, stop_at):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    with suppress(KeyboardInterrupt):
        train(tmp_path / "checkpoint", stop_at)
    weights, history, steps = train(tmp_path / "checkpoint")
    unbroken = train()
    assert torch.equal(weights, unbroken[0]) and history == unbroken[1]
    assert steps == 10 - stop_at


def test_the_best_epoch_is_kept_even_if_it_is_the_start():
    first, last = train(scores=[3, 1, 2])[0], train(scores=[1, 2, 3])[0]
    assert not torch.equal(first, last)
    kept = train(scores=[9, 1, 2, 3], start_competes=True)[0]
    torch.manual_seed(0)
    assert torch.equal(kept[:24], nn.Linear(3, 8).weight.flatten())


def test_an_earlier_epoch_must_win_by_the_margin():
    first, last = train(scores=[3, 1, 2])[0], train(scores=[1, 2, 3])[0]
    assert torch.equal(train(scores=[3, 2, 2.5], margin=1)[0], last)
    assert torch.equal(train(scores=[3, 1, 1.5], margin=1)[0], first)


def test_running_out_of_memory_halves_the_batch_and_changes_nothing():
    torch.testing.assert_close(train(fits=1, dropout=0)[0], train(dropout=0)[0])

    def never_fits(_):
        raise torch.OutOfMemoryError

    with pytest.raises(M3hgError, match="too little free memory"):
        halving(never_fits, [1, 2])
