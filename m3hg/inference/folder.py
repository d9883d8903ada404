"""A model as a folder: finding one, reading it and writing it. Imports no torch."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal, overload

from m3hg.errors import M3hgError
from m3hg.utils import files

FORMAT = "m3hg-model"
FORMAT_VERSION = 1
CONFIG = "config.json"
ADAPTER = "adapter.safetensors"
WEIGHTS = "model.safetensors"
METRICS = "metrics.json"
CARD = "README.md"
RUNS = Path("runs")
PRETRAINED = Path(__file__).parents[1] / "pretrained"
PRETRAINED_NAMES = ("en", "zh")
# Inside a model's folder, only while a fit runs or after one was killed:
_LOCK = ".m3hg-lock"
_STAGING = ".m3hg-staging"  # part of a new model
_PENDING = ".m3hg-pending"  # the files of a whole new model that have yet to move up


class ModelFolder:
    """An existing model. `about` is its config.json."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.about = _about(path) or {}
        if not self.about:
            raise M3hgError(
                f"{path}: no readable m3hg {CONFIG}. Name a folder that `m3hg fit` wrote, "
                "or copy it again."
            )
        if (version := self.about["format_version"]) > FORMAT_VERSION:
            raise M3hgError(f"{path}: written by a newer m3hg (format {version}). Upgrade m3hg.")

    def read(self, name: str) -> bytes:
        file = _locate(self.path, name)
        content = file.read_bytes() if file.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.about["checksums"][name]:
            raise _damaged(file)
        return content

    @property
    def adapter(self) -> bytes | None:
        return self.read(ADAPTER) if ADAPTER in self.about["checksums"] else None

    @property
    def text_encoder(self) -> dict[str, Any]:
        if "t" not in self.about["encoders"]:
            raise M3hgError(
                f"{self.path}: this model has no text adapter to go on from. Name another."
            )
        return self.about["encoders"]["t"]

    @property
    def scores(self) -> dict[str, Any]:
        """`evaluate`'s result on each split, from the time of the fit."""
        metrics = _locate(self.path, METRICS)
        try:
            return json.loads(metrics.read_bytes())["scores"] if metrics.is_file() else {}
        except ValueError:
            raise _damaged(metrics) from None

    def describe(self) -> dict[str, Any]:
        scores, weights = self.scores, map(self.read, self.about["checksums"])
        shown = ("f1_6avg", "f1_4avg", "strict_f1", "proportional_f1")
        return {k: v for k, v in self.about.items() if k not in ("format", "checksums")} | {
            "megabytes": round(sum(map(len, weights)) / 1e6, 1),
            "scores": {split: {k: s[k] for k in shown if k in s} for split, s in scores.items()},
        }


@overload
def find_model(name: str | Path) -> Path: ...
@overload
def find_model(name: str | Path, missing_ok: Literal[True]) -> Path | None: ...
def find_model(name: str | Path, missing_ok: bool = False) -> Path | None:
    """The folder of a fitted model, or of the pretrained model `en` or `zh`."""
    if _about(Path(name)):
        return Path(name)
    if str(name).lower() in PRETRAINED_NAMES:
        return PRETRAINED / str(name).lower()
    if missing_ok:
        return None
    if Path(name).is_dir():
        return Path(name)  # opening it says what is wrong
    raise M3hgError(
        f"{name}: no such model. Name a folder that `m3hg fit` wrote, or "
        f"{' or '.join(PRETRAINED_NAMES)}."
    )


def default_model(language: str) -> Path | None:
    """The latest fit under ./runs that knows `language` and is no toy, else a pretrained one."""
    fits = [(about, path) for path in RUNS.glob("[!.]*") if (about := _about(path))]
    suitable = [
        (about["created"], path)
        for about, path in fits
        if about.get("kind") == "m3hg" and language in about["languages"] and not about["toy"]
    ]
    if suitable:
        return max(suitable)[1]
    return PRETRAINED / language if language in PRETRAINED_NAMES else None


@contextmanager
def reserving(out: Path | None, name: str) -> Iterator[Path]:
    """Take the sole right to save in `out`, or in the first free of runs/name, runs/name-2..."""
    numbered = (RUNS / (name if n == 1 else f"{name}-{n}") for n in count(1))
    for path in [out] if out else filter(_vacant, numbered):
        check_writable(path)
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


def check_writable(path: Path) -> None:
    """Refuse, before any training, a place where saving would fail or bury other files."""
    if not _vacant(path) and not _about(path):
        raise M3hgError(f"{path}: it holds something other than a model. Choose a new --out.")
    files.check_writable(path)


def save_model(
    path: Path, about: dict[str, Any], weights: dict[str, bytes], notes: dict[str, str]
) -> None:
    """Write a model. Whenever this is cut short, `path` opens as the old model or the new one.

    No system call swaps two folders everywhere, and users keep files of their own in this one.
    So the new files gather in a folder inside it, and one rename makes them the ones to read.
    """
    check_writable(path)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in weights.items()}
    about = {"format": FORMAT, "format_version": FORMAT_VERSION, **about, "checksums": checksums}
    texts = notes | {CONFIG: json.dumps(about, indent=2, ensure_ascii=False) + "\n"}
    _move_pending_up(path)
    staging = path / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for name, content in (weights | {n: text.encode() for n, text in texts.items()}).items():
            with files.replacing(staging / name) as scratch:
                scratch.write_bytes(content)
        staging.rename(path / _PENDING)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    _move_pending_up(path)


def _move_pending_up(path: Path) -> None:
    pending = path / _PENDING
    if pending.is_dir():
        if ADAPTER not in ModelFolder(path).about["checksums"]:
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


def _damaged(file: Path) -> M3hgError:
    return M3hgError(f"{file}: missing, cut short or changed. Copy it again, or fit again.")


def _about(path: Path) -> dict[str, Any] | None:
    try:
        about = json.loads(_locate(path, CONFIG).read_bytes())
    except (OSError, ValueError):
        return None
    return about if isinstance(about, dict) and about.get("format") == FORMAT else None
