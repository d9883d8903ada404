"""Tables from helpdesks: a ticket's number under any heading, or a whole chat in one cell."""

from __future__ import annotations

import re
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
    r"(?: +| *[|;] *|(?<=[。！？]))"
    r"(?=(?:Agent|Customer|Client|Visitor|Caller|User|Assistant|Bot|Support|客服|客户|用户)[:：])"
)
_BREAK_IN_A_CELL = re.compile(r"<br ?/?>|\\n| \|+ (?=[^:|]{1,40}: )")


def as_turns(rows: Iterable[Row], options: ReadOptions) -> Iterator[Row]:
    """A row for each turn, which names its conversation if the table does so in any way."""
    rows = iter(rows)
    first = list(islice(rows, _ROWS_SAMPLED))
    sample = [row for row in first if row.text("text").strip()]
    rows = chain(first, rows)
    is_annotated = any({"causes", "turn", "clip"} & set(row.values) for row in sample[:1]) and any(
        row.text("turn") or row.text("clip") or row.text("emotion") for row in sample
    )
    if not sample or is_annotated:
        return rows
    if _has_a_chat_in_each_cell(sample):
        options.monitor.notice(f"{sample[0].place}: each row holds a whole conversation.")
        return _expanded(rows, sample)
    if "conversation" not in options.columns and (heading := _ticket_heading(sample)):
        options.monitor.notice(
            f"{sample[0].place}: each `{heading}` is read as a conversation. "
            "To read all rows as one, pass --columns conversation=."
        )
        return (_identified(row, heading) for row in rows)
    return rows


def _ticket_heading(rows: list[Row]) -> str | None:
    """The column of ids that divides the rows into runs, most of which are exchanges."""
    if "conversation" in rows[0].values:
        return None
    for heading in _id_headings(rows[0]):
        ids = [cells.as_text(row.record.get(heading)) for row in rows]
        runs = [
            {row.text("speaker") or row.place for _, row in run}
            for _, run in groupby(zip(ids, rows, strict=True), key=lambda pair: pair[0])
        ]
        if all(ids) and 1 < len(runs) == len(set(ids)) <= 2 * sum(len(run) > 1 for run in runs):
            return heading
    return None


def _id_headings(row: Row) -> list[str]:
    return [h for h in row.extra() or () if _ID_HEADING.search(h) and not _NOT_THE_CHAT.search(h)]


def _identified(row: Row, heading: str) -> Row:
    row.values["conversation"] = row.record.get(heading)
    row.headings = {**row.headings, "conversation": heading}
    return row


def _has_a_chat_in_each_cell(rows: list[Row]) -> bool:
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
