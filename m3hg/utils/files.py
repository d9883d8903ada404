"""Writing files so that a crash never leaves half of one, and naming content by its hash."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from m3hg.errors import M3hgError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is wholly written."""
    target = path.resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_scratch(target)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with blaming(path):
            replaces = target.exists()
            scratch.touch(0o600 if replaces else 0o666)  # a private file is never open to others
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if replaces:
                shutil.copymode(target, scratch)
            scratch.replace(target)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name `path` in an OSError that names a scratch file or, as a failed write does, none."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or str(error.filename).endswith(".tmp")):
            error.filename = str(path)
        raise


def remove_abandoned_scratch(path: Path) -> None:
    """Remove what killed processes had written of `path`."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.*.tmp"):
        import psutil

        writer = scratch.name.removeprefix(f".{path.name}.").removesuffix(".tmp")
        if writer.isdecimal() and not psutil.pid_exists(int(writer)):
            with suppress(OSError):
                scratch.unlink()


def write_text(path: Path, text: str) -> None:
    """Replace `path` with `text`, in UTF-8 and with its line ends as they are."""
    if is_stream(path):
        path.write_bytes(text.encode())
        return
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def check_writable(out: Path) -> None:
    """Refuse, before any long work, an output file or folder that could not be written."""
    if is_stream(out):
        return
    place = out.resolve()
    nearest = next(p for p in [place, *place.parents] if p.is_dir() or (p != place and p.exists()))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise M3hgError(f"{out}: you cannot write in {nearest}. Choose another --out.")


def is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written to and never replaced."""
    return path.is_fifo() or path.is_char_device()


@contextmanager
def holding(lock: Path) -> Iterator[bool]:
    """Yield whether we got `lock`. It is free again when its holder ends, however that happens."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        held = None
    if held is None:
        yield False
        return
    with held:
        try:
            yield True
        finally:
            with suppress(OSError):  # on Windows, filelock removes it
                lock.unlink()


def cache_folder() -> Path:
    """`M3HG_CACHE`, else the system's cache folder."""
    if chosen := os.environ.get("M3HG_CACHE"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("m3hg")


def digest(*parts: object) -> str:
    """A short, stable name for JSON-like values."""
    return content_hash(json.dumps(parts, sort_keys=True, default=str).encode())


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
