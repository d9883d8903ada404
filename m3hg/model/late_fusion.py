"""Late fusion: weigh the ensemble's members on validation data, which also calibrates them.

A tuned encoder is overconfident on the conversations that it was tuned on. So only unseen ones can
tell how far to trust it, and how much audio and video add to it.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from m3hg.model.batch import Labels, Logits
from m3hg.model.losses import focal_loss
from m3hg.model.segments import UNKNOWN

PRIOR_STRENGTH = 4.0  # holds the weights near an even mix when there is little data


class LateFusion(nn.Module):
    """A weighted sum of logits, with weights for emotions and weights for pairs."""

    weights: Tensor  # [2, members]
    pair_bias: Tensor

    def __init__(self, members: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.full((2, members), 1 / members))
        self.register_buffer("pair_bias", torch.zeros(()))

    def forward(self, members: Mapping[str, Logits]) -> Logits:
        return _mix(members, self.weights, self.pair_bias)

    @torch.enable_grad()
    def fit(
        self, members: Mapping[str, Logits], labels: Labels, of_turns: Tensor, of_pairs: Tensor
    ) -> None:
        """Maximise the likelihood of `labels`, with these sample weights for turns and pairs."""
        of_turns, of_pairs = of_turns[labels.emotion != UNKNOWN], of_pairs[labels.pair != UNKNOWN]
        even = torch.full_like(self.weights, 1 / len(members))
        weights = even.clone().requires_grad_()
        bias = torch.zeros_like(self.pair_bias, requires_grad=True)
        optimiser = torch.optim.LBFGS([weights, bias], max_iter=30, line_search_fn="strong_wolfe")

        def objective() -> Tensor:
            optimiser.zero_grad()
            mixed = _mix(members, weights, bias)
            loss = (
                focal_loss(mixed.emotion, labels.emotion, gamma=0) @ of_turns
                + focal_loss(mixed.pair, labels.pair, gamma=0) @ of_pairs
                + PRIOR_STRENGTH * ((weights - even).square().sum() + bias.square())
            ) / len(labels.emotion)
            loss.backward()
            return loss

        optimiser.step(objective)
        self.weights.copy_(weights.detach())
        self.pair_bias.copy_(bias.detach())


def _mix(members: Mapping[str, Logits], weights: Tensor, pair_bias: Tensor) -> Logits:
    emotion, cause, pair = zip(*members.values(), strict=True)
    return Logits(
        torch.stack(emotion, dim=-1) @ weights[0],
        cause[0],
        torch.stack(pair, dim=-1) @ weights[1] + pair_bias,
    )
