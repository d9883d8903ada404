"""`m3hg ecsp`: train ECSP's two models on a store's conversations and splits."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from m3hg.baselines.ecsp.config import EcspConfig
from m3hg.baselines.ecsp.model import (
    Ecsp,
    EmotionClassifier,
    Example,
    Reader,
    TunedEncoder,
    best_answer,
    candidates,
)
from m3hg.conversation import EMOTIONS, Conversation
from m3hg.errors import M3hgError
from m3hg.extract.sources import EncoderSource
from m3hg.inference.folder import WEIGHTS
from m3hg.metrics import evaluate, six_avg_by_threshold
from m3hg.metrics.spans import trimmed
from m3hg.model.decoding import above
from m3hg.model.losses import focal_loss
from m3hg.monitor import SILENT, Monitor
from m3hg.store import Store
from m3hg.training.fit import scored_splits, training_data
from m3hg.training.trainer import History, Trainer
from m3hg.training.tuning import warn_if_long
from m3hg.utils.batching import by_length
from m3hg.utils.files import digest

EMPTY = (0, 0)


def fit_ecsp(
    features: Path,
    out: Path,
    config: EcspConfig,
    sources: dict[str, EncoderSource],
    device: torch.device,
    score_test: bool = True,
    monitor: Monitor = SILENT,
) -> None:
    """Train the "classifier" and the "reader" of `sources`, and save them in `out`."""
    with Store(features) as store:
        data = training_data(store, scored_splits(store, score_test), uses_adapter=False)
        content = store.provenance["content"]
    train, splits = data.train, data.scored
    if not any(t.span for c in train for t in c.triplets):
        raise M3hgError(f"{features}: it has no cause spans. Extract with `--dataset semeval`.")
    for source in sources.values():
        source.folder(monitor)
    torch.manual_seed(config.seed)
    model = Ecsp(
        EmotionClassifier(sources["classifier"], config, device),
        Reader(sources["reader"], config, device),
        monitor=monitor,
    )
    work = out.with_name(f".{out.name}.work")
    encoders = {part: source.record() for part, source in sources.items()}
    key = digest(content, asdict(config), encoders)
    history = {
        "classifier": _train(
            "Emotion classifier",
            model.classifier,
            emotion_rows(model.classifier, train),
            emotion_rows(model.classifier, splits["valid"]),
            lambda logits: (int(logits.argmax()),),
            work / f"classifier-{key}.safetensors",
            monitor,
        ),
        "reader": _train(
            "Reader",
            model.reader,
            reader_rows(model.reader, train, config),
            reader_rows(model.reader, splits["valid"], config),
            lambda logits: answer[:2] if (answer := best_answer(logits))[2] >= 0.5 else EMPTY,
            work / f"reader-{key}.safetensors",
            monitor,
        ),
    }
    answers = {name: model.predict(gold, 0.0) for name, gold in splits.items()}
    notes = []
    if config.negatives is not None:
        model.threshold = corrected_threshold(splits["valid"], answers["valid"])
        notes = [
            f"ECSP trained on a sample of the negatives, {config.negatives:g} for each positive."
        ]
    scores = {
        name: evaluate(gold, [above(c, model.threshold) for c in answers[name]])
        for name, gold in splits.items()
    }
    weights = safetensors.torch.save({k: t.cpu() for k, t in model.parts().state_dict().items()})
    data.save_model(
        out,
        {WEIGHTS: weights},
        {"scores": scores, "history": history},
        notes,
        kind="ecsp",
        encoders=encoders,
        settings=asdict(config),
        threshold=model.threshold,
        spans=True,
    )
    shutil.rmtree(work, ignore_errors=True)


def corrected_threshold(gold: Sequence[Conversation], answers: Sequence[Conversation]) -> float:
    """A reader that saw too few negatives answers too readily, so it needs more than even odds."""
    thresholds = 1 / (1 + np.exp(-np.arange(0, 6, 0.25)))
    return float(thresholds[six_avg_by_threshold(gold, answers, thresholds).argmax()])


def emotion_rows(
    classifier: EmotionClassifier, conversations: Sequence[Conversation]
) -> list[Example]:
    emotions = [u.emotion for c in conversations for u in c.utterances]
    rows = zip(classifier.rows(conversations), emotions, strict=True)
    return [replace(row, target=(EMOTIONS.index(emotion),)) for row, emotion in rows if emotion]


def reader_rows(
    reader: Reader, conversations: Sequence[Conversation], config: EcspConfig
) -> list[Example]:
    """Section 3.1: each cause span in the history, and an empty answer for its other turns."""
    positives, places, negatives = [], [], []
    for asked in candidates([c for c in conversations if c.causes_labelled]):
        pair = (asked.emotional.turn, asked.context.turn)
        causes = [t for t in asked.conversation.triplets if (t.emotion_turn, t.cause_turn) == pair]
        if not causes:
            negatives.append(asked)
        for span in (t.span for t in causes if t.span and t.span.end):
            positives.append(asked)
            places.append(trimmed(asked.context.text, span))
    if config.negatives is not None:
        order = np.random.default_rng(config.seed).permutation(len(negatives))
        negatives = [negatives[i] for i in order[: round(config.negatives * len(positives))]]
    rows = [replace(row, target=EMPTY) for row in reader.rows(negatives)]
    for row, (start, end) in zip(reader.rows(positives), places, strict=True):
        if inside := [i for i, o in enumerate(row.offsets) if o and o[0] < end and start < o[1]]:
            rows.append(replace(row, target=(inside[0], inside[-1])))
    return rows


def _train(
    task: str,
    model: TunedEncoder,
    train: list[Example],
    valid: list[Example],
    answer: Callable[[Tensor], tuple[int, ...]],
    checkpoint: Path,
    monitor: Monitor,
) -> History:
    config = model.config

    def loss(batch: Sequence[Example]) -> Tensor:
        logits = model(batch)
        target = torch.tensor([row.target for row in batch], device=logits.device).flatten()
        losses = focal_loss(logits.flatten(0, -2), target, config.focal_gamma)
        return losses.sum() * len(epochs[0]) / len(train)  # every row counts alike, long or short

    def accuracy() -> float:
        found = zip(valid, map(answer, model.logits(valid)), strict=True)
        return 100 * sum(row.target == given for row, given in found) / max(len(valid), 1)

    random = np.random.default_rng(config.seed)
    epochs = [by_length(train, len, config.tokens_per_step, random) for _ in range(config.epochs)]
    tokens = config.epochs * sum(map(len, train))
    warn_if_long(model.backbone, tokens, monitor)
    rates = [(model.trained(), config.learning_rate)]
    trainer = Trainer(task, model, rates, loss, accuracy, config.seed)
    return replace(trainer, checkpoint=checkpoint, monitor=monitor).run(epochs)
