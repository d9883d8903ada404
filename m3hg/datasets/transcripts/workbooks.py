"""The cells of an Excel workbook, as the person who typed them meant them."""

import datetime
import re
import warnings
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from m3hg.datasets.transcripts.limits import check_file_size
from m3hg.errors import M3hgError

_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_\n?")  # such as _x000D_, half of a line break


def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    """The rows of each visible sheet, by its title."""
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
                    sheets[sheet.title] = [list(map(_value, row)) for row in sheet.iter_rows()]
            return sheets
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise M3hgError(
            f"{path}: this is not a readable Excel workbook ({error}). "
            "Save it again as .xlsx, without a password, or as CSV."
        ) from None


def sheet_titles(path: Path) -> list[str]:
    """The titles, without reading any cell. A damaged workbook has none."""
    with suppress(zipfile.BadZipFile, KeyError, zlib.error), zipfile.ZipFile(path) as archive:
        listing = archive.open("xl/workbook.xml").read(100_000).decode(errors="replace")
        return re.findall(r'<sheet [^>]*?name="([^"]*)"', listing)
    return []


def _value(cell: Any) -> Any:
    """Excel takes a typed 1:23 for hours and minutes. Such a cell is given back as it was typed."""
    match cell.value:
        case str(text):
            return _ESCAPED_CONTROL.sub("\n", text)
        case datetime.time() as time if "AM/PM" in cell.number_format.upper():
            return f"{time:%I:%M:%S} {'PM' if time.hour >= 12 else 'AM'}"
        case datetime.time(second=0) as time if "s" not in cell.number_format.lower():
            return f"{time.hour}:{time.minute:02}"
        case datetime.timedelta() as length if length.seconds % 60 == 0 and (
            length.days or "s" not in cell.number_format.lower()  # from 24:00, it shows 24:00:00
        ):
            return "{}:{:02}".format(*divmod(round(length.total_seconds()) // 60, 60))
    return cell.value
