"""The settings of `fit`."""

from dataclasses import dataclass, fields, replace
from typing import Any

from m3hg.conversation import MODALITIES
from m3hg.errors import M3hgError

SHORTHANDS = {
    "averaging": ["ema_decay"],
    "blend": ["late_fusion"],
    "joint_decoding": ["cross_entropy", "conditional_pairs", "joint_scores"],
}
# What a saved model that lacks a setting was trained with. Each new setting needs an entry.
WHEN_UNSAVED = {"network": "m3hg", "readout": False, "lower_layers": False, "turn_dropout": 0.0}


@dataclass(frozen=True)
class FitConfig:
    """The defaults are ours. `PAPER` holds what the paper does instead."""

    network: str = "m3hg"
    # The graph (section 4.4) and the switches of Table 6
    modalities: tuple[str, ...] = ()  # empty: all that the store has
    k: int = 3
    context_nodes: bool = True
    inter_fusion: bool = True
    intra_fusion: bool = True
    readout: bool = True  # context nodes read their turn once more after the last iteration
    # Sizes
    fusion: str = "hgat"
    width: int = 128
    layers: int = 2
    heads: int = 4
    dropout: float = 0.3
    # Our additions
    standardise: bool = True
    all_text_layers: bool = True  # or only the encoder's last
    project_first: bool = True  # run the context encoders at `width`, not the features' own
    pair_interactions: bool = True
    cross_entropy: bool = True  # or the paper's focal losses
    conditional_pairs: bool = True  # train the pair head on emotional turns only
    joint_scores: bool = True  # threshold P(emotion) x P(cause | emotion), not the pair alone
    late_fusion: bool = True  # weigh the network against the tuning heads, and calibrate
    modality_dropout: float = 0.4  # share of conversations that train without text or media
    # Beside tuning heads only, so that the network learns what they do not
    lower_layers: bool = True  # leave the text encoder's last layer to the heads
    turn_dropout: float = 0.3  # share of turns that train with their text features hidden
    # Optimisation
    focal_gamma: float = 2.0
    epochs: int = 8
    batch_size: int = 16
    learning_rate: float = 1e-3
    weight_decay: float = 0.05
    ema_decay: float = 0.99
    seed: int = 0

    @classmethod
    def from_saved(cls, settings: dict[str, Any], source: str) -> FitConfig:
        """The config of a saved model, whichever version wrote it."""
        settings = WHEN_UNSAVED | settings
        given = {full for name in settings for full in SHORTHANDS.get(name, [name])}
        if lacking := [field.name for field in fields(cls) if field.name not in given]:
            raise M3hgError(
                f"{source}: its config lacks {lacking[0]}. Copy it again, or fit again."
            )
        return cls().changed(settings, source)

    def changed(self, settings: dict[str, Any], source: str = "settings") -> FitConfig:
        """A copy with `settings`, which are checked. A full name overrules a shorthand."""
        known = [field.name for field in fields(self)]
        settings = {name.replace("-", "_").lower(): value for name, value in settings.items()}
        changes: dict[str, Any] = {}
        for name, value in settings.items():
            meant = SHORTHANDS.get(name, [name])
            if meant[0] not in known:
                raise M3hgError(f"{source}: no setting is called {name!r}. Use {', '.join(known)}.")
            if name == "modalities":
                value = parse_modalities(value, source)
            elif wanted := _unmet(name, value, getattr(FitConfig, meant[0])):
                raise M3hgError(f"{source}: {name} is {value!r}. Make it {wanted}.")
            changes |= {full: value for full in meant if full == name or full not in settings}
        config = replace(self, **changes)
        if config.width % (2 * config.heads):
            raise M3hgError(f"{source}: make width a multiple of twice the number of heads.")
        return config


PAPER = FitConfig(
    width=512,
    dropout=0.1,
    standardise=False,
    all_text_layers=False,
    project_first=False,
    pair_interactions=False,
    cross_entropy=False,
    conditional_pairs=False,
    joint_scores=False,
    late_fusion=False,
    modality_dropout=0.0,
    lower_layers=False,
    turn_dropout=0.0,
    epochs=12,
    learning_rate=3e-4,
    weight_decay=0.01,
    ema_decay=0.0,
)


def parse_modalities(value: Any, source: str = "--modalities") -> tuple[str, ...]:
    """("t", "a") from "t,a", "T+A", "audio, text" or a list."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    spellings = {"text": "t", "audio": "a", "video": "v"}
    words = text.lower().replace("+", " ").replace(",", " ").split()
    chosen = {spellings.get(word, word) for word in words}
    if not chosen <= set(MODALITIES):
        raise M3hgError(f"{source}: {text!r} is not a list of modalities. Choose from t,a,v.")
    return tuple(m for m in MODALITIES if m in chosen)


def _unmet(name: str, value: Any, default: Any) -> str | None:
    """What `value` should be, if it is not."""
    if isinstance(default, bool | str):
        wanted = "true or false" if isinstance(default, bool) else "a name in quotes"
        return None if type(value) is type(default) else wanted
    if isinstance(default, int):
        least = 0 if name == "seed" else 1
        fits = type(value) is int and least <= value < 2**32
        return None if fits else f"a whole number, {least} or more"
    limit = 100 if name == "focal_gamma" else 1
    fits = type(value) in (int, float) and 0 <= value < limit
    return None if fits else f"a number from 0 to below {limit}"
