"""Any number of systems side by side, each with one run or several: the paper's Table 2."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from m3hg.conversation import Conversation
from m3hg.errors import M3hgError
from m3hg.metrics import bootstrap, counts
from m3hg.metrics.matching import has_causes, match


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float | None]:
    """The deviation is that of a sample, if there are several values."""
    return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None


def compare_systems(
    gold: Sequence[Conversation],
    systems: Mapping[str, Iterable[Sequence[Conversation]]],
    reference: str | None = None,
) -> dict[str, Any]:
    """Each system's triplet F1 over its runs, and a paired bootstrap of its mean 6 Avg.

    That is against `reference`, else the system called M3HG, else the first.
    """
    gold = [conversation for conversation in gold if has_causes(conversation)]
    if not gold:
        raise M3hgError("The gold data has no causes. Name data with causes, or one --pred.")
    reference = reference or ("M3HG" if "M3HG" in systems else next(iter(systems)))
    tables = {
        name: [counts.count_triplets(match(gold, predicted)) for predicted in runs]
        for name, runs in systems.items()
    }

    def resampled(name: str) -> np.ndarray:
        drawn = bootstrap.resample(tables[name], bootstrap.COMPARISON_SAMPLES, seed=0)
        return np.mean([counts.weighted(totals)[:, 2] for totals in drawn], axis=0)

    baseline = resampled(reference)
    results = {}
    for name, runs in tables.items():
        scores = [_f1_scores(table) for table in runs]
        spreads = {key: mean_and_deviation([run[key] for run in scores]) for key in scores[0]}
        p_value = bootstrap.p_value(resampled(name) - baseline, len(gold))
        results[name] = {
            "runs": len(runs),
            "mean": {key: mean for key, (mean, _) in spreads.items()},
            "deviation": {key: deviation for key, (_, deviation) in spreads.items()},
            "p_value": None if name == reference else p_value,
        }
    return {"conversations": len(gold), "reference": reference, "systems": results}


def _f1_scores(table: np.ndarray) -> dict[str, float]:
    by_emotion = counts.breakdown(table)["emotions"]
    return {emotion: own["f1"] for emotion, own in by_emotion.items()} | counts.averages(table)
