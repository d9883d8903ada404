"""JSON and JSON Lines: lists of turns, chat logs, Whisper's segments and our own results."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation, Span, Triplet
from m3hg.datasets import cells, mecad, semeval
from m3hg.datasets.columns import Columns, Header, NoTranscriptError
from m3hg.datasets.rows import Row, build_conversation, build_conversations
from m3hg.datasets.text_files import read_text
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

_TURNS_KEYS = (
    *("utterances", "turns", "messages", "segments", "chunks", "conversation", "conversations"),
    *("dialogue", "dialog", "dialogues", "transcript", "data"),
)
_ID_KEYS = ("id", "conversationid", "dialogueid", "dialogid", "chatid")
_SILENT_ROLES = ("system", "developer", "tool", "function")
_SPACE = re.compile(r"\s*")


def read_json(path: Path, columns: Columns | None, monitor: Monitor) -> list[Conversation]:
    """Read a JSON or JSON Lines file in any layout that we know."""
    values = list(_values(read_text(path), path))
    document = values[0] if len(values) == 1 and isinstance(values[0], list | dict) else values
    if isinstance(document, dict) and mecad.is_layout(document):
        return mecad.parse(document, path, monitor)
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


def _values(text: str, path: Path) -> Iterator[Any]:
    """The file's one JSON value, or each of its lines'."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise M3hgError(f"{path}: the key {key!r} is given twice in one object. Rename one.")
        return record

    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise M3hgError(
                f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}, column "
                f"{error.colno}). Correct it there, or export the file again."
            ) from None
        except (RecursionError, ValueError):
            raise M3hgError(
                f"{path}: the JSON is nested too deeply or holds too long a number. "
                "Give a plain list of turns."
            ) from None
        yield value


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
    id_ = next((fields[k] for k in _ID_KEYS if isinstance(fields.get(k), int | str)), default_id)
    place = f"{path}, conversation {id_}"
    turns = _turns_of(record) or []
    rows = list(turn_rows(turns, place, columns))
    if not any(row.text("text").strip() for row in rows):
        raise M3hgError(f"{place}: no turn has any text. Add its turns, or remove it.")
    rows[0].values |= {key: fields[key] for key in ("split", "series") if key in fields}
    conversation = build_conversation(rows, id_, monitor)
    if isinstance(triplets := fields.get("triplets"), list):
        conversation.triplets = [
            _triplet(triplet, conversation, f"{place}, triplet {number}")
            for number, triplet in enumerate(triplets, 1)
        ]
        conversation.causes_labelled = conversation.labelled
        records = {turn.get("turn"): turn for turn in turns if isinstance(turn, dict)}
        for u in conversation.utterances:
            u.emotion_probability = _number(records.get(u.turn, {}).get("emotion_probability"))
    return conversation


def _triplet(record: Any, conversation: Conversation, place: str) -> Triplet:
    """A triplet as `predict --format json` writes it."""
    turns = range(1, len(conversation.utterances) + 1)
    match record:
        case {"emotion_turn": int() as effect, "cause_turn": int() as cause} if (
            effect in turns and cause in turns
        ) and (emotion := Row(place, record).parse("emotion", cells.emotion)):
            span = _span(record.get("span"), conversation.utterances[cause - 1].text, place)
            return Triplet(effect, cause, emotion, _number(record.get("probability")), span)
    raise M3hgError(
        f"{place}: it is incomplete or out of range. "
        f"Give `emotion`, and `emotion_turn` and `cause_turn` from 1 to {len(turns)}."
    )


def _span(record: Any, text: str, place: str) -> Span | None:
    match record:
        case None:
            return None
        case {"start": 0, "end": 0, "text": str() as words}:
            return semeval.locate(words, text)
        case {"start": int() as start, "end": int() as end} if 0 <= start < end <= len(text):
            if record.get("text", text[start:end]) == text[start:end]:
                return Span(start, end, text[start:end])
    raise M3hgError(
        f"{place}: the span is not part of its cause turn. "
        "Give the `start` and `end` of its `text`, in characters."
    )


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) else None
