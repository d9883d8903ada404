"""The settings of tuning. Imports no torch."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from m3hg.errors import M3hgError
from m3hg.training.config_files import read_toml

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class Tuning:
    """Of an encoder's 24 layers, the default adapts 9 to 20 with LoRA and drops the rest."""

    epochs: Count = 3
    kept_share: Share = 5 / 6  # the top layers serve masked-word prediction and little else
    tuned_share: Share = 1 / 2
    rank: Count = 16
    learning_rate: Share = 4e-4
    head_learning_rate: Share = 1e-3
    tokens_per_step: Count = 640
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    restyled_share: Share = 0.4  # of the conversations, drawn anew in each epoch
    head: str | None = None  # a network to tune through, such as m3hg, in place of small heads
    # By corpus name:
    weights: dict[str, Annotated[float, Meta(ge=0, le=100)]] = field(default_factory=dict)
    calm: tuple[str, ...] = ("service",)  # unlabelled turns count as neutral
    tuning_only: tuple[str, ...] = ()  # the train split is left out of the store


def load_tuning(source: str | Path | Tuning | None) -> Tuning:
    """The settings in a TOML file."""
    if source is None or isinstance(source, Tuning):
        return source or Tuning()
    settings = {key.lower().replace("-", "_"): v for key, v in read_toml(Path(source), {}).items()}
    known = [setting.name for setting in fields(Tuning)]
    if unknown := [name for name in settings if name not in known]:
        raise M3hgError(f"{source}: no setting is called {unknown[0]!r}. Use {', '.join(known)}.")
    try:
        return msgspec.convert(settings, Tuning)
    except msgspec.ValidationError as error:
        raise M3hgError(f"{source}: {error}. Correct that setting.") from None
