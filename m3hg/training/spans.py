"""Train the span head on a store's labelled spans."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from m3hg.model.losses import focal_loss
from m3hg.model.spans import BATCH_WORDS, Question, SpanHead, questions
from m3hg.monitor import SILENT, Monitor
from m3hg.store import Features
from m3hg.store.layout import WORDS
from m3hg.training.trainer import Trainer
from m3hg.utils.batching import by_length

EPOCHS = 5


def fit_span_head(
    features: Features, device: torch.device, seed: int, monitor: Monitor = SILENT
) -> SpanHead | None:
    """Train on the labelled spans of the train split, if it has any."""
    if WORDS not in features.values:
        return None
    train, valid = (
        [q for q in questions(part.conversations, part.word_starts) if q.answer]
        for part in (features.split("train"), features.split("valid"))
    )
    if not train:
        return None
    torch.manual_seed(seed)
    table = features.values[WORDS]
    head = SpanHead(table.shape[1])
    head.standardise.measure(
        torch.from_numpy(np.concatenate([table[q.cause_rows] for q in train[:1000]]))
    )

    def loss(batch: Sequence[Question]) -> Tensor:
        logits = head(batch, table)
        first, last = torch.tensor([q.answer for q in batch], device=device).T
        target = first * logits.shape[2] + last - first
        # Batches hold equal numbers of words, so a mean would favour the questions of long turns.
        return focal_loss(logits.flatten(1), target, gamma=0).sum() * len(epochs[0]) / len(train)

    def exact_matches() -> float:
        right = [
            q.answer == found for q, found in zip(valid, head.answers(valid, table), strict=True)
        ]
        return 100 * sum(right) / max(len(right), 1)

    random = np.random.default_rng(seed)
    epochs = [by_length(train, len, BATCH_WORDS, random) for _ in range(EPOCHS)]
    rates = [(head.to(device), 2e-3)]
    Trainer("Spans", head, rates, loss, exact_matches, seed, 0.05, monitor=monitor).run(epochs)
    return head
