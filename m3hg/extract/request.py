"""What `extract` is asked to do. Imports no torch, so that a rerun answers at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from m3hg.datasets.lineage import Lineage
from m3hg.extract.sources import EncoderSource
from m3hg.utils.workers import Gpus

HIDDEN_LAYERS = 3  # side by side in a turn's text features


@dataclass(frozen=True)
class TextModel:
    """A text encoder, with any adapter and what that has learned from."""

    source: EncoderSource
    adapter: bytes | None = None
    lineage: Lineage = field(default_factory=Lineage)


class Tuner(Protocol):
    """Makes an adapter. `training.mix.MixTuner` is one."""

    @property
    def key(self) -> str:
        """A hash of its data and settings."""

    @property
    def lineage(self) -> Lineage: ...

    def __call__(self, start: TextModel, device: str, checkpoint: Path) -> bytes: ...


@dataclass
class Request:
    """Everything but the conversations."""

    modalities: Sequence[str] = ()  # empty: text, and whatever the media allow
    encoders: Mapping[str, str] = field(default_factory=dict)  # by modality
    warm_start: TextModel | None = None  # in place of a text encoder
    tuner: Tuner | None = None
    imports: Mapping[str, Path] = field(default_factory=dict)  # precomputed features, by modality
    import_ids: Path | None = None
    gpus: Gpus = None
    scheduler: str | None = None
    devices: Sequence[str] | None = None  # in place of `gpus`, such as two CPU workers
    overwrite: bool = False
    int8: bool = False  # the text encoder may run in 8-bit integers
