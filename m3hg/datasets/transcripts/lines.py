"""From the lines of a text whose layout is known to its turns."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from m3hg.datasets.transcripts import stamps
from m3hg.datasets.transcripts.asides import (
    ASIDE,
    FOOTER,
    INSERTION,
    PLACEHOLDER,
    REACTION,
    SOUND,
    SPELT_TIME,
)
from m3hg.datasets.transcripts.fitting import openings
from m3hg.datasets.transcripts.layouts import Kind, Layout, Opening
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.speakers import Speaker, speakers_among, split_label

# A left-to-right mark stays where WhatsApp puts one to show that nobody typed the words.
_INVISIBLE = re.compile("[\u061c\u200b\u200f\u202a-\u202e\u2066-\u2069\ufeff]|(?<!: )\u200e(?!<)")
_BOLD_LABEL = re.compile(r"^([-*>\[\]()\d:. ]{0,30}?)(\*\*|__|<b>)(.{1,80}?)(?:\2|</b>)")
_BULLET = re.compile(r"(?:[-*•>]|\d{1,5}[.)]?(?=\s+[^a-z]))\s+(?=[^:：]{1,40}[:：])")
_FRONT_MATTER = re.compile(
    r"title|date|time|subject|location|participants|attendees|speakers|present|topic|duration"
    r"|meeting|recorded|transcript|agenda|keywords|summary|source|(?:detected )?language"
    r"|file|标题|时间|日期|地点",
    re.IGNORECASE,
)


class Lines:
    """The lines that hold anything, without formatting, and where each is."""

    def __init__(self, text: str, source: str) -> None:
        if text.count(": \u200e") > text.strip().count("\n") > 0:  # on every line, it shows nothing
            text = text.replace("\u200e", "")
        lines = [line.strip() for line in _INVISIBLE.sub("", text).split("\n")]
        self.source = source
        self.numbers = [number for number, line in enumerate(lines, 1) if line]
        self.texts = [_BOLD_LABEL.sub(r"\1\3", line) for line in lines if line]
        bullets = [None if stamps.STAMP.match(t) else _BULLET.match(t) for t in self.texts]
        if 3 * sum(map(bool, bullets)) > 2 * len(bullets):  # the turns are a list's items
            self.texts = [
                t[b.end() :] if b else t for t, b in zip(self.texts, bullets, strict=True)
            ]

    def place(self, at: int) -> str:
        return f"{self.source}, line {self.numbers[at]}"


@dataclass
class _Turn:
    at: int
    speaker: Speaker
    when: str
    day: str  # from the heading above it
    words: list[str]


class LineReader:
    """Goes down the lines. One that opens no turn joins the turn above, unless nobody said it."""

    def __init__(self, lines: Lines, layout: Layout) -> None:
        self.lines, self.layout = lines, layout
        self.remarks: dict[str, list[int]] = defaultdict(list)  # each with the lines it is about
        self._openings = openings(layout, lines.texts)
        self._names = Counter(opening.name for opening in self._openings.values())
        is_script = layout.kind in (Kind.LABELLED, Kind.UNMARKED)  # so names may have directions
        self._speakers = speakers_among(self._names.elements()) if is_script else {}
        self._time_lines = sum(bool(stamps.STAMP.fullmatch(line)) for line in lines.texts)
        self._turns: list[_Turn] = []
        self._current: _Turn | None = None
        self._day = self._time_line = ""

    @property
    def _is_labelled(self) -> bool:
        return self.layout.kind is Kind.LABELLED

    def rows(self) -> list[Row]:
        at = 0
        while at < len(self.lines.texts):
            opening = self._openings.get(at)
            if opening and (
                self._turns or opening.when or not _FRONT_MATTER.fullmatch(opening.name)
            ):
                self._open(at, opening)
                at += self.layout.height
            else:
                self._take(at, self.lines.texts[at])
                at += 1
        rows = []
        for turn in self._turns:
            row = self._row(turn)
            text = row.values["text"]
            is_placeholder = "time" in row.record and PLACEHOLDER.fullmatch(text)
            if (
                is_placeholder
                or (not turn.speaker.name and SOUND.fullmatch(text))
                or not (text or self._is_labelled)
            ):
                self._leave_out(turn.at)
            else:
                row.values["text"] = text.removeprefix("\u200e")
                rows.append(row)
        return rows

    def _open(self, at: int, opening: Opening) -> None:
        speaker = self._speakers.get(opening.name) or Speaker(opening.name)
        when, self._time_line = opening.when or self._time_line, ""
        self._current = _Turn(at, speaker, when, self._day, [opening.words])
        self._turns.append(self._current)

    def _take(self, at: int, line: str) -> None:
        """Deal with a line that names no speaker."""
        current, stamp = self._current, stamps.STAMP.match(line)
        when, rest = (stamp[0], line[stamp.end() :].strip(" \t:-–")) if stamp else ("", line)
        awaits_words = current is not None and not any(current.words)  # "9:30" may be all one says
        if current and self._is_typed(current, line, when):
            current.words.append(line)
        elif not awaits_words and (day := stamps.day_heading(line)):
            self._day = day
        elif not awaits_words and not rest and when and self._is_time_line(when):
            self._time_line = when
        elif awaits_words and self.layout.kind is Kind.NAMELESS and SPELT_TIME.fullmatch(line):
            pass
        elif rest and len(stamps.offsets(when)) > 1:  # a recogniser's segment with no speaker
            self._open(at, Opening("", when, rest))
        elif FOOTER.fullmatch(line) or (when and rest and self._is_event(when, line, rest)):
            self._current = None
            self._leave_out(at)
        elif current is None or (REACTION if awaits_words else ASIDE).fullmatch(line):
            self._leave_out(at)
        else:
            current.words.append(rest if rest and when[:1] in ("[", "(") else line)
            self._time_line = ""
            if self._is_labelled and split_label(rest)[0][:1] not in ("", "[", "("):
                self.remarks["names nobody, so it joins the turn above"].append(at)

    def _is_typed(self, turn: _Turn, line: str, when: str) -> bool:
        """Where a program dates all that it writes, any other line is part of a message."""
        is_dated = self.layout.kind is Kind.CHAT and turn.words[0] and stamps.DATE.search(turn.when)
        is_heading = stamps.day_heading(line) not in (None, line)  # with a weekday, or ruled
        return bool(is_dated) and not (stamps.DATE.search(when) or is_heading)

    def _is_time_line(self, when: str) -> bool:
        """A script's rare "7:30 pm" alone on a line is the end of a wrapped sentence."""
        is_usual = self._time_lines > max(1, len(self._openings) / 5)
        return is_usual or not self._is_labelled or when[0] in "[(" or when.count(":") > 1

    def _is_event(self, when: str, line: str, rest: str) -> bool:
        """Whether a line with a time and no speaker tells of something, such as who joined."""
        if stamps.DATE.search(when) or line[len(when)] == "\t":
            return True
        words = rest.split(maxsplit=3)
        is_about_speaker = any(" ".join(words[:n]) in self._names for n in (1, 2, 3))
        return is_about_speaker or rest[0] == "*" or bool(ASIDE.fullmatch(rest))

    def _leave_out(self, at: int) -> None:
        self.remarks["is nobody's words, so it is left out"].append(at)

    def _row(self, turn: _Turn) -> Row:
        text = INSERTION.sub("", " ".join(filter(None, turn.words))).strip()
        values = {"speaker": turn.speaker.name, "text": text}
        record = {"direction": turn.speaker.direction} if turn.speaker.direction else {}
        # In LINE's files, only the heading of the day shows that 19:02 is a time of day.
        is_line = turn.day and self.layout.kind is Kind.TIME_FIRST and turn.when.count(":") == 1
        if (times := stamps.offsets(turn.when)) and not (self.layout.kind is Kind.CHAT or is_line):
            values |= dict(zip(("start", "end"), times, strict=False))
        elif turn.when:
            day = "" if stamps.DATE.search(turn.when) else turn.day
            record["time"] = " ".join(f"{day} {turn.when.strip('[]()')}".split())
        return Row(self.lines.place(turn.at), values, record)
