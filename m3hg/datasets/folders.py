"""Finding the transcripts in a folder: one conversation's, a corpus's, or many folders' worth."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from m3hg.conversation import SPLITS, Conversation
from m3hg.datasets.corpora import download, semeval
from m3hg.datasets.formats import (
    LINGUISTS_READERS,
    TRANSCRIPT_SUFFIXES,
    WORKBOOK_SUFFIXES,
    Transcript,
    read_file,
)
from m3hg.datasets.transcripts import cells, exports
from m3hg.datasets.transcripts.columns import NoTranscriptError
from m3hg.datasets.transcripts.limits import NO_WORDS, EmptyError
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.results import RESULT_SHEETS
from m3hg.datasets.transcripts.workbooks import sheet_titles
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT

_DEPTH = 3  # corpus/split/series/conversation
_PAPERWORK = re.compile(r"[.~]|readme|licen[cs]e|requirements", re.IGNORECASE)
_RESULT = re.compile(
    rb'"emotion_probability":\s*\d'  # predict's JSON
    rb"|\A[^\n{\[]*emotion_probability"  # its CSV
    rb"|\AConversation .*\n(?:.*\n){0,3} *# +(?:Speaker|Text|Words)\b"  # its table
    rb'|\A\W*theme,text,conversation,|\A\[\s*\{\s*"name":.*\s*"turns": \d'  # themes
)
# A submission that we wrote, or an input that happens to be indented like one.
_SUBMISSION = re.compile(rb'(?s)\A\[\n  \{\n    "conversation_ID": .*"emotion": ')
_HEAD_BYTES = 200_000
_PART_OF_A_CHAT = re.compile(r"(?:\d{4}-\d\d-\d\d|message_\d+)\.json")  # Slack's, Messenger's


def transcripts_in(folder: Path, *, results: bool = False) -> list[Path]:
    """The files in a folder that may be transcripts, without m3hg's results unless asked."""
    return [
        file
        for file in sorted(folder.iterdir())
        if _is_candidate(file) and (results or not _is_result(file))
    ]


def transcripts_of(recording: Path) -> list[Path]:
    """The transcripts beside a recording that share its stem, as `talk.srt` or `talk.en.srt` do."""
    return [
        file
        for file in sorted(recording.parent.iterdir())
        if re.fullmatch(rf"{re.escape(recording.stem)}(\.[a-z]{{2,3}}(-\w+)?)?", file.stem, re.I)
        and _is_candidate(file)
        and not _is_result(file)
    ]


def choose(files: list[Path], options: ReadOptions) -> Path:
    """The one transcript among notes, settings and exports."""
    if len(files) == 1:
        return files[0]
    spoken = [file for file in files if holds_turns(file, options)] or files[:1]
    likely = [file for file in spoken if not _opens_with(file, _SUBMISSION)] or spoken
    likely = [file for file in likely if file.stem.lower() == "transcript"] or likely
    for second_best in ([".txt"], LINGUISTS_READERS):  # these often lie beside a table
        likely = [file for file in likely if file.suffix.lower() not in second_best] or likely
    if len(likely) > 1:
        raise M3hgError(
            f"{likely[0].parent}: there are {len(likely)} transcripts ({_listed(likely)}). "
            "Give the path of one, or put each in a folder of its own."
        )
    if others := [file for file in spoken if file != likely[0]]:
        options.monitor.notice(f"Reading {likely[0]}, and not {_listed(others)}.")
    return likely[0]


def holds_turns(file: Path, options: ReadOptions) -> bool:
    """Whether a file is meant as a transcript, even a faulty one."""
    try:
        read_file(file, replace(options, monitor=SILENT))
    except M3hgError as error:
        return not isinstance(error, NoTranscriptError) and file.stat().st_size > 0
    return True


def is_transcript(file: Path) -> bool:
    """Whether `file` holds somebody's turns, and is not a result of ours."""
    if not _is_candidate(file) or _is_result(file) or _opens_with(file, _SUBMISSION):
        return False
    return holds_turns(file, ReadOptions())


def read_corpus_files(
    folder: Path, options: ReadOptions, *, lone_split: bool = False
) -> list[Transcript]:
    """The files named for splits, if any. A lone `test.csv` is not one, unless `lone_split`."""
    files = transcripts_in(folder)
    if official := [file for file in files if semeval.OFFICIAL_FILE.fullmatch(file.name)]:
        return _read_semeval(official, options)
    splits = {cells.split_in(file.stem) for file in files} - {None}
    if splits and (lone_split or len(splits) > 1 or any("_data_pair" in f.name for f in files)):
        return _read_splits(files, options)
    return []


