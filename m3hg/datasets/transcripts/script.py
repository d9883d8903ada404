"""Plain text: scripts, and what chat programs, meeting tools and captioners save."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from m3hg.datasets.transcripts import layouts, stamps
from m3hg.datasets.transcripts.asides import ASIDE, FOOTER, PLACEHOLDER, TRAILER
from m3hg.datasets.transcripts.conversations import Parsed, build_conversations, by_day_if_too_long
from m3hg.datasets.transcripts.layouts import LABELLED, TIMED, Fit, Layout, Opening
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row, about_rows
from m3hg.datasets.transcripts.speakers import Speaker, speakers_among, split_label
from m3hg.errors import M3hgError

_LINES_SAMPLED = 2000  # to choose the layout. Speakers are found in all of them.
_INVISIBLE = re.compile("[\u061c\u200b\u200f\u202a-\u202e\u2066-\u2069\ufeff]|(?<!: )\u200e(?!<)")
_BOLD_LABEL = re.compile(r"^(?:[-*>] )?([\[\]()\d:. -]{0,30})(\*\*|__|<b>)(.{1,80}?)(?:\2|</b>)")
_FRONT_MATTER = re.compile(
    r"title|date|time|subject|location|participants|attendees|speakers|present|topic|duration"
    r"|meeting|recorded|transcript|agenda|keywords|summary|source|language|file|标题|时间|日期|地点",
    re.IGNORECASE,
)
_END_OF_TURN = "__eou__"  # DailyDialog's, with a conversation on each line


@dataclass
class _Lines:
    """The lines that hold anything, and where each is."""

    texts: list[str]
    numbers: list[int]
    source: str

    @classmethod
    def of(cls, text: str, source: str) -> _Lines:
        lines = [line.strip() for line in _INVISIBLE.sub("", text).split("\n")]
        texts = [_BOLD_LABEL.sub(r"\1\3", line) for line in lines if line]
        return cls(texts, [number for number, line in enumerate(lines, 1) if line], source)

    def place(self, at: int) -> str:
        return f"{self.source}, line {self.numbers[at]}"

    def shown(self, places: list[int]) -> str:
        return "".join(f"\n{self.numbers[at]:>6}  {self.texts[at][:100]}" for at in places[:4])


@dataclass
class _Turn:
    at: int
    speaker: Speaker
    when: str
    day: str  # from the heading above it
    words: list[str] = field(default_factory=list)


def parse(text: str, path: Path, options: ReadOptions) -> Parsed:
    """Read one conversation, in the layout that explains most of its lines."""
    lines = _Lines.of(text, str(path))
    if lines.texts and _END_OF_TURN in lines.texts[0]:
        name, rows = "DailyDialog's text", _daily_dialog(lines)
    else:
        name, rows = _rows(lines, options)
    return Parsed(name, build_conversations(rows, str(path), path.stem, options))


def is_dialogue(text: str) -> bool:
    """Whether a cell's text is a conversation, and not one message with a colon or two in it."""
    fits = layouts.best_fits(_Lines.of(text, "").texts[:_LINES_SAMPLED])
    return any(len(f.names) > 1 and (0 in f.turns or len(f.names) < len(f.turns)) for f in fits)


def rows_in_cell(text: str, place: str, options: ReadOptions) -> list[Row]:
    """The turns of a conversation that is written in one cell of a table."""
    lines = _Lines.of(text, place)
    fits = layouts.best_fits(lines.texts[:_LINES_SAMPLED])
    return _Reader(lines, fits[0].layout).rows() if fits else list(_nameless(lines))


def _rows(lines: _Lines, options: ReadOptions) -> tuple[str, Iterator[Row]]:
    fits = layouts.best_fits(lines.texts[:_LINES_SAMPLED])
    _refuse_to_guess(fits, lines)
    if not fits:
        options.monitor.notice(f"{lines.source}: no speakers are named, so each line is a turn.")
        return "text with a turn on each line", _nameless(lines)
    reader = _Reader(lines, fits[0].layout)
    rows = reader.rows()
    for remark, places in reader.remarks.items():
        example = lines.texts[places[0]][:60]
        options.monitor.notice(about_rows(list(map(lines.place, places)), f"{example!r} {remark}."))
    days = [day[0] if (day := stamps.DATE.search(r.record.get("time", ""))) else "" for r in rows]
    return f"text as in `{fits[0].layout.example}`", iter(by_day_if_too_long(rows, days, options))


def _refuse_to_guess(fits: list[Fit], lines: _Lines) -> None:
    remedy = "Write each turn as `Name: words`, or save a table with `speaker` and `text` columns."
    if len(fits) > 1:
        first, second = (fit.layout.example for fit in fits)
        raise M3hgError(
            f"{lines.place(min(fits[0].turns))}: this reads both as `{first}` and as `{second}`. "
            + remedy
            + lines.shown(list(range(len(lines.texts))))
        )
    if not fits:
        sample = lines.texts[:_LINES_SAMPLED]
        unexplained = [at for at, line in enumerate(sample) if stamps.DATE_AND_TIME.search(line)]
        unexplained *= 2 * len(unexplained) > len(sample) > 1
    else:
        # With no names, turns that keep opening with the same few words must have names after all.
        turns = fits[0].turns if fits[0].layout is TIMED else {}
        firsts = Counter(turn.words.split()[0] for turn in turns.values())
        are_names = 1 < len(firsts) <= len(turns) / 2 and all(w == w.title() != "I" for w in firsts)
        unexplained = list(turns) if are_names else []
    if unexplained:
        raise M3hgError(
            f"{lines.place(unexplained[0])}: no known layout tells the speakers from their words. "
            + remedy
            + lines.shown(unexplained)
        )


