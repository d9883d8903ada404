"""A model as a folder: finding one, reading it and writing it. Imports no torch."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any, Literal, overload

from m3hg.errors import M3hgError
from m3hg.files import replacing

FORMAT = "m3hg-model"
FORMAT_VERSION = 1
CONFIG = "config.json"
ADAPTER = "adapter.safetensors"
WEIGHTS = "model.safetensors"
METRICS = "metrics.json"
CARD = "README.md"
RUNS = Path("runs")
READY = Path(__file__).parents[1] / "pretrained"
READY_LANGUAGES = ("en", "zh")


class ModelFolder:
    """An existing model. `about` is its config.json."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.about = _about(path) or {}
        if not self.about:
            raise M3hgError(
                f"{path}: no readable m3hg {CONFIG}. Name a folder that `m3hg fit` wrote."
            )
        if (version := self.about["format_version"]) > FORMAT_VERSION:
            raise M3hgError(f"{path}: written by a newer m3hg (format {version}). Upgrade m3hg.")

    def read(self, name: str) -> bytes:
        file = self.path / name
        content = file.read_bytes() if file.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.about["checksums"][name]:
            raise M3hgError(f"{file}: missing, cut short or changed. Copy it again, or fit again.")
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
        metrics = self.path / METRICS
        return json.loads(metrics.read_bytes())["scores"] if metrics.is_file() else {}

    def describe(self) -> dict[str, Any]:
        scores = self.scores
        shown = ("f1_6avg", "f1_4avg", "strict_f1", "proportional_f1")
        return {k: v for k, v in self.about.items() if k not in ("format", "checksums")} | {
            "megabytes": round(sum(f.stat().st_size for f in self.path.iterdir()) / 1e6, 1),
            "scores": {split: {k: s[k] for k in shown if k in s} for split, s in scores.items()},
        }


@overload
def find_model(name: str | Path) -> Path: ...
@overload
def find_model(name: str | Path, missing_ok: Literal[True]) -> Path | None: ...
def find_model(name: str | Path, missing_ok: bool = False) -> Path | None:
    """The folder of a fitted model, or of the ready model `en` or `zh`."""
    if _about(Path(name)):
        return Path(name)
    if str(name).lower() in READY_LANGUAGES:
        return READY / str(name).lower()
    if missing_ok:
        return None
    if Path(name).is_dir():
        return Path(name)  # opening it says what is wrong
    raise M3hgError(
        f"{name}: no such model. Name a folder that `m3hg fit` wrote, or "
        f"{' or '.join(READY_LANGUAGES)}."
    )


def default_model(language: str) -> Path | None:
    """The latest fit under ./runs that knows `language` and is no toy, else the ready model."""
    fits = [(about, path) for path in RUNS.glob("[!.]*") if (about := _about(path))]
    suitable = [
        (about["created"], path)
        for about, path in fits
        if about.get("kind") == "m3hg" and language in about["languages"] and not about["toy"]
    ]
    if suitable:
        return max(suitable)[1]
    return READY / language if language in READY_LANGUAGES else None


def check_writable(path: Path) -> None:
    """Refuse, before any training, a place where saving would fail or bury other files."""
    if path.exists() and not _about(path) and (path.is_file() or any(path.iterdir())):
        raise M3hgError(f"{path}: it holds something other than a model. Choose a new --out.")
    nearest = next(p for p in path.resolve().parents if p.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise M3hgError(f"{nearest}: not a folder that you can write to. Choose another --out.")


def save_model(
    path: Path, about: dict[str, Any], weights: dict[str, bytes], notes: dict[str, str]
) -> None:
    """Write the folder beside `path`, then swap it in: `path` never holds half a model."""
    check_writable(path)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in weights.items()}
    about = {"format": FORMAT, "format_version": FORMAT_VERSION, **about, "checksums": checksums}
    texts = notes | {CONFIG: json.dumps(about, indent=2, ensure_ascii=False) + "\n"}
    files = weights | {name: text.encode() for name, text in texts.items()}
    path = path.resolve()
    new, old = (path.with_name(f".{path.name}.{os.getpid()}.{kind}") for kind in ("new", "old"))
    try:
        if before := _about(path):  # whatever the user keeps beside a model stays
            ours = shutil.ignore_patterns(*before["checksums"], *files)
            shutil.copytree(path, new, symlinks=True, ignore=ours)
        for name, content in files.items():
            with replacing(new / name) as scratch:
                scratch.write_bytes(content)
        if path.exists():
            path.rename(old)
        new.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def _about(path: Path) -> dict[str, Any] | None:
    try:
        about = json.loads((path / CONFIG).read_bytes())
    except (OSError, ValueError):
        return None
    return about if isinstance(about, dict) and about.get("format") == FORMAT else None
