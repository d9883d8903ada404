"""What `m3hg info` finds, for the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table

from m3hg.report.terminal import number_table, plain, readable


def _is_nested(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(isinstance(item, Mapping) for item in value)
    return isinstance(value, Mapping) and bool(value)


def _flattened(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        nested = isinstance(value, Mapping)
        flat |= _flattened(value, f"{prefix}{key}: ") if nested else {f"{prefix}{key}": value}
    return flat


def _as_table(facts: Mapping[Any, Any]) -> Table | None:
    """Several records of much the same numbers, such as a corpus's splits, go side by side."""
    if len(facts) < 2 or not all(isinstance(record, Mapping) for record in facts.values()):
        return None
    records = {name: _flattened(record) for name, record in facts.items()}
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    if not all(
        2 * len(record) > len(keys)
        and all(isinstance(v, int | float | None) for v in record.values())
        for record in records.values()
    ):
        return None
    if len(keys) <= 4:
        rows = (
            [name, *(readable(record.get(k)) for k in keys)] for name, record in records.items()
        )
        return number_table(["", *keys], rows)
    if len(records) <= 5:
        rows = ([k, *(readable(record.get(k)) for record in records.values())] for k in keys)
        return number_table(["", *records], rows)
    return None


def _as_rows(records: Any) -> Table | None:
    """A list of records with the same few plain values, such as the first turns, a line each."""
    if isinstance(records, Mapping) or not all(
        isinstance(record, Mapping) and list(record) == list(records[0]) for record in records
    ):
        return None
    is_flat = not any(_is_nested(value) for record in records for value in record.values())
    if not (is_flat and 1 < len(records[0]) <= 4):
        return None
    table = Table(box=None, header_style="dim", pad_edge=False)
    for key in records[0]:
        table.add_column(plain(key), overflow="fold")
    for record in records:
        table.add_row(*(plain(readable(value)) for value in record.values()))
    return table


def facts_view(facts: Mapping[Any, Any]) -> RenderableType:
    """Any nested JSON-ready mapping: its plain values first, then a section for each other."""
    if table := _as_table(facts):
        return table
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", overflow="fold")
    grid.add_column(overflow="fold")
    sections: list[RenderableType] = []
    for key, value in facts.items():
        if _is_nested(value):
            inner = value if isinstance(value, Mapping) else dict(enumerate(value, 1))
            sections += [
                plain(key, "bold"),
                Padding.indent(_as_rows(value) or facts_view(inner), 2),
            ]
        else:
            grid.add_row(plain(key), plain(readable(value)))
    return Group(*([grid] if grid.rows else []), *sections)
