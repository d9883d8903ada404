"""What `predict` writes, whether it is read back as input, as labels or as predictions."""

from collections.abc import Sequence
from typing import Any

from m3hg.conversation import Span, Triplet, Utterance
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.quotes import locate
from m3hg.datasets.transcripts.rows import Row
from m3hg.errors import M3hgError

RESULT_SHEETS = ("Turns", "Causes")
_RESULT_COLUMNS = {
    *("emotion_probability", "emotion_probabilities", "certainty", "possible", "arousal"),
    *("cause_probabilities", "cause_text", "gold_emotion", "gold_causes", "triplets"),
    *("corpus", "source_id", "modalities", "modality_weights", "problem", "note"),
}


def without_result_columns(row: Row) -> Row:
    """A row of an earlier result, with only its input's own columns left as extra."""
    row.record = {
        heading.removeprefix("columns.").removesuffix(" (input)"): cell
        for heading, cell in row.record.items()
        if heading.partition(".")[0] not in _RESULT_COLUMNS and (cell or heading != "columns")
    }
    return row


def read_triplets(records: list[Any], utterances: Sequence[Utterance], place: str) -> list[Triplet]:
    """A conversation's triplets, checked against its turns."""
    return [
        _triplet(Row(f"{place}, triplet {n}", r if isinstance(r, dict) else {}), utterances)
        for n, r in enumerate(records, 1)
    ]


def _triplet(row: Row, utterances: Sequence[Utterance]) -> Triplet:
    turns = range(1, len(utterances) + 1)
    match _numbers(row.values, "emotion_turn", "cause_turn"), row.parse("emotion", cells.emotion):
        case [int() as effect, int() as cause], str() as name if effect in turns and cause in turns:
            span = _span(row.values.get("span"), utterances[cause - 1], row.place)
            return Triplet(effect, cause, name, row.parse("probability", cells.probability), span)
    raise M3hgError(
        f"{row.place}: it is incomplete or out of range. "
        f"Give `emotion`, and `emotion_turn` and `cause_turn` from 1 to {len(turns)}."
    )


def _span(record: Any, cause: Utterance, place: str) -> Span | None:
    if not record:
        return None
    match _numbers(record, "start", "end") if isinstance(record, dict) else None:
        case [0, 0]:  # gold words that are not in their turn
            return locate(cells.as_text(record.get("text")), cause.text)
        case [int() as start, int() as end] if start < end <= len(cause.text):
            if record.get("text", words := cause.text[start:end]) == words:
                return Span(start, end, words)
    raise M3hgError(
        f"{place}: the span is not part of turn {cause.turn}, {cells.quoted(cause.text)}. "
        "Give the `start` and `end` of its `text`, in characters."
    )


def _numbers(record: dict[str, Any], *keys: str) -> list[int | str]:
    return [cells.identifier(record.get(key)) for key in keys]
