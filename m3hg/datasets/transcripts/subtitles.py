"""Subtitles: SubRip and SubStation through pysubs2, WebVTT through webvtt-py.

A cue is a turn, or several where it changes speaker.
"""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.limits import MAX_SECONDS, check_turn_count, check_turn_length
from m3hg.datasets.transcripts.rows import Row, build_conversations
from m3hg.datasets.transcripts.speakers import split_speaker
from m3hg.datasets.transcripts.text_files import read_text
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

_TIMING = re.compile(r"\s*(\d+:\d\S*?)\s*-->\s*(\S*)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s([^<>]*)>")
_MARKUP = re.compile(
    r"</?(?:[biucsv]|font|span|lang|ruby|rt|em|strong)(?:[\s.][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w+;")
_NEW_SPEAKER = re.compile(r"(?:[-–—](?![\d-])|>>)\s*")
_SUBSTATION_FIELDS = "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text"


@dataclass
class _Cue:
    start: float
    end: float
    text: str
    speaker: str = ""


def read_subtitles(path: Path, monitor: Monitor) -> list[Conversation]:
    """Read a subtitle file as one conversation, in order of time."""
    text = read_text(path)
    lines = text.split("\n")
    if re.search(r"^\[Events\]", text, re.MULTILINE | re.IGNORECASE):
        cues = list(_substation(lines, path))
    elif text.lstrip().startswith("WEBVTT"):
        cues = _webvtt("\n".join(_regular(lines, path)).lstrip())
    else:
        cues = _subrip("\n".join(_regular(lines, path)))

    rows = []
    for number, cue in sorted(enumerate(cues, 1), key=lambda item: item[1].start):
        check_turn_length(cue.text, place := f"{path}, cue {number}")
        times = {"start": cue.start, "end": cue.end}
        rows += [Row(place, times | turn) for turn in _turns(cue)]
    _take_name_prefixes(rows)
    return build_conversations(rows, str(path), path.stem, monitor)


def _regular(lines: list[str], path: Path) -> Iterator[str]:
    """The lines with each timing spelt in full: both libraries pass over others in silence."""
    count, after_timing = 0, False
    for number, line in enumerate(lines, 1):
        if timing := _TIMING.match(line):
            count += 1
            check_turn_count(count, place := f"{path}, line {number}")
            yield " --> ".join(_clock(_seconds(time, place)) for time in timing.groups())
        elif line.strip() or not (line and after_timing):  # a lone space there opens the words
            yield line.strip().replace("-->", "--&gt;")
        after_timing = timing is not None


def _seconds(written: str, place: str) -> float:
    time = re.sub(r":0(?=\d\d)", ":", written.strip())  # 00:00:013,567
    time = re.sub(r"^(\d+:\d+:\d+):", r"\1.", time)  # 0:00:04:56
    seconds = Row(place, {"time": time}).parse("time", cells.seconds)
    if seconds is None or seconds >= MAX_SECONDS:
        raise M3hgError(f"{place}: a time is missing or too large. Write it as 00:01:23,500.")
    return seconds


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _subrip(text: str) -> list[_Cue]:
    import pysubs2

    # pysubs2 takes a cue's last line, if a number, for the next cue's; so give it one to take.
    events = pysubs2.SSAFile.from_string(f"{text}\n\n0", format_="srt", keep_html_tags=True)
    return [_Cue(e.start / 1000, e.end / 1000, e.text.replace(r"\N", "\n")) for e in events]


def _webvtt(text: str) -> list[_Cue]:
    import webvtt

    return [
        _Cue(cells.seconds(cue.start) or 0.0, cells.seconds(cue.end) or 0.0, cue.raw_text)
        for cue in webvtt.from_string(text).captions
    ]


def _substation(lines: list[str], path: Path) -> Iterator[_Cue]:
    """Fields are named by the file's Format line, which pysubs2's own loader ignores."""
    import pysubs2

    layout = _SUBSTATION_FIELDS
    for number, line in enumerate(lines, 1):
        kind, _, rest = line.strip().partition(":")
        if kind == "Format" and "text" in rest.lower():
            layout = rest
        elif kind == "Dialogue":
            place = f"{path}, line {number}"
            names = [cells.folded(name) for name in layout.split(",")]
            fields = dict(zip(names, rest.split(",", len(names) - 1), strict=False))
            if not {"start", "end", "text"} <= set(fields):
                raise M3hgError(f"{place}: fields are missing. Give those of the Format line.")
            check_turn_length(fields["text"], place)
            event = pysubs2.SSAEvent(text=fields["text"])
            if not event.is_drawing:
                start, end = _seconds(fields["start"], place), _seconds(fields["end"], place)
                yield _Cue(start, end, event.plaintext, fields.get("name", fields.get("actor", "")))


def _turns(cue: _Cue) -> list[dict[str, str]]:
    """Divide a cue at each voice tag, dialogue dash or NAME: prefix, and remove its markup."""
    turns: list[dict[str, str]] = []
    pieces = [cue.speaker, *_VOICE.split(cue.text)]
    for speaker, marked_up in zip(pieces[::2], pieces[1::2], strict=True):
        lines = filter(None, map(_plain, re.split(r"\n|<br ?/?>", marked_up)))
        for index, line in enumerate(lines):
            if dash := _NEW_SPEAKER.match(line):
                line = line[dash.end() :]
            if index == 0 or dash or split_speaker(line)[0].isupper():
                turns.append({"speaker": _plain(speaker), "text": line})
            else:
                turns[-1]["text"] += f" {line}"
    return turns


def _plain(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", text))
    return " ".join(text.split())


def _take_name_prefixes(rows: list[Row]) -> None:
    """A prefix is a speaker if it is in capitals, or recurs, or most turns have one."""
    prefixed = [
        (row, *split_speaker(row.values["text"])) for row in rows if not row.text("speaker")
    ]
    uses = Counter(name for _, name, _ in prefixed if name)
    is_usual = 2 * uses.total() > len(rows)
    for row, name, words in prefixed:
        if name and words and (is_usual or name.isupper() or uses[name] > 1):
            row.values |= {"speaker": name, "text": words}
