"""A study's plots. They use matplotlib's objects, so pyplot's state and backend are untouched."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from operator import itemgetter
from statistics import fmean
from typing import TYPE_CHECKING, Any

from m3hg.metrics.counts import SIX
from m3hg.report.text import COLOURS
from m3hg.report.variants import Run, Variant, split_of, variants_of
from m3hg.utils.printable import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PALETTE = [
    COLOURS[e] for e in ("sadness", "joy", "disgust", "anger", "surprise", "fear", "neutral")
]
_MARKERS = "os^Dv"
_HATCHES = ("", "///", "...")
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e2e5ea",
    "legend.frameon": False,
    "text.parse_math": False,
}


def plot_names(settings: Iterable[dict[str, Any]]) -> list[str]:
    """The plots of a study whose variants have these settings."""
    only_k = all(set(own) == {"k"} for own in settings)
    return ["emotions.png", "learning_curves.png", *["k.png"] * only_k]


def draw_plots(runs: Sequence[Run]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each plot."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    names = plot_names(run["settings"] for run in runs)
    for name, draw in zip(names, (_emotions, _learning_curves, _k_curve), strict=False):
        with rc_context(_STYLE):
            figure, png = Figure(figsize=(9, 4), layout="constrained"), BytesIO()
            draw(figure, variants_of(runs), split_of(runs[0]).capitalize())
            figure.savefig(png, format="png", dpi=150)
        yield name, png.getvalue()


def _legend(figure: Figure, handles: list, variants: Sequence[Variant]) -> None:
    figure.legend(handles, [printable(v.name) for v in variants], loc="outside right upper")


def _emotions(figure: Figure, variants: Sequence[Variant], split: str) -> None:
    axes = figure.subplots()
    width = 0.8 / len(variants)
    bars = []
    for index, variant in enumerate(variants):
        spreads = [
            variant.spread(lambda scores, e=e: scores["emotions"][e]["f1"])  # type: ignore[misc]
            for e in SIX
        ]
        repeat, colour = divmod(index, len(_PALETTE))
        bars.append(
            axes.bar(
                [place - 0.4 + (index + 0.5) * width for place in range(len(SIX))],
                [mean for mean, _ in spreads],
                width,
                yerr=[deviation or 0 for _, deviation in spreads],
                color=_PALETTE[colour],
                edgecolor="white",
                hatch=_HATCHES[repeat % len(_HATCHES)],
                error_kw={"linewidth": 1},
            )
        )
    axes.set_xticks(range(len(SIX)), SIX)
    axes.set(ylabel=f"{split} F1", title="Triplet F1 by emotion", ylim=(0, None))
    _legend(figure, bars, variants)


def _learning_curves(figure: Figure, variants: Sequence[Variant], _: str) -> None:
    panels = zip(
        figure.subplots(1, 2),
        ("loss", "valid_f1_6avg"),
        ("Training loss", "Valid 6 Avg"),
        strict=True,
    )
    for axes, key, title in panels:
        for index, variant in enumerate(variants):
            by_epoch = defaultdict(list)
            for run in variant.runs:
                for entry in run["history"]:
                    by_epoch[entry["epoch"]].append(entry[key])
            epochs = sorted(by_epoch)
            values = [by_epoch[epoch] for epoch in epochs]
            colour, marker = _PALETTE[index % len(_PALETTE)], _MARKERS[index % len(_MARKERS)]
            axes.plot(epochs, list(map(fmean, values)), color=colour, marker=marker, markersize=3.5)
            lows, highs = list(map(min, values)), list(map(max, values))
            axes.fill_between(epochs, lows, highs, color=colour, alpha=0.15, linewidth=0)
        axes.set(xlabel="Epoch", title=title)
        axes.locator_params(axis="x", integer=True)
    _legend(figure, list(axes.lines), variants)


def _k_curve(figure: Figure, variants: Sequence[Variant], split: str) -> None:
    figure.set_size_inches(6, 4)
    axes = figure.subplots()
    ordered = sorted(variants, key=lambda variant: variant.runs[0]["settings"]["k"])
    ks = [variant.runs[0]["settings"]["k"] for variant in ordered]
    for index, (key, label) in enumerate({"f1_6avg": "6 Avg", "f1_4avg": "4 Avg"}.items()):
        spreads = [variant.spread(itemgetter(key)) for variant in ordered]
        axes.errorbar(
            ks,
            [mean for mean, _ in spreads],
            [deviation or 0 for _, deviation in spreads],
            color=_PALETTE[index],
            marker=_MARKERS[index],
            capsize=3,
            label=label,
        )
    axes.set(xlabel="K", xticks=ks, ylabel=f"{split} F1", title="Context window K")
    figure.legend(loc="outside right upper")
