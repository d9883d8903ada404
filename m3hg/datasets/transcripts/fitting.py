"""Choosing the layout that explains a text, and finding the lines that open its turns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from m3hg.datasets.transcripts import stamps
from m3hg.datasets.transcripts.asides import ASIDE, FOOTER
from m3hg.datasets.transcripts.layouts import LAYOUTS, Kind, Layout, Opening
from m3hg.datasets.transcripts.speakers import (
    is_capitalised,
    is_name,
    may_be_name,
    speakers_among,
    split_label,
)

LINES_SAMPLED = 2000  # to choose the layout. Speakers are found in all of them.
# What a turn counts for. The more marks a layout has, the less likely it is to match by accident.
_WEIGHTS = {
    Kind.CHAT: 7,
    Kind.TIME_FIRST: 6,
    Kind.NAME_FIRST: 6,
    Kind.NAMELESS: 4,
    Kind.LABELLED: 2,
    Kind.UNMARKED: 1,
}
_SHORT_REPLY = re.compile(
    r"(?i:ye(?:s|ah|p)|no(?:pe)?|ok(?:ay)?|hi|hello|thanks|right|sure)"
    r"|.*(?:[!?,。！？，]|(?<!\b[A-Z])(?<![JS]r)\.)"
)
_EVENT = re.compile(r".+ (?:changed|created|added|pinned|set) (?:the|this|group) .+")  # Ann ... to:

Turns = dict[int, Opening]  # by line


class Fit(NamedTuple):
    """What a layout makes of a text."""

    layout: Layout
    turns: Turns
    score: int

    @property
    def names(self) -> set[str]:
        return {turn.name for turn in self.turns.values()}


def best_fits(lines: Sequence[str]) -> list[Fit]:
    """The layout that explains the lines best: none, one, or two that do so equally well."""
    lines = lines[:LINES_SAMPLED]
    found = {layout: _evidence(layout, lines) for layout in LAYOUTS}
    labelled = next(turns for layout, turns in found.items() if layout.kind is Kind.LABELLED)
    uses = Counter(turn.name for turn in labelled.values())
    sure = {at for at, turn in labelled.items() if uses[turn.name] > 1}  # missing these costs
    fits = [
        Fit(layout, turns, _WEIGHTS[layout.kind] * len(turns) - 2 * len(sure - set(turns)))
        for layout, turns in found.items()
        if _is_enough(layout, turns, len(lines))
    ]
    fits.sort(key=_rank)
    rivals = [
        fit
        for fit in fits
        if _rank(fit) == _rank(fits[0])
        and fit.layout.kind is not fits[0].layout.kind
        and fit.names != fits[0].names
    ]
    return fits[:1] + rivals[:1]


def openings(layout: Layout, lines: Sequence[str]) -> Turns:
    """The turns of a text that is known to be in this layout."""
    matches = _matches(layout, lines)
    if layout.kind is Kind.CHAT:
        return {at: turn for at, turn in matches.items() if not _EVENT.fullmatch(turn.name)}
    if layout.kind is Kind.TIME_FIRST:
        return matches
    if layout.kind is Kind.NAMELESS:
        return _in_usual_style(matches)
    if layout.kind is Kind.LABELLED:
        return _with_speakers(matches, len(lines))
    turns = _with_names(layout, matches)
    # A time that is set off as the others are vouches for any name, unlike "see you at 9:30".
    styles = {_style(turn) for turn in turns.values() if turn.when} - {(" ", "offset")}
    return {
        at: turn
        for at, turn in matches.items()
        if at in turns or (_style(turn) in styles and may_be_name(turn.name))
    }


def _rank(fit: Fit) -> tuple[int, int]:
    return -fit.score, len(fit.names)


def _matches(layout: Layout, lines: Sequence[str]) -> Turns:
    return {
        at: turn
        for at, line in enumerate(lines)
        if (turn := layout.opening(lines, at))
        and not (FOOTER.fullmatch(line) or (not turn.when and ASIDE.fullmatch(line)))
    }


def _with_speakers(matches: Turns, lines: int) -> Turns:
    """The matches whose label names somebody."""
    uses = Counter(turn.name for turn in matches.values())
    names = set(speakers_among(uses.elements()))
    timed = {turn.name for turn in matches.values() if turn.when}
    if 2 * sum(uses[name] for name in timed) > len(matches):  # then a time vouches for a label
        names = {name for name in names if name in timed or is_name(name)}
        names |= {name for name in timed if may_be_name(name) and name[0] not in "[("}
    is_wrapped = 4 * len(matches) < 3 * lines
    if is_wrapped and 2 * sum(uses[name] for name in names if name[0].isupper()) > len(matches):
        names = {name for name in names if uses[name] > 1 or name in timed or not name[0].islower()}
    return {at: turn for at, turn in matches.items() if turn.name in names}


def _in_usual_style(matches: Turns) -> Turns:
    """Where times count from the start, a line that opens with "5:15 pm" is words."""
    offsets = {at: turn for at, turn in matches.items() if stamps.offsets(turn.when)}
    return offsets if 2 * len(offsets) > len(matches) else matches


def _with_names(layout: Layout, matches: Turns) -> Turns:
    """The matches whose name looks like one or comes back, and has its time in the usual style."""
    is_alone = layout.height > 1 or layout.is_name_alone
    uses = Counter(turn.name for turn in matches.values())
    names = {
        name
        for name, count in uses.items()
        if not (
            _SHORT_REPLY.fullmatch(name) or stamps.STAMP.match(name) or stamps.day_heading(name)
        )
        and (
            (count > 1 and may_be_name(name))
            or (is_name(name) and (is_capitalised(name) or not is_alone))
        )
    }
    named = [turn for turn in matches.values() if turn.name in names]
    usual = [style for style, _ in Counter(map(_style, named)).most_common(1)]
    names = {turn.name for turn in named if _style(turn) in usual}
    turns: Turns = {}
    for at, turn in matches.items():
        if turn.name in names and not (layout.is_name_alone and at - 1 in turns):
            turns[at] = turn
    return turns


def _style(turn: Opening) -> tuple[str, str]:
    return turn.gap, "offset" if turn.gap == " " and stamps.offsets(turn.when) else ""


def _evidence(layout: Layout, lines: Sequence[str]) -> Turns:
    """The turns that speak for a layout: they have words, and a name where it has one."""
    turns = _matches(layout, lines)
    if layout.kind is Kind.LABELLED:
        return _with_speakers(turns, len(lines))
    if layout.kind not in (Kind.CHAT, Kind.NAMELESS):
        turns = _with_names(layout, turns)
    spoken = {}
    for at, turn in turns.items():
        below = at + layout.height
        if turn.words:
            spoken[at] = turn
        elif below < len(lines) and below not in turns and not stamps.STAMP.match(lines[below]):
            spoken[at] = turn._replace(words=lines[below])
    if layout.kind is not Kind.NAMELESS:
        return spoken
    labels = [split_label(turn.words)[0] for turn in spoken.values()]
    speakers = speakers_among(labels)
    uses = Counter(label for label in labels if label in speakers).values()
    has_speakers = 2 * sum(uses) > len(spoken) or 4 * sum(n for n in uses if n > 1) > len(spoken)
    return {} if has_speakers else spoken


def _is_enough(layout: Layout, turns: Turns, lines: int) -> bool:
    """Whether the turns are more than a stray "Listen: ..." or "9:30 suits me"."""
    count, first = len(turns), min(turns, default=lines)
    uses = Counter(turn.name for turn in turns.values())
    names = len(uses)
    if layout.kind is Kind.UNMARKED:
        sure = [n for name, n in uses.items() if n > 1 or name.isupper() or count == lines]
        is_most_of_it = first < 5 and count * (5 if layout.is_name_alone else 2) > lines
        return is_most_of_it and len(sure) > 1 and 4 * sum(sure) >= 3 * count
    if count < 2:
        return count == 1 and (layout.kind is Kind.CHAT or first == 0 <= layout.height + 1 - lines)
    if layout.kind is Kind.NAMELESS:
        return 4 * count > lines or first == 0
    return (
        layout.kind is not Kind.LABELLED or 3 * count > lines or first < 3 or 2 < 2 * names <= count
    )
