"""Scoring one system, and comparing two. docs/evaluation.md defines every key."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from m3hg.conversation import EMOTIONS, Conversation
from m3hg.errors import M3hgError
from m3hg.metrics import analysis, bootstrap, counts, spans
from m3hg.metrics.matching import Match, has_causes, match

# Tables 4 and 7 of the M³HG paper.
SLICES: dict[str, Callable[[Conversation], bool]] = {
    "up_to_10_turns": lambda gold: len(gold.utterances) <= 10,
    "over_10_turns": lambda gold: len(gold.utterances) > 10,
    "with_later_cause": lambda gold: any(t.cause_turn > t.emotion_turn for t in gold.triplets),
}

# Each headline F1: its name in tables, the counts that it is made of, and how emotions are averaged
HEADLINES: dict[str, tuple[str, str, counts.Average]] = {
    "f1_6avg": ("6 Avg", "triplets", counts.weighted),
    "f1_4avg": ("4 Avg", "triplets", counts.weighted_four),
    "micro_f1": ("Micro", "triplets", counts.micro),
    "strict_f1": ("Strict spans", "strict", counts.weighted),
    "proportional_f1": ("Proportional spans", "proportional", counts.weighted),
    "strict_characters": ("Strict (characters)", "strict_characters", counts.weighted),
    "proportional_characters": (
        "Proportional (characters)",
        "proportional_characters",
        counts.weighted,
    ),
    "emotion_f1": ("Emotions alone", "emotions", counts.weighted),
}
SCORE_NAMES = {key: name for key, (name, _, _) in HEADLINES.items()}
SCORE_NAMES["false_alarms"] = "False alarms"  # no F1: the share of neutral turns given an emotion


class _Tally(NamedTuple):
    """A system's counts, a row for every match, and the matches that each kind covers."""

    tables: dict[str, np.ndarray]
    with_causes: list[Match]
    with_spans: list[Match]


def triplet_scores(
    gold: Sequence[Conversation], predicted: Sequence[Conversation]
) -> dict[str, Any]:
    """`f1_6avg`, `f1_4avg`, and P/R/F1 under `weighted`, `micro` and `emotions`.

    Conversations whose causes are not labelled are left out.
    """
    matches = [m for m in match(gold, predicted) if has_causes(m.gold)]
    return _summary(counts.count_triplets(matches))


def six_avg_by_threshold(
    gold: Sequence[Conversation], predicted: Sequence[Conversation], thresholds: np.ndarray
) -> np.ndarray:
    """6 Avg at each of `thresholds`, for a model's own triplets, none of which comes twice."""
    matches = [m for m in match(gold, predicted) if has_causes(m.gold)]
    return counts.weighted(counts.count_by_threshold(matches, thresholds))[:, 2]


def emotion_scores(
    gold: Sequence[Conversation], predicted: Sequence[Conversation]
) -> dict[str, Any]:
    """The keys of `triplet_scores` for emotions alone, for data with no labelled causes."""
    return _summary(analysis.count_emotions(match(gold, predicted)))


def _summary(table: np.ndarray) -> dict[str, Any]:
    return counts.averages(table) | counts.breakdown(table)


def evaluate(gold: Sequence[Conversation], predicted: Sequence[Conversation]) -> dict[str, Any]:
    """Every score that the gold labels and the predictions allow, ready for JSON."""
    matches = match(gold, predicted)
    scores = _evaluate(matches)
    corpora = dict.fromkeys(m.gold.corpus for m in matches)
    if len(corpora) > 1:
        scores["corpora"] = {
            corpus: _evaluate([m for m in matches if m.gold.corpus == corpus]) for corpus in corpora
        }
    return scores


def compare(
    gold: Sequence[Conversation],
    first: Sequence[Conversation],
    second: Sequence[Conversation],
    seed: int = 0,
) -> dict[str, Any]:
    """A paired bootstrap over conversations. Differences are `first` minus `second`."""
    matches = match(gold, first)
    if len(matches) < 2:
        raise M3hgError("One conversation cannot tell two systems apart. Compare them on more.")
    ours, theirs = _tally(matches).tables, _tally(match(gold, second)).tables
    kinds = [kind for kind in ours if kind in theirs]
    tables = [system[kind] for system in (ours, theirs) for kind in kinds]
    drawn = bootstrap.resample(tables, bootstrap.COMPARISON_SAMPLES, seed)
    ours_drawn = _headlines(dict(zip(kinds, drawn[: len(kinds)], strict=True)))
    theirs_drawn = _headlines(dict(zip(kinds, drawn[len(kinds) :], strict=True)))
    first_scores, second_scores = _observed(ours), _observed(theirs)
    scores = {}
    for name in ours_drawn:
        differences = ours_drawn[name] - theirs_drawn[name]
        scores[name] = {
            "first": first_scores[name],
            "second": second_scores[name],
            "difference": first_scores[name] - second_scores[name],
            "interval": bootstrap.interval(differences),
            "p_value": bootstrap.p_value(differences, len(matches)),
        }
    return {
        "conversations": len(matches),
        "samples": bootstrap.COMPARISON_SAMPLES,
        "confidence": bootstrap.CONFIDENCE,
        "scores": scores,
    }


