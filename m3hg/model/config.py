"""The settings of `fit`."""

from dataclasses import dataclass, fields, replace
from typing import Any

from m3hg.conversation import MODALITIES
from m3hg.errors import M3hgError


@dataclass(frozen=True)
class FitConfig:
    """The defaults are ours. `PAPER` holds what the paper does instead."""

    # The graph (section 4.4) and the switches of Table 6
    modalities: tuple[str, ...] = ()  # empty: all that the store has
    k: int = 3
    context_nodes: bool = True
    inter_fusion: bool = True
    intra_fusion: bool = True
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
    joint_decoding: bool = True  # with cross-entropy; off means the paper's focal losses
    blend: bool = True  # weigh the graph against the tuning heads, and calibrate
    modality_dropout: float = 0.4  # share of conversations that train without text or media
    # Optimisation
    focal_gamma: float = 2.0
    epochs: int = 8
    batch_size: int = 16
    learning_rate: float = 1e-3
    weight_decay: float = 0.05
    averaging: float = 0.99
    seed: int = 0

    def changed(self, settings: dict[str, Any], source: str = "settings") -> "FitConfig":
        """A copy with `settings`, which are checked."""
        known = [field.name for field in fields(self)]
        settings = {name.replace("-", "_").lower(): value for name, value in settings.items()}
        for name, value in settings.items():
            if name not in known:
                raise M3hgError(f"{source}: no setting is called {name!r}. Use {', '.join(known)}.")
            if name == "modalities":
                settings[name] = parse_modalities(value, source)
            elif wanted := _unmet(name, value, getattr(FitConfig, name)):
                raise M3hgError(f"{source}: {name} is {value!r}. Make it {wanted}.")
        config = replace(self, **settings)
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
    joint_decoding=False,
    blend=False,
    modality_dropout=0.0,
    epochs=12,
    learning_rate=3e-4,
    weight_decay=0.01,
    averaging=0.0,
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
