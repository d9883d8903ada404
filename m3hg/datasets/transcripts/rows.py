"""A row: one turn as a file gives it. Every reader makes these, so all are checked alike."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from m3hg.datasets.transcripts import cells
from m3hg.errors import M3hgError

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON escapes can spell these; no file can store them
_ALSO_EXTRA = ("season", "episode")  # they only find media, and would reach no output otherwise


class CellError(M3hgError):
    """A cell that cannot be used as `field`."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


@dataclass
class Row:
    place: str  # for messages
    values: dict[str, Any]  # cells under our field names
    record: Mapping[str, Any] = field(default_factory=dict)  # all cells, under their own headings
    headings: Mapping[str, str] = field(default_factory=dict)  # of our fields

    def text(self, field: str) -> str:
        """The cell as text, empty if there is none."""
        if (value := self.values.get(field)) is None:
            return ""
        if isinstance(value, dict | list) or _NOT_TEXT.search(text := cells.as_text(value)):
            raise M3hgError(f"{self.place}: `{field}` is not plain text. Write it as a string.")
        return text

    def parse[T](self, field: str, parser: Callable[[Any], T]) -> T:
        """The cell's meaning, or a refusal that says where it is."""
        try:
            return parser(self.values.get(field))
        except ValueError as error:
            raise CellError(f"{self.place}: in `{field}`, {error}.", field) from None

    def extra(self) -> dict[str, Any] | None:
        """The cells that are read as no field."""
        used = {self.headings.get(field) for field in self.values if field not in _ALSO_EXTRA}
        return {k: cells.as_json(v) for k, v in self.record.items() if k not in used} or None


def about_rows(places: list[str], message: str) -> str:
    """One line about many rows: the first, and a count."""
    more = f" (and {len(places) - 1:,} more)" if len(places) > 1 else ""
    return f"{places[0]}{more}: {message}"
