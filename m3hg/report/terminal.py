"""Tables for the terminal.

Users' words only ever travel in `Text` objects, which rich does not read as markup.
"""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Group, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from m3hg.conversation import NEUTRAL
from m3hg.report.text import COLOURS
from m3hg.utils.printable import printable

LISTED = 12  # items of a list of facts


def plain(value: object, style: str = "") -> Text:
    """Any value as literal text."""
    return Text(printable(value), style=style)


def titled(title: str, body: RenderableType, notes: Iterable[str] = ()) -> Group:
    """A block under its title, with a blank line after it."""
    return Group(plain(title, "bold"), body, *(plain(note, "dim") for note in notes), Text())


def number_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Names in the first column and figures, aligned right, in the others."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    table.collapse_padding = True
    for index, header in enumerate(headers):
        unbroken = max(map(len, header.split()), default=None)
        justify: JustifyMethod = "right" if index else "left"
        table.add_column(plain(header), justify=justify, overflow="fold", min_width=unbroken)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(_figure(cell)) for cell in row))
    return table


def _figure(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else readable(value)


def emotion_text(emotion: str) -> Text:
    """An emotion's name in its colour."""
    return plain(emotion, "dim" if emotion == NEUTRAL else f"bold {COLOURS[emotion]}")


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
