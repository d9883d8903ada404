"""Opening a file of text, or of JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import webencodings

from m3hg.datasets.transcripts.limits import check_file_size
from m3hg.errors import M3hgError

_SPACE = re.compile(r"\s*")


def read_text(path: Path) -> str:
    """The file's text, with Unix line ends. UTF-8, or UTF-16 with a byte-order mark."""
    check_file_size(path.stat().st_size, path)
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise M3hgError(
            f"{path}, line {line}: this is not UTF-8 text. "
            'Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise M3hgError(
            f"{path}, line {line}: a NUL byte shows that this is not UTF-8 text. "
            "Save the file as UTF-8, without control characters."
        )
    if not text.strip():
        raise M3hgError(f"{path}: the file is empty. Save or export it again.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_document(path: Path) -> list[Any] | dict[str, Any]:
    """A JSON file's list or object, or a list of the lines of a JSON Lines file."""
    values = list(_values(read_text(path), path))
    return values[0] if len(values) == 1 and isinstance(values[0], list | dict) else values


def _values(text: str, path: Path) -> Iterator[Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise M3hgError(f"{path}: the key {key!r} is given twice in one object. Rename one.")
        return record

    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise M3hgError(
                f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}, column "
                f"{error.colno}). Correct it there, or export the file again."
            ) from None
        except (RecursionError, ValueError):
            raise M3hgError(
                f"{path}: the JSON is nested too deeply or holds too long a number. "
                "Give a plain list of records."
            ) from None
        yield value