def _nameless(lines: _Lines) -> Iterator[Row]:
    for at, line in enumerate(lines.texts):
        if not FOOTER.fullmatch(line):
            yield Row(lines.place(at), {"text": line})


def _daily_dialog(lines: _Lines) -> Iterator[Row]:
    for at, line in enumerate(lines.texts):
        for words in line.split(_END_OF_TURN):
            yield Row(lines.place(at), {"conversation": lines.numbers[at], "text": words.strip()})


class _Reader:
    """Goes down the lines. One that opens no turn joins the turn above, unless nobody said it."""

    def __init__(self, lines: _Lines, layout: Layout) -> None:
        self.lines, self.layout = lines, layout
        self.openings = layouts.openings(layout, lines.texts)
        self.uses = Counter(opening.name for opening in self.openings.values())
        self.speakers = speakers_among(self.uses.elements()) if layout is LABELLED else {}
        self.remarks: dict[str, list[int]] = {}  # each with the lines that it is about
        self.turns: list[_Turn] = []
        self.current: _Turn | None = None
        self.day = self.time_line = ""

    def rows(self) -> list[Row]:
        at = 0
        while at < len(self.lines.texts):
            if (opening := self.openings.get(at)) and not self._is_front_matter(opening):
                self._open(at, opening)
                at += self.layout.height
            else:
                self._pass(at, self.lines.texts[at])
                at += 1
        rows = []
        for turn in self.turns:
            row = self._row(turn)
            is_message = "time" in row.record and PLACEHOLDER.fullmatch(row.values["text"])
            if is_message or not (row.values["text"] or self.layout is LABELLED):
                self._leave_out(turn.at)
            else:
                rows.append(row)
        return rows

    def _is_front_matter(self, opening: Opening) -> bool:
        return not (self.turns or opening.when) and bool(_FRONT_MATTER.fullmatch(opening.name))

    def _open(self, at: int, opening: Opening) -> None:
        speaker = self.speakers.get(opening.name) or Speaker(opening.name)
        if self.layout is not LABELLED and re.fullmatch(r"\[[^\[\]]+\]", speaker.name):
            speaker = Speaker(speaker.name[1:-1])
        self.current = _Turn(at, speaker, opening.when or self.time_line, self.day, [opening.words])
        self.turns.append(self.current)
        self.time_line = ""

    def _pass(self, at: int, line: str) -> None:
        stamp, current = stamps.STAMP.match(line), self.current
        rest = line[stamp.end() :].strip(" \t:-–") if stamp else line
        is_answer = current is not None and not any(current.words)  # "9:30" may be all one says
        if (day := stamps.day_heading(line)) and not is_answer:
            self.day = day
        elif stamp and not rest and not is_answer:
            self.time_line = stamp[0]
        elif stamp and rest and len(stamps.offsets(stamp[0])) > 1:
            self._open(at, Opening("", stamp[0], rest))
        elif FOOTER.fullmatch(line) or (stamp and rest and self._is_event(stamp[0], line, rest)):
            self.current = None
            self._leave_out(at)
        elif current is None or ASIDE.fullmatch(line):
            self._leave_out(at)
        else:
            current.words.append(rest if stamp and rest and line[0] in "[(" else line)
            self.time_line = ""
            if self.layout is LABELLED and (label := split_label(rest)[0]) and label[0] not in "[(":
                self.remarks.setdefault("names nobody, so it joins the turn above", []).append(at)

    def _is_event(self, stamp: str, line: str, rest: str) -> bool:
        """Whether a line with a time and no speaker tells of something, such as who joined."""
        if stamps.DATE_AND_TIME.search(stamp) or line[len(stamp)] == "\t":
            return True
        words = rest.split()
        is_about_speaker = any(" ".join(words[:n]) in self.uses for n in range(1, 4))
        return is_about_speaker or rest[0] == "*" or bool(ASIDE.fullmatch(rest))

    def _leave_out(self, at: int) -> None:
        self.remarks.setdefault("is nobody's words, so it is left out", []).append(at)

    def _row(self, turn: _Turn) -> Row:
        text = TRAILER.sub("", " ".join(filter(None, turn.words)))
        values = {"speaker": turn.speaker.name, "text": text}
        record = {"direction": turn.speaker.direction} if turn.speaker.direction else {}
        # Under a day's heading 19:02 is a time of day, but 0:03 and 00:19:02 count from the start.
        is_of_day = self.layout.is_chat or (
            turn.day and re.fullmatch(r"\d\d:\d\d", turn.when) and "\t" in self.lines.texts[turn.at]
        )
        if (times := stamps.offsets(turn.when)) and not is_of_day:
            values |= dict(zip(("start", "end"), times, strict=False))
        elif turn.when:
            day = "" if stamps.DATE.search(turn.when) else turn.day
            record["time"] = " ".join(f"{day} {turn.when.strip('[]()')}".split())
        return Row(self.lines.place(turn.at), values, record)
