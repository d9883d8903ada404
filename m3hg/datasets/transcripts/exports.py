"""JSON that a speech recogniser or a chat program wrote, as conversations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts import cells, messengers, recognisers
from m3hg.datasets.transcripts.conversations import (
    Parsed,
    build_conversations,
    by_day_if_too_long,
    with_unique_ids,
)
from m3hg.datasets.transcripts.limits import EmptyError
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.text_files import read_document
from m3hg.errors import M3hgError


def parse(document: Any, path: Path, name: int | str, options: ReadOptions) -> Parsed | None:
    """The conversations, if a program that we know wrote the document."""
    source = str(path)
    try:
        if speech := recognisers.recognise(document):
            rows = [
                Row(f"{source}, turn {number}", turn._asdict())
                for number, turn in enumerate((turn for turn in speech[1] if turn.text), 1)
            ]
            return Parsed(f"{speech[0]} JSON", build_conversations(rows, source, name, options))
        if chats := messengers.recognise(document, _slack_users(path)):
            return Parsed(f"{chats[0]} JSON", _conversations(chats[1], source, name, options))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise M3hgError(
            f"{source}: it opens as a known program's export, but goes on differently "
            f"({type(error).__name__}: {error}). Export it again, or save it as a table."
        ) from None
    return None


def parse_parts(parts: list[Path], options: ReadOptions) -> Parsed | None:
    """One chat that was exported as several files: a Slack channel's days, or Messenger's parts."""
    messages: list[Any] = []
    for part in parts:
        document = read_document(part)
        messages += document.get("messages", []) if isinstance(document, dict) else document
    return parse({"messages": messages}, parts[0], parts[0].parent.name, options)


def _slack_users(path: Path) -> Iterator[Any]:
    """Slack lists its users beside the folders of its channels."""
    if path.is_file() and (listed := path.parent.parent / "users.json").is_file():
        yield from read_document(listed)


def _conversations(
    chats: messengers.Chats, source: str, name: int | str, options: ReadOptions
) -> list[Conversation]:
    found = []
    for key, messages in chats.items():
        place = source if key is None else f"{source}, chat {key}"
        spoken = [message for message in messages if message.text.strip()]
        if rows := [_row(m, f"{place}, message {n}") for n, m in enumerate(spoken, 1)]:
            days = [cells.as_text(row.record.get("time"))[:10] for row in rows]
            rows = by_day_if_too_long(rows, days, options)
            found.append((str(key), build_conversations(rows, place, key or name, options)))
    if not found:
        raise EmptyError(f"{source}: no message has any text. Export a chat with words in it.")
    return with_unique_ids(found)


def _row(message: messengers.Message, place: str) -> Row:
    moment = cells.moment(message.time)
    is_unix = moment and "-" not in str(message.time)
    time = moment.isoformat() if moment and is_unix else message.time
    values = {"speaker": message.speaker, "text": message.text}
    return Row(place, values, {"time": time} if time else {})
