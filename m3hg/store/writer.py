"""Writing a store: closed shards first, then a new file that replaces the old one at once.

Nothing is ever appended in place, because HDF5 does not survive being killed while it appends.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from m3hg.errors import M3hgError
from m3hg.store.layout import DTYPES, FORMAT, FORMAT_VERSION, NO_KEY, Entry
from m3hg.store.reader import Store, first_rows
from m3hg.utils.files import (
    blaming,
    check_writable,
    digest,
    holding,
    remove_abandoned_scratch,
    replacing,
)

Plan = dict[str, list[tuple[str, int]]]  # for each column, its entries' keys and sizes


class Place(NamedTuple):
    """Where an entry's rows are kept."""

    file: Path
    start: int
    present: bool
    problem: str
    retry: bool


class StoreWriter:
    """Assembles a store from the entries that the old one and the shards hold."""

    def __init__(self, path: Path, work: Path, old: Store | None) -> None:
        self.path, self.work, self.old = path, work, old
        self._places: dict[str, dict[str, Place]] = {name: {} for name in DTYPES}
        if old:
            self._index(path)
            self._drop_tuning_files(old.provenance)
        for shard in sorted(work.glob("shard-*.h5")):
            try:
                useful = self._index(shard)
            except (OSError, KeyError):  # damaged, so it is computed again
                useful = False
            if not useful:
                shard.unlink()

    def has(self, column: str, key: str) -> bool:
        return key == NO_KEY or key in self._places[column]

    def unsettled(self) -> list[str]:
        """The entries that the next run will try again."""
        places = (item for column in self._places.values() for item in column.items())
        return sorted(key for key, place in places if place.retry)

    def add(self, columns: dict[str, list[Entry]]) -> None:
        """Keep freshly computed entries, so that a killed run need not compute them again."""
        name = digest({column: [e.key for e in entries] for column, entries in columns.items()})
        shard = self.work / f"shard-{name}.h5"
        with replacing(shard) as scratch, _new_file(scratch) as file:
            for column, entries in columns.items():
                rows = [e.values for e in entries if e.values is not None]
                sizes = [1 if e.values is None else len(e.values) for e in entries]
                values = _start_column(
                    file.create_group(column),
                    [(e.key, size) for e, size in zip(entries, sizes, strict=True)],
                    [e.values is not None for e in entries],
                    [e.problem for e in entries],
                    [e.retry for e in entries],
                    rows[0].shape[1] if rows else 0,
                )
                for entry, start in zip(entries, first_rows(sizes), strict=True):
                    if entry.values is not None:
                        values[start : start + len(entry.values)] = entry.values
        self._index(shard, fresh=True)

    def finish(
        self, records: Sequence[str], plan: Plan, provenance: dict[str, Any], adapter: bytes | None
    ) -> None:
        """Write the store: conversations as JSON `records`, and the entries of `plan` in order."""
        with replacing(self.path) as scratch, _new_file(scratch) as file:
            file.attrs.update(
                format=FORMAT, format_version=FORMAT_VERSION, provenance=json.dumps(provenance)
            )
            file.create_dataset("conversations", data=records, dtype=h5py.string_dtype())
            if adapter:
                file["adapter"] = np.frombuffer(adapter, dtype=np.uint8)
            for column, entries in plan.items():
                self._assemble(file.create_group(column), column, entries)
            if self.old:
                self.old.file.close()  # Windows cannot replace an open file
        for shard in self.work.glob("shard-*.h5"):
            shard.unlink()
        self._drop_tuning_files(provenance)

    def _drop_tuning_files(self, provenance: dict[str, Any]) -> None:
        """The checkpoint and the copy of an adapter that the store holds have served their turn."""
        for file in self.work.glob(f"*-{provenance['text_choice'].get('tuning_key')}.safetensors"):
            file.unlink()

    def _assemble(self, group: h5py.Group, column: str, entries: list[tuple[str, int]]) -> None:
        places = [self._places[column].get(key) for key, _ in entries]
        copies: dict[Path, list[tuple[int, int, int]]] = {}
        for place, (_, size), to in zip(
            places, entries, first_rows([size for _, size in entries]), strict=True
        ):
            if place and place.present:
                copies.setdefault(place.file, []).append((place.start, to, size))
        width = 0
        if copies:
            with h5py.File(next(iter(copies)), "r", locking=False) as first:
                width = first[column]["values"].shape[1]
        present = [bool(place and place.present) for place in places]
        problems = [place.problem if place else "" for place in places]
        retry = [bool(place and place.retry) for place in places]
        values = _start_column(group, entries, present, problems, retry, width)
        for path, runs in copies.items():
            with h5py.File(path, "r", locking=False) as source:
                rows = source[column]["values"]
                for start, to, size in runs:
                    values[to : to + size] = rows[start : start + size]

    def _index(self, path: Path, fresh: bool = False) -> bool:
        """Note where the entries in `path` are, and say whether any was new."""
        found = {}
        with h5py.File(path, "r", locking=False) as file:
            for column in DTYPES.keys() & file.keys():
                group = file[column]
                present = np.append(group["present"][:], True)  # for a last entry with no rows
                problems = group["problems"].asstr()[:]
                # Format 1 marked them only by their wording.
                retries = group.get("retry") or ["; run again, or" in text for text in problems]
                for key, start, problem, retry in zip(
                    group["keys"].asstr()[:],
                    first_rows(group["sizes"][:]).tolist(),
                    problems,
                    retries[:],
                    strict=True,
                ):
                    if not self.has(column, key) and (fresh or not retry):
                        found[column, key] = Place(path, start, present[start], problem, retry)
        for (column, key), place in found.items():
            self._places[column][key] = place
        return bool(found)


@contextmanager
def writing(path: Path) -> Iterator[StoreWriter]:
    """Take the sole right to write `path`. Unfinished work waits in `<path>.work`."""
    check_writable(path)
    real = path.resolve()
    work = real.with_name(f"{real.name}.work")
    with ExitStack() as stack:
        if not stack.enter_context(holding(real.with_name(f".{real.name}.lock"))):
            raise M3hgError(
                f"{path}: another `m3hg extract` is writing it. Wait for it, or use another --out."
            )
        old = stack.enter_context(Store(path)) if path.exists() else None
        work.mkdir(exist_ok=True)
        remove_abandoned_scratch(real)
        for left_by_a_kill in work.glob(".*.tmp"):
            left_by_a_kill.unlink()
        try:
            with blaming(path):
                yield StoreWriter(path, work, old)
        finally:
            with suppress(OSError):
                work.rmdir()  # only if nothing in it is worth keeping


@contextmanager
def _new_file(path: Path) -> Iterator[h5py.File]:
    # Through a Python file, a full disk is an ordinary OSError.
    with path.open("w+b") as raw, h5py.File(raw, "w") as file:
        yield file


def _start_column(
    group: h5py.Group,
    entries: list[tuple[str, int]],
    present: list[bool],
    problems: list[str],
    retry: list[bool],
    width: int,
) -> h5py.Dataset:
    sizes = [size for _, size in entries]
    group["keys"] = np.array([key for key, _ in entries], dtype="S32")
    group["sizes"] = sizes
    group["retry"] = retry
    group["present"] = np.repeat(present, sizes)
    group.create_dataset("problems", data=problems, dtype=h5py.string_dtype())
    dtype = DTYPES[group.name.lstrip("/")]
    return group.create_dataset("values", (sum(sizes), width), dtype, fillvalue=0)
