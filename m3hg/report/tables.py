"""A table of results for the terminal, Markdown or LaTeX, and the paper's Table 2 as one."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from m3hg.errors import M3hgError
from m3hg.metrics import SCORE_NAMES
from m3hg.metrics.bootstrap import SIGNIFICANT
from m3hg.metrics.counts import SIX
from m3hg.report.terminal import number_table, plain, titled
from m3hg.utils.outputs import Output
from m3hg.utils.printable import printable

AVERAGES = ("f1_6avg", "f1_4avg")
WIDE = 7  # columns; a LaTeX table with more is scaled to the page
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


@dataclass
class Table:
    title: str
    rows: list[list[str]]  # the header first
    notes: list[str]
    bold: set[tuple[int, int]] = field(default_factory=set)  # (row, column)

    def view(self) -> RenderableType:
        _, *body = self._cells(plain, lambda cell: plain(cell.plain, "bold"))
        return titled(self.title, number_table(self.rows[0], body), self.notes)

    def text(self, file: Path) -> str:
        return self.latex() if file.suffix.lower() == ".tex" else self.markdown()

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", _one_line(text))

        header, *body = (f"| {' | '.join(row)} |" for row in self._cells(escape, "**{}**".format))
        rule = "| --- |" + " ---: |" * (len(self.rows[0]) - 1)
        return "\n\n".join(["\n".join([header, rule, *body]), *map(escape, self.notes)]) + "\n"

    def latex(self) -> str:
        def escape(text: str) -> str:
            return _one_line(text).translate(_LATEX)

        rows = self._cells(escape, r"\textbf{{{}}}".format)
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        tabular = [
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
        ]
        if len(rows[0]) > WIDE:
            tabular = [r"\resizebox{\linewidth}{!}{%", *tabular, "}"]
        caption = rf"\caption{{{escape(' '.join(self.notes))}}}"
        lines = [r"\begin{table}", r"\centering", *tabular, caption, r"\end{table}"]
        return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", *lines]) + "\n"

    def _cells(self, escape: Callable[[str], Any], bold: Callable[[Any], Any]) -> list[list[Any]]:
        return [
            [bold(escape(c)) if (i, j) in self.bold else escape(c) for j, c in enumerate(row)]
            for i, row in enumerate(self.rows)
        ]


def table_output(file: Path, inputs: Iterable[str | Path], overwrite: bool) -> Output:
    """The checked place for a table made from `inputs`."""
    if file.suffix.lower() not in (".md", ".tex"):
        raise M3hgError(f"{file}: a table is Markdown or LaTeX. End --out with .md or .tex.")
    output = Output(file, [*map(Path, inputs)], overwrite)
    output.check()
    return output


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def plus_minus(mean: float, deviation: float | None) -> str:
    return f"{mean:.2f}" + ("" if deviation is None else f" ± {deviation:.2f}")


def systems_table(comparison: Mapping[str, Any], keys: Sequence[str] = (*SIX, *AVERAGES)) -> Table:
    """The result of `metrics.compare_systems`, with a column for each score of `keys`."""
    systems = comparison["systems"]
    rows = [["System", "Runs", *(SCORE_NAMES.get(key, key.capitalize()) for key in keys), "p"]]
    best = {key: max(own["mean"][key] for own in systems.values()) for key in keys}
    bold = set()
    for name, own in systems.items():
        mean, deviation = own["mean"], own["deviation"]
        bold |= {(len(rows), j) for j, key in enumerate(keys, 2) if mean[key] == best[key] > 0}
        figures = [plus_minus(mean[key], deviation[key]) for key in keys]
        rows.append([name, str(own["runs"]), *figures, significance(own["p_value"])])
    note = (
        f"Triplet F1 on {comparison['conversations']:,} conversations: mean ± standard deviation "
        f"over runs, the best in bold. p: paired bootstrap of the mean 6 Avg against "
        f"{comparison['reference']}; * is under {SIGNIFICANT}."
    )
    return Table("Systems", rows, [note, *comparison.get("notes", [])], bold)


def systems_view(comparison: Mapping[str, Any]) -> RenderableType:
    """`systems_table` in two parts, each of which fits a terminal."""
    emotions = systems_table(comparison, SIX)
    means = [[row[0], *(cell.split()[0] for cell in row[2:-1])] for row in emotions.rows]
    by_emotion = Table("Mean F1 by emotion", means, [], {(i, j - 1) for i, j in emotions.bold})
    return Group(by_emotion.view(), systems_table(comparison, AVERAGES).view())


def significance(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return ("<0.001" if p_value < 0.001 else f"{p_value:.3f}") + "*" * (p_value < SIGNIFICANT)
