"""Audio or video features that somebody else computed, joined to utterances by id."""

import pickletools
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from m3hg.conversation import Conversation
from m3hg.datasets.media.files import MEDIA_SUFFIXES
from m3hg.datasets.transcripts.text_files import read_text
from m3hg.errors import M3hgError
from m3hg.store.layout import Rows


def import_features(
    path: Path, ids: Path | None, conversations: Sequence[Conversation]
) -> list[Rows]:
    """Each utterance's row, or None and the reason."""
    table = _read(path, ids)
    rows: list[Rows] = []
    for name in _names(conversations, table, ids or path):
        if (row := table.get(name)) is None:
            rows.append(Rows(None, f"{path}: no features for {name}"))
        elif not np.isfinite(row).all() or not row.any():
            rows.append(Rows(None, f"{path}: {name} is all zeros, or not finite numbers"))
        else:
            rows.append(Rows(row[None]))
    if all(row.values is None for row in rows):
        example = next(_names(conversations, table, ids or path))
        raise M3hgError(
            f"{ids or path}: no usable row for any utterance; its first id is "
            f"{next(iter(table))!r}. Use ids such as {example!r}."
        )
    return rows


def _names(
    conversations: Sequence[Conversation], known: Container[str], path: Path
) -> Iterator[str]:
    """Each utterance's id among those `known`, or else the one that it should have."""
    owners: dict[str, str] = {}
    for conversation in conversations:
        numbers = [u.source_number for u in conversation.utterances]
        if 0 not in numbers and (zero := _plain(f"{conversation.id}_0")) in known:
            raise M3hgError(
                f"{path}: ids such as {zero!r} count from 0 but turns count from 1. Renumber them."
            )
        for u, number in zip(conversation.utterances, numbers, strict=True):
            written = (u.name, f"{conversation.id}_{number}", f"dia{conversation.id}utt{number}")
            names = [_plain(name) for name in written if name]
            name = next((name for name in names if name in known), names[0])
            owner = u.name or conversation.corpus
            if name in known and owners.setdefault(name, owner) != owner:
                raise M3hgError(
                    f"{path}: {name!r} could be a turn of two corpora. "
                    "Give their conversations different ids."
                )
            yield name


def _read(path: Path, ids: Path | None) -> dict[str, np.ndarray]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        arrays = {"features": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        if "ids" in arrays:
            row_of = _numbered(arrays.pop("ids"), path)
        elif ids and len(arrays) == 1:
            row_of = _read_ids(ids)
        elif isinstance(loaded, np.ndarray):
            raise M3hgError(f"{path}: a .npy file has no ids. Give them with --feature-ids FILE.")
        else:
            row_of = _numbered(list(arrays), path)
            arrays = {"features": np.stack(list(arrays.values()))}
        (matrix,) = arrays.values()
        matrix = np.asarray(matrix, dtype=np.float32)
    except (ValueError, EOFError, BadZipFile) as error:
        raise M3hgError(
            f"{path}: not a plain matrix of numbers with ids. "
            "Save it with numpy.savez(file, ids=names, features=matrix)."
        ) from error
    listed = len(matrix) if matrix.ndim == 2 else 0
    if not row_of or not 0 <= min(row_of.values()) <= max(row_of.values()) < listed:
        raise M3hgError(
            f"{path}: {len(row_of)} ids for an array of shape {matrix.shape}. "
            "Save one row of numbers for each id."
        )
    if min(row_of.values()) == 0 and len(row_of) != listed:
        raise M3hgError(f"{path}: {len(row_of)} ids for {listed} rows. Give one id for each row.")
    return {name: matrix[row] for name, row in row_of.items()}


def _read_ids(path: Path) -> dict[str, int]:
    if path.suffix.lower() != ".npy":
        return _numbered([line for line in read_text(path).split("\n") if line.strip()], path)
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        if not np.lib.format.read_array_header_1_0(file)[2].hasobject:
            return _numbered(np.load(path, allow_pickle=False), path)
        # ECF's makers pickled a dict from id to row. Its constants are read; nothing is run.
        constants = [
            (op.name, value)
            for op, value, _ in pickletools.genops(file)
            if "PUT" not in op.name and op.name not in ("MEMOIZE", "FRAME")
        ]
    return {
        _plain(str(name)): int(str(row))
        for (first, name), (second, row) in pairwise(constants)
        if "UNICODE" in first and second.startswith("BININT")
    }


def _numbered(names: list[str] | np.ndarray, path: Path) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, name in enumerate(map(_plain, np.ravel(names).astype(str).tolist())):
        if rows.setdefault(name, row) != row:
            raise M3hgError(f"{path}: id {row + 1}, {name!r}, is there twice. Keep one.")
    return rows


def _plain(name: str) -> str:
    """An id without letter case, or the ending of a clip's file name."""
    name = name.strip().casefold()
    stem, dot, ending = name.rpartition(".")
    return stem if dot + ending in MEDIA_SUFFIXES else name
