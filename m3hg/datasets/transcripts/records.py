"""JSON, and the same values in Python: lists of turns or of conversations, and our own results."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts import cells, helpdesk
from m3hg.datasets.transcripts.columns import Header, NoTranscriptError
from m3hg.datasets.transcripts.conversations import Group, build_conversations, build_groups
from m3hg.datasets.transcripts.options import Columns, ReadOptions
from m3hg.datasets.transcripts.results import read_triplets, without_result_columns
from m3hg.datasets.transcripts.rows import Row
from m3hg.errors import M3hgError

_TURNS_KEYS = (
    *("utterances", "turns", "messages", "segments", "chunks", "conversation", "conversations"),
    *("dialogue", "dialog", "dialogues", "transcript", "data"),
)
# A turn may have such lists too, so they are turns only in a record that is not one itself.
_VAGUE_KEYS = ("comments", "history", "sentences", "tickets", "chats", "records", "items", "value")
_SILENT_ROLES = ("system", "developer", "tool", "function")
_NAME_KEYS = ("nickname", "name", "displayName", "display_name", "username", "role", "type", "id")


def parse(document: Any, source: str, name: int | str, options: ReadOptions) -> list[Conversation]:
    """Read turns, or conversations with their turns. A lone conversation's id is `name`."""
    records = _conversation_records(document)
    if records is None:
        turns = [document] if isinstance(document, Mapping) else document
        rows = helpdesk.as_turns(_rows(turns, source, options.columns), options)
        return build_conversations(rows, source, name, options)
    groups = [
        _group(record, name if len(records) == 1 else number, source, options)
        for number, record in enumerate(records, 1)
    ]
    if len(groups) == 1 and not _is_result(records[0]):  # it may only wrap a table's rows
        ((id_, wrapped),) = groups
        if len({row.text("conversation") for row in wrapped} - {""}) > 1:
            return build_conversations(wrapped, source, id_, options)
    conversations = build_groups(groups, source, options)
    for conversation, record in zip(conversations, records, strict=True):
        if _is_result(record) and conversation.utterances:
            _add_results(conversation, record, f"{source}, conversation {conversation.id}")
    return conversations


def _rows(turns: Iterable[Any], source: str, columns: Columns) -> Iterator[Row]:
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
                row = _simplified(headers[keys].row(place, list(turn.values())))
                if row.values["text"] or "tool_calls" not in turn:
                    yield row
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


def _simplified(row: Row) -> Row:
    """Flatten what chat services nest."""
    values = row.values
    match row.record.get("timestamp"):
        case [start, end]:
            values |= {"start": start, "end": end}
            row.headings = {**row.headings, "start": "timestamp"}
    if isinstance(author := values.get("speaker"), dict):
        values["speaker"] = next((author[key] for key in _NAME_KEYS if author.get(key)), None)
    if isinstance(parts := values["text"], list):
        texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
        values["text"] = "\n".join(text for text in texts if isinstance(text, str))
    if isinstance(values["text"], str) and "start" in values:
        values["text"] = values["text"].strip()  # recognisers open each segment with a space
    row.record = dict(_flattened(row.record, set(row.headings.values())))
    return row


def _flattened(record: Mapping[str, Any], used: set[str]) -> Iterator[tuple[str, Any]]:
    """Each key with its value, and `metadata.agent` for a key inside an object."""
    for key, value in record.items():
        if isinstance(value, dict) and key not in used:
            yield from ((f"{key}.{inner}", cell) for inner, cell in value.items())
        else:
            yield key, value


def _turns_key(record: Any) -> str | None:
    """The key under which a conversation's record lists its turns."""
    if not isinstance(record, Mapping):
        return None
    lists = {str(key).lower(): key for key, value in record.items() if isinstance(value, list)}
    if key := next((lists[key] for key in _TURNS_KEYS if key in lists), None):
        return key
    words = Header([key for key, value in record.items() if isinstance(value, str)]).positions
    is_turn = {"text", "content"} & set(record) or {"text", "speaker"} <= set(words)
    return None if is_turn else next((lists[key] for key in _VAGUE_KEYS if key in lists), None)


def _turns_of(record: Any) -> list[Any] | None:
    """The turns of a conversation's record, or None if it is not one."""
    if isinstance(record, list | tuple):
        is_pair = len(record) > 0 and isinstance(record[-1], str)
        return None if is_pair or not record else list(record)
    return None if (key := _turns_key(record)) is None else record[key]


def _conversation_records(document: Any) -> list[Any] | None:
    """A record for each conversation, or None where the document is only a list of turns."""
    if isinstance(document, list):
        first = next((record for record in document if record != []), None)
        return document if _turns_of(first) is not None else None
    if (inner := _turns_of(document)) is not None:
        return _conversation_records(inner) or [document]
    if document and all(isinstance(turns, list) for turns in document.values()):
        return [{"id": id_, "turns": turns} for id_, turns in document.items()]
    return None


def _group(record: Any, default_id: int | str, source: str, options: ReadOptions) -> Group:
    """A conversation's id and rows. Its other keys, but not its whole text, go to each row."""
    fields = record if isinstance(record, Mapping) else {}
    turns_key = _turns_key(fields)
    about = {str(key): value for key, value in fields.items() if key != turns_key}
    header = Header(list(about), {k: v for k, v in options.columns.items() if k == "conversation"})
    heading_of = header.row(source, []).headings
    id_keys = [key for key in about if key.lower() == "id"] + [heading_of.get("conversation", "")]
    if options.columns.get("conversation"):
        id_keys.reverse()
    id_key = next((key for key in id_keys if isinstance(about.get(key), int | float | str)), "")
    id_ = cells.json_id(about.pop(id_key, default_id))
    labels = {key: about.pop(key) for key in ("split", "series") if key in about}
    about.pop(heading_of.get("text", ""), None)
    shared = {k: v for k, v in _flattened(about, set()) if not _holds_records(v)}

    place = f"{source}, conversation {id_}"
    rows = list(_rows(_turns_of(record) or [], place, options.columns))
    if not (options.keep_going or any(row.text("text").strip() for row in rows)):
        raise M3hgError(f"{place}: no turn has any text. Add its turns, or remove it.")
    for row in rows:
        row.values = labels | row.values
        renamed = {f"conversation.{k}" if k in row.record else k: v for k, v in shared.items()}
        row.record = {**row.record, **renamed}
        if _is_result(record):
            without_result_columns(row)
    return id_, rows


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _is_result(record: Any) -> bool:
    return isinstance(record, Mapping) and isinstance(record.get("triplets"), list)


def _add_results(conversation: Conversation, record: Mapping[str, Any], place: str) -> None:
    conversation.triplets = read_triplets(record["triplets"], conversation.utterances, place)
    conversation.causes_labelled = conversation.labelled
    turns = (turn for turn in _turns_of(record) or [] if isinstance(turn, dict))
    by_number = {cells.identifier(turn.get("turn")): turn for turn in turns}
    for u in conversation.utterances:
        row = Row(f"{place}, turn {u.turn}", by_number.get(u.source_number, {}))
        u.emotion_probability = row.parse("emotion_probability", cells.probability)
