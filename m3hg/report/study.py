"""The results of a sweep: a sheet of runs, and tables with each variant's mean and spread."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from rich.console import RenderableType

from m3hg.report.plots import draw_plots, plot_names
from m3hg.report.sheets import sheet
from m3hg.report.tables import Table, plus_minus, systems_table, systems_view
from m3hg.report.variants import Run, split_of, variants_of

CAPTION = "Weighted F1, mean ± standard deviation over seeds. Δ: 6 Avg against the first row."


@dataclass
class Study:
    """A run has `variant`, `seed`, `settings`, `seconds`, `history`, `note`, `predictions` (a
    file), and `evaluate`'s scores under `valid` and, if that was scored, `test`."""

    runs: Sequence[Run]
    caveats: list[str] = field(default_factory=list)
    comparison: dict[str, Any] | None = None  # from `compare_systems`; it makes the table Table 2

    @staticmethod
    def file_names(settings: Iterable[dict[str, Any]]) -> list[str]:
        """What `files` will yield for variants with these settings."""
        return ["results.csv", "results.md", "results.tex", *plot_names(settings)]

    def files(self) -> Iterator[tuple[str, str | bytes]]:
        records, table = [_record(run) for run in self.runs], self.table()
        yield "results.csv", sheet(list(records[0]), records)
        yield "results.md", table.markdown()
        yield "results.tex", table.latex()
        yield from draw_plots(self.runs)

    @property
    def notes(self) -> list[str]:
        own = (f"{run['variant']}: {run['note']}" for run in self.runs if run["note"])
        return [*dict.fromkeys(own), *self.caveats]

    def table(self) -> Table:
        split = split_of(self.runs[0])
        if self.comparison:
            return systems_table(self.comparison | {"notes": [f"Split: {split}.", *self.notes]})
        columns = [("6 Avg", "f1_6avg", split), ("4 Avg", "f1_4avg", split)]
        if split != "valid":
            columns.insert(0, ("6 Avg", "f1_6avg", "valid"))
        rows = [
            ["Variant", "Seeds", *(f"{on.capitalize()} {name}" for name, _, on in columns), "Δ"]
        ]
        variants = variants_of(self.runs)
        reference, _ = variants[0].spread(itemgetter("f1_6avg"))
        for variant in variants:
            figures = [plus_minus(*variant.spread(itemgetter(key), on)) for _, key, on in columns]
            change = variant.spread(itemgetter("f1_6avg"))[0] - reference
            shown = "" if variant is variants[0] else f"{change:+z.2f}".replace("-", "−")
            rows.append([variant.name, str(len(variant.runs)), *figures, shown])
        return Table("Study", rows, [CAPTION, *self.notes])


def study_table(study: Study) -> RenderableType:
    """A study for the terminal."""
    table = study.table()
    if study.comparison:
        return systems_view(study.comparison | {"notes": table.notes[1:]})
    return table.view()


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
