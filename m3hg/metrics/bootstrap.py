"""Uncertainty from resampling whole conversations, since turns of one are not independent."""

from collections.abc import Sequence

import numpy as np

CONFIDENCE = 95
SIGNIFICANT = (100 - CONFIDENCE) / 100
INTERVAL_SAMPLES = 2_000
COMPARISON_SAMPLES = 10_000
_CELLS = 2_000_000  # of the weight matrix held at once


def resample(tables: Sequence[np.ndarray], samples: int, seed: int) -> list[np.ndarray]:
    """Totals of each (conversations, 6, 4) table over the same random draws: (samples, 6, 4)."""
    stacked = np.stack(tables, axis=1)
    size = len(stacked)
    flat = stacked.reshape(size, -1)
    generator = np.random.default_rng(seed)
    step = max(1, _CELLS // size)
    totals = [
        generator.multinomial(size, np.full(size, 1 / size), min(step, samples - done)) @ flat
        for done in range(0, samples, step)
    ]
    return list(np.concatenate(totals).reshape(samples, *stacked.shape[1:]).swapaxes(0, 1))


def interval(values: np.ndarray) -> list[float]:
    """The percentile interval of a resampled score."""
    tail = (100 - CONFIDENCE) / 2
    return np.percentile(values, [tail, 100 - tail]).tolist()


def p_value(differences: np.ndarray, conversations: int) -> float:
    """Two-sided: twice the share of resampled differences on the rarer side of zero."""
    rarer = min(np.sum(differences <= 0), np.sum(differences >= 0))
    least = 2.0 ** (1 - conversations)  # the chance that one of two equals wins every time
    return min(1.0, max(least, float(2 * (rarer + 1) / (len(differences) + 1))))
