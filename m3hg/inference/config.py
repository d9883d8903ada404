"""A model folder's config.json."""

from typing import Any, NotRequired, TypedDict

import msgspec

FORMAT = "m3hg-model"
FORMAT_VERSION = 2


class EncoderRecord(TypedDict):
    """An `EncoderSource.record()`, and for text how the encoder is read."""

    name: str
    revision: str
    options: NotRequired[dict[str, Any]]
    adapter: NotRequired[str | None]  # its hash
    taps: NotRequired[int]  # the number of hidden layers


class ModelConfig(msgspec.Struct, frozen=True, kw_only=True):
    """Fields with a default came after format 1."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    kind: str  # a key of `predictor.PREDICTORS`
    created: str  # in ISO 8601
    versions: dict[str, str]  # of m3hg and the libraries that trained it

    # What it learned from
    languages: list[str]
    corpora: dict[str, int]  # conversations of each, those of its parents among them
    corpus_languages: dict[str, list[str]] = {}  # of the corpora that it was fitted on
    parents: list[str] = []  # the models that it started from, oldest first
    caveats: list[str]  # to be said wherever its scores are shown

    # What it is
    encoders: dict[str, EncoderRecord]  # by modality, or by part of the model
    features: dict[str, int] = {}  # the width of each column of a store that it reads
    settings: dict[str, Any] = msgspec.field(name="config")  # a `FitConfig`, or its kind's own
    threshold: float
    finds_causes: bool
    spans: bool
    checksums: dict[str, str] = {}  # SHA-256, by file
