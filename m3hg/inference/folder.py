"""A model as a folder: reading one and writing one. Imports no torch."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from m3hg.datasets.lineage import Lineage
from m3hg.errors import M3hgError
from m3hg.inference.config import FORMAT, FORMAT_VERSION, ModelConfig
from m3hg.utils import files
from m3hg.utils.outputs import Output

CONFIG = "config.json"
ADAPTER = "adapter.safetensors"
WEIGHTS = "model.safetensors"
FINGERPRINTS = "fingerprints.txt"
METRICS = "metrics.json"
CARD = "README.md"
CHECKED = (ADAPTER, WEIGHTS, FINGERPRINTS)  # against their checksums
RUNS = Path("runs")
# Inside a model's folder, only while a fit runs or after one was killed:
_LOCK = ".m3hg-lock"
_STAGING = ".m3hg-staging"  # part of a new model
_PENDING = ".m3hg-pending"  # the files of a whole new model that have yet to move up


class ModelFolder:
    """An existing model. `name` is what the user calls it, if not its path."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or str(path)
        if not (record := _config_record(path)):
            raise M3hgError(
                f"{path}: no readable m3hg {CONFIG}. Name a folder that `m3hg fit` wrote, "
                "or copy it again."
            )
        if isinstance(version := record.get("format_version"), int) and version > FORMAT_VERSION:
            raise M3hgError(f"{path}: written by a newer m3hg (format {version}). Upgrade m3hg.")
        try:
            self.config = msgspec.convert(record, ModelConfig)
        except msgspec.ValidationError as error:
            raise self.damaged(CONFIG, str(error)) from None
        tuned = any(encoder.get("adapter") for encoder in self.config.encoders.values())
        if not self.config.encoders or {WEIGHTS, *[ADAPTER] * tuned} - set(self.config.checksums):
            raise self.damaged(CONFIG, "it lacks an encoder or a checksum")

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Blame the config if a model cannot be built from it, or does not fit its weights."""
        try:
            yield
        except (KeyError, TypeError) as error:
            raise self.damaged(CONFIG, f"it lacks {error}, or has it wrong") from error
        except RuntimeError as error:
            if "state_dict" not in str(error):  # torch has no class for a mismatch
                raise
            raise self.damaged(CONFIG, f"it does not describe {WEIGHTS}") from error

    def read(self, name: str) -> bytes:
        file = _locate(self.path, name)
        content = file.read_bytes() if file.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.config.checksums[name]:
            raise self.damaged(name)
        return content

    def damaged(self, name: str, reason: str = "missing, cut short or changed") -> M3hgError:
        return M3hgError(f"{self.path / name}: {reason}. Copy it again, or fit again.")

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in (CONFIG, METRICS, CARD, *CHECKED)]

    @property
    def adapter(self) -> bytes | None:
        return self.read(ADAPTER) if ADAPTER in self.config.checksums else None

    @cached_property
    def lineage(self) -> Lineage:
        listed = self.read(FINGERPRINTS) if FINGERPRINTS in self.config.checksums else b""
        fingerprints = frozenset(listed.decode().split())
        return Lineage(self.config.corpora, fingerprints, tuple(self.config.parents))

    @property
    def scores(self) -> dict[str, Any]:
        """`evaluate`'s result on each split, from the time of the fit."""
        metrics = _locate(self.path, METRICS)
        try:
            return json.loads(metrics.read_bytes())["scores"] if metrics.is_file() else {}
        except ValueError, KeyError, TypeError:
            raise self.damaged(METRICS) from None

    def describe(self) -> dict[str, Any]:
        facts = msgspec.to_builtins(self.config)
        size = sum(len(self.read(name)) for name in CHECKED if name in facts["checksums"])
        del facts["format"], facts["checksums"], facts["corpus_languages"]
        shown = ("f1_6avg", "f1_4avg", "strict_f1", "proportional_f1")
        scores = {split: {k: s[k] for k in shown if k in s} for split, s in self.scores.items()}
        return facts | {"megabytes": round(size / 1e6, 1), "scores": scores}


def is_model(path: Path) -> bool:
    return _config_record(path) is not None


@contextmanager
def reserving(out: Path | None, name: str, store: Path, overwrite: bool) -> Iterator[Path]:
    """Take the sole right to save in `out`, or in the first free of runs/name, runs/name-2..."""
    numbered = (RUNS / (name if n == 1 else f"{name}-{n}") for n in count(1))
    for path in [out] if out else filter(_vacant, numbered):
        _check_replaceable(path, store, overwrite)
        made = not path.exists()
        try:
            with files.holding(path / _LOCK) as ours:
                if ours and (out or _vacant(path)):  # another fit may have ended just now
                    yield path
                    return
        finally:
            if made:
                with suppress(OSError):
                    path.rmdir()  # only if nothing was saved
    raise M3hgError(f"{out}: another fit is writing it. Wait for it, or use another --out.")


def _check_replaceable(path: Path, store: Path, overwrite: bool) -> None:
    """Refuse, before any training, a place where saving would fail or lose something."""
    if not _vacant(path) and not is_model(path):
        raise M3hgError(f"{path}: it holds something other than a model. Choose a new --out.")
    files.check_writable(path)
    for name in (CONFIG, CARD):  # the config has the checksums of the rest
        Output(path / name, [store], overwrite).check()


def save_model(
    path: Path, config: ModelConfig, contents: dict[str, bytes], stores: Collection[Path] = ()
) -> None:
    """Write a model. Whenever this is cut short, `path` opens as the old model or the new one.

    No system call swaps two folders everywhere, and users keep files of their own in this one.
    So the new files gather in a folder inside it, and one rename makes them the ones to read.
    """
    checksums = {n: hashlib.sha256(contents[n]).hexdigest() for n in CHECKED if n in contents}
    record = msgspec.json.encode(msgspec.structs.replace(config, checksums=checksums))
    contents = contents | {CONFIG: msgspec.json.format(record) + b"\n"}
    _move_pending_up(path)
    staging = path / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for name, content in contents.items():
            with files.replacing(staging / name) as scratch, files.blaming(path):
                scratch.write_bytes(content)
            if (path / name).exists():
                shutil.copymode(path / name, staging / name)
            if name in (CONFIG, CARD):
                Output(path / name, stores).record(staging / name)
        staging.rename(path / _PENDING)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    _move_pending_up(path)


def _move_pending_up(path: Path) -> None:
    pending = path / _PENDING
    if pending.is_dir():
        if ADAPTER not in ModelFolder(path).config.checksums:
            (path / ADAPTER).unlink(missing_ok=True)  # the old model's
        for file in sorted(pending.iterdir()):
            file.replace(path / file.name)
        pending.rmdir()


def _locate(path: Path, name: str) -> Path:
    pending = path / _PENDING / name
    return pending if pending.exists() else path / name


def _vacant(path: Path) -> bool:
    if not path.is_dir():
        return not path.exists()
    return all(entry.name in (_LOCK, _STAGING) for entry in path.iterdir())


def _config_record(path: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(_locate(path, CONFIG).read_bytes())
    except OSError, ValueError:
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None
