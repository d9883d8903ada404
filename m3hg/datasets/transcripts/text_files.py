"""Opening a file of text, JSON or Word paragraphs."""

import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import webencodings

from m3hg.datasets.transcripts.limits import EmptyError, check_file_size
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

_SPACE = re.compile(r"\s*")
_LEGACY_ENCODINGS = ["cp1252", "gb18030"]  # what Windows saves, in the languages that we serve
_SIGN_OF_DAMAGE = re.compile("[\x1b\x80-\x9f]|[ÂÃâðä-é][^\0-\x7f]")
_CODE_FENCE = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.DOTALL)  # as chatbots give a file
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_SPACING = {f"{_WORD}p": "\n", f"{_WORD}br": "\n", f"{_WORD}cr": "\n", f"{_WORD}tab": "\t"}


def read_text(path: Path, monitor: Monitor = SILENT) -> str:
    """The file's text, with Unix line ends."""
    check_file_size(path.stat().st_size, path)
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        text = _legacy_text(path, error, monitor)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise M3hgError(
            f"{path}, line {line}: a NUL byte shows that this is not UTF-8 text. "
            "Save the file as UTF-8, without control characters."
        )
    if not text.strip():
        raise EmptyError(f"{path}: the file is empty. Save or export it again.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return fenced[1] if (fenced := _CODE_FENCE.fullmatch(text)) else text


def _legacy_text(path: Path, error: UnicodeDecodeError, monitor: Monitor) -> str:
    from charset_normalizer import from_path

    if (best := from_path(path, cp_isolation=_LEGACY_ENCODINGS).best()) is None:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise M3hgError(
            f"{path}, line {line}: this is not UTF-8 text. "
            'Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None
    monitor.notice(
        f"{path} is not UTF-8, so it is read as {best.encoding}. "
        "If letters come out wrong, save it as UTF-8."
    )
    return str(best)


def mended(text: str) -> str:
    """Text without a terminal's colour codes, or the garbling of an earlier wrong decoding."""
    if not _SIGN_OF_DAMAGE.search(text):
        return text
    from ftfy import fix_encoding, fixes

    return "\n".join(
        fix_encoding(fixes.remove_terminal_escapes(line)) if _SIGN_OF_DAMAGE.search(line) else line
        for line in text.split("\n")
    )


def read_word_document(path: Path) -> str:
    """The lines of a .docx file, in which Teams, Meet and Otter give their transcripts."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_file_size(archive.getinfo("word/document.xml").file_size, path)
            body = ElementTree.fromstring(archive.read("word/document.xml"))
    except (zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError) as error:
        raise M3hgError(
            f"{path}: this is not a readable Word document ({error}). Save it as plain text."
        ) from None
    for properties in body.iter(f"{_WORD}pPr"):
        properties.clear()  # its tabs are stops on the ruler
    return "".join(
        (part.text or "") if part.tag == f"{_WORD}t" else _WORD_SPACING.get(part.tag, "")
        for part in body.iter()
    ).removeprefix("\n")


def read_document(path: Path, monitor: Monitor = SILENT) -> list[Any] | dict[str, Any]:
    """A JSON file's list or object, or a list of the lines of a JSON Lines file."""
    values = list(_values(read_text(path, monitor), path))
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
        except RecursionError, ValueError:
            raise M3hgError(
                f"{path}: the JSON is nested too deeply or holds too long a number. "
                "Give a plain list of records."
            ) from None
        yield value
