"""Any number of systems side by side, each with one run or several: the paper's Table 2."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from m3hg.conversation import Conversation
from m3hg.errors import M3hgError
from m3hg.metrics import bootstrap, counts
from m3hg.metrics.matching import has_causes, match

Systems = Mapping[str, Iterable[Sequence[Conversation]]]  # each one's runs, by its name


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float | None]:
    """The deviation is that of a sample, if there are several values."""
    return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None


def compare_systems(
    gold: Sequence[Conversation], systems: Systems, reference: str | None = None
) -> dict[str, Any]:
    """Each system's triplet F1 over its runs, and a paired bootstrap of its mean 6 Avg.

    That is against `reference`, else the system called M3HG, else the first.
    """
    return _compare(_count(_with_causes(gold), systems), reference)


def compare_by_corpus(gold: Sequence[Conversation], systems: Systems) -> dict[str, dict[str, Any]]:
    """`compare_systems` on each corpus that has causes, in one pass over the predictions."""
    gold = _with_causes(gold)
    tables, corpora = _count(gold, systems), np.array([c.corpus for c in gold])
    return {
        corpus: _compare({name: runs[:, corpora == corpus] for name, runs in tables.items()})
        for corpus in dict.fromkeys(c.corpus for c in gold if c.triplets)
    }


def _with_causes(gold: Sequence[Conversation]) -> list[Conversation]:
    if found := [conversation for conversation in gold if has_causes(conversation)]:
        return found
    raise M3hgError("The gold data has no causes. Name data with causes, or one --pred.")


def _count(gold: Sequence[Conversation], systems: Systems) -> dict[str, np.ndarray]:
    """For each system, counts of shape (runs, conversations, 6 emotions, 4)."""
    return {
        name: np.stack([counts.count_triplets(match(gold, predicted)) for predicted in runs])
        for name, runs in systems.items()
    }


def _compare(tables: dict[str, np.ndarray], reference: str | None = None) -> dict[str, Any]:
    reference = reference or ("M3HG" if "M3HG" in tables else next(iter(tables)))
    size = tables[reference].shape[1]

    def resampled(name: str) -> np.ndarray:
        drawn = bootstrap.resample([*tables[name]], bootstrap.COMPARISON_SAMPLES, seed=0)
        return np.mean([counts.weighted(totals)[:, 2] for totals in drawn], axis=0)

    baseline = resampled(reference)
    results = {}
    for name, runs in tables.items():
        scores = [_f1_scores(table) for table in runs]
        spreads = {key: mean_and_deviation([run[key] for run in scores]) for key in scores[0]}
        p_value = bootstrap.p_value(resampled(name) - baseline, size)
        results[name] = {
            "runs": len(runs),
            "mean": {key: mean for key, (mean, _) in spreads.items()},
            "deviation": {key: deviation for key, (_, deviation) in spreads.items()},
            "p_value": None if name == reference else p_value,
        }
    return {"conversations": size, "reference": reference, "systems": results}


def _f1_scores(table: np.ndarray) -> dict[str, float]:
    by_emotion = counts.breakdown(table)["emotions"]
    return {emotion: own["f1"] for emotion, own in by_emotion.items()} | counts.averages(table)
