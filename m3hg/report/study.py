"""The results of a sweep: a sheet of runs, and tables with each variant's mean and spread."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rich.console import Group, RenderableType

from m3hg.report.plots import draw_plots, plot_names
from m3hg.report.sheets import sheet
from m3hg.report.tables import Table, plus_minus, significance, systems_table, systems_view
from m3hg.report.variants import Run, split_of, variants_of

CAPTION = (
    "Weighted F1, mean ± standard deviation over seeds. Δ: 6 Avg against the first row. "
    "p: paired bootstrap of that."
)


@dataclass
class Study:
    """A run has `variant`, `seed`, `settings`, `seconds`, `history`, `note`, `predictions` (a
    file), and `evaluate`'s scores under `valid` and, if that was scored, `test`."""

    runs: Sequence[Run]
    comparisons: dict[str, dict[str, Any]]  # from `compare_systems`, for each corpus
    caveats: list[str] = field(default_factory=list)
    by_emotion: bool = False  # as in the paper's Table 2
    test_only: Collection[str] = ()  # corpora with no valid split

    @staticmethod
    def file_names(settings: Iterable[dict[str, Any]]) -> list[str]:
        """What `files` will yield for variants with these settings."""
        return ["results.csv", "results.md", "results.tex", *plot_names(settings)]

    def files(self) -> Iterator[tuple[str, str | bytes]]:
        records, tables = [_record(run) for run in self.runs], self.tables()
        yield "results.csv", sheet(list(records[0]), records)
        yield "results.md", "\n".join(table.markdown() for table in tables)
        yield "results.tex", "\n".join(table.latex() for table in tables)
        yield from draw_plots(self.runs)

    @property
    def notes(self) -> list[str]:
        own = (f"{run['variant']}: {run['note']}" for run in self.runs if run["note"])
        return [*dict.fromkeys(own), *self.caveats]

    def tables(self) -> list[Table]:
        """One for each corpus, since a pooled score could be set beside nobody else's."""
        if self.by_emotion:
            return [systems_table(self.comparison(corpus)) for corpus in self.comparisons]
        return [self._averages(corpus) for corpus in self.comparisons]

    def comparison(self, corpus: str) -> dict[str, Any]:
        data = f"Data: {corpus}, {split_of(self.runs[0])} split."
        return self.comparisons[corpus] | {"notes": [data, *self.notes]}

    def _averages(self, corpus: str) -> Table:
        def score(key: str) -> Callable[[Any], float]:
            return lambda scores: scores.get("corpora", {}).get(corpus, scores)[key]

        split, comparison = split_of(self.runs[0]), self.comparison(corpus)
        columns = [("6 Avg", "f1_6avg", split), ("4 Avg", "f1_4avg", split)]
        if split != "valid" and corpus not in self.test_only:
            columns.insert(0, ("6 Avg", "f1_6avg", "valid"))
        names = [f"{on.capitalize()} {name}" for name, _, on in columns]
        rows, variants = [["Variant", "Seeds", *names, "Δ", "p"]], variants_of(self.runs)
        reference, _ = variants[0].spread(score("f1_6avg"))
        for variant in variants:
            figures = [plus_minus(*variant.spread(score(key), on)) for _, key, on in columns]
            change = variant.spread(score("f1_6avg"))[0] - reference
            shown = "" if variant is variants[0] else f"{change:+z.2f}".replace("-", "−")
            p_value = significance(comparison["systems"][variant.name]["p_value"])
            rows.append([variant.name, str(len(variant.runs)), *figures, shown, p_value])
        return Table(f"Study on {corpus}", rows, [CAPTION, *comparison["notes"]])


def study_table(study: Study) -> RenderableType:
    """A study for the terminal."""
    if study.by_emotion:
        return Group(*(systems_view(study.comparison(corpus)) for corpus in study.comparisons))
    return Group(*(table.view() for table in study.tables()))


def _flat(scores: dict[str, Any], prefix: str = "") -> dict[str, float]:
    figures = {key: scores[key] for key in ("f1_6avg", "f1_4avg")}
    figures["micro_f1"] = scores["micro"]["f1"]
    figures |= {f"f1_{emotion}": own["f1"] for emotion, own in scores["emotions"].items()}
    return {prefix + key: round(value, 4) for key, value in figures.items()}


def _record(run: Run) -> dict[str, object]:
    return {
        "variant": run["variant"],
        "seed": run["seed"],
        "split": split_of(run),
        **_flat(run[split_of(run)]),
        **_flat(run["valid"], "valid_"),
        "seconds": round(run["seconds"], 1),
        "settings": json.dumps(run["settings"], ensure_ascii=False),
        "note": run["note"],
        "predictions": run["predictions"],
    }
