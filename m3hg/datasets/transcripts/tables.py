"""Tables: CSV, TSV and Excel workbooks, with the header found under any title rows."""

from __future__ import annotations

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.corpora import meld
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.columns import Columns, Header, NoTranscriptError
from m3hg.datasets.transcripts.limits import MAX_TURN_CHARACTERS, check_file_size
from m3hg.datasets.transcripts.rows import Row, build_conversations, with_unique_ids
from m3hg.datasets.transcripts.text_files import read_text
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_ONE_COLUMN = "\0"  # no text holds it, so commas stay in the only cell
_SEPARATORS = (_ONE_COLUMN, ",", ";", "\t", "|")
_UNESCAPED_QUOTE = re.compile(r'(?:^|\t)"[^"\t\n]+"[^"\t\n]', re.MULTILINE)  # "Hi," she said
_FORMULA_GUARD = re.compile(r"^'\s*(?=[-=+@＝＋－＠])")  # which `predict --format csv` adds
_HEADER_SEARCH_ROWS = 30
_HEADER_SEARCH_CHARACTERS = 50_000
_TITLES = {"transcript", "transcription", "dialogue", "dialog"}  # alone in a row, not a header


def read_delimited(path: Path, columns: Columns | None, monitor: Monitor) -> list[Conversation]:
    """Read a CSV or TSV file, whichever separator it really has."""
    text = read_text(path)
    separator, _ = find_layout(text, columns)
    return _read_table(_cells(text, separator, path), path, str(path), path.stem, columns, monitor)


def find_layout(text: str, columns: Columns | None = None) -> tuple[str, Header]:
    """The separator under which the text has the best header, and that header."""
    head = text[:_HEADER_SEARCH_CHARACTERS]
    headers = {}
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        _, headers[separator] = _find_header(list(islice(rows, _HEADER_SEARCH_ROWS)), columns)
    return max(headers.items(), key=lambda item: (_merit(item[1]), len(item[1].names)))


def read_workbook(path: Path, columns: Columns | None, monitor: Monitor) -> list[Conversation]:
    """Read every visible sheet that holds a transcript."""
    sheets, refusals = [], []
    for title, rows in _sheets(path).items():
        try:
            source = f"{path}, sheet {title!r}"
            sheets.append((title, _read_table(rows, path, source, title, columns, monitor)))
        except NoTranscriptError as refusal:
            refusals.append(refusal)
    if not sheets:
        raise refusals[0] if refusals else M3hgError(f"{path}: no sheet is visible. Unhide one.")
    title, (first, *_) = sheets[0]
    if len(sheets) == 1 and first.id == title:
        first.id = path.stem
    return with_unique_ids(sheets)


def _sheets(path: Path) -> dict[str, list[Sequence[Any]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_file_size(sum(member.file_size for member in archive.infolist()), path)
        # openpyxl warns of styles and extensions that have no bearing on the cells.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some writers declare too few rows
                    sheets[sheet.title] = list(sheet.iter_rows(values_only=True))
            return sheets
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise M3hgError(
            f"{path}: this is not a readable Excel workbook ({error}). "
            "Save it again as .xlsx, without a password, or as CSV."
        ) from None


def _cells(text: str, separator: str, path: Path) -> Iterator[list[str]]:
    # Most programs write TSV with no quoting, so that a quote there is part of the words.
    literal = separator in ("\t", _ONE_COLUMN) and _UNESCAPED_QUOTE.search(text)
    quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
    rows = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    number = 1
    try:
        for row in rows:
            yield row
            number += 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise M3hgError(
                f"{path}, row {number}: a turn is over the limit of {MAX_TURN_CHARACTERS:,} "
                "characters, or a quote is not closed. Divide the turn or close the quote."
            ) from None
        raise M3hgError(
            f"{path}, row {number}: a quote is misplaced or not closed. "
            'Put the whole cell in quotes, and double those inside it ("").'
        ) from None


def _find_header(top: Sequence[Sequence[Any]], columns: Columns | None) -> tuple[int, Header]:
    """The row that names most of our fields or, failing that, the widest."""
    headers = [Header(row, columns) for row in top] or [Header([])]
    return max(
        enumerate(headers),
        key=lambda item: (_merit(item[1]), 0 if _merit(item[1]) else sum(map(bool, item[1].names))),
    )


def _merit(header: Header) -> int:
    names = [cells.folded(name) for name in header.names if name]
    is_title = len(names) == 1 and names[0] in _TITLES
    return len(header.positions) if "text" in header.positions and not is_title else 0


def _read_table(
    table: Iterable[Sequence[Any]],
    path: Path,
    source: str,
    default_id: str,
    columns: Columns | None,
    monitor: Monitor,
) -> list[Conversation]:
    table = iter(table)
    top = list(islice(table, _HEADER_SEARCH_ROWS))
    index, header = _find_header(top, columns)
    header.check(f"{source}, row {index + 1}")

    is_ours = "cause_probabilities" in header.names

    def rows() -> Iterator[Row]:
        for number, raw in enumerate(chain(top[index + 1 :], table), index + 2):
            row = [cell.strip() if isinstance(cell, str) else cell for cell in raw]
            if is_ours:
                row = [_FORMULA_GUARD.sub("", c) if isinstance(c, str) else c for c in row]
            place = f"{source}, row {number}"
            if path.suffix.lower() not in WORKBOOK_SUFFIXES and any(row[len(header.names) :]):
                raise M3hgError(
                    f"{place}: there are {len(row)} cells but {len(header.names)} columns. "
                    "Put quotes around text that holds the separator."
                )
            if row != header.names:  # joined files repeat their header
                yield Row(place, header.pick(row))

    conversations = build_conversations(rows(), source, default_id, monitor)
    if header.is_meld:
        meld.name_turns(conversations, cells.split_in(path.stem))
    return conversations
