"""Linguists' transcripts: TalkBank's CHAT, ELAN and Praat's TextGrid."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from m3hg.datasets.transcripts.conversations import Parsed, build_conversations
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.recognisers import Speech, joined
from m3hg.datasets.transcripts.rows import Row
from m3hg.errors import M3hgError

_CHAT_TURN = re.compile(r"^\*([^:\s]+):(.*(?:\n[\t ].*)*)", re.MULTILINE)
_CHAT_TIMES = re.compile("[\x15•][^\x15•]*?(\\d+)_(\\d+)[\x15•]")
_CHAT_CODES = re.compile(
    r"\[[^\[\]]*\]|\([\d:.]+\)|&[=+*]\S+|(?<!\S)0\S*"  # comments, pauses, events, unsaid words
    r"|&[-~]?|\+[/.\"<^,+!]*(?=[.?!]|\s)|@[\w:$]+|(?<=\w):+|[<>()‡„⌈⌉⌊⌋↑↓]"  # marks on words
)
_NOT_SPEECH = re.compile(r"(?<![a-z])(?:phon|syllab|gloss|transl|comment|note|gesture|gaze)", re.I)


def parse_chat(text: str, path: Path, options: ReadOptions) -> Parsed:
    """The main lines, without their codes. Dependent tiers and headers are passed over."""
    turns = []
    for speaker, line in _CHAT_TURN.findall(text):
        times = [int(time) / 1000 for pair in _CHAT_TIMES.findall(line) for time in pair]
        words = _CHAT_CODES.sub("", _CHAT_TIMES.sub("", line)).replace("_", " ")
        if any(map(str.isalnum, words)):
            turns.append(Speech(speaker, " ".join(words.split()), *times[:1], *times[-1:]))
    return _parsed("CHAT", turns, path, options)


def parse_elan(text: str, path: Path, options: ReadOptions) -> Parsed:
    """Each top tier is a speaker. Those below it hold translations and analyses."""
    try:
        document = ElementTree.fromstring(text.lstrip())
        seconds = {
            slot.get("TIME_SLOT_ID"): int(value) / 1000
            for slot in document.iter("TIME_SLOT")
            if (value := slot.get("TIME_VALUE"))
        }
    except (ElementTree.ParseError, ValueError) as error:
        raise M3hgError(f"{path}: this is not ELAN's XML ({error}). Save it again.") from None
    # A top tier may only mark the segments, and leave their words to the first tier below it.
    words_below: dict[str | None, str] = {}
    for note in document.iter("REF_ANNOTATION"):
        words_below.setdefault(note.get("ANNOTATION_REF"), note.findtext("ANNOTATION_VALUE", ""))
    tiers = {}
    for tier in (tier for tier in document.iter("TIER") if not tier.get("PARENT_REF")):
        name = tier.get("TIER_ID", "")
        tiers[name] = [
            Speech(
                tier.get("PARTICIPANT") or name.rpartition("@")[2],
                ("" if name.startswith("ref") else note.findtext("ANNOTATION_VALUE"))
                or words_below.get(note.get("ANNOTATION_ID"), ""),
                seconds.get(note.get("TIME_SLOT_REF1")),
                seconds.get(note.get("TIME_SLOT_REF2")),
            )
            for note in tier.iter("ALIGNABLE_ANNOTATION")
        ]
    return _parsed("ELAN", _in_order(tiers, path, options), path, options)


def parse_textgrid(text: str, path: Path, options: ReadOptions) -> Parsed:
    """Each interval tier is a speaker."""
    from praatio.utilities import errors, textgrid_io

    try:
        tiers = {
            tier["name"]: list(_intervals(tier["name"], tier["entries"]))
            for tier in textgrid_io.parseTextgridStr(text)["tiers"]
            if tier["class"] == "IntervalTier"
        }
    except errors.PraatioException, LookupError, TypeError, ValueError:
        raise M3hgError(
            f"{path}: this is not a readable TextGrid. In Praat, save it as a text file."
        ) from None
    return _parsed("Praat TextGrid", _in_order(tiers, path, options), path, options)


def _intervals(tier: str, entries: Iterable[tuple[str, str, str]]) -> Iterator[Speech]:
    """Forced aligners write a word an interval, in tiers called `words` or `Ann - words`."""
    speaker = re.sub(r"(?:^|\W+)words?$", "", tier)
    turns = (Speech(speaker, text, float(start), float(end)) for start, end, text in entries)
    return turns if speaker == tier else joined(turns)


def _in_order(tiers: dict[str, list[Speech]], path: Path, options: ReadOptions) -> list[Speech]:
    if left_out := [name for name in tiers if _NOT_SPEECH.search(name)]:
        options.monitor.notice(
            f"{path}: these tiers are not read as speech: {', '.join(left_out)}."
        )
    turns = (turn for name in tiers if name not in left_out for turn in tiers[name])
    return sorted((turn for turn in turns if turn.text.strip()), key=lambda turn: turn.start or 0)


def _parsed(layout: str, turns: list[Speech], path: Path, options: ReadOptions) -> Parsed:
    rows = (Row(f"{path}, turn {n}", turn._asdict()) for n, turn in enumerate(turns, 1))
    return Parsed(layout, build_conversations(rows, str(path), path.stem, options))
