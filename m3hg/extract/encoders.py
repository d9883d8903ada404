"""Load encoders and run them. `extract` and `predict` both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import numpy as np
import torch

from m3hg.conversation import Conversation, Utterance
from m3hg.errors import M3hgError
from m3hg.extract.sources import EncoderSource, Kind
from m3hg.model.adapter import Adapter
from m3hg.monitor import SILENT, Monitor
from m3hg.registry import ENCODERS
from m3hg.store.layout import DTYPES, WORDS, Rows

_loading = Lock()  # transformers changes global settings while it loads a model


@dataclass
class Encoders:
    """The encoders of one store or model, each loaded when first needed."""

    sources: dict[str, EncoderSource]
    adapter: bytes | None = None
    device: str = "cpu"
    _loaded: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def get(self, modality: str, monitor: Monitor = SILENT) -> Any:
        with _loading:
            if modality not in self._loaded:
                self._loaded[modality] = self._load(modality, monitor)
        return self._loaded[modality]

    def _load(self, modality: str, monitor: Monitor) -> Any:
        source, device = self.sources[modality], torch.device(self.device)
        if source.kind is Kind.REGISTERED:
            if source.name not in ENCODERS:
                raise M3hgError(
                    f"No encoder is called {source.name!r}. "
                    "Call m3hg.register_encoder with that name first."
                )
            return ENCODERS[source.name](device)
        folder = source.folder(monitor)
        if modality == "t":
            from m3hg.extract.text import TextEncoder

            adapter = Adapter.from_bytes(self.adapter) if self.adapter else None
            return TextEncoder(folder, device, adapter, **source.options)
        if modality == "a":
            from m3hg.extract.audio import AudioEncoder

            return AudioEncoder(folder, device, **source.options)
        from m3hg.extract.video import VideoEncoder

        return VideoEncoder(folder, device, **source.options)

    def text(self, conversations: Sequence[Conversation], words: bool) -> dict[str, list[Rows]]:
        """An entry for each conversation in the column "t" and, if asked, in WORDS."""
        encoder, unlabelled = self.get("t"), [c.without_labels() for c in conversations]
        if self.sources["t"].kind is Kind.REGISTERED:
            columns = {"t": [np.array(rows, float) for rows in encoder.encode(unlabelled)]}
        else:
            columns = encoder.encode(unlabelled, words)
        for conversation, turns in zip(conversations, columns["t"], strict=True):
            if len(turns) != len(conversation.utterances) or not np.isfinite(turns).all():
                raise M3hgError(
                    f"{self.sources['t'].name} did not give a row of finite numbers for each turn "
                    f"of conversation {conversation.id}. Use another text encoder."
                )
        largest = np.finfo(DTYPES["t"]).max
        return {
            name: [
                Rows(rows.clip(-largest, largest, out=rows).astype(DTYPES[name], copy=False))
                for rows in entries
            ]
            for name, entries in columns.items()
        }

    def media(
        self, utterances: Sequence[Utterance], modalities: Sequence[str], workers: int | None = None
    ) -> dict[str, list[Rows]]:
        """An entry for each utterance in each of `modalities`."""
        if not modalities:
            return {}
        from m3hg.extract.media.features import encode_clips

        return encode_clips(utterances, {m: self.get(m) for m in modalities}, workers)


@dataclass
class Shard:
    """One task of an extraction: the text of some conversations, or some utterances' clips."""

    keys: dict[str, list[str]]  # for each column wanted, a key for each item
    items: list[Any]
    sources: dict[str, EncoderSource]
    adapter: bytes | None
    decoders: int | None
    cost: int  # its share of the progress bar


_in_use: dict[str, Encoders] = {}  # by device, so that a worker loads its encoders once
_one_at_a_time = Lock()  # a Dask worker may have several threads


def encode_shard(shard: Shard, device: str) -> dict[str, list[Rows]]:
    """The task that every kind of worker runs."""
    wanted = Encoders(shard.sources, shard.adapter, device)
    with _one_at_a_time:
        if _in_use.get(device) != wanted:
            _in_use[device] = wanted
        if "t" in shard.keys:
            return _in_use[device].text(shard.items, WORDS in shard.keys)
        return _in_use[device].media(shard.items, list(shard.keys), shard.decoders)


def release_encoders() -> None:
    _in_use.clear()
