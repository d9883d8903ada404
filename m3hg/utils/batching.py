"""Grouping work into batches."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

MAX_REPEATS = 3


def by_length[Item](
    items: Sequence[Item],
    length: Callable[[Item], int],
    budget: int,
    shuffle: np.random.Generator | None = None,
) -> list[list[Item]]:
    """Batches of like length, so that hardly anything is padding, of about `budget` in all."""
    lengths = np.array([length(item) for item in items], dtype=float)
    keys = lengths if shuffle is None else lengths * shuffle.uniform(0.96, 1.04, len(items))
    batches: list[list[Item]] = []
    used = float("inf")
    for index in np.argsort(-keys, kind="stable"):
        if used + lengths[index] / 2 > budget:
            batches.append([])
            used = 0
        batches[-1].append(items[index])
        used += lengths[index]
    return batches if shuffle is None else [batches[i] for i in shuffle.permutation(len(batches))]


def in_chunks[Item](items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Consecutive runs of `size` items."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def balanced[Item](items: Sequence[Item], corpus: Callable[[Item], str]) -> list[Item]:
    """Repeat a small corpus, so that a large one beside it does not drown it."""
    sizes = Counter(map(corpus, items))
    largest = max(sizes.values())
    repeats = {name: min(MAX_REPEATS, round((largest / n) ** 0.5)) for name, n in sizes.items()}
    return [item for item in items for _ in range(repeats[corpus(item)])]
