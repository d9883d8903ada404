"""From subtitle cues to turns. A cue is a turn, or several where it changes speaker."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from m3hg.datasets.transcripts.asides import SOUND
from m3hg.datasets.transcripts.rows import Row, about_rows
from m3hg.datasets.transcripts.speakers import (
    Speaker,
    is_name,
    may_be_name,
    speakers_among,
    split_label,
)
from m3hg.monitor import Monitor
from m3hg.utils.words import HAN_CHARACTER

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(
    r"</?(?:[biucsv]|font|span|lang|ruby|rt|em|strong)(?:[\s.][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}"
    "|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w+;")
_NEW_SPEAKER = re.compile(r"(?:[-–—－](?![\d-])|>>+)\s*")
_SECOND_DASH = re.compile(
    r"(?:(?<=[.!?…\"\])\u3400-\u9fff]) |(?<=[。！？]) ?)(?=[-–—－](?![\d–—-]).)"
)
_NEW_SENTENCE = re.compile(r"(?<=[.!?]) | (?=>>)")
_END_OF_SENTENCE = re.compile(r"(?:(?<!\.\.)\.|[!?。！？])[\"'”’)\]]*$")
_LONGEST_BREATH = 3  # seconds between two cues of one sentence


@dataclass
class Cue:
    place: str
    start: float
    end: float
    text: str  # with its markup
    speaker: str = ""


class _Line(NamedTuple):
    speaker: str
    text: str


def rows_of(cues: list[Cue], monitor: Monitor) -> list[Row]:
    """The turns of cues that are in order of time."""
    lines = _without_rolling([list(_lines(cue)) for cue in cues])
    lines = _in_one_language(cues, _with_names_above(lines), monitor)
    labels = set(speakers_among(split_label(line.text)[0] for own in lines for line in own))
    rows = [row for cue, own in zip(cues, lines, strict=True) for row in _turns(cue, own, labels)]
    if sounds := [row.place for row in rows if SOUND.fullmatch(row.values["text"])]:
        monitor.notice(about_rows(sounds, "the cue only describes a sound, so it is left out."))
    rows = [row for row in rows if not SOUND.fullmatch(row.values["text"])]
    _take_labels(rows)
    for above, row in pairwise(rows):
        if not row.values["speaker"] and _goes_on(above, row):
            row.values["speaker"] = above.values["speaker"]
    return rows


def _lines(cue: Cue) -> Iterator[_Line]:
    pieces = [cue.speaker, *_VOICE.split(cue.text)]
    for speaker, marked_up in zip(pieces[::2], pieces[1::2], strict=True):
        for line in filter(None, map(_plain, re.split(r"\n|<br ?/?>", marked_up))):
            yield _Line(_plain(speaker), line)


def _plain(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", text))
    return " ".join(text.split())


def _without_rolling(cues: list[list[_Line]]) -> list[list[_Line]]:
    """Live captions scroll, so that each cue opens with the last lines of the one before."""
    pairs = list(pairwise([[], *cues]))
    repeated = [
        max(
            n for n in range(min(len(above), len(cue), 4) + 1) if above[len(above) - n :] == cue[:n]
        )
        for above, cue in pairs
    ]
    scrolls = sum(bool(n) and above != cue for n, (above, cue) in zip(repeated, pairs, strict=True))
    if 3 * scrolls < len(cues):
        return cues
    return [cue[n:] for n, cue in zip(repeated, cues, strict=True)]


def _with_names_above(cues: list[list[_Line]]) -> list[list[_Line]]:
    """Some programs give each cue's speaker a line of its own."""
    firsts = Counter(cue[0].text for cue in cues if len(cue) > 1 and not cue[0].speaker)
    names = {text for text in firsts if is_name(text) and ":" not in text and text[-1] != "."}
    named = sum(firsts[name] for name in names)
    if 10 * named < 9 * len(cues) or 4 * len(names) > 3 * named:  # most cues, and few names
        return cues
    return [
        [_Line(cue[0].text, line.text) for line in cue[1:]] if cue and cue[0].text in names else cue
        for cue in cues
    ]


