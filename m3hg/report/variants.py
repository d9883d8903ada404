"""A study's runs, gathered by variant."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from m3hg.errors import M3hgError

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
        values = [pick(run[split or split_of(run)]) for run in self.runs]
        return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None


def variants_of(runs: Sequence[Run]) -> list[Variant]:
    """The variants in the order of their first runs."""
    if not runs:
        raise M3hgError("The study has no runs. Give it at least one variant and one seed.")
    names = dict.fromkeys(run["variant"] for run in runs)
    return [Variant(name, [run for run in runs if run["variant"] == name]) for name in names]


def split_name(runs: Sequence[Run]) -> str:
    """What to call the scores of these runs."""
    return " or ".join(sorted({split_of(run) for run in runs})).capitalize()
