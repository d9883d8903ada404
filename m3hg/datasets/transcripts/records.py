"""JSON and JSON Lines: lists of turns, chat logs, Whisper's segments and our own results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.corpora import mecad, semeval
from m3hg.datasets.corpora.download import is_published
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.columns import Columns, Header, NoTranscriptError
from m3hg.datasets.transcripts.results import read_triplets
from m3hg.datasets.transcripts.rows import Row, build_conversation, build_conversations
from m3hg.datasets.transcripts.text_files import read_document
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

_TURNS_KEYS = (
    *("utterances", "turns", "messages", "segments", "chunks", "conversation", "conversations"),
    *("dialogue", "dialog", "dialogues", "transcript", "data"),
)
_ID_KEYS = ("id", "conversationid", "dialogueid", "dialogid", "chatid")
_SILENT_ROLES = ("system", "developer", "tool", "function")


def read_json(path: Path, columns: Columns | None, monitor: Monitor) -> list[Conversation]:
    """Read a JSON or JSON Lines file in any layout that we know."""
    document = read_document(path)
    if isinstance(document, dict) and mecad.is_layout(document):
        return mecad.parse(document, path, columns, monitor, published=is_published(path))
    if semeval.is_layout(listed := [document] if isinstance(document, dict) else document):
        return semeval.parse(listed, path, monitor)

    records = _conversation_records(document)
    if records is None:
        return build_conversations(
            turn_rows(listed, str(path), columns), str(path), path.stem, monitor
        )
    return [
        _conversation(record, path.stem if len(records) == 1 else number, path, columns, monitor)
        for number, record in enumerate(records, 1)
    ]


def turn_rows(turns: Sequence[Any], source: str, columns: Columns | None) -> Iterator[Row]:
    """Rows from turns, each a record, a (speaker, text) pair or a string."""
    headers: dict[tuple[Any, ...], Header] = {}
    for number, turn in enumerate(turns, 1):
        place = f"{source}, turn {number}"
        match turn:
            case str():
                yield Row(place, {"text": turn})
            case [speaker, str() as text]:
                yield Row(place, {"speaker": speaker, "text": text})
            case Mapping():
                if _is_instruction(turn):
                    continue
                if (keys := tuple(turn)) not in headers:
                    headers[keys] = Header(keys, columns)
                    headers[keys].check(place, optional_keys=True)
                values = _simplified(headers[keys].pick(list(turn.values())), turn)
                if values["text"] or "tool_calls" not in turn:
                    yield Row(place, values)
            case _:
                raise NoTranscriptError(
                    f"{place}: {cells.quoted(turn)} is not a turn. Give a record with `speaker` "
                    "and `text`, a (speaker, text) pair or a string."
                )


def _is_instruction(turn: Mapping[str, Any]) -> bool:
    """Whether a chat log's message is a prompt or a tool's output, which nobody said."""
    match turn:
        case {"role": role, "content": _} | {"from": role, "value": _}:
            return role in _SILENT_ROLES and "speaker" not in turn
    return False


def _simplified(values: dict[str, Any], turn: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten what chat services and Whisper nest."""
    match turn.get("timestamp"):
        case [start, end]:
            values |= {"start": start, "end": end}
    if isinstance(author := values.get("speaker"), dict):
        values["speaker"] = author.get("name") or author.get("role") or author.get("id")
    if isinstance(parts := values["text"], list):
        texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
        values["text"] = "\n".join(text for text in texts if isinstance(text, str))
    if isinstance(values["text"], str) and "start" in values:
        values["text"] = values["text"].strip()  # Whisper opens each segment with a space
    return values


def _turns_of(record: Any) -> list[Any] | None:
    """The turns of a conversation's record, or None if it is not one."""
    if isinstance(record, list):
        return record if record and not isinstance(record[-1], str) else None
    if not isinstance(record, dict):
        return None
    lists = {key.lower(): value for key, value in record.items() if isinstance(value, list)}
    return next((lists[key] for key in _TURNS_KEYS if key in lists), None)


def _conversation_records(document: Any) -> list[Any] | None:
    """A record for each conversation, or None where the document is only a list of turns."""
    if isinstance(document, list):
        return document if document and _turns_of(document[0]) is not None else None
    if (inner := _turns_of(document)) is not None:
        return _conversation_records(inner) or [document]
    if document and all(isinstance(turns, list) for turns in document.values()):
        return [{"id": id_, "turns": turns} for id_, turns in document.items()]
    return None


def _conversation(
    record: Any, default_id: int | str, path: Path, columns: Columns | None, monitor: Monitor
) -> Conversation:
    fields = {cells.folded(k): v for k, v in record.items()} if isinstance(record, dict) else {}
    ids = (fields[key] for key in _ID_KEYS if isinstance(fields.get(key), int | float | str))
    id_ = cells.json_id(next(ids, default_id))
    place = f"{path}, conversation {id_}"
    turns = _turns_of(record) or []
    rows = list(turn_rows(turns, place, columns))
    if not any(row.text("text").strip() for row in rows):
        raise M3hgError(f"{place}: no turn has any text. Add its turns, or remove it.")
    rows[0].values |= {key: fields[key] for key in ("split", "series") if key in fields}
    conversation = build_conversation(rows, id_, monitor)
    if isinstance(triplets := fields.get("triplets"), list):
        conversation.triplets = read_triplets(triplets, conversation.utterances, place)
        conversation.causes_labelled = conversation.labelled
        records = {cells.identifier(t.get("turn")): t for t in turns if isinstance(t, dict)}
        for u in conversation.utterances:
            row = Row(f"{place}, turn {u.turn}", records.get(u.source_number, {}))
            u.emotion_probability = row.parse("emotion_probability", cells.probability)
    return conversation
