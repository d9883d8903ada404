"""Where a system goes wrong: subtasks, confusions, recall by kind of cause, calibration."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from m3hg.conversation import EMOTIONS, MODALITIES, NEUTRAL, Utterance
from m3hg.metrics.counts import count_sets, micro, named, prf
from m3hg.metrics.matching import Match, triplet_keys, turn_emotions

DISTANCES = ("later", "same turn", "1 before", "2 before", "3 before", "4 or more before")
BINS = 10


def _turns(match: Match) -> Iterator[tuple[int, str, str]]:
    """(turn, gold emotion, predicted emotion) wherever the gold data has a label."""
    predicted = turn_emotions(match.predicted)
    for turn, emotion in turn_emotions(match.gold).items():
        yield turn, emotion, predicted.get(turn, NEUTRAL)


def count_emotions(matches: Sequence[Match]) -> np.ndarray:
    """Counts of (turn, emotion), leaving out neutral."""
    sets = []
    for match in matches:
        turns = list(_turns(match))
        gold = {(turn, emotion) for turn, emotion, _ in turns if emotion != NEUTRAL}
        predicted = {(turn, emotion) for turn, _, emotion in turns if emotion != NEUTRAL}
        sets.append((gold, predicted))
    return count_sets(sets)


def confusion(matches: Sequence[Match]) -> np.ndarray:
    """Turns by gold emotion (rows) and predicted emotion (columns), in the order of EMOTIONS."""
    matrix = np.zeros((len(EMOTIONS), len(EMOTIONS)), dtype=int)
    for match in matches:
        for _, gold, predicted in _turns(match):
            matrix[EMOTIONS.index(gold), EMOTIONS.index(predicted)] += 1
    return matrix


def emotion_presence(matrix: np.ndarray) -> dict[str, float]:
    """Subtask EP, from the confusion matrix: does a turn express any emotion?"""
    return named(prf(np.array([matrix[1:, 1:].sum(), matrix[:, 1:].sum(), matrix[1:].sum()])))


def _part_of_triplets(matches: Sequence[Match], part: slice) -> dict[str, float]:
    def items(match: Match) -> tuple[set[tuple], set[tuple]]:
        # The emotion is ignored by filing everything under one.
        gold, predicted = ({(key[part], "joy") for key in triplet_keys(side)} for side in match)
        return gold, predicted

    return named(micro(count_sets([items(match) for match in matches]).sum(axis=0)))


def cause_subtasks(matches: Sequence[Match]) -> dict[str, dict[str, float]]:
    """CE: is a turn a cause? EC: are two turns an emotion and its cause?"""
    return {
        "CE": _part_of_triplets(matches, slice(1, 2)),
        "EC": _part_of_triplets(matches, slice(0, 2)),
    }


def _recall_by(
    matches: Sequence[Match], group_of: Callable[[Utterance, int], str | None]
) -> dict[str, dict[str, float]]:
    found = defaultdict(list)
    for gold, predicted in matches:
        triplets = triplet_keys(predicted)
        pairs = {key[:2] for key in triplets}
        for key in sorted(triplet_keys(gold)):
            if group := group_of(gold.utterances[key[0] - 1], key[1]):
                found[group].append((key in triplets, key[:2] in pairs))
    groups = {}
    for group, hits in sorted(found.items(), key=lambda entry: -len(entry[1])):
        recall, pair_recall = (100 * np.mean(hits, axis=0)).tolist()
        groups[group] = {"support": len(hits), "recall": recall, "pair_recall": pair_recall}
    return groups


def _distance(utterance: Utterance, cause_turn: int) -> str:
    return DISTANCES[max(0, min(utterance.turn - cause_turn + 1, len(DISTANCES) - 1))]


def _cue(utterance: Utterance, _: int) -> str:
    return "+".join(m for m in MODALITIES if m in (utterance.cause_modalities or []))


def recalls(matches: Sequence[Match]) -> dict[str, dict[str, dict[str, float]]]:
    """Recall of gold triplets by each property that the gold data records."""
    by_distance = _recall_by(matches, _distance)
    tables = {
        "distance": {name: by_distance[name] for name in DISTANCES if name in by_distance},
        "cause_type": _recall_by(matches, lambda utterance, _: utterance.cause_type),
        "modality_cue": _recall_by(matches, _cue),
    }
    return {name: table for name, table in tables.items() if table}


def _reliability(outcomes: Sequence[tuple[float, bool]]) -> dict[str, Any]:
    """Expected calibration error over equal-width bins (Naeini et al., 2015)."""
    confidence, correct = np.array(outcomes, dtype=float).T
    bin_of = np.minimum((confidence * BINS).astype(int), BINS - 1)
    bins = [
        {
            "low": 100 * index / BINS,
            "high": 100 * (index + 1) / BINS,
            "count": int(inside.sum()),
            "confidence": float(100 * confidence[inside].mean()),
            "accuracy": float(100 * correct[inside].mean()),
        }
        for index in range(BINS)
        if (inside := bin_of == index).any()
    ]
    error = sum(b["count"] * abs(b["confidence"] - b["accuracy"]) for b in bins) / len(outcomes)
    return {"ece": error, "count": len(outcomes), "bins": bins}


def calibration(matches: Sequence[Match], with_causes: Sequence[Match]) -> dict[str, Any]:
    """How often the emotions and triplets given with some probability are right."""
    emotions, triplets = [], []
    for match in matches:
        given = {u.turn: u.emotion_probability for u in match.predicted.utterances}
        for turn, gold_emotion, emotion in _turns(match):
            if (probability := given.get(turn)) is not None:
                emotions.append((probability, gold_emotion == emotion))
    for gold, predicted in with_causes:
        right = triplet_keys(gold)
        probabilities = {
            (t.emotion_turn, t.cause_turn, t.emotion): t.probability
            for t in predicted.triplets
            if t.probability is not None
        }
        triplets += [(probability, key in right) for key, probability in probabilities.items()]
    outcomes = {"emotion": emotions, "triplet": triplets}
    return {name: _reliability(found) for name, found in outcomes.items() if found}
