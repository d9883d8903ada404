"""The ways in which plain text sets out turns, and choosing the one that explains a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from m3hg.datasets.transcripts import stamps
from m3hg.datasets.transcripts.asides import ASIDE, FOOTER
from m3hg.datasets.transcripts.speakers import (
    COLON,
    is_capitalised,
    is_name,
    speakers_among,
    split_label,
)

_PARTS = {
    "when": stamps.WHEN,
    "moment": stamps.MOMENT,
    "name": r"(?P<name>[^\s:：][^\n\t:：]{0,69}?)",
    "words": r"\s*(?P<words>.*)",
    "gap": r"(?P<gap>(?:,|\s+[-–—|•·])?[^\S\n]+|(?<=[\])])|(?=[\[(]))",
    "wide": r"(?:\t| {2})\s*",
    "colon": COLON,
    "to": r"\s+(?:(?i:to)|a|à|an|para|至|对|到)\s+[^:：]{1,80}?",
}
_NO_NAME = re.compile(
    r"(?i:ye(?:s|ah|p)|no(?:pe)?|ok(?:ay)?|hi|hello|thanks|right|sure)|.*[.!?,。！？，]"
)


class Opening(NamedTuple):
    """The start of a turn."""

    name: str
    when: str
    words: str
    style: tuple[str, bool] = ("", False)  # how the time is set, which is alike in one file


@dataclass(frozen=True)
class Layout:
    example: str
    template: str  # a regular expression for the line or lines that open a turn, with _PARTS in it
    weight: int  # how surely a match is no accident
    is_chat: bool = False  # its times are those of the day, and every message has one
    any_name: bool = False  # the time before it shows that a name is one, whatever it looks like

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.template.format(**_PARTS))

    @property
    def height(self) -> int:
        return 1 + self.template.count("\n")

    def opening(self, lines: Sequence[str], at: int) -> Opening | None:
        match = self.pattern.fullmatch("\n".join(lines[at : at + self.height]))
        if not match:
            return None
        found = match.groupdict("")
        name, when, words = (
            found.get("name", "").strip(),
            found.get("when", ""),
            found.get("words", ""),
        )
        if (
            name.count('"') + name.count("“") + name.count("”")
        ) % 2:  # Ann named the group "Plan: B"
            return None
        gap = found.get("gap", " ")
        return Opening(name, when, words, (gap, gap == " " and bool(stamps.offsets(when))))


class _Labelled(Layout):
    """A label before the words. Each turn may have a time, before or after the label, or none."""

    def opening(self, lines: Sequence[str], at: int) -> Opening | None:
        line, when = lines[at], ""
        if first := _TIME_FIRST.match(line):
            line, when = line[first.end() :], first["when"]
        elif after := _TIME_AFTER_NAME.match(line):
            line, when = after["name"] + line[after.end() :], after["when"]
        label, words = split_label(line)
        return Opening(label, when, words) if label else None


_TIME_FIRST = re.compile(r"{when}(?:\s+[-–|]\s+|:?\s+|(?<=[\])]))".format(**_PARTS))
_TIME_AFTER_NAME = re.compile(r"{name}{gap}{when}(?=\s?[:：])".format(**_PARTS))

LABELLED = _Labelled("Name: words", "", 2)
TIMED = Layout("0:03 words", "{when}(?:(?<=[\\])]):?|:?(?!\\S))(?: [-–] )?{words}", 4)
NAME_ABOVE = Layout("Name ⏎ words", "{name}", 1)
LAYOUTS = (
    # Zoom's and Webex's chats
    Layout(
        "14:00 From Name to Everyone: words",
        r"{when}\s+(?i:from)\s+{name}(?:{to})?\s*{colon}{words}",
        8,
        True,
        True,
    ),
    Layout(
        "14:00 De Name a Todos: words",
        r"{when}\s+(?:De|Von|Da|从|来自)\s+{name}{to}\s*{colon}{words}",
        7,
        True,
        True,
    ),
    Layout("from Name to everyone: 2:00 PM ⏎ words", r"from {name}{to}:\s+{when}", 8, True, True),
    # WhatsApp, Skype, Signal, KakaoTalk and most helpdesks
    Layout("9/3/24, 19:02 - Name: words", "{moment}{gap}{name}{colon}{words}", 6, True, True),
    # LINE, Rev and KakaoTalk
    Layout("19:02 ⇥ Name ⇥ words", r"{when}\t{name}\t{words}", 6, any_name=True),
    Layout("Name ⇥ 0:03 ⇥ words", r"{name}{wide}{when}{wide}{words}", 6),
    Layout("Name [0:03] words", r"{name} (?=[\[(]){when} (?![:：]){words}", 5),
    # Zoom's captions; Otter, Teams, WeChat, Discord and Telegram; QQ and DiscordChatExporter
    Layout("[Name] 10:25:01 ⏎ words", r"\[{name}\] {when}", 7, True, True),
    Layout("Name 0:03 ⏎ words", "{name}{gap}{when}", 6),
    Layout("0:03 Name ⏎ words", "{when}{gap}{name}", 6, any_name=True),
    # Slack and Teams as copied; iMessage and older Teams
    Layout("Name ⏎ 0:03 ⏎ words", "{name}:?\n{when}", 6),
    Layout("0:03 ⏎ Name ⏎ words", "{when}(?: \\(Read by .*)?\n{name}", 6, any_name=True),
    # YouTube and Whisper
    TIMED,
    # Scripts, and what people type
    LABELLED,
    Layout("Name - words", r"{name}(?: [-–—|] |\t| ?>+ ){words}", 1),
    NAME_ABOVE,
)


class Fit(NamedTuple):
    """What a layout makes of some lines."""

    layout: Layout
    turns: dict[int, Opening]  # by line
    score: float

    @property
    def names(self) -> set[str]:
        return {turn.name for turn in self.turns.values()}


def best_fits(lines: Sequence[str]) -> list[Fit]:
    """The layout that explains the lines best. There may be none, or two that do equally well."""
    found = {layout: _spoken(layout, lines) for layout in LAYOUTS}
    uses = Counter(turn.name for turn in found[LABELLED].values())
    labelled = {at for at, turn in found[LABELLED].items() if uses[turn.name] > 1}
    fits = [
        Fit(layout, turns, layout.weight * len(turns) - 2 * len(labelled - set(turns)))
        for layout, turns in found.items()
        if _is_enough(layout, turns, len(lines))
    ]
    fits.sort(key=lambda fit: (-fit.score, len(fit.names)))
    return [
        fit
        for fit in fits
        if fit is fits[0]
        or (
            (fit.score, len(fit.names)) == (fits[0].score, len(fits[0].names))
            and fit.names != fits[0].names
        )
    ][:2]


def openings(layout: Layout, lines: Sequence[str], *, strict: bool = False) -> dict[int, Opening]:
    """The lines that open a turn. With `strict`, a name must look like one wherever it stands."""
    found = dict(_matches(layout, lines))
    if layout is TIMED or (layout.any_name and (not strict or layout.is_chat)):
        return found
    uses = Counter(turn.name for turn in found.values())
    if layout is LABELLED:
        speakers = speakers_among(uses.elements())
        return {
            at: turn
            for at, turn in found.items()
            if turn.name in speakers
            and (turn.words or turn.name[-1] not in ")]" or uses[turn.name] > 1 or ":" in lines[at])
        }
    names = {name for name, count in uses.items() if _stands_as_name(name, count, layout)}
    styles = Counter(turn.style for turn in found.values() if turn.name in names)
    usual = max(styles, key=styles.__getitem__, default=None)
    names &= {turn.name for turn in found.values() if turn.style == usual}
    # Beside a dash, a date or a wide gap, a time is set off well enough to vouch for any name.
    vouches = (
        not strict
        and layout.height == 1
        and usual not in (None, (" ", True))
        and "{when}" in layout.template
    )
    return {
        at: turn
        for at, turn in found.items()
        if turn.name in names or (vouches and turn.style == usual)
    }


def _matches(layout: Layout, lines: Sequence[str]) -> Iterator[tuple[int, Opening]]:
    for at, line in enumerate(lines):
        if (turn := layout.opening(lines, at)) and not (
            FOOTER.fullmatch(line) or ASIDE.fullmatch(line)
        ):
            yield at, turn


def _stands_as_name(name: str, count: int, layout: Layout) -> bool:
    if _NO_NAME.fullmatch(name) and not re.search(r"\b(?:[A-Z]|Jr|Sr)\.$", name):
        return False
    if stamps.STAMP.match(name) or stamps.day_heading(name):
        return False
    if count > 1 and len(name.split()) <= 5:
        return True
    is_alone = layout.height > 1 or layout is NAME_ABOVE
    bare = name[1:-1] if name[0] == "[" and name[-1] == "]" else name
    return is_name(bare) and (
        not is_alone or (is_capitalised(bare) and (bare.isascii() or len(bare) < 30))
    )


def _spoken(layout: Layout, lines: Sequence[str]) -> dict[int, Opening]:
    """The turns that count for a layout: those that have words, and no speaker left in them."""
    turns = openings(layout, lines, strict=True)
    spoken = {}
    for at, turn in turns.items():
        below = at + layout.height
        words = turn.words or (lines[below] if below < len(lines) and below not in turns else "")
        if words and (turn.words or not stamps.STAMP.fullmatch(words)):
            spoken[at] = turn._replace(words=words)
    if layout is TIMED:
        labels = {at: split_label(turn.words)[0] for at, turn in spoken.items()}
        speakers = speakers_among(labels.values())
        return {at: turn for at, turn in spoken.items() if labels[at] not in speakers}
    return turns if layout is LABELLED else spoken


def _is_enough(layout: Layout, turns: dict[int, Opening], lines: int) -> bool:
    """Whether the turns are more than a stray "Listen: ..." or "9:30 suits me"."""
    count, first = len(turns), min(turns, default=lines)
    names = len({turn.name for turn in turns.values()})
    if layout.weight == 1:
        return (
            first < 5 and 1 < names < count and count * (5 if layout is NAME_ABOVE else 2) > lines
        )
    if count < 2:
        return count == 1 and (layout.is_chat or (first == 0 and lines <= layout.height + 1))
    if layout is TIMED:
        return 4 * count > lines or first == 0
    return 3 * count > lines or first < 3 or layout.is_chat or 2 * names <= count
