"""Opening and creating a store's HDF5 files, which are *sealed* by a checksum.

It covers every byte but the features, whose rows have their own. It is verified before any string
is read, because HDF5 can hang on a damaged one.

Files are opened through Python. A full disk is then an ordinary OSError, and HDF5 neither locks
the file nor confuses it with a handle of the user's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from xxhash import xxh3_64

from m3hg.errors import M3hgError
from m3hg.store.layout import DTYPES

REMEDY = "Copy it again, or move it away and run `m3hg extract` again."
Extents = list[tuple[int, int]]  # offsets and sizes, in bytes
SUPERBLOCK = (0, 48)  # it has its own checksum, and changes while the file is open for writing


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise M3hgError(f"{path}: you may not read it. Check its permissions.") from None
    # h5py raises all of these.
    except (OSError, KeyError, RuntimeError, ValueError, TypeError, OverflowError) as error:
        raise M3hgError(f"{path}: not a store, or cut short or damaged. {REMEDY}") from error


@contextmanager
def opening(path: Path) -> Iterator[h5py.File]:
    with path.open("rb") as raw, h5py.File(raw, "r") as file:
        yield file


@contextmanager
def creating(path: Path) -> Iterator[h5py.File]:
    # HDF5 1.8's structures have checksums of their own, which guard the way to the seal.
    with path.open("w+b") as raw:
        with h5py.File(raw, "w", libver=("v108", "v110")) as file:
            yield file
            file["seal"] = np.zeros(8, np.uint8)
            unsealed, place = _unsealed(file), file["seal"].id.get_offset()
        raw.flush()
        raw.seek(place)
        raw.write(_checksum(path, unsealed))


def verify_seal(path: Path, file: h5py.File) -> None:
    """Call it under `refusing_damage`."""
    if file["seal"][:].tobytes() != _checksum(path, _unsealed(file)):
        raise ValueError("it has changed since it was written")


def _unsealed(file: h5py.File) -> Extents:
    names = ["seal", *(f"{column}/values" for column in DTYPES if column in file)]
    datasets = (file[name].id for name in names)
    extents = ((d.get_offset(), d.get_storage_size()) for d in datasets)
    return [SUPERBLOCK, *sorted(extent for extent in extents if extent[1])]


def _checksum(path: Path, skipped: Extents) -> bytes:
    hashed = xxh3_64()
    with path.open("rb") as raw:
        for offset, size in skipped:
            hashed.update(raw.read(offset - raw.tell()))
            raw.seek(offset + size)
        hashed.update(raw.read())
    return hashed.digest()
