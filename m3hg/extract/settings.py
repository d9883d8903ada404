"""How the text encoder is read and tuned. Kept apart from torch, for reruns that need none."""

from dataclasses import dataclass

HIDDEN_LAYERS = 3  # layers side by side in a turn's features


@dataclass(frozen=True)
class Tuning:
    """Shares are of the encoder's layers: of 24, the default tunes 9 to 20 and drops the rest."""

    epochs: int = 3
    kept_share: float = 5 / 6  # the top layers serve masked-word prediction and little else
    tuned_share: float = 1 / 2
    rank: int = 16
    learning_rate: float = 4e-4
    head_learning_rate: float = 1e-3
    tokens_per_step: int = 640
    seed: int = 0
