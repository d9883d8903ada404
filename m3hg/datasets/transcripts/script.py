"""Plain text: "Name: words" with a turn on each line, as people type and chat programs export."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts.limits import check_turn_length
from m3hg.datasets.transcripts.rows import Row, build_conversations
from m3hg.datasets.transcripts.speakers import is_name, split_speaker
from m3hg.monitor import Monitor

_NAME = r"(?P<name>[^:]{1,40}?)"
_TIME = r"(?P<start>\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d{1,3})?)"
_DATE = r"\d{1,4}[./-]\d\d?[./-]\d{1,4},? \d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?"
_STAMP_FIRST = re.compile(rf"[\[(]?(?:{_DATE}|{_TIME})[\])]?\s+(?:- )?")  # [0:03] Ann: words
_STAMP_AFTER_NAME = re.compile(rf"{_NAME} ?[\[(]{_TIME}[\])](?=[:：])")  # Ann (0:03): words
_HEADING = re.compile(rf"{_NAME}(?:\s\s+|\t){_TIME}")  # Ann  0:03, words below
_FRONT_MATTER = {"title", "date", "time", "subject", "location", "participants", "attendees"}
_LINES_SAMPLED = 200


def parse(text: str, path: Path, monitor: Monitor) -> list[Conversation]:
    """Read one conversation. Where few lines name a speaker, each is a turn with none."""
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    named = [bool(_turn(line)["speaker"]) for _, line in lines[:_LINES_SAMPLED]]
    if _is_dialogue(named):
        rows = _spoken_rows(lines, path, monitor)
    else:
        rows = (Row(f"{path}, line {n}", _turn(line, names=False)) for n, line in lines)
    return build_conversations(rows, str(path), path.stem, monitor)


def _is_dialogue(named: list[bool]) -> bool:
    """Whether the lines that open with a name are more than a stray "Listen: ..."."""
    if sum(named) < 2:
        return named[0] and len(named) <= 2
    return 3 * sum(named) > len(named) or any(named[:3])


def _spoken_rows(lines: list[tuple[int, str]], path: Path, monitor: Monitor) -> Iterator[Row]:
    """A line with no name continues the turn above, or is part of the title."""
    row = None
    for number, line in lines:
        turn, place = _turn(line), f"{path}, line {number}"
        if row is None and turn["speaker"].lower() in ("", *_FRONT_MATTER):
            monitor.notice(f"{place}: this comes before the first speaker, so it is left out.")
        elif turn["speaker"]:
            if row:
                yield row
            row = Row(place, turn)
        elif row:
            row.values["text"] = f"{row.values['text']} {turn['text']}".strip()
            check_turn_length(row.values["text"], row.place)
    if row:
        yield row


def _turn(line: str, *, names: bool = True) -> dict[str, str]:
    start = ""
    if names and (heading := _HEADING.fullmatch(line)) and is_name(heading["name"]):
        return {"speaker": heading["name"], "text": "", "start": heading["start"]}
    stamp = _STAMP_FIRST.match(line)
    if stamp and (line[0] in "[(" or split_speaker(line[stamp.end() :])[0]):  # not "9:30 suits me"
        start, line = stamp["start"] or "", line[stamp.end() :]
    elif names and (stamp := _STAMP_AFTER_NAME.match(line)):
        start, line = stamp["start"], stamp["name"] + line[stamp.end() :]
    speaker, text = split_speaker(line) if names else ("", line)
    return {"speaker": speaker, "text": text, "start": start}
