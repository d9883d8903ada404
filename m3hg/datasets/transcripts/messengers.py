"""The JSON that chat programs export. Only what people wrote is kept, oldest first."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.text_files import mended

_SLACK_MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")
_SLACK_SPEECH = (None, "bot_message", "thread_broadcast", "file_share", "me_message")
_DISCORD_SPEECH = ("Default", "Reply", 0, 19)
_META_EVENT = re.compile(
    r"Liked a message|Reacted .{1,9} to your message|.{1,60} sent an attachment\."
    r"|You are now connected on Messenger\.?"
)


class Message(NamedTuple):
    speaker: Any
    text: str
    time: Any


Chats = dict[Any, Iterable[Message]]  # by name, or under None where a file is one chat


def recognise(document: Any, slack_users: Iterable[Any] = ()) -> tuple[str, Chats] | None:
    """The program that wrote a document, and its chats."""
    match document:
        case {"chats": {"list": [*chats]}}:
            names = [chat.get("name") or chat.get("id") for chat in chats]
            keys = names if len(set(names)) == len(names) else [chat["id"] for chat in chats]
            return "Telegram", {
                key: _telegram(chat.get("messages", []))
                for key, chat in zip(keys, chats, strict=True)
            }
        case {"messages": [{"type": "message" | "service"} as first, *_] as messages} if {
            "from",
            "actor",
        } & set(first) and ("date" in first or "name" in document):
            return "Telegram", {document.get("id"): _telegram(messages)}
        case {"messages": [{"sender_name": _, "timestamp_ms": _}, *_] as messages}:
            return "Messenger or Instagram", {None: _meta(messages)}
        case {"messages": [{"senderName": _, "timestamp": _}, *_] as messages, "threadName": _}:
            return "Messenger", {None: _keyed(messages, "senderName", "text", "timestamp")}
        case {"messages": [{"creator": dict()}, *_] as messages}:
            return "Google Chat", {None: _keyed(messages, "creator", "text", "created_date")}
        case {"messages": [*messages], "guild": _} | [
            {"author": {"username": _}, "type": 0},
            *messages,
        ]:
            return "Discord", {None: _discord(document if isinstance(document, list) else messages)}
        case {"value": [{"messageType": _, "body": dict()}, *_] as messages}:
            return "Teams", {None: _teams(messages)}
        case {"conversation_parts": dict()} | [{"conversation_parts": dict()}, *_]:
            chats = document if isinstance(document, list) else [document]
            return "Intercom", {chat["id"]: _intercom(chat) for chat in chats}
        case [{"mapping": dict(), "current_node": _}, *_]:
            return "ChatGPT", {n: _chatgpt(chat) for n, chat in enumerate(document, 1)}
        case {"messages": [{"ts": str(), "type": _}, *_] as messages}:
            return "Slack", {None: _slack(messages, slack_users)}
        case [{"ts": str(), "type": _}, *_]:
            return "Slack", {None: _slack(document, slack_users)}
    return None


def _keyed(messages: Iterable[Any], speaker: str, text: str, time: str) -> Iterator[Message]:
    for message in messages:
        by = message.get(speaker)
        if isinstance(by, Mapping):
            keys = ("nickname", "global_name", "name", "displayName", "username", "type")
            by = next((by[key] for key in keys if by.get(key)), None)
        yield Message(by, message.get(text) or "", message.get(time))


def _oldest_first(messages: Iterable[Message]) -> list[Message]:
    """For programs that list the newest first, in some or all of their exports."""
    found = list(messages)
    moments = [cells.moment(message.time) for message in found]
    if not all(moments):
        return found
    return sorted(found, key=lambda message: (cells.moment(message.time), str(message.time)))


def _telegram(messages: list[Any]) -> Iterator[Message]:
    for message in (message for message in messages if message.get("type") != "service"):
        parts = message.get("text", "")  # a string, or its plain and styled parts
        text = "".join(part if isinstance(part, str) else part["text"] for part in parts)
        yield Message(message.get("from") or message.get("from_id"), text, message.get("date"))


def _meta(messages: list[Any]) -> list[Message]:
    """Meta writes each byte of UTF-8 as a character."""
    written = (m for m in messages if m.get("type", "Generic") in ("Generic", "Share"))
    spoken = (m for m in reversed(list(written)) if "call_duration" not in m)
    found = (
        Message(_from_bytes(m.speaker), _from_bytes(m.text), m.time)
        for m in _keyed(spoken, "sender_name", "content", "timestamp_ms")
    )
    return _oldest_first(m for m in found if not _META_EVENT.fullmatch(m.text.strip()))


def _from_bytes(text: str) -> str:
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:  # another program has mended all or some of it
        return mended(text)


def _discord(messages: list[Any]) -> list[Message]:
    spoken = (message for message in messages if message.get("type", 0) in _DISCORD_SPEECH)
    return _oldest_first(_keyed(spoken, "author", "content", "timestamp"))


def _teams(messages: list[Any]) -> list[Message]:
    spoken = (
        m | (m.get("from") or {}) | {"text": _without_html(m["body"].get("content"))}
        for m in messages
        if m["messageType"] == "message"
    )
    return _oldest_first(_keyed(spoken, "user", "text", "createdDateTime"))


def _intercom(chat: Any) -> Iterator[Message]:
    opening = (chat.get("source") or {}) | {"created_at": chat.get("created_at")}
    parts = [opening, *chat["conversation_parts"]["conversation_parts"]]
    spoken = (
        part | {"body": _without_html(part.get("body"))}
        for part in parts
        if part.get("part_type") != "note"
    )
    return _keyed(spoken, "author", "body", "created_at")


def _chatgpt(chat: Any) -> Iterator[Message]:
    """Edits make a tree of messages. The branch that was last shown is the conversation."""
    nodes, branch, at = dict(chat["mapping"]), [], chat["current_node"]
    while node := nodes.pop(at, None):
        branch.append(node.get("message"))
        at = node.get("parent")
    for message in filter(None, reversed(branch)):
        if (role := message["author"]["role"]) in ("user", "assistant"):
            parts = (part for part in message["content"].get("parts", []) if isinstance(part, str))
            yield Message(role, "\n".join(parts), message.get("create_time"))


def _slack(messages: list[Any], users: Iterable[Any]) -> list[Message]:
    profiles = [(user["id"], user | user.get("profile", {})) for user in users]
    profiles += [(m.get("user"), m["user_profile"]) for m in messages if m.get("user_profile")]
    names = {
        id_: profile.get("real_name") or profile.get("display_name") or profile.get("name") or id_
        for id_, profile in profiles
    }

    def shown(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        return f"{sign.replace('!', '@')}{names.get(target) or (label or target).lstrip('@')}"

    return _oldest_first(
        Message(
            names.get(m.get("user")) or m.get("username") or m.get("user"),
            html.unescape(_SLACK_MARKUP.sub(shown, m.get("text") or "")),
            m.get("ts"),
        )
        for m in messages
        if m.get("subtype") in _SLACK_SPEECH
    )


def _without_html(text: str | None) -> str:
    spaced = re.sub(r"<(?:br|/p|/div|/li)\b[^<>]*>", " ", text or "")
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", spaced)).split())
