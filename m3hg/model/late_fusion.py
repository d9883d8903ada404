"""Weigh several opinions against each other on validation data, which also calibrates them.

A tuned encoder is overconfident on the conversations that it was tuned on. Training cannot learn
from those how far to trust it, nor how much audio and video add to it; unseen ones can tell.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from m3hg.model.batch import Labels, Logits
from m3hg.model.losses import focal_loss

PRIOR_STRENGTH = 4.0  # holds the weights near an even mix when there is little data


class LateFusion(nn.Module):
    """A weighted sum of logits, with weights for emotions and weights for pairs."""

    weights: Tensor  # [2, opinions]
    pair_bias: Tensor

    def __init__(self, opinions: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.full((2, opinions), 1 / opinions))
        self.register_buffer("pair_bias", torch.zeros(()))

    def forward(self, opinions: Sequence[Logits]) -> Logits:
        return _mix(opinions, self.weights, self.pair_bias)

    @torch.enable_grad()
    def fit(self, opinions: Sequence[Logits], labels: Labels) -> None:
        """Maximise the likelihood of `labels`."""
        even = torch.full_like(self.weights, 1 / len(opinions))
        weights = even.clone().requires_grad_()
        bias = torch.zeros_like(self.pair_bias, requires_grad=True)
        optimiser = torch.optim.LBFGS([weights, bias], max_iter=30, line_search_fn="strong_wolfe")

        def objective() -> Tensor:
            optimiser.zero_grad()
            mixed = _mix(opinions, weights, bias)
            loss = (
                focal_loss(mixed.emotion, labels.emotion, gamma=0).sum()
                + focal_loss(mixed.pair, labels.pair, gamma=0).sum()
                + PRIOR_STRENGTH * ((weights - even).square().sum() + bias.square())
            ) / len(labels.emotion)
            loss.backward()
            return loss

        optimiser.step(objective)
        self.weights.copy_(weights.detach())
        self.pair_bias.copy_(bias.detach())


def _mix(opinions: Sequence[Logits], weights: Tensor, pair_bias: Tensor) -> Logits:
    emotion = torch.stack([opinion.emotion for opinion in opinions], dim=-1) @ weights[0]
    pair = torch.stack([opinion.pair for opinion in opinions], dim=-1) @ weights[1]
    return Logits(emotion, opinions[0].cause, pair + pair_bias)
