"""The settings of `m3hg ecsp`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EcspConfig:
    context: bool = True  # whether the emotion classifier sees earlier turns
    context_tokens: int = 512  # the longest input of the classifier
    negatives: float | None = None  # sampled for each positive; None takes all, as the paper does
    epochs: int = 2
    tuned_share: float = 1.0  # of each encoder's layers, from the top
    rank: int = 16
    learning_rate: float = 5e-4
    tokens_per_step: int = 768
    focal_gamma: float = 2.0
    seed: int = 0
