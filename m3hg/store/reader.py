"""Reading a store. Rows stay on disk until asked for, so it need not fit in memory."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from m3hg.conversation import MODALITIES, Conversation
from m3hg.errors import M3hgError
from m3hg.store.layout import FORMAT, FORMAT_VERSION, WORDS, conversation_from_json


@dataclass
class Features:
    """Conversations and their rows. Matrices are arrays, or HDF5 datasets that slice alike."""

    conversations: list[Conversation]
    values: dict[str, Any]  # [utterances, width] for each modality, and perhaps WORDS
    present: dict[str, np.ndarray]  # [utterances]
    starts: np.ndarray  # each conversation's first row
    word_starts: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))

    def split(self, name: str | None) -> "Features":
        return self.select([i for i, c in enumerate(self.conversations) if c.split == name])

    def select(self, indices: Sequence[int]) -> "Features":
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


def first_rows(sizes: Sequence[int]) -> np.ndarray:
    return np.cumsum([0, *sizes])[:-1]


class _FiniteRows(h5py.Dataset):
    """Checked as they are read, so that no pass over a large store is needed."""

    def __getitem__(self, *where: Any, **options: Any) -> np.ndarray:
        rows = super().__getitem__(*where, **options)
        if not np.isfinite(rows).all():
            raise M3hgError(
                f"{self.file.filename}: {self.name} has features that are not finite numbers. "
                "Move the store away and run `m3hg extract` again."
            )
        return rows


class Store:
    """An open store. Use it as a context manager."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise M3hgError(f"{path}: no such store. Make one with `m3hg extract`.")
        with self._refusing_damage(), ExitStack() as on_failure:
            # Stores are replaced, never edited, so readers need no lock.
            self.file = on_failure.enter_context(h5py.File(path, "r", locking=False))
            about = self.file.attrs
            if str(about.get("format")) != FORMAT:
                raise M3hgError(
                    f"{path}: not an m3hg store. Name a file that `m3hg extract` wrote."
                )
            if (version := about["format_version"]) > FORMAT_VERSION:
                raise M3hgError(
                    f"{path}: written by a newer m3hg (format {version}). Upgrade m3hg."
                )
            self.provenance: dict[str, Any] = json.loads(about["provenance"])
            self.file.visit(lambda _: None)  # HDF5 notices a short file, but not a blank end
            on_failure.pop_all()

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise M3hgError(f"{self.path}: you may not read it. Check its permissions.") from None
        except (OSError, KeyError, RuntimeError, ValueError) as error:  # h5py raises all of these
            raise M3hgError(
                f"{self.path}: not a store, or cut short or damaged. "
                "Copy it again, or move it away and run `m3hg extract` again."
            ) from error

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    @cached_property
    def conversations(self) -> list[Conversation]:
        with self._refusing_damage():
            return [conversation_from_json(record) for record in self.file["conversations"][:]]

    @property
    def adapter(self) -> bytes | None:
        """The tuned text adapter, as a safetensors file."""
        return self.file["adapter"][:].tobytes() if "adapter" in self.file else None

    @cached_property
    def features(self) -> Features:
        columns = {name: self.file[name] for name in (*MODALITIES, WORDS) if name in self.file}
        features = Features(
            self.conversations,
            values={
                name: _FiniteRows(column["values"].id, readonly=True)
                for name, column in columns.items()
            },
            present={m: columns[m]["present"][:] for m in MODALITIES if m in columns},
            starts=first_rows([len(c.utterances) for c in self.conversations]),
        )
        if WORDS in columns:
            features.word_starts = first_rows(columns[WORDS]["sizes"][:])
        return features

    def counts(self) -> dict[str, int]:
        """The number of utterances with real features, for each modality."""
        return {
            m: int(self.file[m]["present"][:].sum()) if m in self.file else 0 for m in MODALITIES
        }

    def problems(self) -> list[str]:
        """One line for each clip that was masked or looked wrong."""
        lines = (p for m in "av" if m in self.file for p in self.file[m]["problems"].asstr()[:])
        return list(dict.fromkeys(filter(None, lines)))

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "store",
            "format_version": int(self.file.attrs["format_version"]),
            "conversations": len(self.conversations),
            "utterances": sum(len(c.utterances) for c in self.conversations),
            "modalities": self.counts(),
            "splits": dict(Counter(c.split or "none" for c in self.conversations)),
            "corpora": dict(Counter(c.corpus for c in self.conversations)),
            "languages": self.provenance["languages"],
            "encoders": self.provenance["encoders"],
            "clip_problems": self.problems(),
        }
