"""Which pretrained encoder is meant, exactly, and where its files are. Imports no torch."""

import hashlib
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.registry import ENCODERS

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
MEDIA_OPTIONS: dict[str, dict[str, Any]] = {"a": {}, "v": {}}
_SMALL_FILES = ["*.json", "*.txt", "*.model"]


class Kind(StrEnum):
    HUB = "hub"  # a Hugging Face model
    FOLDER = "folder"
    REGISTERED = "registered"  # a user's own, from `register_encoder`
    IMPORTED = "imported"  # no encoder at all, but features from a file


@dataclass(frozen=True)
class EncoderSource:
    """All that an encoder's output depends on."""

    kind: Kind
    name: str
    revision: str = ""  # a commit of the Hub, or a folder's fingerprint
    options: dict[str, Any] = field(default_factory=dict)  # such as the hidden layer to read

    @classmethod
    def find(cls, name: str | Path, monitor: Monitor = SILENT) -> "EncoderSource":
        name = str(name)
        if name in ENCODERS:
            return cls(Kind.REGISTERED, name)
        if Path(name).is_dir():
            folder = Path(name).resolve()
            return cls(Kind.FOLDER, str(folder), _fingerprint(folder))
        return cls(Kind.HUB, name, PINNED.get(name) or _snapshot(name, None, monitor).name)

    @classmethod
    def of(cls, record: dict[str, Any]) -> "EncoderSource":
        """The reverse of `record`."""
        kind, _, revision = record["revision"].partition("-")
        if kind not in set(Kind):
            kind, revision = Kind.HUB, record["revision"]
        return cls(Kind(kind), record["name"], revision, record.get("options", {}))

    def record(self) -> dict[str, Any]:
        """What stores and models say of it. Its hash names stored features, so it never changes."""
        parts = [self.revision] if self.kind is Kind.HUB else [self.kind.value, self.revision]
        record = {"name": self.name, "revision": "-".join(filter(None, parts))}
        return record | {"options": self.options} if self.options else record

    def folder(self, monitor: Monitor = SILENT) -> Path:
        """The encoder's files, downloaded if need be."""
        if self.kind is Kind.HUB:
            return _snapshot(self.name, self.revision, monitor)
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
    if corpora == {"sample"}:
        return {"t": MINI_LM, "a": WAV2VEC2, "v": DENSENET}
    if languages == {"en"}:
        return {"t": ROBERTA, "a": WAV2VEC2, "v": DENSENET}
    return {"t": XLM_ROBERTA, "a": WHISPER, "v": DENSENET}


def _snapshot(name: str, revision: str | None, monitor: Monitor) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    def fetch(local: bool) -> Path | None:
        # Some older models have only PyTorch's format, which transformers reads as weights only.
        for weights in ("model*.safetensors", "pytorch_model.bin"):
            folder = snapshot_download(
                name,
                revision=revision,
                allow_patterns=[*_SMALL_FILES, weights],
                ignore_patterns=["*/*"],
                local_files_only=local,
            )
            if any(Path(folder).glob(weights)):
                return Path(folder)
        return None

    try:
        if cached := fetch(local=True):
            return cached
    except (OSError, ValueError):
        pass  # not here yet, or only in part
    monitor.notice(f"Downloading {name}, once.")
    try:
        with disable_progress_bars() if monitor is SILENT else nullcontext():
            folder = fetch(local=False)
    except Exception as error:  # the hub's client has no common class for its errors
        reason = str(error).strip().splitlines()[0] if str(error).strip() else repr(error)
        raise M3hgError(
            f"{name}: no such folder, and it could not be downloaded from huggingface.co. "
            f"Check the name and the network.\n{reason}"
        ) from error
    if not folder:
        raise M3hgError(f"{name}: it has no PyTorch weights. Name another encoder.")
    return folder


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
    for path in sorted(p for kind in [*_SMALL_FILES, "*.safetensors"] for p in folder.glob(kind)):
        size = path.stat().st_size
        hashed.update(f"{path.name} {size}".encode())
        with path.open("rb") as file:
            for position in range(0, size, max(block, size // 512)):
                file.seek(position)
                hashed.update(file.read(block))
    return hashed.hexdigest()[:32]
