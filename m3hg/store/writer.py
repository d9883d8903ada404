"""Writing a store: closed shards first, then a new file that replaces the old one at once.

Nothing is ever appended in place, because HDF5 does not survive being killed while it appends.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from m3hg.errors import M3hgError
from m3hg.store.columns import Column, read_columns, write_column
from m3hg.store.layout import DTYPES, FORMAT, FORMAT_VERSION, NO_KEY, Entry
from m3hg.store.reader import Store
from m3hg.store.sealing import creating, opening, refusing_damage, verify_seal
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
    """Where an entry is kept."""

    file: Path
    number: int  # among the entries of its column
    width: int  # 0 for a clip that could not be used
    retry: bool


class StoreWriter:
    """Assembles a store from the entries that the old one and the shards hold."""

    def __init__(self, path: Path, work: Path, old: Store | None) -> None:
        self.path, self.work, self.old = path, work, old
        self._places: dict[str, dict[str, Place]] = {name: {} for name in DTYPES}
        if old:
            old.verify()
            self._index(path, old.columns)
            self._drop_tuning_files(old.provenance)
        for shard in sorted(work.glob("shard-*.h5")):
            try:
                with _reading(shard) as columns:
                    for column in columns.values():
                        column.values.verify()
                    useful = self._index(shard, columns)
            except M3hgError:  # damaged, so it is computed again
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
        with replacing(shard) as scratch, creating(scratch) as file:
            for column, entries in columns.items():
                plan = [(e.key, 1 if e.values is None else len(e.values)) for e in entries]
                width = next((e.values.shape[1] for e in entries if e.values is not None), 0)
                write_column(file, column, plan, width, enumerate(entries))
        with _reading(shard) as written:
            self._index(shard, written, fresh=True)

    def finish(
        self, records: Sequence[str], plan: Plan, provenance: dict[str, Any], adapter: bytes | None
    ) -> None:
        """Write the store: conversations as JSON `records`, and the entries of `plan` in order."""
        with replacing(self.path) as scratch, creating(scratch) as file:
            file.attrs.update(
                format=FORMAT, format_version=FORMAT_VERSION, provenance=json.dumps(provenance)
            )
            file.create_dataset("conversations", data=records, dtype=h5py.string_dtype())
            if adapter:
                file["adapter"] = np.frombuffer(adapter, dtype=np.uint8)
            for column, entries in plan.items():
                places = [self._places[column].get(key) for key, _ in entries]
                width = max((place.width for place in places if place), default=0)
                write_column(file, column, entries, width, _fetch(column, places))
            if self.old:
                self.old.close()  # Windows cannot replace an open file
        for shard in self.work.glob("shard-*.h5"):
            shard.unlink()
        self._drop_tuning_files(provenance)

    def _drop_tuning_files(self, provenance: dict[str, Any]) -> None:
        """The checkpoint and the copy of an adapter that the store holds have served their turn."""
        for file in self.work.glob(f"*-{provenance['text_choice'].get('tuning_key')}.safetensors"):
            file.unlink()

    def _index(self, path: Path, columns: dict[str, Column], fresh: bool = False) -> bool:
        """Note where the entries of `columns` are, and say whether any was new."""
        useful = False
        for name, column in columns.items():
            for number, (key, retry) in enumerate(zip(column.keys, column.retry, strict=True)):
                if not self.has(name, key) and (fresh or not retry):
                    width = column.values.shape[1] if column.has_values(number) else 0
                    self._places[name][key] = Place(path, number, width, retry)
                    useful = True
        return useful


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
        shared = not old or real.stat().st_mode & 0o077  # a private store's parts are private too
        work.mkdir(0o777 if shared else 0o700, exist_ok=True)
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
def _reading(path: Path) -> Iterator[dict[str, Column]]:
    with ExitStack() as stack:
        with refusing_damage(path):
            file = stack.enter_context(opening(path))
            if file.attrs.get("format_version") != 1:
                verify_seal(path, file)
            columns = read_columns(path, file)
        yield columns


def _fetch(column: str, places: Sequence[Place | None]) -> Iterator[tuple[int, Entry]]:
    """The entry at each place, with its index, opening each file once."""
    by_file = defaultdict(list)
    for index, place in enumerate(places):
        if place:
            by_file[place.file].append((index, place.number))
    for path, wanted in by_file.items():
        with _reading(path) as columns:
            yield from ((index, columns[column].entry(number)) for index, number in wanted)
