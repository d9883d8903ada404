"""SemEval-2024 Task 3 (Wang et al. 2024, github.com/NUSTM/SemEval-2024_ECAC): ECF with spans.

    [{"conversation_ID": 1,
      "conversation": [{"utterance_ID": 1, "speaker": ..., "text": ..., "emotion": "joy"}],
      "emotion-cause_pairs": [["1_joy", "1_the words of the cause"]]}]

Subtask 2 gives only the cause's turn, and names a clip and an episode for each utterance.
"""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation, Triplet
from m3hg.datasets.corpora import ecf
from m3hg.datasets.corpora.pairs import PAIRS, read_pairs
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.quotes import locate
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.turns import build_conversation
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

EVALUATION = "evaluation"
OFFICIAL_FILE = re.compile(r"subtask_([12])_(train|test)\.json", re.IGNORECASE)


def is_layout(document: Any) -> bool:
    """Whether a JSON document is a list of SemEval's conversations."""
    match document:
        case [{"conversation_ID": _} as first, *_]:
            return "conversation" in first or PAIRS in first
    return False


def parse(document: list[Any], path: Path, options: ReadOptions) -> list[Conversation]:
    """Read either subtask's file, labelled or not.

    The training file holds ECF's valid and test conversations, so these keep ECF's split.
    """
    conversations = [
        _conversation(record, n, path, options) for n, record in enumerate(document, 1)
    ]
    official = OFFICIAL_FILE.fullmatch(path.name)
    if official and official[2].lower() == "test":
        for conversation in conversations:
            conversation.split = EVALUATION
    elif official or ecf.holds_ecf(conversations):
        for conversation in conversations:
            conversation.split = ecf.split_of(conversation.id)
            for u in conversation.utterances:
                u.name = u.name or ecf.turn_name(conversation.id, u.turn)
    return conversations


def with_spans(
    conversations: list[Conversation], donors: list[Conversation], path: Path, monitor: Monitor
) -> list[Conversation]:
    """Copies of the conversations whose triplets carry the donors' spans, one triplet a span."""
    by_id = {str(donor.id): donor for donor in donors}
    joined, differing = [], []
    for conversation in conversations:
        donor = by_id.get(str(conversation.id)) if conversation.causes_labelled else None
        if donor and _words(donor) != _words(conversation):
            differing.append(conversation.id)
            donor = None
        joined.append(_take_spans(conversation, donor) if donor else conversation)
    if not any(triplet.span for conversation in joined for triplet in conversation.triplets):
        raise M3hgError(
            f"{path}: no span here belongs to these conversations, by id and text. "
            "Give the SemEval subtask 1 file for this corpus."
        )
    if differing:
        monitor.notice(
            f"{path}: {len(differing)} conversations, such as {differing[0]}, have other words "
            "here, so they get no spans."
        )
    return joined


def _words(conversation: Conversation) -> list[str]:
    """What is said, without the spacing and punctuation in which ECF's layouts differ."""
    return [cells.folded(u.text) for u in conversation.utterances]


def _take_spans(conversation: Conversation, donor: Conversation) -> Conversation:
    spans = defaultdict(list)
    for t in donor.triplets:
        if t.span:
            text = conversation.utterances[t.cause_turn - 1].text
            spans[t.emotion_turn, t.cause_turn, t.emotion].append(locate(t.span.text, text))
    triplets = [
        replace(t, span=span)
        for t in conversation.triplets
        for span in spans.get((t.emotion_turn, t.cause_turn, t.emotion), [t.span])
    ]
    return replace(conversation, triplets=_distinct(triplets))


def _distinct(triplets: list[Triplet]) -> list[Triplet]:
    return list({(t.emotion_turn, t.cause_turn, t.emotion, t.span): t for t in triplets}.values())


def _conversation(record: Any, number: int, path: Path, options: ReadOptions) -> Conversation:
    match record:
        case {"conversation_ID": int() | float() | str() as id_}:
            id_ = cells.json_id(id_)
            place = f"{path}, conversation {id_}"
        case _:
            raise M3hgError(f"{path}, item {number}: it has no `conversation_ID`. Give it one.")
    if "conversation" not in record and PAIRS in record:
        raise M3hgError(
            f"{place}: it has pairs but no `conversation`. Give a file with the dialogue in it."
        )
    if not (
        isinstance(turns := record.get("conversation"), list) and (turns or options.keep_going)
    ):
        raise M3hgError(f"{place}: it has no turns. List them under `conversation`, or remove it.")
    rows = [_row(turn, f"{place}, turn {n}") for n, turn in enumerate(turns, 1)]
    conversation = build_conversation(rows, id_, options)
    if conversation.problem:
        return conversation
    seen = set()
    for u, turn in zip(conversation.utterances, turns, strict=True):
        source_id = cells.json_id(turn.get("utterance_ID", u.turn))
        if str(source_id) in seen:
            raise M3hgError(f"{place}: utterance_ID {source_id} is repeated. Give each its own.")
        seen.add(str(source_id))
        u.source_id = None if source_id == u.turn else source_id

    pairs = record.get(PAIRS)
    conversation.triplets = _distinct(read_pairs(pairs, conversation.utterances, place))
    conversation.causes_labelled = PAIRS in record and (conversation.labelled or bool(pairs))
    return conversation


def _row(turn: Any, place: str) -> Row:
    if not isinstance(turn, dict) or "text" not in turn:
        raise M3hgError(f"{place}: the turn has no `text`. Add its words.")
    values = {field: turn.get(field) for field in ("speaker", "text", "emotion")}
    values["name"] = Path(cells.as_text(turn.get("video_name"))).stem
    with suppress(TypeError, ValueError):  # the episode is only a second way to the clip
        episode, start, end = turn.get("video_source", ())
        values |= {"episode": episode, "start": cells.seconds(start), "end": cells.seconds(end)}
    return Row(place, values)
