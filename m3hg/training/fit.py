"""`m3hg fit`: from a store to a model folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from m3hg import __version__
from m3hg.conversation import Conversation
from m3hg.inference import folder
from m3hg.inference.fitted import Fitted
from m3hg.metrics import evaluate, triplet_scores
from m3hg.model.adapter import Adapter
from m3hg.model.config import FitConfig
from m3hg.model.decoding import choose_threshold, decode, gather_probabilities
from m3hg.model.segments import cut_segments
from m3hg.monitor import SILENT, Monitor
from m3hg.store import Features, Store
from m3hg.training.card import caveats, model_card
from m3hg.training.graph import feature_widths, fit_graph, labelled_split
from m3hg.training.spans import fit_span_head
from m3hg.utils.hardware import choose_device


def fit(
    features: Path,
    out: Path | None,
    config: FitConfig,
    gpu: int | None = None,
    score_test: bool = True,
    monitor: Monitor = SILENT,
) -> Path:
    """Train stage 2, score it, and save it in `out` or a new folder under runs/."""
    with folder.reserving(out, features.stem) as out:
        _fit(features, out, config, gpu, score_test, monitor)
    return out


def _fit(
    features: Path,
    out: Path,
    config: FitConfig,
    gpu: int | None,
    score_test: bool,
    monitor: Monitor,
) -> None:
    device = choose_device(gpu, monitor)
    with Store(features) as store:
        fitted, history = fit_graph(store, config, device, monitor)
        if "t" in fitted.config.modalities:
            fitted.span_head = fit_span_head(store.features, device, config.seed, monitor)
            fitted.round_to_half()
        splits = scored_splits(store, score_test)
        adapter = store.adapter if "t" in fitted.config.modalities else None
        metrics = {
            "scores": {name: _scores(fitted, part, store) for name, part in splits.items()},
            "tuning_heads_alone": _heads_alone(fitted, splits),
            "blend": fitted.ensemble.blend.weights.tolist(),
            "history": history,
            "tuning": adapter and Adapter.from_bytes(adapter).record,
        }
        about = describe_training("m3hg", store) | {
            "encoders": {m: store.provenance["encoders"][m] for m in fitted.config.modalities},
            "features": feature_widths(store, fitted.config),
            "config": asdict(fitted.config),
            "threshold": fitted.threshold,
            "spans": fitted.span_head is not None,
        }
    weights = {folder.WEIGHTS: fitted.weights()} | ({folder.ADAPTER: adapter} if adapter else {})
    save(out, about, weights, metrics)


def scored_splits(store: Store, test: bool) -> dict[str, Features]:
    has_test = test and any(c.split == "test" and c.labelled for c in store.conversations)
    return {name: labelled_split(store, name) for name in ["valid", *["test"] * has_test]}


def describe_training(kind: str, store: Store) -> dict[str, Any]:
    """The part of config.json that says what a model learned from."""
    train = labelled_split(store, "train").conversations
    corpora = {
        name: sum(c.corpus == name for c in train)
        for name in dict.fromkeys(c.corpus for c in train)
    }
    languages, finds_causes = store.provenance["languages"], any(c.triplets for c in train)
    return {
        "kind": kind,
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "versions": {"m3hg": __version__}
        | {name: version(name) for name in ("torch", "transformers")},
        "languages": sorted({language for name in corpora for language in languages[name]}),
        "corpora": corpora,
        "toy": set(corpora) == {"sample"},
        "caveats": caveats(corpora, finds_causes),
        "finds_causes": finds_causes,
    }


def save(
    out: Path, about: dict[str, Any], weights: dict[str, bytes], metrics: dict[str, Any]
) -> None:
    notes = {folder.METRICS: json.dumps(metrics) + "\n", folder.CARD: model_card(about, metrics)}
    folder.save_model(out, about, weights, notes)


def _scores(fitted: Fitted, part: Features, store: Store) -> dict[str, Any]:
    scores = evaluate(part.conversations, fitted.predict(part))
    if len(store.provenance["languages"]) > 1:  # name the corpus even where a split has just one
        scores.setdefault("corpora", {part.conversations[0].corpus: dict(scores)})
    return scores


def _heads_alone(fitted: Fitted, splits: dict[str, Features]) -> dict[str, Any]:
    """The scores without the graph, at a threshold of their own: what the graph has to beat."""
    if fitted.ensemble.tuning_heads is None or not any(
        c.triplets for c in splits["valid"].conversations
    ):
        return {}
    probabilities = {}
    for name, part in splits.items():
        segments = cut_segments(part.conversations)
        logits = [opinions[1] for opinions, _ in fitted.opinions(part, segments)]
        probabilities[name] = gather_probabilities(segments, logits)
    threshold, _ = choose_threshold(splits["valid"].conversations, probabilities["valid"])
    scores: dict[str, Any] = {}
    for name, part in splits.items():
        pairs = zip(part.conversations, probabilities[name], strict=True)
        scores[name] = _six_avg(part.conversations, [decode(c, b, threshold) for c, b in pairs])
    return scores


def _six_avg(gold: Sequence[Conversation], predicted: Sequence[Conversation]) -> dict[str, float]:
    return {
        corpus: triplet_scores([c for c in gold if c.corpus == corpus], predicted)["f1_6avg"]
        for corpus in dict.fromkeys(c.corpus for c in gold if c.causes_labelled)
    }
