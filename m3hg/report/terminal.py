"""Tables for the terminal, and that of a conversation.

Users' words only ever travel in `Text` objects, which rich does not read as markup.
"""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from m3hg.conversation import NEUTRAL, Conversation, Triplet, Utterance
from m3hg.report.text import COLOURS, causes_by_turn, highlights, shorten
from m3hg.utils.printable import printable

LISTED = 12  # items of a list of facts


def plain(value: object, style: str = "") -> Text:
    """Any value as literal text."""
    return Text(printable(value), style=style)


def titled(title: str, body: RenderableType, notes: Iterable[str] = ()) -> Group:
    """A block under its title, with a blank line after it."""
    return Group(plain(title, "bold"), body, *(plain(note, "dim") for note in notes), Text())


def _table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")


def number_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Names in the first column and figures, aligned right, in the others."""
    table = _table()
    table.collapse_padding = True
    for index, header in enumerate(headers):
        table.add_column(plain(header), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(_figure(cell)) for cell in row))
    return table


def _figure(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else readable(value)


def emotion_text(emotion: str) -> Text:
    """An emotion's name in its colour."""
    return plain(emotion, "dim" if emotion == NEUTRAL else f"bold {COLOURS[emotion]}")


def _chance(probability: float | None) -> Text:
    return plain("" if probability is None else f" {probability:.0%}", "dim")


def _feeling(utterance: Utterance) -> Text:
    if utterance.emotion is None:
        return Text()
    return Text.assemble(emotion_text(utterance.emotion), _chance(utterance.emotion_probability))


def _cause(triplet: Triplet) -> Text:
    own = triplet.cause_turn == triplet.emotion_turn
    line = Text.assemble(
        "this turn" if own else f"turn {triplet.cause_turn}", _chance(triplet.probability)
    )
    if triplet.span:
        line.append(plain(f" “{shorten(triplet.span.text, 60)}”", COLOURS[triplet.emotion]))
    return line


def conversation_table(conversation: Conversation) -> RenderableType:
    """A row a turn: who, what they said with the causes' words marked, their emotion, and why."""
    table = _table()
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    if named := any(u.speaker for u in conversation.utterances):
        table.add_column("Speaker", style="bold", overflow="fold", max_width=16)
    table.add_column("Text", overflow="fold")
    table.add_column("Emotion", no_wrap=True)
    table.add_column("Because of", overflow="fold")
    causes = causes_by_turn(conversation)
    for u, pieces in zip(conversation.utterances, highlights(conversation), strict=True):
        marked = (plain(words, f"underline {COLOURS[e]}" if e else "") for words, e in pieces)
        because = Text("\n").join(map(_cause, causes.get(u.turn, [])))
        speaker = [plain(u.speaker)] if named else []
        table.add_row(str(u.turn), *speaker, Text.assemble(*marked), _feeling(u), because)
    return titled(f"Conversation {conversation.id}", table)


def readable(value: object) -> str:
    """A number, flag or list as people read it."""
    match value:
        case None | [] | "":
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
        case list() | tuple():
            more = f" and {len(value) - LISTED:,} more" if len(value) > LISTED else ""
            return ", ".join(map(readable, value[:LISTED])) + more
        case Mapping() if not value:
            return "–"
    return str(value)