def _in_one_language(
    cues: list[Cue], lines: list[list[_Line]], monitor: Monitor
) -> list[list[_Line]]:
    """Chinese subtitles often show a translation with each line. The upper language is kept."""
    together = groupby(zip(cues, lines, strict=True), key=lambda pair: (pair[0].start, pair[0].end))
    shown = [[_is_chinese(line) for _, own in group for line in own] for _, group in together]
    bilingual = [scripts for scripts in shown if len(set(scripts)) > 1]
    if 2 * len(bilingual) <= len(shown):
        return lines
    chinese = 2 * sum(scripts[0] for scripts in bilingual) >= len(bilingual)
    monitor.notice(
        f"{cues[0].place}: the cues are in two languages, so the Chinese lines are "
        f"{'the only ones read' if chinese else 'left out'}."
    )
    return [[line for line in own if _is_chinese(line) == chinese] for own in lines]


def _is_chinese(line: _Line) -> bool:
    return HAN_CHARACTER.search(line.text) is not None


def _turns(cue: Cue, lines: list[_Line], labels: set[str]) -> list[Row]:
    """Divide a cue at each voice tag, dialogue dash or label."""
    rows: list[Row] = []
    for speaker, line in lines:
        for part in _parts(line, labels):
            dash = _NEW_SPEAKER.match(part)
            text = part[dash.end() :] if dash else part
            if (
                rows
                and not dash
                and rows[-1].values["speaker"] == speaker
                and not _is_labelled(text, rows[-1])
            ):
                rows[-1].values["text"] = f"{rows[-1].values['text']} {text}".strip()
            else:
                values = {"speaker": speaker, "text": text, "start": cue.start, "end": cue.end}
                rows.append(Row(cue.place, values | {"dash": dash is not None}))
    return rows


def _parts(line: str, labels: set[str]) -> Iterator[str]:
    """A line, divided where a second speaker begins. `labels` are those that open some line."""
    for part in _SECOND_DASH.split(line) if _NEW_SPEAKER.match(line) else [line]:
        start = 0
        for space in _NEW_SENTENCE.finditer(part):
            rest = part[space.end() : space.end() + 80]
            label = split_label(rest)[0]
            if rest.startswith(">>") or label in labels or (label.isupper() and is_name(label)):
                yield part[start : space.start()]
                start = space.end()
        yield part[start:]


def _is_labelled(text: str, above: Row) -> bool:
    """Whether a cue's later line names a speaker: in capitals, or as the line above does."""
    labels = split_label(text)[0], split_label(above.values["text"])[0]
    speakers = speakers_among(labels)
    return labels[0] in speakers and (labels[0].isupper() or labels[1] in speakers)


def _take_labels(rows: list[Row]) -> None:
    """A label is a speaker if it is in capitals or brackets, or recurs, or most turns have one."""
    labelled = [
        (row, *split_label(row.values["text"])) for row in rows if not row.values["speaker"]
    ]
    speakers = speakers_among(label for _, label, _ in labelled)
    uses = Counter(speakers[label].name for _, label, _ in labelled if label in speakers)
    is_usual = 2 * uses.total() > len(rows)
    for row, label, words in labelled:
        is_odd_name = (
            4 * uses.total() >= 3 * len(rows) and label[:1] not in "[(" and may_be_name(label)
        )
        speaker = speakers.get(label, Speaker(label) if is_odd_name else None)
        if not (words and speaker):
            continue
        is_marked = speaker.name.isupper() or row.values["text"][0] == "["
        if is_usual or (is_name(speaker.name) and (is_marked or uses[speaker.name] > 1)):
            row.values |= {"speaker": speaker.name, "text": words}
            row.record = {"direction": speaker.direction} if speaker.direction else {}


def _goes_on(above: Row, row: Row) -> bool:
    """Whether a cue is the rest of the sentence above."""
    before, text = above.values["text"], row.values["text"]
    is_close = row.values["start"] - above.values["end"] <= _LONGEST_BREATH
    if row.values["dash"] or not is_close or _END_OF_SENTENCE.search(before):
        return False
    return text[:1].islower() or text[:1] in ".…" or before[-1:].isascii() or before[-1:] in "，、"
