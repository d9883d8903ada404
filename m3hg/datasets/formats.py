"""Choosing the reader for one file."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from m3hg.conversation import Conversation
from m3hg.datasets.corpora import ecf
from m3hg.datasets.transcripts import records, script, subtitles, tables
from m3hg.datasets.transcripts.columns import Columns
from m3hg.datasets.transcripts.text_files import read_text
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

DELIMITED_SUFFIXES = (".csv", ".tsv")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
TRANSCRIPT_SUFFIXES = (
    *DELIMITED_SUFFIXES,
    *tables.WORKBOOK_SUFFIXES,
    *JSON_SUFFIXES,
    *SUBTITLE_SUFFIXES,
    ".txt",
)
_SUBTITLE_OPENING = re.compile(r"\s*(?:WEBVTT|\d+\s+\d+:[\d:,.]+ *-->)")


def read_file(path: Path, columns: Columns | None, monitor: Monitor) -> list[Conversation]:
    """The conversations in a file, with clips only as the file mentions them."""
    conversations = _parse(path, columns, monitor)
    ((id_, count),) = Counter(str(conversation.id) for conversation in conversations).most_common(1)
    if count > 1:
        raise M3hgError(f"{path}: {count} conversations have the id {id_}. Give each its own.")
    for conversation in conversations:
        conversation.file = path
    return conversations


def _parse(path: Path, columns: Columns | None, monitor: Monitor) -> list[Conversation]:
    suffix = path.suffix.lower()
    if suffix in DELIMITED_SUFFIXES:
        return tables.read_delimited(path, columns, monitor)
    if suffix in tables.WORKBOOK_SUFFIXES:
        return tables.read_workbook(path, columns, monitor)
    if suffix in JSON_SUFFIXES:
        return records.read_json(path, columns, monitor)
    if suffix in SUBTITLE_SUFFIXES:
        return subtitles.read_subtitles(path, monitor)
    if suffix != ".txt":
        raise M3hgError(
            f"{path}: this kind of file cannot be read as a transcript. "
            f"Save it as one of {', '.join(TRANSCRIPT_SUFFIXES)}."
        )

    text = read_text(path)
    if ecf.is_text_layout(text):
        return ecf.parse(text, path, monitor)
    if _SUBTITLE_OPENING.match(text):
        return subtitles.read_subtitles(path, monitor)
    if len(tables.find_layout(text, columns)[1].positions) > 1:  # Excel saves tables as .txt too
        return tables.read_delimited(path, columns, monitor)
    return script.parse(text, path, monitor)
