"""Reading whatever the user points at."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets import folders
from m3hg.datasets.corpora import semeval
from m3hg.datasets.formats import Transcript, parse_document, read_file, with_own_ids
from m3hg.datasets.media.clips import attach_media
from m3hg.datasets.media.files import is_media, media_in
from m3hg.datasets.summary import preview, statistics
from m3hg.datasets.transcripts import tables
from m3hg.datasets.transcripts.conversations import with_unique_ids
from m3hg.datasets.transcripts.options import Columns, ReadOptions
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor


def read(
    path: str | Path,
    *,
    media: str | Path | None = None,
    columns: Columns | None = None,
    offset: float = 0.0,
    keep_going: bool = False,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """Read a transcript, a corpus's file or folder, a conversation folder or a folder of them.

    `media` is a folder or one recording. `columns` maps our field names to the file's own.
    `offset` is the seconds to add to each timestamp to reach the same moment in the recording.
    With `keep_going`, a conversation that is empty or over a limit is returned with its `problem`,
    and a column of labels that cannot be used is kept as `extra`.
    """
    return _read(path, media, offset, ReadOptions(columns or {}, monitor, keep_going))[1]


def describe(
    path: str | Path,
    *,
    media: str | Path | None = None,
    columns: Columns | None = None,
    offset: float = 0.0,
    monitor: Monitor = SILENT,
) -> dict[str, Any]:
    """How `predict` reads `path`, for a user to check before a long run, and its statistics."""
    options = ReadOptions(columns or {}, monitor, keep_going=True)
    transcripts, conversations = _read(path, media, offset, options)
    layouts = "; ".join(dict.fromkeys(transcript.layout for transcript in transcripts))
    return {"layout": layouts, **preview(conversations), **statistics(conversations)}


def from_turns(
    turns: Any,
    id: int | str = 1,
    *,
    columns: Columns | None = None,
    keep_going: bool = False,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """Conversations from (speaker, text) pairs, strings, a DataFrame, or what a JSON file holds."""
    options = ReadOptions(columns or {}, monitor, keep_going)
    if hasattr(turns, "itertuples"):
        source = Path("the DataFrame")
        conversations = tables.read_frame(turns, str(source), id, options)
    elif isinstance(turns, str | bytes) or not hasattr(turns, "__iter__"):
        raise M3hgError(
            f"A {type(turns).__name__} is not a list of turns. Give a list of (speaker, text) "
            "pairs, strings or dicts, or a DataFrame."
        )
    else:
        document = dict(turns) if isinstance(turns, Mapping) else list(turns)
        source = Path(f"the {type(document).__name__}")
        conversations = parse_document(document, source, id, options).conversations
    if any(u.clip for conversation in conversations for u in conversation.utterances):
        attach_media(conversations, source.absolute(), monitor=monitor)
    return with_own_ids(conversations, source)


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
            if len(recordings) == 1 and not folders.has_transcript(path, ReadOptions()):
                return recordings[0]
        elif path.is_file() and is_media(path) and not folders.transcripts_of(path):
            return path
    return None


def with_media(
    transcripts: list[Transcript], media: str | Path | None, offset: float, monitor: Monitor
) -> list[Conversation]:
    """The transcripts' conversations as one list, with their clips."""
    if not math.isfinite(offset):
        raise M3hgError(f"--offset: {offset} is not a time. Give a number of seconds.")
    found = None if media is None else existing(media)
    share_media = found is not None or len({t.folder for t in transcripts}) == 1
    for group in [transcripts] if share_media else [[t] for t in transcripts]:
        if spoken := [c for t in group for c in t.conversations if c.utterances]:
            path, folder = group[0].path, group[0].folder
            attach_media(spoken, path, folder=folder, media=found, offset=offset, monitor=monitor)
    return with_unique_ids((t.label, t.conversations) for t in transcripts)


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


def _read(
    path: str | Path, media: str | Path | None, offset: float, options: ReadOptions
) -> tuple[list[Transcript], list[Conversation]]:
    path = existing(path)
    with plain_errors():
        if path.is_dir():
            transcripts = folders.read_folder(path, options)
        elif is_media(path):
            transcripts, media = [read_file(_transcript_of(path, options), options)], media or path
        else:
            transcripts = [read_file(path, options)]
        return transcripts, with_media(transcripts, media, offset, options.monitor)


def _transcript_of(recording: Path, options: ReadOptions) -> Path:
    if transcripts := folders.transcripts_of(recording):
        return folders.choose(transcripts, options)
    raise M3hgError(
        f"{recording}: the recording has no transcript. Put one beside it as "
        f"{recording.stem}.csv or {recording.stem}.srt, or run `m3hg predict` to transcribe it."
    )
