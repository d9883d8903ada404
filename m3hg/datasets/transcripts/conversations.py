"""From all the rows of a file to its conversations."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts import cells, limits
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import CellError, Row, about_rows
from m3hg.datasets.transcripts.turns import build_conversation

Group = tuple[int | str, list[Row]]  # a conversation's id and rows

_MAKE_A_TURN = ("text", "speaker", "clip", "recording", "emotion")
_LABELS = ("emotion", "causes", "split", "series")
_TIMES = ("start", "end")
_WHEN_SENT = ("time", "ts", "date", "sent", "created", "时间", "发送时间")  # how such headings open


class Parsed(NamedTuple):
    layout: str  # in words, for the user to check
    conversations: list[Conversation]


def build_conversations(
    rows: Iterable[Row], source: str, default_id: int | str, options: ReadOptions
) -> list[Conversation]:
    """Group rows by their `conversation` cell. An empty one continues the row above."""
    groups: dict[int | str, list[Row]] = {}
    current = default_id
    for row in rows:
        if row.text("conversation").strip():
            current = cells.identifier(row.values["conversation"])
            if options.keep_going:
                groups.setdefault(current, [])
        if any(row.text(field).strip() for field in _MAKE_A_TURN):
            group = groups.setdefault(current, [])
            if len(group) <= limits.MAX_TURNS:
                group.append(row)
            elif not (options.keep_going and "conversation" in row.values):
                break  # the rest cannot change the answer
    return build_groups(list(groups.items()), source, options)


def build_groups(groups: list[Group], source: str, options: ReadOptions) -> list[Conversation]:
    """A conversation for each group. Columns that turn out to mean something else become extra."""
    rows = [row for _, group in groups for row in group]
    wordless = [row.place for row in rows if not row.text("text").strip()]
    if len(wordless) == len(rows):
        raise limits.EmptyError(
            f"{source}: no turn has any text. Give at least one turn with words."
        )
    if backwards := [group for _, group in groups if _is_newest_first(group)]:
        places = [group[0].place for group in backwards]
        options.monitor.notice(about_rows(places, "the newest turn is first, so it is read last."))
        for group in backwards:
            group.reverse()
    if wordless:
        options.monitor.notice(about_rows(wordless, "the turn has no text, and is kept as it is."))
    while True:
        try:
            return [build_conversation(group, id_, options) for id_, group in groups]
        except CellError as error:
            _set_aside(error, rows, options)


def _set_aside(error: CellError, rows: list[Row], options: ReadOptions) -> None:
    """Stop reading the column that has this fault, or raise it if the column is needed."""
    field = error.field
    filled = [row.values[field] for row in rows if not cells.is_blank(row.values.get(field))]
    if field in _TIMES:
        is_needless = 2 * sum(map(cells.is_moment, filled)) > len(filled)
        is_needless |= options.keep_going and not any(map(str.isdigit, str(filled)))
    elif field == "causes" and not any("emotion" in row.values for row in rows):
        is_needless = options.keep_going or not any(str(cell)[0].isdigit() for cell in filled)
    else:
        is_needless = options.keep_going and field in _LABELS
    if not (filled and is_needless) or options.columns.get(field):
        raise error from None
    fields = {"start": _TIMES, "emotion": ("emotion", "causes")}.get(field, (field,))
    heading = next(row.headings.get(field, field) for row in rows if field in row.values)
    fault = str(error).partition(". ")[0]
    options.monitor.notice(f"{fault}. So `{heading}` is only passed on, like any other column.")
    for row in rows:
        row.values = {name: cell for name, cell in row.values.items() if name not in fields}


def _is_newest_first(rows: list[Row]) -> bool:
    """Helpdesks and chat services often list the latest message first."""
    if len(rows) < 2 or {"turn", "causes"} & set(rows[0].values):
        return False
    for heading, cell in rows[0].record.items():
        if cells.folded(heading).startswith(_WHEN_SENT) and cells.moment(cell):
            moments = [moment for row in rows if (moment := cells.moment(row.record.get(heading)))]
            if len(moments) == len(rows) and moments[0] != moments[-1]:
                return all(above >= below for above, below in pairwise(moments))
    return False


def by_day_if_too_long(rows: list[Row], days: list[str], options: ReadOptions) -> list[Row]:
    """A chat that has run for years is over the limit of turns, but each of its days is not."""
    if len(rows) > limits.MAX_TURNS and len(set(days)) > 1:
        options.monitor.notice(
            f"{rows[0].place}: the chat has {len(rows):,} turns, so each day is a conversation."
        )
        for row, day in zip(rows, days, strict=True):
            row.values["conversation"] = day
    return rows


def with_unique_ids(groups: Iterable[tuple[str, list[Conversation]]]) -> list[Conversation]:
    """Join labelled groups. If they share ids, each id takes its group's label as a prefix."""
    members = [(label, conversation) for label, group in groups for conversation in group]
    if len({str(conversation.id) for _, conversation in members}) < len(members):
        for label, conversation in members:
            conversation.id = label if conversation.id == label else f"{label}/{conversation.id}"
    return [conversation for _, conversation in members]
