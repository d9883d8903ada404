"""`m3hg fit`: from a store to a model folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from m3hg.conversation import Conversation
from m3hg.datasets.lineage import Lineage
from m3hg.inference.folder import ADAPTER, WEIGHTS
from m3hg.metrics import evaluate
from m3hg.model.adapter import Adapter
from m3hg.model.config import FitConfig
from m3hg.monitor import SILENT, Monitor
from m3hg.store import Features, Store
from m3hg.training.graph import feature_widths, fit_graph, labelled_split
from m3hg.training.saving import TrainingData
from m3hg.training.spans import fit_span_head
from m3hg.training.validation import predict_splits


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
        predicted, alone = predict_splits(fitted, splits)
        weights = fitted.ensemble.late_fusion.weights.T.tolist()
        metrics = {
            "scores": {
                name: _scores(part, predicted[name], store) for name, part in splits.items()
            },
            "members_alone": alone,
            "late_fusion": dict(zip(fitted.ensemble.members, weights, strict=True)),
            "history": history,
            "tuning": adapter and Adapter.from_bytes(adapter).record,
        }
        training_data(store, splits, reads_text).save_model(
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


def training_data(
    store: Store, scored: dict[str, Features], uses_adapter: bool = True
) -> TrainingData:
    return TrainingData(
        store.path,
        labelled_split(store, "train").conversations,
        {name: part.conversations for name, part in scored.items()},
        store.provenance["languages"],
        Lineage.from_record(store.provenance.get("lineage") if uses_adapter else None),
    )


def _scores(part: Features, predicted: list[Conversation], store: Store) -> dict[str, Any]:
    scores = evaluate(part.conversations, predicted)
    if len(store.provenance["languages"]) > 1:  # name the corpus even where a split has just one
        scores.setdefault("corpora", {part.conversations[0].corpus: dict(scores)})
    return scores
