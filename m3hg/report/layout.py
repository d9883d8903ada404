"""One conversation, laid out for `templates/conversation.html`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from m3hg.conversation import EMOTIONS, MODALITY_NAMES, Conversation, Triplet, Utterance
from m3hg.metrics.matching import has_causes, triplet_keys
from m3hg.report import reasons
from m3hg.report.text import causes_by_turn, split_columns
from m3hg.utils.batching import in_chunks
from m3hg.utils.words import HAN_CHARACTER

LANES = 6  # arrows beyond these share the outermost
TIMELINE_TURNS, TIMELINE_SPEAKERS = 30, 12  # the quietest speakers share the last row
OTHERS = "(others)"
UNNAMED = "(unnamed)"


@dataclass
class Arrow:
    """A bracket in the margin, from a cause's row to its emotion's row."""

    triplet: Triplet
    lane: int
    first: bool  # among its emotion's causes


def arrows(conversation: Conversation) -> list[Arrow]:
    """Give each emotion turn the innermost lane that is free along all of its causes."""
    reaches = []
    for turn, triplets in reasons.ranked_causes(conversation).items():
        # In half rows: an arrow arrives at the top of a turn and leaves from lower down.
        ends = [2 * turn, *(2 * triplet.cause_turn + 1 for triplet in triplets)]
        reaches.append((max(ends), min(ends), triplets))
    taken_until = [0] * LANES
    placed = []
    for bottom, top, triplets in sorted(reaches, key=lambda reach: (reach[0], -reach[1])):
        lane = next((lane for lane in range(LANES) if taken_until[lane] < top), LANES - 1)
        taken_until[lane] = bottom
        each = {t.cause_turn: t for t in reversed(triplets)}.values()
        placed += [Arrow(triplet, lane, triplet is triplets[0]) for triplet in each]
    return placed


def _by_speaker(utterances: Sequence[Utterance], most: int) -> dict[str, list[Utterance]]:
    """The turns of those who speak most, in that order."""
    talk = Counter(u.speaker for u in utterances)
    shown = talk.most_common(most if len(talk) <= most else most - 1)
    names = {speaker: speaker or UNNAMED for speaker, _ in shown}
    rows: dict[str, list[Utterance]] = {name: [] for name in names.values()}
    for utterance in utterances:
        rows.setdefault(names.get(utterance.speaker, OTHERS), []).append(utterance)
    return rows


def _timeline(utterances: Sequence[Utterance]) -> list[dict[str, Any]]:
    """Stretches of turns, one under another, so that a phone and a printer show them all."""
    return [
        {"turns": part, "speakers": _by_speaker(part, TIMELINE_SPEAKERS)}
        for part in in_chunks(utterances, TIMELINE_TURNS)
    ]


def _emotion_counts(utterances: Sequence[Utterance]) -> dict[str, int]:
    counts = Counter(map(reasons.counted_emotion, utterances))
    return {emotion: counts[emotion] for emotion in EMOTIONS if counts[emotion]}


def _mean_weights(utterances: Sequence[Utterance]) -> dict[str, float]:
    """Nothing for text alone, where its share of 100% would say nothing."""
    given = [u.modality_weights for u in utterances if u.modality_weights]
    means = {m: sum(w.get(m, 0) for w in given) / len(given) for m in MODALITY_NAMES if given}
    return means if means.get("a") or means.get("v") else {}


def _language(utterances: Sequence[Utterance]) -> str:
    """Browsers draw Han characters in Japanese forms unless told that they are Chinese."""
    text = "".join(u.text for u in utterances)
    return "zh" if HAN_CHARACTER.search(text) and not re.search("[ぁ-ヺ]", text) else ""


def lay_out(conversation: Conversation, gold: Conversation | None, title: str) -> dict[str, Any]:
    turns = conversation.utterances
    placed = arrows(reasons.without_doubtful_causes(conversation))
    shared, notes = split_columns(conversation)
    return {
        "conversation": conversation,
        "title": title,
        "language": _language(turns),
        "columns": shared,
        "notes": notes,
        "pieces": reasons.highlighted_reasons(conversation),
        "causes": reasons.ranked_causes(conversation),
        "keys": triplet_keys(conversation),
        "arrows": placed,
        "lanes": 1 + max((arrow.lane for arrow in placed), default=-1),
        "timeline": _timeline(turns),
        "emotions": _emotion_counts(turns),
        "weights": _mean_weights(turns),
        "gold": gold,
        "gold_causes": causes_by_turn(gold) if gold else {},
        "gold_keys": triplet_keys(gold) if gold and has_causes(gold) else None,
    }
