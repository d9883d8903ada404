"""Reading a store. Rows stay on disk until asked for, so it need not fit in memory."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from m3hg.conversation import MODALITIES, Conversation
from m3hg.errors import M3hgError
from m3hg.store.columns import read_columns
from m3hg.store.layout import FORMAT_VERSION, WORDS, conversation_from_json, first_rows
from m3hg.store.sealing import opening, refusing_damage, verify_seal
from m3hg.utils.files import content_hash, digest


@dataclass
class Features:
    """Conversations and their rows. Matrices are arrays, or are on disk and slice alike."""

    conversations: list[Conversation]
    values: dict[str, Any]  # [utterances, width] for each modality, and perhaps WORDS
    present: dict[str, np.ndarray]  # [utterances]
    starts: np.ndarray  # each conversation's first row
    word_starts: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))

    def split(self, name: str | None) -> Features:
        return self.select([i for i, c in enumerate(self.conversations) if c.split == name])

    def select(self, indices: Sequence[int]) -> Features:
        return replace(
            self,
            conversations=[self.conversations[i] for i in indices],
            starts=self.starts[list(indices)],
            word_starts=self.word_starts[list(indices) if len(self.word_starts) else []],
        )

    def rows(self) -> np.ndarray:
        """The rows of these conversations."""
        runs = zip(self.starts, self.conversations, strict=True)
        return np.concatenate([start + np.arange(len(c.utterances)) for start, c in runs])


class Store:
    """An open store. Use it as a context manager."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise M3hgError(f"{path}: no such store. Make one with `m3hg extract`.")
        with refusing_damage(self.path), ExitStack() as stack:
            self._file = stack.enter_context(opening(self.path))
            about = self._file.attrs
            if not {"format", "format_version", "provenance"} <= about.keys():
                raise M3hgError(
                    f"{path}: not an m3hg store. Name a file that `m3hg extract` wrote."
                )
            self.version = int(about["format_version"])
            if self.version > FORMAT_VERSION:
                raise M3hgError(
                    f"{path}: written by a newer m3hg (format {self.version}). Upgrade m3hg."
                )
            if self.version != 1:
                verify_seal(self.path, self._file)
            self.provenance: dict[str, Any] = json.loads(about["provenance"])
            self.columns = read_columns(self.path, self._file)
            self._records = self._file["conversations"].asstr()[:].tolist()
            if self.version == 1:
                self._verify_format_1()
            self.close = stack.pop_all().close

    def _verify_format_1(self) -> None:
        """It has no checksums, but the hashes that name its content cover all but the features."""
        self._file.visit(lambda _: None)  # HDF5 notices a short file, but not a blank end
        columns = self.columns.items()
        content = digest(
            {name: self.provenance[name] for name in ("encoders", "text_choice", "languages")},
            self._records,
            {name: list(zip(c.keys, c.sizes, strict=True)) for name, c in columns},
            *sorted(key for _, c in columns for key in set(compress(c.keys, c.retry))),
        )
        adapter = self.adapter and content_hash(self.adapter)
        tuned = self.provenance["encoders"].get("t", {}).get("adapter")
        if (content, adapter) != (self.provenance["content"], tuned):
            raise ValueError("its content has changed")

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def verify(self) -> None:
        """Read every feature, so that damage shows now and not in an hour."""
        for column in self.columns.values():
            column.values.verify()

    @cached_property
    def conversations(self) -> list[Conversation]:
        return [conversation_from_json(record) for record in self._records]

    @cached_property
    def adapter(self) -> bytes | None:
        """The tuned text adapter, as a safetensors file."""
        return self._file["adapter"][:].tobytes() if "adapter" in self._file else None

    @cached_property
    def features(self) -> Features:
        features = Features(
            self.conversations,
            values={name: column.values for name, column in self.columns.items()},
            present={m: self.columns[m].present for m in MODALITIES if m in self.columns},
            starts=first_rows([len(c.utterances) for c in self.conversations]),
        )
        if WORDS in self.columns:
            features.word_starts = self.columns[WORDS].starts
        return features

    def counts(self) -> dict[str, int]:
        """The number of utterances with real features, for each modality."""
        return {
            m: int(self.columns[m].present.sum()) if m in self.columns else 0 for m in MODALITIES
        }

    def problems(self) -> list[str]:
        """One line for each clip that was masked or looked wrong."""
        lines = (line for column in self.columns.values() for line in column.problems)
        return list(dict.fromkeys(filter(None, lines)))

    def describe(self) -> dict[str, Any]:
        self.verify()
        return {
            "kind": "store",
            "format_version": self.version,
            "conversations": len(self.conversations),
            "utterances": sum(len(c.utterances) for c in self.conversations),
            "modalities": self.counts(),
            "splits": dict(Counter(c.split or "none" for c in self.conversations)),
            "corpora": dict(Counter(c.corpus for c in self.conversations)),
            "languages": self.provenance["languages"],
            "encoders": self.provenance["encoders"],
            "clip_problems": self.problems(),
        }
