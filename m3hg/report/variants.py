"""A study's runs, gathered by variant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from m3hg.metrics.systems import mean_and_deviation

Run = Mapping[str, Any]


def split_of(run: Run) -> str:
    """The split whose scores stand for a run."""
    return "test" if run.get("test") else "valid"


@dataclass
class Variant:
    """One configuration, run with one seed or more."""

    name: str
    runs: list[Run]

    def spread(self, pick: Callable[[Any], float], split: str = "") -> tuple[float, float | None]:
        """A score's mean over the seeds, and its sample standard deviation if there are several."""
        return mean_and_deviation([pick(run[split or split_of(run)]) for run in self.runs])


def variants_of(runs: Sequence[Run]) -> list[Variant]:
    """The variants in the order of their first runs."""
    variants: dict[str, Variant] = {}
    for run in runs:
        variants.setdefault(run["variant"], Variant(run["variant"], [])).runs.append(run)
    return [*variants.values()]
