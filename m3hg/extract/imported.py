"""Audio or video features that somebody else computed, joined to utterances by id."""

import pickletools
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from m3hg.conversation import Conversation
from m3hg.datasets.media import MEDIA_SUFFIXES
from m3hg.errors import M3hgError


def utterance_ids(conversation: Conversation, turn: int) -> list[str]:
    """The ids that a file may use for a turn, in order of preference."""
    utterance = conversation.utterances[turn - 1]
    own = [f"{conversation.id}_{turn}", f"dia{conversation.id}utt{turn}"]
    return [_plain(name) for name in ([utterance.name] if utterance.name else []) + own]


def import_features(
    path: Path, ids: Path | None, conversations: Sequence[Conversation]
) -> list[tuple[np.ndarray | None, str]]:
    """Each utterance's row, or None and the reason."""
    table = _read(path, ids)
    rows: list[tuple[np.ndarray | None, str]] = []
    for conversation in conversations:
        for utterance in conversation.utterances:
            names = utterance_ids(conversation, utterance.turn)
            row = next((table[name] for name in names if name in table), None)
            if row is None:
                rows.append((None, f"{path}: no features for {names[0]}"))
            elif not np.isfinite(row).all() or not row.any():
                rows.append((None, f"{path}: {names[0]} is all zeros, or not finite numbers"))
            else:
                rows.append((row[None], ""))
    if all(row is None for row, _ in rows):
        raise M3hgError(
            f"{ids or path}: no usable row for any utterance; its first id is "
            f"{next(iter(table))!r}. Use ids such as {utterance_ids(conversations[0], 1)[0]!r}."
        )
    return rows


def _read(path: Path, ids: Path | None) -> dict[str, np.ndarray]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        arrays = {"features": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        if "ids" in arrays:
            row_of = _numbered(arrays.pop("ids").astype(str).tolist(), path)
        elif ids:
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
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return _numbered([line for line in lines if line.strip()], path)
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        if not np.lib.format.read_array_header_1_0(file)[2].hasobject:
            return _numbered(np.load(path, allow_pickle=False).astype(str).tolist(), path)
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


def _numbered(names: list[str], path: Path) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, name in enumerate(map(_plain, names)):
        if rows.setdefault(name, row) != row:
            raise M3hgError(f"{path}: id {row + 1}, {name!r}, is there twice. Keep one.")
    return rows


def _plain(name: str) -> str:
    """An id without letter case, or the ending of a clip's file name."""
    name = name.strip().casefold()
    stem, dot, ending = name.rpartition(".")
    return stem if dot + ending in MEDIA_SUFFIXES else name
