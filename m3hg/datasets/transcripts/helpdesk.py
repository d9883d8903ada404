"""Tables from helpdesks: a ticket's number under any heading, or a whole chat in one cell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from m3hg.datasets.transcripts import cells, script
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row

_ROWS_SAMPLED = 1000
_CELLS_SAMPLED = 50
_ID_HEADING = re.compile(
    r"(?:(?i:(?:\b|_)(?:id|no|nr|ref|number))|[a-z](?:Id|ID|No|Number)|[#号])\.?$"
)
_NOT_THE_CHAT = re.compile("agent|author|user|sender|assignee|group|team|page|scene|phone", re.I)
_ROLE_IN_A_LINE = re.compile(
    r"(?: ?[|;] ?| |(?<=[。！？]))"
    r"(?=(?:Agent|Customer|Client|Visitor|Caller|User|Assistant|Bot|Support|客服|客户|用户)[:：])"
)
_BREAK_IN_A_CELL = re.compile(r"<br ?/?>|\\n| \|{1,3} (?=[^:|]{1,40}: )")


def as_turns(rows: Iterable[Row], options: ReadOptions) -> Iterator[Row]:
    """A row for each turn, which names its conversation if the table does so in any way."""
    rest = iter(rows)
    first = list(islice(rest, _ROWS_SAMPLED))
    sample = [row for row in first if row.text("text").strip()]
    everything = chain(first, rest)
    if not sample or any(map(_is_one_turn, sample)):
        return everything
    if _has_a_chat_in_each_cell(sample):
        options.monitor.notice(f"{sample[0].place}: each row holds a whole conversation.")
        return _expanded(everything, sample)
    if "conversation" in options.columns or "conversation" in sample[0].values:
        return everything
    for heading in _id_headings(sample[0]):
        ids = [cells.as_text(row.record.get(heading)) for row in sample]
        if not _divides_into_exchanges(ids, sample):
            continue
        if len(list(groupby(ids))) == len(set(ids)):
            options.monitor.notice(
                f"{sample[0].place}: each `{heading}` is read as a conversation. "
                "To read all rows as one, pass --columns conversation=."
            )
            return (_identified(row, heading) for row in everything)
        options.monitor.notice(
            f"{sample[0].place}: all rows are read as one conversation. If each `{heading}` is "
            f"one, pass --columns 'conversation={heading}'."
        )
    return everything


def _is_one_turn(row: Row) -> bool:
    """Whether a row is numbered, labelled or tied to media, as no helpdesk's is."""
    is_timed = row.text("start") and not cells.is_moment(row.values["start"])
    is_labelled = row.text("emotion") and "causes" in row.values
    return bool(is_timed or is_labelled or row.text("turn") or row.text("clip"))


def _divides_into_exchanges(ids: list[str], rows: list[Row]) -> bool:
    """Whether several people speak under most of the ids, unlike under a message's or a user's."""
    speakers = defaultdict(set)
    for id_, row in zip(ids, rows, strict=True):
        speakers[id_].add(row.text("speaker") or row.place)
    return all(ids) and 1 < len(speakers) <= 2 * sum(len(s) > 1 for s in speakers.values())


def _id_headings(row: Row) -> list[str]:
    return [h for h in row.extra() or () if _ID_HEADING.search(h) and not _NOT_THE_CHAT.search(h)]


def _identified(row: Row, heading: str) -> Row:
    row.values["conversation"] = row.record.get(heading)
    row.headings = {**row.headings, "conversation": heading}
    return row


def _has_a_chat_in_each_cell(rows: list[Row]) -> bool:
    """A column `name` or `user` may describe a chat, but `speaker` shows rows to be turns."""
    heading = cells.folded(rows[0].headings.get("speaker", "speaker"))
    if rows[0].text("speaker") and heading in ("speaker", "author", "sender", "role", "from"):
        return False
    ids = [row.text("conversation") for row in rows if row.text("conversation")]
    rows = rows[:_CELLS_SAMPLED]
    chats = sum(script.is_dialogue(_lines(row)) for row in rows)
    return 2 * chats > len(rows) and len(set(ids)) == len(ids)


def _lines(row: Row) -> str:
    text = row.text("text").replace("\r\n", "\n")
    return text if "\n" in text else _ROLE_IN_A_LINE.sub("\n", _BREAK_IN_A_CELL.sub("\n", text))


def _expanded(rows: Iterable[Row], sample: list[Row]) -> Iterator[Row]:
    """The row's other cells, such as the customer's name, describe each of its turns."""
    unique = (
        heading
        for heading in _id_headings(sample[0])
        if len({cells.as_text(row.record.get(heading)) for row in sample}) == len(sample)
    )
    heading = sample[0].headings.get("conversation") or next(unique, "")
    for number, row in enumerate(rows, 1):
        id_ = cells.as_text(row.record.get(heading)).strip() or number
        headings = {"conversation": heading, "text": row.headings.get("text", "")}
        turns = script.rows_in_cell(_lines(row), row.place)
        if not turns and any(map(cells.as_text, row.record.values())):
            turns = [Row(row.place, {"text": ""})]
        for turn in turns:
            record = {**turn.record, **row.record}
            yield Row(turn.place, turn.values | {"conversation": id_}, record, headings)
