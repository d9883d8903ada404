"""The columns of a store or a shard. Each row has a checksum, which is verified as it is read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from xxhash import xxh3_64_intdigest

from m3hg.errors import M3hgError
from m3hg.store.layout import DTYPES, Entry, first_rows
from m3hg.store.sealing import REMEDY

BLOCK_ROWS = 2048  # for a pass over a whole matrix


class Matrix:
    """Features on disk, indexed as an array is. A row is verified when it is first read."""

    def __init__(self, path: Path, group: h5py.Group) -> None:
        self._path = path
        self._values = h5py.Dataset(group["values"].id, readonly=True)  # which caches its reader
        self._checksums = group["checksums"][:] if "checksums" in group else None
        self.shape: tuple[int, int] = self._values.shape
        self._verified = np.zeros(self.shape[0], dtype=bool)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, where: Any) -> np.ndarray:
        rows, *columns = where if isinstance(where, tuple) else (where,)
        values = self._values[rows]
        if not self._verified[rows].all():
            self._verify(np.atleast_2d(values), rows)
            self._verified[rows] = True
        return values[..., *columns]

    def verify(self) -> None:
        for start in range(0, len(self), BLOCK_ROWS):
            self[start : start + BLOCK_ROWS]

    def _verify(self, values: np.ndarray, rows: Any) -> None:
        if self._checksums is not None and (self._checksums[rows] == _row_hashes(values)).all():
            return
        if not np.isfinite(values).all():
            fault = "has features that are not finite numbers"
        elif self._checksums is not None:
            fault = "is damaged: its features are not those that were written"
        else:
            return
        raise M3hgError(f"{self._path}: {self._values.name} {fault}. {REMEDY}")


class Column:
    """A matrix, and the entries that fill it."""

    def __init__(self, path: Path, group: h5py.Group) -> None:
        self.values = Matrix(path, group)
        self.keys: list[str] = group["keys"][:].astype(str).tolist()
        self.sizes: list[int] = group["sizes"][:].tolist()
        self.starts = first_rows(self.sizes)
        self.present = group["present"][:]  # for each row
        self.problems: list[str] = group["problems"].asstr()[:].tolist()
        if "retry" in group:
            self.retry: list[bool] = group["retry"][:].tolist()
        else:  # format 1 marked them only by their wording
            self.retry = ["; run again, or convert" in problem for problem in self.problems]
        if not sum(self.sizes) == len(self.present) == len(self.values):
            raise ValueError(f"{group.name} has the wrong number of rows")

    def has_values(self, index: int) -> bool:
        return not self.sizes[index] or bool(self.present[self.starts[index]])

    def entry(self, index: int) -> Entry:
        start, size = self.starts[index], self.sizes[index]
        values = self.values[start : start + size] if self.has_values(index) else None
        return Entry(self.keys[index], values, self.problems[index], self.retry[index])


def read_columns(path: Path, file: h5py.File) -> dict[str, Column]:
    return {name: Column(path, file[name]) for name in DTYPES if name in file}


def write_column(
    file: h5py.File,
    name: str,
    plan: Sequence[tuple[str, int]],
    width: int,
    entries: Iterable[tuple[int, Entry]],
) -> None:
    """Write the keys and sizes of `plan`, and `entries`, each with its index, as they come."""
    group, sizes = file.create_group(name), [size for _, size in plan]
    starts, count = first_rows(sizes), sum(sizes)
    values = group.create_dataset("values", (count, width), DTYPES[name], fillvalue=0)
    checksums = np.full(count, _row_hashes(np.zeros((1, width), DTYPES[name]))[0])
    present, retry = np.zeros(count, dtype=bool), np.zeros(len(plan), dtype=bool)
    problems = [""] * len(plan)
    for index, entry in entries:
        problems[index], retry[index] = entry.problem, entry.retry
        if entry.values is not None:
            rows = slice(starts[index], starts[index] + sizes[index])
            values[rows] = block = np.ascontiguousarray(entry.values, DTYPES[name])
            checksums[rows], present[rows] = _row_hashes(block), True
    group["checksums"] = checksums
    group["keys"] = np.array([key for key, _ in plan], dtype="S32")
    group["sizes"], group["present"], group["retry"] = sizes, present, retry
    group.create_dataset("problems", data=problems, dtype=h5py.string_dtype())


def _row_hashes(values: np.ndarray) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, values), np.uint64, len(values))  # type: ignore[arg-type]
