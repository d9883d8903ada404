"""The results of a sweep: a sheet of runs, and tables with each variant's mean and spread."""

import json
import re
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from m3hg.report.plots import write_plots
from m3hg.report.records import sheet
from m3hg.report.terminal import number_table, titled
from m3hg.report.variants import Run, split_name, split_of, variants_of
from m3hg.utils.files import write_text
from m3hg.utils.printable import printable

CAPTION = "Weighted F1, mean ± standard deviation over seeds. Δ: 6 Avg against the first row."
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after \\, a bracket or a star would start an argument
        "*": "{*}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "−": "$-$",
    }
)


def _summary(runs: Sequence[Run]) -> tuple[list[list[str]], list[str]]:
    """The table that all three forms show, header first, and the notes under it."""
    split = split_name(runs)
    columns = [(f"{split} 6 Avg", "f1_6avg", ""), (f"{split} 4 Avg", "f1_4avg", "")]
    if split != "Valid":
        columns.insert(0, ("Valid 6 Avg", "f1_6avg", "valid"))
    table = [["Variant", "Seeds", *(header for header, _, _ in columns), "Δ"]]
    variants = variants_of(runs)
    reference, _ = variants[0].spread(itemgetter("f1_6avg"))
    for variant in variants:
        row = [variant.name, str(len(variant.runs))]
        for _, key, on in columns:
            mean, deviation = variant.spread(itemgetter(key), on)
            row.append(f"{mean:.2f}" + ("" if deviation is None else f" ± {deviation:.2f}"))
        change = variant.spread(itemgetter("f1_6avg"))[0] - reference
        table.append([*row, "" if variant is variants[0] else f"{change:+z.2f}".replace("-", "−")])
    notes = dict.fromkeys(f"{run['variant']}: {run['note']}" for run in runs if run.get("note"))
    return table, [CAPTION, *notes]


def study_table(rows: Sequence[Run]) -> RenderableType:
    """A study for the terminal."""
    (header, *body), notes = _summary(rows)
    return titled("Study", number_table(header, body), notes)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _markdown(table: list[list[str]], notes: list[str]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", _one_line(text))

    header, *body = ("| " + " | ".join(map(escape, row)) + " |" for row in table)
    rule = "| --- |" + " ---: |" * (len(table[0]) - 1)
    return "\n\n".join(["\n".join([header, rule, *body]), *map(escape, notes)]) + "\n"


def _latex(table: list[list[str]], notes: list[str]) -> str:
    def escape(text: str) -> str:
        return _one_line(text).translate(_LATEX)

    header, *body = (" & ".join(map(escape, row)) + r" \\" for row in table)
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        rf"\caption{{{escape(' '.join(notes))}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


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
        "note": run.get("note"),
    }


def write_study(rows: Sequence[Run], folder: str | Path) -> list[Path]:
    """Write results.csv, .md and .tex and the plots, and return their paths.

    A row is one run: `variant`, `seed`, `settings`, `seconds`, `valid` and `test` (from
    `triplet_scores`; `test` may be None), `history` and `note`.
    """
    folder = Path(folder)
    table, notes = _summary(rows)
    records = [_record(run) for run in rows]
    texts = {
        folder / "results.csv": sheet(list(records[0]), records),
        folder / "results.md": _markdown(table, notes),
        folder / "results.tex": _latex(table, notes),
    }
    for path, text in texts.items():
        write_text(path, text)
    return [*texts, *write_plots(rows, folder)]
