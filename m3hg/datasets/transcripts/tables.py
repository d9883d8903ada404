"""Tables: CSV, TSV and Excel workbooks, with the header found under any title rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts import cells, helpdesk
from m3hg.datasets.transcripts.columns import Header, NoTranscriptError
from m3hg.datasets.transcripts.conversations import Parsed, build_conversations, with_unique_ids
from m3hg.datasets.transcripts.limits import MAX_FILE_BYTES, EmptyError
from m3hg.datasets.transcripts.options import Columns, ReadOptions
from m3hg.datasets.transcripts.results import RESULT_SHEETS, without_result_columns
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.workbooks import read_sheets
from m3hg.errors import M3hgError

MELD = "MELD's table"
_ONE_COLUMN = "\0"  # no text holds it, so commas stay in the only cell
_SEPARATORS = (_ONE_COLUMN, ",", ";", "\t", "|")
_FORMULA_GUARD = re.compile(r"^'\s*(?=[-=+@＝＋－＠])")  # which `predict --format csv` adds
_MARKDOWN_RULE = re.compile(r":?---[-:]*")
_HEADER_SEARCH_ROWS = 30
_HEADER_SEARCH_CHARACTERS = 50_000
_TITLES = {"transcript", "transcription", "dialogue", "dialog", "chattranscript", "chatlog"}


def parse_delimited(text: str, path: Path, options: ReadOptions) -> Parsed:
    """Read a CSV or TSV file, whichever separator it really has."""
    separator, header = find_layout(text, options.columns)
    table = _cells(text, separator, len(header.names), path)
    return _read_table(table, str(path), path.stem, options, has_separators=True)


def find_layout(text: str, columns: Columns | None = None) -> tuple[str, Header]:
    """The separator under which the text has the best header, and that header."""
    head = text[:_HEADER_SEARCH_CHARACTERS]
    headers = {}
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        _, headers[separator] = _find_header(list(islice(rows, _HEADER_SEARCH_ROWS)), columns)
    return max(headers.items(), key=lambda item: (_merit(item[1]), len(item[1].names)))


def read_workbook(path: Path, options: ReadOptions) -> Parsed:
    """Read every visible sheet that holds a transcript."""
    sheets: list[tuple[str, list[Conversation]]] = []
    refusals: list[M3hgError] = []
    tables = read_sheets(path)
    if tuple(tables) == RESULT_SHEETS:
        tables.popitem()  # an earlier result's causes repeat its turns
    for title, rows in tables.items():
        try:
            layout, conversations = _read_table(rows, f"{path}, sheet {title!r}", title, options)
            sheets.append((title, conversations))
        except NoTranscriptError as refusal:
            refusals.append(refusal)
        except EmptyError as refusal:  # a template that was not filled in
            refusals.insert(0, refusal)
    if not sheets:
        raise refusals[0] if refusals else M3hgError(f"{path}: no sheet is visible. Unhide one.")
    title, (first, *_) = sheets[0]
    if len(sheets) == 1 and first.id == title:
        first.id = path.stem
    return Parsed(layout, with_unique_ids(sheets))


def read_frame(frame: Any, source: str, id_: int | str, options: ReadOptions) -> list[Conversation]:
    """Read a pandas DataFrame."""
    header = Header(list(frame.columns), options.columns)
    header.check(source)
    table = frame.astype(object).where(frame.notna(), None).itertuples(name=None)
    rows = (header.row(f"{source}, row {label}", row) for label, *row in table)
    return build_conversations(helpdesk.as_turns(rows, options), source, id_, options)


def _cells(text: str, separator: str, width: int, path: Path) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))  # turns have their own limit
    literal = separator in ("\t", _ONE_COLUMN) and _has_bare_quotes(text, separator, width)
    number = 1
    try:
        for row in _reader(text, separator, csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL):
            yield row
            number += 1
    except csv.Error:
        raise M3hgError(
            f"{path}, row {number}: a quote is misplaced or not closed. "
            'Put the whole cell in quotes, and double those inside it ("").'
        ) from None


def _reader(text: str, separator: str, quoting: Any = csv.QUOTE_MINIMAL) -> Any:
    return csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )


def _has_bare_quotes(text: str, separator: str, width: int) -> bool:
    """Most programs write TSV with no quoting, so that a quote there is part of the words.

    It shows when the quotes do not pair up, or when a pair would join lines that are whole rows.
    """
    if '"' not in text:
        return False
    lines, rows, first = text.split("\n"), _reader(text, separator), 0
    try:
        for _ in rows:
            last = rows.line_num - 1
            if last > first and all(
                lines[n].count(separator) >= width - 1 > 0 for n in (first, last)
            ):
                return True
            first = last + 1
    except csv.Error:
        return True
    return False


def _find_header(top: Sequence[Sequence[Any]], columns: Columns | None) -> tuple[int, Header]:
    """The row that names most of our fields or, failing that, the widest."""
    headers = [Header(row, columns) for row in top] or [Header([])]
    return max(
        enumerate(headers),
        key=lambda item: (_merit(item[1]), 0 if _merit(item[1]) else sum(map(bool, item[1].names))),
    )


def _merit(header: Header) -> int:
    """How many fields a row names. One word such as "Transcript" is a title, and no header."""
    names = [cells.folded(name) for name in header.names if name]
    is_title = len(names) == 1 and names[0] in _TITLES
    return len(header.positions) if "text" in header.positions and not is_title else 0


def _read_table(
    table: Iterable[Sequence[Any]],
    source: str,
    default_id: str,
    options: ReadOptions,
    *,
    has_separators: bool = False,
) -> Parsed:
    table = iter(table)
    top = list(islice(table, _HEADER_SEARCH_ROWS))
    index, header = _find_header(top, options.columns)
    header.check(f"{source}, row {index + 1}")
    is_ours = "cause_probabilities" in header.names

    def rows() -> Iterator[Row]:
        for number, raw in enumerate(chain(top[index + 1 :], table), index + 2):
            row = [cell.strip() if isinstance(cell, str) else cell for cell in raw]
            place = f"{source}, row {number}"
            if has_separators and any(row[len(header.names) :]):
                raise M3hgError(
                    f"{place}: there are {len(row)} cells but {len(header.names)} columns. "
                    "Put quotes around text that holds the separator."
                )
            is_rule = number == index + 2 and _MARKDOWN_RULE.fullmatch("".join(map(str, row)))
            if row == header.names or is_rule:  # joined files repeat their header
                continue
            if is_ours:
                row = [_FORMULA_GUARD.sub("", c) if isinstance(c, str) else c for c in row]
            yield (
                without_result_columns(header.row(place, row))
                if is_ours
                else header.row(place, row)
            )

    conversations = build_conversations(
        helpdesk.as_turns(rows(), options), source, default_id, options
    )
    used = ", ".join(f"{field}={header.names[at]}" for field, at in header.positions.items())
    return Parsed(MELD if header.is_meld else f"a table, with {used}", conversations)
