"""The results of `metrics.evaluate` and `metrics.compare`, for the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Group, RenderableType

from m3hg.metrics import SCORE_NAMES
from m3hg.metrics.bootstrap import CONFIDENCE, SIGNIFICANT
from m3hg.report.terminal import emotion_text, number_table, plain, titled

SUBTASKS = {
    "EP": "EP  any emotion",
    "ER": "ER  which emotion",
    "CE": "CE  cause turns",
    "EC": "EC  emotion-cause pairs",
}
FEW_CONVERSATIONS = 30
_PRF = ("Precision", "Recall", "F1")


def _prf(scores: Mapping[str, float]) -> list[float]:
    return [scores["precision"], scores["recall"], scores["f1"]]


def _range(interval: list[float] | None, sign: str = "") -> str | None:
    return f"{interval[0]:{sign}.2f} to {interval[1]:{sign}.2f}" if interval else None


def _notes(conversations: int, scores: Mapping[str, Any]) -> Iterator[str]:
    if 1 < conversations < FEW_CONVERSATIONS:
        yield f"With only {conversations} conversations, the intervals are rough."
    if "false_alarms" in scores:
        yield f"False alarms: {scores['false_alarms']:.2f}% of neutral turns got an emotion."
    if "strict_characters" in scores:
        yield "SemEval's token rules miss some of these gold spans: go by characters."


def _summary(scores: Mapping[str, Any], of: str = "") -> RenderableType:
    size, intervals = scores["conversations"], scores.get("intervals", {})
    rows = [
        [name, plain(f"{scores[key]:.2f}", "bold"), _range(intervals.get(key))]
        for key, name in SCORE_NAMES.items()
        if key in scores and key != "false_alarms"
    ]
    return titled(
        f"Scores on {size:,} conversation{'s' * (size != 1)}{of}",
        number_table(["", "F1", f"{CONFIDENCE}% interval"], rows),
        list(_notes(size, scores)),
    )


def _per_emotion(title: str, scores: Mapping[str, Any]) -> RenderableType:
    rows = [[emotion_text(e), *_prf(s), s["support"]] for e, s in scores["emotions"].items()]
    return titled(title, number_table(["", *_PRF, "Gold"], rows))


def _spans(title: str, scores: Mapping[str, Any], *notes: str) -> RenderableType:
    rows = [
        [f"{kind}, {average}", *_prf(scores[kind][average])]
        for kind in ("strict", "proportional")
        for average in ("weighted", "micro")
    ]
    return titled(title, number_table(["", *_PRF], rows), notes)


def _confusion(confusion: Mapping[str, Any]) -> RenderableType:
    rows = [
        [emotion_text(label), *(plain(n, "bold" if i == j else "") for j, n in enumerate(counts))]
        for i, (label, counts) in enumerate(
            zip(confusion["labels"], confusion["counts"], strict=True)
        )
    ]
    return titled(
        "Gold emotion by predicted emotion", number_table(["", *confusion["labels"]], rows)
    )


def _details(scores: Mapping[str, Any]) -> Iterator[RenderableType]:
    if "emotions" in scores:
        yield _per_emotion("Triplets by emotion", scores)
    else:
        yield _per_emotion("Emotions (the gold data has no causes)", scores["emotion_recognition"])
    if spans := scores.get("spans"):
        yield _spans("Spans, by SemEval's rules", spans)
        if spans["unlocated"]:
            yield _spans(
                "Spans, in characters",
                spans["by_character"],
                f"Gold spans that are no run of whitespace tokens: {spans['unlocated']:,}. "
                "SemEval's rules can never match those; these scores can.",
            )
    rows = [[SUBTASKS[name], *_prf(subtask)] for name, subtask in scores["subtasks"].items()]
    yield titled("Subtasks", number_table(["", *_PRF], rows))
    if slices := scores.get("slices"):
        rows = [
            [name.replace("_", " "), part["f1_6avg"], part["f1_4avg"], part["conversations"]]
            for name, part in slices.items()
        ]
        yield titled("By conversation", number_table(["", "6 Avg", "4 Avg", "Number"], rows))
    for kind, groups in scores.get("recall_by", {}).items():
        rows = [[name, g["recall"], g["pair_recall"], g["support"]] for name, g in groups.items()]
        headers = ["", "Triplets", "Pairs", "Gold"]
        yield titled(f"Recall by {kind.replace('_', ' ')}", number_table(headers, rows))
    yield _confusion(scores["confusion"])
    for kind, calibration in scores.get("calibration", {}).items():
        rows = [
            [f"{b['low']:.0f} to {b['high']:.0f}", b["confidence"], b["accuracy"], b["count"]]
            for b in calibration["bins"]
        ]
        yield titled(
            f"Calibration of {kind} probabilities: expected error {calibration['ece']:.2f}",
            number_table(["Probability", "Mean", "Right", "Number"], rows),
        )


def scores_view(scores: Mapping[str, Any]) -> RenderableType:
    """The analysis, then the headline scores: last, so that they stay on the screen."""
    corpora = scores.get("corpora", {})
    summaries = [_summary(own, f" of {corpus}") for corpus, own in corpora.items()]
    return Group(*_details(scores), *summaries, _summary(scores))


def comparison_view(comparison: Mapping[str, Any]) -> RenderableType:
    """Two systems side by side, with the differences that chance does not explain marked."""
    rows = []
    for key, score in comparison["scores"].items():
        clear = score["p_value"] < SIGNIFICANT
        difference = f"{score['difference']:+.2f}{'*' if clear else ' '}"
        rows.append(
            [
                *(SCORE_NAMES[key], score["first"], score["second"]),
                plain(difference, "bold" if clear else ""),
                _range(score["interval"], "+"),
                f"{score['p_value']:.4f}",
            ]
        )
    size = comparison["conversations"]
    headers = ["F1", "First", "Second", "Difference", f"{comparison['confidence']}% interval", "p"]
    return titled(
        f"Paired bootstrap over {size:,} conversations",
        number_table(headers, rows),
        [
            f"* p is under {SIGNIFICANT}. Other differences are within noise.",
            *_notes(size, comparison["scores"]),
        ],
    )