def read_folder(folder: Path, options: ReadOptions) -> list[Transcript]:
    """The conversations of a corpus, of a conversation folder, or of a folder of those."""
    if corpus := read_corpus_files(folder, options):
        return corpus
    files = transcripts_in(folder)
    parts = [file for file in files if _PART_OF_A_CHAT.fullmatch(file.name)]
    if parts and (chat := exports.parse_parts(parts, options)):
        for conversation in chat.conversations:
            conversation.file = parts[0]
        return [Transcript(parts[0], *chat, folder.name)]
    nested = [sub for sub in _subfolders(folder) if has_transcript(sub, options)]
    likely = (f for f in files if f.suffix.lower() != ".txt" and not _opens_with(f, _SUBMISSION))
    if nested and not any(holds_turns(file, options) for file in likely):
        if files:
            options.monitor.notice(f"Reading the folders in {folder}, and not {_listed(files)}.")
        return _read_subfolders(folder, nested, options)
    if not (files := files or transcripts_in(folder, results=True)):
        raise M3hgError(
            f"{folder}: there is no transcript in this folder. Add a table with `speaker` and "
            f"`text` columns, or another transcript ({', '.join(TRANSCRIPT_SUFFIXES)})."
        )
    file = choose(files, options)
    if nested:
        options.monitor.notice(f"Reading {file}, and not the folders {_listed(nested)}.")
    transcript = replace(read_file(file, options), label=folder.name, folder=folder)
    first, *others = transcript.conversations
    if first.id == file.stem and not others:
        first.id = folder.name
    return [transcript]


def _read_subfolders(folder: Path, nested: list[Path], options: ReadOptions) -> list[Transcript]:
    if passed_over := sorted(set(_subfolders(folder)) - set(nested)):
        options.monitor.notice(f"{folder}: there is no transcript in {_listed(passed_over)}.")
    transcripts = []
    for done, subfolder in enumerate(nested, 1):
        is_split = subfolder.name.isalpha() and cells.split_in(subfolder.name)
        for transcript in _read_one_of_many(subfolder, options):
            if transcript.label != subfolder.name:
                transcript.label = f"{subfolder.name}/{transcript.label}"
            for conversation in transcript.conversations if len(nested) > 1 and is_split else []:
                conversation.split = conversation.split or cells.split_in(subfolder.name)
            transcripts.append(transcript)
        options.monitor.progress("Reading", done, len(nested))
    return transcripts


def _read_one_of_many(folder: Path, options: ReadOptions) -> list[Transcript]:
    try:
        return read_folder(folder, options)
    except EmptyError:
        if not options.keep_going:
            raise
        file = next(iter(transcripts_in(folder)), folder)
        empty = Conversation(folder.name, [], problem=NO_WORDS, file=file)
        return [Transcript(file, "an empty file", [empty], folder.name)]


def _read_splits(files: list[Path], options: ReadOptions) -> list[Transcript]:
    by_split = defaultdict(list)
    for file in files:
        by_split[cells.split_in(file.stem)].append(file)
    if others := [file for file in by_split[None] if file.name != download.MELD_MAP.name]:
        options.monitor.notice(
            f"{files[0].parent}: not reading {_listed(others)}, named for no split."
        )
    transcripts = []
    for split in filter(by_split.get, SPLITS):
        transcript = read_file(choose(by_split[split], options), options)
        for conversation in transcript.conversations:
            conversation.split = split
        transcripts.append(replace(transcript, label=split, folder=files[0].parent))
    return transcripts


def _read_semeval(files: list[Path], options: ReadOptions) -> list[Transcript]:
    """Both subtasks hold the same conversations: 1 has the spans, 2 the clips and every pair."""
    transcripts = []
    for part, label in (("train", "train"), ("test", semeval.EVALUATION)):
        paths = [file for file in files if part in file.name.lower()]
        if not paths:
            continue
        transcript = read_file(paths[-1], options)
        conversations = transcript.conversations
        if len(paths) > 1:
            subtask_1 = read_file(paths[0], options).conversations
            if any(conversation.triplets for conversation in conversations):
                conversations = semeval.with_spans(
                    conversations, subtask_1, paths[0], options.monitor
                )
            elif any(conversation.triplets for conversation in subtask_1):
                conversations = subtask_1
            known = {conversation.id for conversation in conversations}
            conversations += [c for c in subtask_1 if c.id not in known]
        transcripts.append(
            replace(transcript, conversations=conversations, label=label, folder=files[0].parent)
        )
    return transcripts


def _is_candidate(file: Path) -> bool:
    is_wanted = file.suffix.lower() in TRANSCRIPT_SUFFIXES and not _PAPERWORK.match(file.name)
    return is_wanted and file.is_file()


def _is_result(file: Path) -> bool:
    """Whether m3hg wrote a file."""
    if file.suffix.lower() in WORKBOOK_SUFFIXES:
        return sheet_titles(file) == list(RESULT_SHEETS)
    return _opens_with(file, _RESULT)


def _opens_with(file: Path, pattern: re.Pattern[bytes]) -> bool:
    with file.open("rb") as opened:
        return pattern.search(opened.read(_HEAD_BYTES)) is not None


def _subfolders(folder: Path) -> list[Path]:
    """In the order that a person would list them: 2 before 10."""
    subfolders = (sub for sub in folder.iterdir() if sub.is_dir() and sub.name[0] not in "._")
    return sorted(subfolders, key=lambda sub: re.sub(r"\d+", lambda n: n[0].zfill(20), sub.name))


def has_transcript(folder: Path, options: ReadOptions, depth: int = _DEPTH) -> bool:
    """Whether there is a transcript in or under a folder."""
    # A table with unknown columns still counts, so that it is refused and not passed over.
    if any(f.suffix != ".json" or holds_turns(f, options) for f in transcripts_in(folder)):
        return True
    return depth > 1 and any(has_transcript(s, options, depth - 1) for s in _subfolders(folder))


def _listed(paths: list[Path]) -> str:
    return ", ".join(path.name for path in paths[:4]) + (", …" if len(paths) > 4 else "")
