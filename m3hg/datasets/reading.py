"""Reading whatever the user points at."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets import folders
from m3hg.datasets.corpora import semeval
from m3hg.datasets.formats import read_file
from m3hg.datasets.media.clips import attach_media
from m3hg.datasets.media.files import is_media, media_in
from m3hg.datasets.transcripts.columns import Columns, Header
from m3hg.datasets.transcripts.records import turn_rows
from m3hg.datasets.transcripts.rows import Row, build_conversations, with_unique_ids
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor


def read(
    path: str | Path,
    *,
    media: str | Path | None = None,
    columns: Columns | None = None,
    offset: float = 0.0,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """Read a transcript, a corpus's file or folder, a conversation folder or a folder of them.

    `media` is a folder or one recording. `columns` maps our field names to the file's own.
    `offset` is the seconds to add to each timestamp to reach the same moment in the recording.
    """
    path = existing(path)
    with plain_errors():
        if path.is_dir():
            sources = folders.read_folder(path, columns, monitor)
        else:
            if is_media(path):
                path, media = _transcript_of(path, columns, monitor), media or path
            sources = [folders.Source(path.stem, path, None, read_file(path, columns, monitor))]
        return with_media(sources, media, offset, monitor)


def from_turns(
    turns: Any, id: int | str = 1, *, columns: Columns | None = None, monitor: Monitor = SILENT
) -> list[Conversation]:
    """Conversations from (speaker, text) pairs, strings or dicts, or from a pandas DataFrame."""
    if hasattr(turns, "itertuples"):
        source, header = "the DataFrame", Header(list(turns.columns), columns)
        header.check(source)
        table = turns.astype(object).where(turns.notna(), None).itertuples(name=None)
        rows: Any = (Row(f"{source}, row {label}", header.pick(row)) for label, *row in table)
    elif isinstance(turns, str | bytes | dict) or not hasattr(turns, "__iter__"):
        raise M3hgError(
            f"A {type(turns).__name__} is not a list of turns. Give a list of (speaker, text) "
            "pairs, strings or dicts, or a DataFrame."
        )
    else:
        source = "the list"
        rows = turn_rows(list(turns), source, columns)
    conversations = build_conversations(rows, source, id, monitor)
    mentions_media = any(u.clip for conversation in conversations for u in conversation.utterances)
    if mentions_media:
        attach_media(conversations, Path.cwd() / source, monitor=monitor)
    return conversations


def join_spans(
    conversations: list[Conversation], path: str | Path, monitor: Monitor = SILENT
) -> list[Conversation]:
    """Copies of the conversations with the spans of a SemEval subtask 1 file on their triplets.

    No pair is added or lost; one with several spans is repeated.
    """
    return semeval.with_spans(conversations, read(path, monitor=monitor), Path(path), monitor)


def find_recording(path: str | Path) -> Path | None:
    """The recording to transcribe, if `path` is one, or a folder of one, with no transcript."""
    path = _absolute(path)
    with plain_errors():
        if path.is_dir():
            recordings = media_in(path)
            if len(recordings) == 1 and not folders.has_transcript(path):
                return recordings[0]
        elif path.is_file() and is_media(path) and not folders.transcripts_of(path):
            return path
    return None


def with_media(
    sources: list[folders.Source], media: str | Path | None, offset: float, monitor: Monitor
) -> list[Conversation]:
    """The sources' conversations as one list, with their clips."""
    if not math.isfinite(offset):
        raise M3hgError(f"--offset: {offset} is not a time. Give a number of seconds.")
    everything = [conversation for source in sources for conversation in source.conversations]
    if media is not None:
        first = sources[0].transcript
        attach_media(everything, first, media=existing(media), offset=offset, monitor=monitor)
    elif len({source.folder for source in sources}) == 1:
        first, folder = sources[0].transcript, sources[0].folder
        attach_media(everything, first, folder=folder, offset=offset, monitor=monitor)
    else:
        for s in sources:
            attach_media(
                s.conversations, s.transcript, folder=s.folder, offset=offset, monitor=monitor
            )
    return with_unique_ids((source.label, source.conversations) for source in sources)


def existing(path: str | Path) -> Path:
    """The absolute path of something that is there."""
    found = _absolute(path)
    with plain_errors():
        if path == "" or not found.exists():
            raise M3hgError(f"{path}: there is no such file or folder. Check the path.")
    return found


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the system's refusal to open something into one message."""
    try:
        yield
    except OSError as error:
        raise M3hgError(
            f"{error.filename}: it cannot be read ({error.strerror}). "
            "Check its name and permissions."
        ) from None


def _absolute(path: str | Path) -> Path:
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def _transcript_of(recording: Path, columns: Columns | None, monitor: Monitor) -> Path:
    if transcripts := folders.transcripts_of(recording):
        return folders.choose(transcripts, columns, monitor)
    raise M3hgError(
        f"{recording}: the recording has no transcript. Put one beside it as "
        f"{recording.stem}.csv or {recording.stem}.srt, or run `m3hg predict` to transcribe it."
    )
