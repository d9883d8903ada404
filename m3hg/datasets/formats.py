"""Choosing the reader for one file."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.corpora import download, ecf, mecad, meld, semeval
from m3hg.datasets.transcripts import (
    cells,
    exports,
    linguistics,
    records,
    script,
    subtitles,
    tables,
)
from m3hg.datasets.transcripts.conversations import Parsed
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.text_files import (
    mended,
    read_document,
    read_text,
    read_word_document,
)
from m3hg.errors import M3hgError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".json3")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
LINGUISTS_READERS = {
    ".cha": linguistics.parse_chat,
    ".eaf": linguistics.parse_elan,
    ".textgrid": linguistics.parse_textgrid,
}
_TEXT_READERS = {
    **dict.fromkeys((".csv", ".tsv"), tables.parse_delimited),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa", ".sbv"), subtitles.parse),
    **LINGUISTS_READERS,
}
TRANSCRIPT_SUFFIXES = (*_TEXT_READERS, *WORKBOOK_SUFFIXES, *JSON_SUFFIXES, ".txt")
_NOTES_SUFFIXES = (".docx", ".md", ".log")  # read when named, but in a folder they are notes
_SUBTITLE_OPENING = re.compile(r"\s*(?:WEBVTT|\d+\s+\d+:[\d:,.]+ *-->)")


@dataclass
class Transcript:
    """A file that has been read."""

    path: Path
    layout: str
    conversations: list[Conversation]
    label: str  # tells its conversations from another file's that have the same ids
    folder: Path | None = None  # where its media may be


def read_file(path: Path, options: ReadOptions) -> Transcript:
    """The conversations in a file, with clips only as the file mentions them."""
    layout, conversations = _parse(path, options)
    if layout == tables.MELD:
        meld.name_turns(conversations, cells.split_in(path.stem))
    for conversation in conversations:
        conversation.file = path
    return Transcript(path, layout, with_own_ids(conversations, path), path.stem)


def parse_document(document: Any, path: Path, name: int | str, options: ReadOptions) -> Parsed:
    """Read what a JSON file holds. A lone conversation with no id of its own is called `name`."""
    if mecad.is_layout(document):
        conversations = mecad.parse(document, path, options, published=download.is_published(path))
        return Parsed(mecad.LAYOUT, conversations)
    if semeval.is_layout(listed := [document] if isinstance(document, dict) else document):
        return Parsed("SemEval's JSON", semeval.parse(listed, path, options))
    export = None if options.columns.get("text") else exports.parse(document, path, name, options)
    return export or Parsed("JSON records", records.parse(document, str(path), name, options))


def with_own_ids(conversations: list[Conversation], source: Path) -> list[Conversation]:
    """Refuse conversations that could not be told apart."""
    for id_, count in Counter(str(c.id) for c in conversations).most_common(1):
        if count > 1:
            raise M3hgError(
                f"{source}: {count} conversations have the id {id_}. Give each its own."
            )
    return conversations


def _parse(path: Path, options: ReadOptions) -> Parsed:
    suffix = path.suffix.lower()
    if suffix not in (*TRANSCRIPT_SUFFIXES, *_NOTES_SUFFIXES):
        remedy = "Unpack it, or save it" if suffix == ".zip" else "Save it"
        raise M3hgError(
            f"{path}: this kind of file cannot be read as a transcript. "
            f"{remedy} as one of {', '.join((*TRANSCRIPT_SUFFIXES, *_NOTES_SUFFIXES))}."
        )
    if suffix in WORKBOOK_SUFFIXES:
        return tables.read_workbook(path, options)
    if suffix in JSON_SUFFIXES:
        return parse_document(read_document(path, options.monitor), path, path.stem, options)

    text = read_word_document(path) if suffix == ".docx" else read_text(path, options.monitor)
    if suffix == ".txt" and ecf.is_text_layout(text):
        return Parsed("ECF's text", ecf.parse(text, path, options))
    text = mended(text)
    if suffix in _TEXT_READERS:
        return _TEXT_READERS[suffix](text, path, options)
    if _SUBTITLE_OPENING.match(text):
        return subtitles.parse(text, path, options)
    if len(tables.find_layout(text, options.columns)[1].positions) > 1:  # Excel saves .txt too
        return tables.parse_delimited(text, path, options)
    return script.parse(text, path, options)
