"""Rows as CSV or as an Excel workbook, in which no text can start a formula."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from m3hg.errors import M3hgError
from m3hg.utils.printable import printable

Cells = Mapping[str, object]

BYTE_ORDER_MARK = "\ufeff"  # Excel needs it to read UTF-8
EXCEL_ROWS = 1_048_576
_WIDTHS = {"text": 60, "cause_text": 50, "note": 24}  # in characters


def _flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _csv_cell(value: object) -> object:
    if not isinstance(value := _flat(value), str):
        return value
    text = printable(value)
    # NFKC, because Chinese and Japanese spreadsheets take a full-width ＝ for a formula too.
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return "'" + text if first in ("=", "+", "-", "@") else text


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_csv_cell, row) for row in rows)
    return buffer.getvalue()


def sheet(columns: Sequence[str], rows: Iterable[Cells]) -> str:
    """A whole CSV file."""
    text = csv_lines([columns, *(map(row.get, columns) for row in rows)])
    return text if text.isascii() else BYTE_ORDER_MARK + text


class Workbook:
    """Sheets with these titles and columns. Rows wait on disk, so memory stays flat."""

    def __init__(self, sheets: Mapping[str, Sequence[str]]) -> None:
        import openpyxl
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        self._book, self._columns = openpyxl.Workbook(write_only=True), sheets
        self._rows = dict.fromkeys(sheets, 1)
        for title, columns in sheets.items():
            page = self._book.create_sheet(title)
            page.freeze_panes = "A2"
            headings = [self._cell(title, name) for name in columns]
            for number, (name, heading) in enumerate(zip(columns, headings, strict=True), 1):
                width = _WIDTHS.get(name, max(12, len(name) + 4))
                page.column_dimensions[get_column_letter(number)].width = width
                heading.font = Font(bold=True)
            page.append(headings)

    def add(self, title: str, rows: Iterable[Cells]) -> None:
        for row in rows:
            self._rows[title] += 1
            if self._rows[title] > EXCEL_ROWS:
                raise M3hgError(f"Excel holds {EXCEL_ROWS:,} rows at most. Write a CSV instead.")
            values = (_flat(row.get(name)) for name in self._columns[title])
            cells = [self._cell(title, v) if isinstance(v, str) else v for v in values]
            self._book[title].append(cells)

    def save(self, file: IO[bytes]) -> None:
        from openpyxl.utils import get_column_letter

        for title, columns in self._columns.items():
            corner = f"{get_column_letter(len(columns))}{self._rows[title]}"
            self._book[title].auto_filter.ref = f"A1:{corner}"
        self._book.save(file)

    def _cell(self, title: str, text: str) -> Any:
        from openpyxl.cell import WriteOnlyCell

        # XML cannot hold the two non-characters.
        cell = WriteOnlyCell(self._book[title], re.sub("[\ufffe\uffff]", "\ufffd", printable(text)))
        cell.data_type = "s"  # openpyxl would take "=1+1" for a formula
        return cell
