"""The HTML report. This module lays the data out; `templates/` draws it."""

import base64
import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from m3hg.conversation import EMOTIONS, MODALITY_NAMES, NEUTRAL, Conversation, Triplet, Utterance
from m3hg.metrics.matching import has_causes, triplet_keys
from m3hg.report.playback import Playlist
from m3hg.report.records import several_corpora
from m3hg.report.text import COLOURS, cause_words, causes_by_turn, highlights, shorten
from m3hg.utils.printable import printable

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
LANES = 6  # arrows beyond these share the outermost
TIMELINE_SPEAKERS, INDEX_SPEAKERS = 12, 40  # rows; the quietest share the last
STRONGEST = 8
OTHERS = "(others)"
UNNAMED = "(unnamed)"


@dataclass
class Arrow:
    """A bracket in the margin, from a cause's row to its emotion's row."""

    triplet: Triplet
    lane: int


def arrows(conversation: Conversation) -> list[Arrow]:
    """Give each emotion turn the innermost lane that is free along all of its causes."""
    reaches = []
    for turn, triplets in causes_by_turn(conversation).items():
        # In half rows: an arrow arrives at the top of a turn and leaves from lower down.
        ends = [2 * turn, *(2 * triplet.cause_turn + 1 for triplet in triplets)]
        reaches.append((max(ends), min(ends), triplets))
    taken_until = [0] * LANES
    placed = []
    for bottom, top, triplets in sorted(reaches, key=lambda reach: (reach[0], -reach[1])):
        lane = next((lane for lane in range(LANES) if taken_until[lane] < top), LANES - 1)
        taken_until[lane] = bottom
        placed += [Arrow(triplet, lane) for triplet in {t.cause_turn: t for t in triplets}.values()]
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


def _emotion_counts(utterances: Sequence[Utterance]) -> dict[str, int]:
    counts = Counter(u.emotion for u in utterances)
    return {emotion: counts[emotion] for emotion in (*EMOTIONS[1:], NEUTRAL) if counts[emotion]}


def _mean_weights(utterances: Sequence[Utterance]) -> dict[str, float]:
    """Nothing for text alone, where its share of 100% would say nothing."""
    given = [u.modality_weights for u in utterances if u.modality_weights]
    means = {m: sum(w.get(m, 0) for w in given) / len(given) for m in MODALITY_NAMES if given}
    return means if means.get("a") or means.get("v") else {}


def _language(utterances: Sequence[Utterance]) -> str:
    """Browsers draw Han characters in Japanese forms unless told that they are Chinese."""
    text = "".join(u.text for u in utterances)
    return "zh" if re.search("[\u4e00-\u9fff]", text) and not re.search("[ぁ-ヺ]", text) else ""


def _layout(conversation: Conversation, gold: Conversation | None) -> dict[str, Any]:
    placed = arrows(conversation)
    return {
        "conversation": conversation,
        "title": f"Conversation {conversation.id}",
        "language": _language(conversation.utterances),
        "pieces": highlights(conversation),
        "causes": causes_by_turn(conversation),
        "keys": triplet_keys(conversation),
        "arrows": placed,
        "lanes": 1 + max((arrow.lane for arrow in placed), default=-1),
        "speakers": _by_speaker(conversation.utterances, TIMELINE_SPEAKERS),
        "emotions": _emotion_counts(conversation.utterances),
        "weights": _mean_weights(conversation.utterances),
        "gold": gold,
        "gold_causes": causes_by_turn(gold) if gold else {},
        "gold_keys": triplet_keys(gold) if gold and has_causes(gold) else None,
    }


def _index(conversations: Sequence[Conversation]) -> dict[str, Any]:
    utterances = [u for conversation in conversations for u in conversation.utterances]
    triplets = [
        (number, triplet)
        for number, conversation in enumerate(conversations)
        for triplet in conversation.triplets
        if triplet.probability is not None
    ]
    return {
        "turns": len(utterances),
        "emotions": _emotion_counts(utterances),
        "speakers": {
            name: _emotion_counts(own)
            for name, own in _by_speaker(utterances, INDEX_SPEAKERS).items()
        },
        "strongest": heapq.nlargest(STRONGEST, triplets, key=lambda pair: pair[1].probability or 0),
    }


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.0%}".format, "shorten": shorten}
    environment.globals |= {
        "COLOURS": COLOURS,
        "MODALITY_NAMES": MODALITY_NAMES,
        "cause_words": cause_words,
    }
    return environment


def to_html(conversations: Sequence[Conversation], golds: Sequence[Conversation | None]) -> str:
    """One page that needs no network. `golds` holds each conversation's labels, or None."""
    layouts = [_layout(c, gold) for c, gold in zip(conversations, golds, strict=True)]
    if several_corpora(conversations):
        for layout, conversation in zip(layouts, conversations, strict=True):
            layout["title"] += f" ({conversation.corpus})"
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    page = _environment().get_template("page.html")
    return printable(
        page.render(
            layouts=layouts,
            index=_index(conversations) if len(conversations) != 1 else None,
            playlist=Playlist(),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def notebook_html(conversation: Conversation) -> str:
    """A fragment for `_repr_html_`: no script, ids or media, and styles that stay inside it."""
    template = _environment().get_template("notebook.html")
    return printable(template.render(layout=_layout(conversation, None)))
