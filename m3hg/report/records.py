"""The formats that other programs read: JSON, CSV and SemEval-2024 Task 3's submissions."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from m3hg.conversation import NEUTRAL, Conversation, Triplet
from m3hg.datasets.corpora.pairs import PAIRS
from m3hg.metrics.spans import token_range, whole_turn_span
from m3hg.report.text import cause_words, causes_by_turn
from m3hg.utils.printable import UNPRINTABLE, printable

_COLUMNS = (
    *("conversation", "turn", "speaker", "text", "emotion", "emotion_probability"),
    *("causes", "cause_probabilities", "cause_text"),
)


def several_corpora(conversations: Sequence[Conversation]) -> bool:
    """Whether an id alone may not tell these conversations apart."""
    return len({conversation.corpus for conversation in conversations}) > 1


def _dump(records: list[dict[str, Any]], conversations: Sequence[Conversation], ascii: bool) -> str:
    if several_corpora(conversations):
        records = [r | {"corpus": c.corpus} for r, c in zip(records, conversations, strict=True)]
    text = json.dumps(records, ensure_ascii=ascii, indent=2)
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def to_json(conversations: Sequence[Conversation]) -> str:
    """A list of `Conversation.to_dict` records."""
    return _dump([c.to_dict() for c in conversations], conversations, ascii=False)


def to_semeval(conversations: Sequence[Conversation], spans: bool) -> str:
    """A submission to subtask 1 (with spans) or 2, in ASCII so that any locale can open it."""
    return _dump([_submission(c, spans) for c in conversations], conversations, ascii=True)


def _submission(conversation: Conversation, spans: bool) -> dict[str, Any]:
    utterances = conversation.utterances
    pairs = []
    for triplet in conversation.triplets:
        if triplet.emotion == NEUTRAL:
            continue
        felt, cause = utterances[triplet.emotion_turn - 1], utterances[triplet.cause_turn - 1]
        place = str(cause.source_number)
        if spans:
            first, stop = token_range(cause.text, triplet.span or whole_turn_span(cause.text))
            place += f"_{first}_{stop}"
        pairs.append((f"{felt.source_number}_{triplet.emotion}", place))
    return {
        "conversation_ID": conversation.id,
        "conversation": [
            {"utterance_ID": u.source_number, "text": u.text, "speaker": u.speaker}
            | ({"emotion": u.emotion} if u.emotion else {})
            for u in utterances
        ],
        PAIRS: list(dict.fromkeys(pairs)),
    }


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # NFKC, because Chinese and Japanese spreadsheets take a full-width ＝ for a formula too.
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return "'" + text if first in ("=", "+", "-", "@") else text


def sheet(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """CSV in which no text can start a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    text = buffer.getvalue()
    return text if text.isascii() else "\ufeff" + text  # Excel needs the mark to read UTF-8


def _turn_list(triplets: Sequence[Triplet]) -> str:
    # A spreadsheet would make a number or a date of "2,3".
    return "; ".join(str(triplet.cause_turn) for triplet in triplets)


def to_csv(conversations: Sequence[Conversation], golds: Sequence[Conversation | None]) -> str:
    """One row a turn, with the gold labels beside it where there are any."""
    rows = []
    for conversation, gold in zip(conversations, golds, strict=True):
        causes = causes_by_turn(conversation)
        gold_causes = causes_by_turn(gold) if gold else {}
        for u in conversation.utterances:
            own = causes.get(u.turn, [])
            probability = u.emotion_probability
            rows.append(
                {
                    "corpus": conversation.corpus,
                    "conversation": conversation.id,
                    "turn": u.turn,
                    "speaker": u.speaker,
                    "text": u.text,
                    "emotion": u.emotion,
                    "emotion_probability": None if probability is None else round(probability, 3),
                    "causes": _turn_list(own),
                    "cause_probabilities": "; ".join(
                        f"{t.probability:.3f}" for t in own if t.probability is not None
                    ),
                    "cause_text": " | ".join(cause_words(conversation, t) for t in own),
                    "gold_emotion": gold.utterances[u.turn - 1].emotion if gold else None,
                    "gold_causes": _turn_list(gold_causes.get(u.turn, [])),
                }
            )
    columns = list(_COLUMNS)
    columns += ["gold_emotion", "gold_causes"] if any(golds) else []
    columns += ["corpus"] if several_corpora(conversations) else []
    return sheet(columns, rows)
