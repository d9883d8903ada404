"""The training objective (section 4.7)."""

import torch
from torch import Tensor

from m3hg.model.batch import Labels, Logits
from m3hg.model.segments import UNKNOWN

# Emotion is the hard part, so the other two count for less.
PAIR_WEIGHT = 0.5
CAUSE_WEIGHT = 0.2


def focal_loss(logits: Tensor, target: Tensor, gamma: float, alpha: Tensor | None = None) -> Tensor:
    """Eq. 10 for each labelled sample. With `gamma` 0 and no `alpha` it is cross-entropy.

    `logits` is [n, classes], or [n] for a yes-or-no question.
    """
    if logits.dim() == 1:
        logits = torch.stack([torch.zeros_like(logits), logits], dim=1)
    known = target != UNKNOWN
    target = target[known]
    log_p = logits[known].log_softmax(dim=1).gather(1, target[:, None]).squeeze(1)
    loss = -((1 - log_p.exp()) ** gamma) * log_p if gamma else -log_p
    return loss if alpha is None else alpha[target] * loss


def likelihood_loss(logits: Logits, labels: Labels) -> Tensor:
    """Our default: cross-entropy for each turn, which leaves probabilities meaningful."""
    total = (
        focal_loss(logits.emotion, labels.emotion, gamma=0).sum()
        + CAUSE_WEIGHT * focal_loss(logits.cause, labels.cause, gamma=0).sum()
        + PAIR_WEIGHT * focal_loss(logits.pair, labels.pair, gamma=0).sum()
    )
    return total / len(labels.emotion)


def paper_loss(logits: Logits, labels: Labels, gamma: float, alphas: Labels) -> Tensor:
    """The paper's: the three tasks' mean focal losses, added."""
    losses = [
        focal_loss(logits.emotion, labels.emotion, gamma, alphas.emotion),
        focal_loss(logits.cause, labels.cause, gamma, alphas.cause),
        focal_loss(logits.pair, labels.pair, gamma, alphas.pair),
    ]
    return torch.stack([loss.sum() / max(len(loss), 1) for loss in losses]).sum()


def balancing_factors(labels: Labels, classes: int) -> Labels:
    """Eq. 10's alpha, which the paper leaves open: inverse square roots of class counts."""

    def factors(target: Tensor, count: int) -> Tensor:
        counts = target[target != UNKNOWN].bincount(minlength=count).clamp(min=1)
        return counts.rsqrt() * counts.sum() / counts.sqrt().sum()

    return Labels(
        factors(labels.emotion, classes), factors(labels.cause, 2), factors(labels.pair, 2)
    )
