"""Users' words on their way to a page, a sheet or a terminal."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from m3hg.conversation import Conversation, Triplet

# After Okabe and Ito's palette for colour blindness, with its two blues set further apart.
COLOURS = {
    "neutral": "#8a919c",
    "anger": "#d55e00",
    "disgust": "#009e73",
    "fear": "#cc79a7",
    "joy": "#e69f00",
    "sadness": "#5b63d3",
    "surprise": "#22b2d6",
}


def causes_by_turn(conversation: Conversation) -> dict[int, list[Triplet]]:
    """Each emotion turn's triplets, in the order of their causes."""
    causes = defaultdict(list)
    for triplet in sorted(conversation.triplets, key=lambda t: t.cause_turn):
        causes[triplet.emotion_turn].append(triplet)
    return causes


def cause_words(conversation: Conversation, triplet: Triplet) -> str:
    """The span if there is one, else the whole cause turn."""
    return (triplet.span or conversation.utterances[triplet.cause_turn - 1]).text


def shorten(words: str, length: int = 140) -> str:
    """At most `length` characters."""
    return words if len(words) <= length else words[: length - 1].rstrip() + "…"


def clock(seconds: float | None) -> str:
    """Such as 1:05 or 2:00:30."""
    if seconds is None:
        return ""
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def split_columns(conversation: Conversation) -> tuple[dict[str, Any], list[str]]:
    """The input's own columns that all turns share, and a line a turn for the others and its id."""
    rows = [
        {name: value for name, value in (u.extra or {}).items() if value not in (None, "")}
        | ({} if u.source_id is None else {"id": u.source_id})
        for u in conversation.utterances
    ]
    first = rows[0] if rows else {}
    shared = {k: v for k, v in first.items() if all(row.get(k) == v for row in rows)}
    lines = [" · ".join(f"{k}: {v}" for k, v in row.items() if k not in shared) for row in rows]
    return shared, lines


def highlights(conversation: Conversation) -> list[list[tuple[str, str | None]]]:
    """Each turn's text in pieces, with the emotion that the piece caused, if any.

    Where spans overlap, the more probable one shows.
    """
    painted: dict[int, list[str | None]] = {}
    for triplet in sorted(conversation.triplets, key=lambda t: t.probability or 0):
        if span := triplet.span:
            size = len(conversation.utterances[triplet.cause_turn - 1].text)
            characters = painted.setdefault(triplet.cause_turn, [None] * size)
            characters[span.start : span.end] = [triplet.emotion] * (span.end - span.start)
    return [
        _runs(u.text, painted[u.turn]) if u.turn in painted else [(u.text, None)]
        for u in conversation.utterances
    ]


def _runs(text: str, emotions: Sequence[str | None]) -> list[tuple[str, str | None]]:
    runs = groupby(zip(text, emotions, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), emotion) for emotion, run in runs]
