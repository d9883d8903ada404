"""Which pretrained encoder is meant, exactly, and where its files are. Imports no torch."""

import fnmatch
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.registry import ENCODERS
from m3hg.utils import huggingface

ROBERTA = "FacebookAI/roberta-large"
ROBERTA_BASE = "FacebookAI/roberta-base"
XLM_ROBERTA = "FacebookAI/xlm-roberta-large"
MINI_LM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
WHISPER = "openai/whisper-small"
DENSENET = "timm/densenet121.tv_in1k"
BERT = "google-bert/bert-base-uncased"
SQUAD_READER = "deepset/roberta-base-squad2"

PINNED = {
    ROBERTA: "722cf37b1afa9454edce342e7895e588b6ff1d59",
    ROBERTA_BASE: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    XLM_ROBERTA: "c23d21b0620b635a76227c604d44e43a9f0ee389",
    MINI_LM: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    WAV2VEC2: "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    WHISPER: "973afd24965f72e36ca33b3055d56a652f456b4d",
    DENSENET: "f0d0f2698a02cb133b09d48396db6e1e46fe9f3b",
    BERT: "86b5e0934494bd15c9632b12f734a8a67f723594",
    SQUAD_READER: "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
}
# What new stores record. An encoder with no options behaves as it did for format 1.
MEDIA_OPTIONS: dict[str, dict[str, Any]] = {"a": {}, "v": {"whole_frame": True}}
INT8_OPTIONS = {"int8": True}
SMALL_FILES = ["*.json", "*.txt", "*.model"]


class Kind(StrEnum):
    HUB = "hub"  # a Hugging Face model
    FOLDER = "folder"
    REGISTERED = "registered"  # a user's own, from `register_encoder`
    IMPORTED = "imported"  # no encoder at all, but features from a file
    MEASURED = "measured"  # prosody, which we measure ourselves or take as published


@dataclass(frozen=True)
class EncoderSource:
    """All that an encoder's output depends on."""

    kind: Kind
    name: str
    revision: str = ""  # a commit of the Hub, or a folder's fingerprint
    options: dict[str, Any] = field(default_factory=dict)  # for the encoder's constructor

    @classmethod
    def find(cls, name: str | Path, monitor: Monitor = SILENT) -> EncoderSource:
        name = str(name)
        if name in ENCODERS:
            return cls(Kind.REGISTERED, name)
        if Path(name).is_dir():
            folder = Path(name).resolve()
            return cls(Kind.FOLDER, str(folder), _fingerprint(folder))
        return cls(Kind.HUB, name, PINNED.get(name) or snapshot(name, None, monitor).name)

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> EncoderSource:
        """The reverse of `record`."""
        name, revision, options = record["name"], record["revision"], record.get("options", {})
        if options and options not in [*MEDIA_OPTIONS.values(), INT8_OPTIONS]:
            raise M3hgError(f"The encoder {record} is unknown to this m3hg. Upgrade m3hg.")
        kind, _, rest = revision.partition("-")
        if kind in set(Kind):
            return cls(Kind(kind), name, rest, options)
        return cls(Kind.HUB, name, revision, options)

    def record(self) -> dict[str, Any]:
        """What stores and models say of it. Its hash names stored features, so it never changes."""
        parts = [self.revision] if self.kind is Kind.HUB else [self.kind.value, self.revision]
        record = {"name": self.name, "revision": "-".join(filter(None, parts))}
        return record | {"options": self.options} if self.options else record

    def folder(self, monitor: Monitor = SILENT) -> Path:
        """The encoder's files, downloaded if need be."""
        if self.kind is Kind.HUB:
            return snapshot(self.name, self.revision, monitor)
        if not Path(self.name).is_dir() or _fingerprint(Path(self.name)) != self.revision:
            raise M3hgError(
                f"{self.name}: this encoder has moved or changed since it was used. "
                "Put it back, or extract and fit again."
            )
        return Path(self.name)


def media_encoder(
    modality: str, name: str, held: dict[str, Any] | None, monitor: Monitor = SILENT
) -> dict[str, Any]:
    """The record of an audio or video encoder. A store that has `held` it goes on as it began."""
    source = EncoderSource.find(name, monitor)
    if held and replace(EncoderSource.of(held), options={}) == source:
        return held
    options = {} if source.kind is Kind.REGISTERED else MEDIA_OPTIONS[modality]
    return replace(source, options=options).record()


def default_encoders(corpora: set[str], languages: set[str]) -> dict[str, str]:
    if corpora == {"sample"}:  # the smallest downloads
        return {"t": MINI_LM, "a": WAV2VEC2, "v": DENSENET}
    return {"t": ROBERTA if languages == {"en"} else XLM_ROBERTA, "a": WHISPER, "v": DENSENET}


def snapshot(
    name: str, revision: str | None, monitor: Monitor, safetensors_only: bool = False
) -> Path:
    """A Hub encoder's folder in the cache, with whatever it lacked downloaded."""
    # Some older models have only PyTorch's format, which transformers reads as weights only.
    formats = ["model*.safetensors", *["pytorch_model.bin"] * (not safetensors_only)]
    for weights in formats:
        folder = huggingface.cached(name, revision, [*SMALL_FILES, weights])
        if folder and any(folder.glob(weights)) and _is_whole(folder):
            return folder
    _, files = huggingface.list_files(name, revision)
    for weights in formats:
        if fnmatch.filter(files, weights):
            return huggingface.download(name, revision, [*SMALL_FILES, weights], monitor)
    kind = "safetensors" if safetensors_only else "PyTorch"
    raise M3hgError(f"{name}: it has no {kind} weights. Use another encoder.")


def _is_whole(folder: Path) -> bool:
    """Another program, or a broken download, may have cached weights without what feeds them."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except OSError, ValueError:
        return False

    def has(*patterns: str) -> bool:
        return any(file.exists() for pattern in patterns for file in folder.glob(pattern))

    if shards := list(folder.glob("model-*-of-*.safetensors")):
        count = int(shards[0].stem.rpartition("-")[2])
        if len(shards) < count or not has("model.safetensors.index.json"):
            return False
    vocabulary = has("tokenizer.json", "vocab.txt", "*.model") or (
        has("vocab.json") and has("merges.txt")
    )
    match config.get("model_type"):
        case None:  # timm's
            return True
        case "whisper":
            return vocabulary and has("*processor_config.json") and has("generation_config.json")
        case "wav2vec2" | "hubert" | "wavlm":
            return has("*processor_config.json")
        case _:
            return vocabulary


def _fingerprint(folder: Path) -> str:
    """A hash of blocks spread through each file: quick, and unchanged by copying."""
    from safetensors import SafetensorError, safe_open

    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise M3hgError(
            f"{folder}: an encoder folder needs config.json and safetensors weights. "
            "Save it with `save_pretrained`."
        )
    for weights in folder.glob("*.safetensors"):
        try:
            safe_open(weights, "numpy")
        except SafetensorError:
            raise M3hgError(f"{weights}: cut short or damaged. Copy it again.") from None
    hashed, block = hashlib.sha256(), 1 << 16
    for path in sorted(p for kind in [*SMALL_FILES, "*.safetensors"] for p in folder.glob(kind)):
        size = path.stat().st_size
        hashed.update(f"{path.name} {size}".encode())
        with path.open("rb") as file:
            for position in range(0, size, max(block, size // 512)):
                file.seek(position)
                hashed.update(file.read(block))
    return hashed.hexdigest()[:32]
