"""From counts to precision, recall and F1.

Every score is a function of counts that add up over conversations, so a slice is a sum over
some of them and a bootstrap sample is a weighted sum.
"""

from collections.abc import Callable, Sequence, Set
from typing import Any

import numpy as np

from m3hg.conversation import EMOTIONS
from m3hg.metrics.matching import Match, triplet_keys

SIX = EMOTIONS[1:]
FOUR = tuple(emotion for emotion in SIX if emotion not in ("disgust", "fear"))
ROW = {emotion: row for row, emotion in enumerate(SIX)}

# The last axis. SUPPORT weighs an emotion; it differs from GOLD only where GOLD counts tokens.
CORRECT, PREDICTED, GOLD, SUPPORT = range(4)


def no_counts(conversations: int) -> np.ndarray:
    """Zeros of shape (conversations, 6 emotions, 4)."""
    return np.zeros((conversations, len(SIX), 4))


def count_sets(sets: Sequence[tuple[Set[tuple], Set[tuple]]]) -> np.ndarray:
    """Count each conversation's (gold, predicted) items, which are tuples ending in an emotion."""
    counts = no_counts(len(sets))
    for table, (gold, predicted) in zip(counts, sets, strict=True):
        for column, items in ((CORRECT, gold & predicted), (PREDICTED, predicted), (GOLD, gold)):
            for item in items:
                table[ROW[item[-1]], column] += 1
    counts[..., SUPPORT] = counts[..., GOLD]
    return counts


def count_triplets(matches: Sequence[Match]) -> np.ndarray:
    """Counts of (emotion turn, cause turn, emotion)."""
    return count_sets([(triplet_keys(m.gold), triplet_keys(m.predicted)) for m in matches])


def count_by_threshold(matches: Sequence[Match], thresholds: np.ndarray) -> np.ndarray:
    """(thresholds, 6, 4) counts of the triplets whose probability reaches each threshold."""
    counts = no_counts(len(thresholds))
    for gold, predicted in matches:
        truth = triplet_keys(gold)
        for *_, emotion in truth:
            counts[:, ROW[emotion], GOLD:] += 1
        for t in predicted.triplets:
            kept = (t.probability or 0) >= thresholds
            counts[:, ROW[t.emotion], PREDICTED] += kept
            if (t.emotion_turn, t.cause_turn, t.emotion) in truth:
                counts[:, ROW[t.emotion], CORRECT] += kept
    return counts


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)


def prf(counts: np.ndarray) -> np.ndarray:
    """(..., 4) counts to (..., 3) percentages: precision, recall, F1. An empty ratio is 0."""
    correct, predicted, gold = (counts[..., column] for column in (CORRECT, PREDICTED, GOLD))
    ratios = (
        _ratio(correct, predicted),
        _ratio(correct, gold),
        _ratio(2 * correct, predicted + gold),
    )
    return 100 * np.stack(ratios, axis=-1)


def weighted(counts: np.ndarray, emotions: Sequence[str] = SIX) -> np.ndarray:
    """(..., 6, 4) to (..., 3): the mean over emotions, each weighted by its gold items."""
    counts = counts[..., [ROW[emotion] for emotion in emotions], :]
    support = counts[..., SUPPORT, None]
    return _ratio((prf(counts) * support).sum(axis=-2), support.sum(axis=-2))


def weighted_four(counts: np.ndarray) -> np.ndarray:
    """The paper's 4 Avg, which leaves out disgust and fear."""
    return weighted(counts, FOUR)


def micro(counts: np.ndarray) -> np.ndarray:
    """(..., 6, 4) to (..., 3), with the emotions pooled."""
    return prf(counts.sum(axis=-2))


Average = Callable[[np.ndarray], np.ndarray]


def named(scores: np.ndarray) -> dict[str, float]:
    """One (precision, recall, F1) as plain numbers."""
    return dict(zip(("precision", "recall", "f1"), scores.tolist(), strict=True))


def breakdown(counts: np.ndarray) -> dict[str, Any]:
    """Weighted, micro and per-emotion scores of (conversations, 6, 4) counts."""
    total = counts.sum(axis=0)
    return {
        "weighted": named(weighted(total)),
        "micro": named(micro(total)),
        "emotions": {
            emotion: {**named(prf(row)), "support": int(row[SUPPORT])}
            for emotion, row in zip(SIX, total, strict=True)
        },
    }


def averages(counts: np.ndarray) -> dict[str, float]:
    """The paper's two headline scores of (conversations, 6, 4) counts."""
    total = counts.sum(axis=0)
    return {"f1_6avg": float(weighted(total)[2]), "f1_4avg": float(weighted_four(total)[2])}
