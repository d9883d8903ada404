"""The cues of a subtitle file: SubRip, WebVTT, SubStation or YouTube's SubViewer."""

import re
from collections.abc import Iterator
from pathlib import Path

from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.captions import Cue, rows_of
from m3hg.datasets.transcripts.conversations import Parsed, build_conversations
from m3hg.datasets.transcripts.limits import MAX_SECONDS, MAX_TURN_CHARACTERS, too_long
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row
from m3hg.errors import M3hgError

_TIMING = re.compile(
    r"(\d+:\d[^\s>]*?) ?\s*-->\s*(\S*)(?:\s+\S+:\S+)*|([\d:]{7,8}\.\d+),([\d:]{7,8}\.\d+)"
)
_WEBEX_HEADING = re.compile(r'\d+ "(.*)" \(\d+\)')
_SUBSTATION_FIELDS = "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text"


def parse(text: str, path: Path, options: ReadOptions) -> Parsed:
    """Read a subtitle file as one conversation, in order of time."""
    lines = text.split("\n")
    if re.search(r"^\[Events\]", text, re.MULTILINE | re.IGNORECASE):
        cues = _substation(lines, path)
    else:
        cues = _timed_blocks(lines, path, is_webvtt=text.lstrip().startswith("WEBVTT"))
    rows = rows_of(sorted(cues, key=lambda cue: cue.start), options.monitor)
    return Parsed("subtitles", build_conversations(rows, str(path), path.stem, options))


def _timed_blocks(lines: list[str], path: Path, *, is_webvtt: bool) -> Iterator[Cue]:
    """Each timing with the lines below it, up to the next cue's number or identifier.

    pysubs2 and webvtt-py pass over a cue in silence if its times are spelt loosely, or if its
    words hold times too.
    """
    timings = {at: m for at, line in enumerate(lines) if (m := _TIMING.fullmatch(line.strip()))}
    starts = [at for at in timings if at - 1 not in timings]
    for at, stop in zip(starts, [*starts[1:], len(lines)], strict=False):
        place, below = f"{path}, line {at + 1}", lines[at + 1 : stop]
        if is_webvtt and "" in below:
            below = below[: below.index("")]  # then come identifiers, notes and styles
        elif stop < len(lines) and below and _is_identifier(below[-1], is_webvtt, lines[stop - 2]):
            below.pop()
        start, end = (_seconds(time, place) for time in timings[at].groups() if time is not None)
        webex = _WEBEX_HEADING.fullmatch(lines[at - 1].strip())
        yield Cue(place, start, end, "\n".join(below), webex[1] if webex else "")


def _is_identifier(line: str, is_webvtt: bool, line_above: str) -> bool:
    return line.strip().isdecimal() or (is_webvtt and not line_above.strip())


def _seconds(written: str, place: str) -> float:
    time = re.sub(r":0(?=\d\d)", ":", written.strip())  # 00:00:013,567
    time = re.sub(r"^(\d+:\d+:\d+):", r"\1.", time)  # 0:00:04:56
    seconds = Row(place, {"time": time}).parse("time", cells.seconds)
    if seconds is None or seconds >= MAX_SECONDS:
        raise M3hgError(f"{place}: a time is missing or too large. Write it as 00:01:23,500.")
    return seconds


def _substation(lines: list[str], path: Path) -> Iterator[Cue]:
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
            if len(fields["text"]) > MAX_TURN_CHARACTERS:  # pysubs2 would take long over its tags
                raise M3hgError(f"{place}: the turn {too_long(fields['text'])}")
            event = pysubs2.SSAEvent(text=fields["text"])
            if not event.is_drawing:
                start, end = _seconds(fields["start"], place), _seconds(fields["end"], place)
                speaker = fields.get("name", fields.get("actor", ""))
                yield Cue(place, start, end, event.plaintext, speaker)