def _tally(matches: Sequence[Match]) -> _Tally:
    def spread(table: np.ndarray, rows: list[int]) -> np.ndarray:
        whole = counts.no_counts(len(matches))
        whole[rows] = table
        return whole

    tables = {"emotions": analysis.count_emotions(matches)}
    cause_rows = [row for row, m in enumerate(matches) if has_causes(m.gold)]
    with_causes = [matches[row] for row in cause_rows]
    if with_causes:
        tables["triplets"] = spread(counts.count_triplets(with_causes), cause_rows)
    span_corpora = {m.gold.corpus for m in with_causes if spans.has_spans(m.gold)}
    span_corpora &= {m.gold.corpus for m in with_causes if spans.has_spans(m.predicted)}
    span_rows = [row for row in cause_rows if matches[row].gold.corpus in span_corpora]
    with_spans = [matches[row] for row in span_rows]
    if with_spans:
        for kind, table in spans.count_spans(spans.token_items(with_spans)).items():
            tables[kind] = spread(table, span_rows)
    if any(spans.count_unlocated(m.gold) for m in with_spans):
        for kind, table in spans.count_spans(spans.character_items(with_spans)).items():
            tables[f"{kind}_characters"] = spread(table, span_rows)
    return _Tally(tables, with_causes, with_spans)


def _headlines(totals: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: average(totals[kind])[..., 2]
        for name, (_, kind, average) in HEADLINES.items()
        if kind in totals
    }


def _observed(tables: dict[str, np.ndarray]) -> dict[str, float]:
    totals = {kind: table.sum(axis=0) for kind, table in tables.items()}
    return {name: float(score) for name, score in _headlines(totals).items()}


def _evaluate(matches: Sequence[Match]) -> dict[str, Any]:
    tables, with_causes, with_spans = _tally(matches)
    matrix = analysis.confusion(matches)
    recognition = counts.breakdown(tables["emotions"])
    scores: dict[str, Any] = {
        **_observed(tables),
        "conversations": len(matches),
        "subtasks": {"EP": analysis.emotion_presence(matrix), "ER": recognition["weighted"]},
        "emotion_recognition": recognition,
        "confusion": {"labels": list(EMOTIONS), "counts": matrix.tolist()},
    }
    if neutral := int(matrix[0].sum()):
        scores["false_alarms"] = 100 * int(matrix[0, 1:].sum()) / neutral
    if len(matches) > 1:
        drawn = bootstrap.resample(list(tables.values()), bootstrap.INTERVAL_SAMPLES, seed=0)
        headlines = _headlines(dict(zip(tables, drawn, strict=True)))
        scores["intervals"] = {name: bootstrap.interval(f1) for name, f1 in headlines.items()}
    if not matrix[1:].any():  # with no emotion to find, an F1 of 0 would say nothing
        for part in (scores, scores.get("intervals", {})):
            part.pop("emotion_f1", None)
    if with_causes:
        scores |= counts.breakdown(tables["triplets"])
        scores["subtasks"] |= analysis.cause_subtasks(with_causes)
        scores["slices"] = _slices(matches, tables["triplets"])
        scores["recall_by"] = analysis.recalls(with_causes)
    if with_spans:
        scores["spans"] = _span_scores(with_spans, tables)
    if calibration := analysis.calibration(matches, with_causes):
        scores["calibration"] = calibration
    return scores


def _slices(matches: Sequence[Match], table: np.ndarray) -> dict[str, Any]:
    slices = {}
    for name, belongs in SLICES.items():
        if rows := [row for row, (g, _) in enumerate(matches) if has_causes(g) and belongs(g)]:
            slices[name] = {"conversations": len(rows), **counts.averages(table[rows])}
    return slices


def _span_scores(matches: Sequence[Match], tables: dict[str, np.ndarray]) -> dict[str, Any]:
    kinds = ("strict", "proportional")
    scores: dict[str, Any] = {kind: counts.breakdown(tables[kind]) for kind in kinds}
    scores["unlocated"] = sum(spans.count_unlocated(m.gold) for m in matches)
    if scores["unlocated"]:
        scores["by_character"] = {k: counts.breakdown(tables[f"{k}_characters"]) for k in kinds}
    return scores
