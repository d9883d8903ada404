"""The one training loop, for the text adapter, the graph, the span head and ECSP."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import replacing
from m3hg.utils.hardware import halving

History = list[dict[str, float]]

WARM_UP_SHARE = 0.08
CHECKPOINT_SECONDS = 60


@dataclass
class Trainer[Item]:
    """AdamW with warm-up, linear decay and an EMA of the weights, keeping the best epoch.

    Every step reseeds, so a run that resumes from `checkpoint` ends as an unbroken one does.
    """

    task: str
    module: nn.Module
    learning_rates: Sequence[tuple[nn.Module, float]]
    loss: Callable[[Sequence[Item]], Tensor]
    validate: Callable[[], float]  # higher is better
    seed: int = 0
    weight_decay: float = 0.01
    ema_decay: float = 0.98  # 0 turns the EMA off
    start_competes: bool = False  # keep the starting weights unless an epoch beats them
    margin: float = 0.0  # an earlier epoch is kept only if it scores more than this higher
    checkpoint: Path | None = None
    monitor: Monitor = SILENT

    def run(self, epochs: Sequence[Sequence[Sequence[Item]]]) -> History:
        """Train on each epoch's batches and leave the best weights in the module."""
        self._prepare()
        steps = [
            (epoch, batch, index == len(batches) - 1)
            for epoch, batches in enumerate(epochs, start=1)
            for index, batch in enumerate(batches)
        ]
        if self.checkpoint and self.checkpoint.exists() and self._resume(self.checkpoint):
            self.monitor.notice(f"{self.task}: resuming at step {self.step} of {len(steps)}.")
        elif self.start_competes:
            self._end_epoch(0)
        saved = time.monotonic()
        for epoch, batch, last in steps[self.step :]:
            self.monitor.progress(self.task, self.step, len(steps))
            self._take_step(batch, len(steps))
            if last:
                self._end_epoch(epoch)
            if self.checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                self._save(self.checkpoint)
                saved = time.monotonic()
        self.monitor.progress(self.task, len(steps), len(steps))
        _copy(self.best, into=self.weights)
        self.module.eval()
        return self.history

    def _prepare(self) -> None:
        groups = [
            {"params": [p for p in part.parameters() if p.requires_grad], "lr": rate}
            for part, rate in self.learning_rates
        ]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=self.weight_decay, fused=True)
        self.weights = [p for group in self.optimiser.param_groups for p in group["params"]]
        self.ema = [p.detach().clone() for p in self.weights]
        self.best = [p.detach().clone() for p in self.weights]
        self.history: History = []
        self.losses: list[float] = []
        self.step = 0

    def _take_step(self, batch: Sequence[Item], total: int) -> None:
        def gradients(part: Sequence[Item]) -> list[tuple[Tensor, ...]]:
            loss = self.loss(part) * len(part) / len(batch)
            return [
                (loss.detach(), *torch.autograd.grad(loss, self.weights, materialize_grads=True))
            ]

        torch.manual_seed(self.seed * 1_000_003 + self.step)
        self.module.train()
        parts = halving(gradients, batch)
        loss, *summed = (sum(rest, first) for first, *rest in zip(*parts, strict=True))
        if not loss.isfinite():
            raise M3hgError(f"{self.task} diverged at step {self.step}. Lower the learning rate.")
        for weight, gradient in zip(self.weights, summed, strict=True):
            weight.grad = gradient.contiguous()
        nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.step += 1
        rising = self.step / max(1.0, WARM_UP_SHARE * total)
        falling = (total - self.step + 1) / ((1 - WARM_UP_SHARE) * total)
        for group, (_, rate) in zip(self.optimiser.param_groups, self.learning_rates, strict=True):
            group["lr"] = rate * min(rising, falling, 1.0)
        self.optimiser.step()
        # Early on the EMA forgets quickly, or a short run would keep its random start.
        decay = min(self.ema_decay, self.step / (self.step + 9))
        for average, weight in zip(self.ema, self.weights, strict=True):
            average.lerp_(weight.detach(), 1 - decay)
        self.losses.append(float(loss))

    def _end_epoch(self, epoch: int) -> None:
        self.module.eval()
        with torch.no_grad(), self._using_ema():
            score = self.validate()
        if all(score + self.margin >= past["score"] for past in self.history):
            _copy(self.ema, into=self.best)
        loss = float(np.mean(self.losses)) if self.losses else 0.0
        self.history.append({"epoch": epoch, "loss": loss, "score": score})
        self.losses = []

    @contextmanager
    def _using_ema(self) -> Iterator[None]:
        current = [p.detach().clone() for p in self.weights]
        _copy(self.ema, into=self.weights)
        yield
        _copy(current, into=self.weights)

    def _save(self, path: Path) -> None:
        tensors = {}
        for index, weight in enumerate(self.weights):
            kept = {"weight": weight, "average": self.ema[index], "best": self.best[index]}
            for kind, tensor in (kept | self.optimiser.state[weight]).items():
                tensors[f"{index}.{kind}"] = tensor.detach()
        state = json.dumps([self.step, self.history, self.losses])
        with replacing(path) as scratch:  # `save_file` would not raise OSError on a full disk
            scratch.write_bytes(safetensors.torch.save(tensors, {"state": state}))

    def _resume(self, path: Path) -> bool:
        try:
            saved = safe_open(path, "pt")
        except SafetensorError:
            self.monitor.notice(f"{path}: it is damaged, so this starts from the beginning.")
            return False
        state = self.optimiser.state_dict()
        with saved:
            self.step, self.history, self.losses = json.loads(saved.metadata()["state"])
            indices = range(len(self.weights))
            kept = {"weight": self.weights, "average": self.ema, "best": self.best}
            for kind, tensors in kept.items():
                _copy([saved.get_tensor(f"{i}.{kind}") for i in indices], into=tensors)
            moments = ("step", "exp_avg", "exp_avg_sq")
            state["state"] = {
                i: {kind: saved.get_tensor(f"{i}.{kind}").clone() for kind in moments}
                for i in indices
            }
        self.optimiser.load_state_dict(state)
        return True


def _copy(sources: Sequence[Tensor], into: Sequence[Tensor]) -> None:
    for source, target in zip(sources, into, strict=True):
        target.detach().copy_(source)
