"""`m3hg fit`: from a store to a model folder."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from m3hg.conversation import Conversation
from m3hg.datasets.lineage import Lineage
from m3hg.inference.fitted import Fitted
from m3hg.inference.folder import ADAPTER, WEIGHTS
from m3hg.metrics import evaluate, triplet_scores
from m3hg.model.adapter import Adapter
from m3hg.model.config import FitConfig
from m3hg.model.decoding import choose_threshold, decode, gather_probabilities
from m3hg.model.segments import cut_segments
from m3hg.monitor import SILENT, Monitor
from m3hg.store import Features, Store
from m3hg.training.graph import feature_widths, fit_graph, labelled_split
from m3hg.training.saving import TrainingData
from m3hg.training.spans import fit_span_head


def fit(
    features: Path,
    out: Path,
    config: FitConfig,
    device: torch.device,
    score_test: bool = True,
    monitor: Monitor = SILENT,
) -> None:
    """Train stage 2, score it, and save it in `out`."""
    with Store(features) as store:
        store.verify()
        fitted, history = fit_graph(store, config, device, monitor)
        reads_text = "t" in fitted.config.modalities
        if reads_text:
            fitted.span_head = fit_span_head(store.features, device, config.seed, monitor)
            fitted.round_to_half()
        splits = scored_splits(store, score_test)
        adapter = store.adapter if reads_text else None
        metrics = {
            "scores": {name: _scores(fitted, part, store) for name, part in splits.items()},
            "tuning_heads_alone": _heads_alone(fitted, splits),
            "blend": fitted.ensemble.blend.weights.tolist(),
            "history": history,
            "tuning": adapter and Adapter.from_bytes(adapter).record,
        }
        training_data(store, score_test, reads_text).save_model(
            out,
            {WEIGHTS: fitted.weights()} | ({ADAPTER: adapter} if adapter else {}),
            metrics,
            kind="m3hg",
            encoders={m: store.provenance["encoders"][m] for m in fitted.config.modalities},
            features=feature_widths(store, fitted.config),
            settings=asdict(fitted.config),
            threshold=fitted.threshold,
            spans=fitted.span_head is not None,
        )


def scored_splits(store: Store, test: bool) -> dict[str, Features]:
    has_test = test and any(c.split == "test" and c.labelled for c in store.conversations)
    return {name: labelled_split(store, name) for name in ["valid", *["test"] * has_test]}


def training_data(store: Store, score_test: bool, uses_adapter: bool = True) -> TrainingData:
    return TrainingData(
        store.path,
        labelled_split(store, "train").conversations,
        {name: part.conversations for name, part in scored_splits(store, score_test).items()},
        store.provenance["languages"],
        Lineage.from_record(store.provenance.get("lineage") if uses_adapter else None),
    )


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
