"""Choosing an output format, and writing it while its answers come."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path
from typing import IO

from rich.console import COLOR_SYSTEMS, Console

from m3hg.conversation import Conversation
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.report.page import to_html
from m3hg.report.pivots import csv_pieces, write_workbook
from m3hg.report.records import dump, json_pieces, semeval_pieces
from m3hg.report.results import Results
from m3hg.report.themes import Theme, themes_csv, themes_view
from m3hg.report.turn_table import table_pieces

FORMATS = ("table", "json", "csv", "causes", "xlsx", "html", "semeval1", "semeval2")
WITH_GOLD = ("csv", "xlsx", "html")
THEME_FORMATS = ("table", "json", "csv", "html")
FILE_WIDTH = 120  # of a table that goes to no terminal
_ENDINGS = {"txt": "table", "htm": "html"}


@dataclass(frozen=True)
class PageOptions:
    """What a page holds besides the answers."""

    include_media: bool = True
    find_themes: Callable[[Sequence[Conversation]], list[Theme]] | None = None
    monitor: Monitor = SILENT


def choose_format(format: str | None, out: Path | None, known: Sequence[str] = FORMATS) -> str:
    """`format`, else the one that the ending of `out` names, else the terminal's."""
    ending = out.suffix.lstrip(".").lower() if out else "table"
    chosen = (format or _ENDINGS.get(ending, ending)).lower()
    if chosen not in known:
        what = f"There is no format {format!r}" if format else f"{out}: its ending names no format"
        raise M3hgError(f"{what}. Choose one of {', '.join(known)}.")
    if ending == "xlsx" and chosen in ("csv", "causes") and "xlsx" in known:
        return "xlsx"  # it has both, and Excel would refuse a CSV by that name
    if chosen == "xlsx" and not out:
        raise M3hgError("A workbook is not text. Name a file for it, such as --out result.xlsx.")
    return chosen


def write(results: Results, format: str, file: IO[bytes], page: PageOptions) -> None:
    """Write each answer as it comes. A workbook and a page are whole only at the end."""
    if format == "xlsx":
        write_workbook(results, file)
        return
    pieces = _table(results, file) if format == "table" else _pieces(results, format, page)
    for piece in pieces:
        file.write(piece.encode())
        file.flush()


def render(
    conversations: Sequence[Conversation],
    format: str,
    gold: Sequence[Conversation] | None = None,
    page: PageOptions | None = None,
) -> str:
    """The text of an output file. `csv` and `html` show any labels of `gold` alongside."""
    format, buffer = choose_format(format, None), BytesIO()
    results = Results.of(conversations, gold if gold and format in WITH_GOLD else ())
    write(results, format, buffer, page or PageOptions())
    return buffer.getvalue().decode()


def render_themes(
    themes: Sequence[Theme], conversations: Sequence[Conversation], format: str, by: str | None
) -> str:
    """The text of a file in one of `THEME_FORMATS`. The page has the conversations too."""
    match format:
        case "json":
            return dump([theme.to_dict(by) for theme in themes]) + "\n"
        case "csv":
            return themes_csv(themes)
        case "html":
            return to_html(Results.of(conversations), themes, include_media=False, monitor=SILENT)
    console = Console(file=StringIO(), width=FILE_WIDTH, color_system=None)
    with console.capture() as captured:
        console.print(themes_view(themes, by))
    return captured.get()


def _table(results: Results, file: IO[bytes]) -> Iterable[str]:
    if not file.isatty():
        return table_pieces(results, FILE_WIDTH, None)
    console = Console(force_terminal=True)
    plain = console.no_color or console.legacy_windows
    colours = None if plain else COLOR_SYSTEMS.get(console.color_system or "")
    return table_pieces(results, console.width, colours)


def _pieces(results: Results, format: str, page: PageOptions) -> Iterable[str]:
    match format:
        case "json":
            return json_pieces(results)
        case "csv" | "causes":
            return csv_pieces(results, "turns" if format == "csv" else "causes")
        case "semeval1" | "semeval2":
            return semeval_pieces(results, spans=format == "semeval1")
    answers = list(results.answers)
    themes = page.find_themes(answers) if page.find_themes else []
    finished = Results(answers, answers, results.golds)
    return [to_html(finished, themes, page.include_media, page.monitor)]
