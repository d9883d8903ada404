"""The ways in which plain text sets out turns. To read another, add a line to LAYOUTS."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from m3hg.datasets.transcripts import stamps
from m3hg.datasets.transcripts.speakers import COLON, is_capitalised, split_label

_PARTS = {
    "when": stamps.WHEN,
    "moment": stamps.MOMENT,
    "name": r"(?P<name>[^\s:：][^\n\t:：]{0,69}?)",
    "words": r"\s*+(?P<words>.*)",
    "gap": r"(?P<gap>(?:,|\s++[-–—|•·])?[^\S\n]++|(?<=[\])])|(?=[\[(]))",
    "wide": r"(?:\t| {2})\s*+",
    "colon": COLON,
    "to": r"\s++(?:(?i:to)|a|à|an|para|至|对|到)\s++[^:：]{1,80}?",
}


class Kind(Enum):
    CHAT = auto()  # every message has the time of day and a name, which may look like anything
    TIME_FIRST = auto()  # a time opens the turn, and what follows is a name
    NAME_FIRST = auto()  # what stands before a time is a name only if it looks like one
    NAMELESS = auto()
    LABELLED = auto()  # "Name: words", where any turn may have a time too
    UNMARKED = auto()  # only the names' coming back shows that they are names


class Opening(NamedTuple):
    """The start of a turn."""

    name: str
    when: str
    words: str
    gap: str = ""  # between the name and the time


@dataclass(frozen=True)
class Layout:
    example: str
    kind: Kind
    template: str = ""  # a regular expression, with _PARTS in it, for the lines that open a turn

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.template.format(**_PARTS))

    @cached_property
    def height(self) -> int:
        return 1 + self.template.count("\n")

    @property
    def is_name_alone(self) -> bool:
        return self.template == "{name}"

    def opening(self, lines: Sequence[str], at: int) -> Opening | None:
        """The turn that may open at a line."""
        if self.kind is Kind.LABELLED:
            return _labelled(lines[at])
        if not (match := self.pattern.fullmatch("\n".join(lines[at : at + self.height]))):
            return None
        found = {"name": "", "when": "", "words": "", "gap": " "} | match.groupdict("")
        is_in_quotes = sum(map(found["name"].count, '"“”„')) % 2  # Ann named it "Plan: B"
        return None if is_in_quotes else Opening(**found | {"name": found["name"].strip()})


# Where two of one kind fit alike, the earlier is taken. ⏎ is a new line and ⇥ a tab.
LAYOUTS = (
    # The chats and captions of Zoom and Webex
    Layout(
        "14:00 From Name to Everyone: words",
        Kind.CHAT,
        r"{when}\s++(?:(?i:from)|(?:De|Von|Da|从|来自)(?=[^:]{{1,70}}{to}[:：]))\s++{name}(?:{to})?"
        r"\s*+{colon}{words}",
    ),
    Layout("from Name to everyone: 2:00 PM ⏎ words", Kind.CHAT, r"from {name}{to}:\s++{when}"),
    Layout("[Name] 10:25:01 ⏎ words", Kind.CHAT, r"\[{name}\] {when}"),
    # WhatsApp, Skype, Signal and most helpdesks; IRC; KakaoTalk
    Layout("9/3/24, 19:02 - Name: words", Kind.CHAT, "{moment}{gap}{name}{colon}{words}"),
    Layout("[19:02] <Name> words", Kind.CHAT, "{when} <(?:[@+ ](?!\\d))?{name}>{words}"),
    Layout("[Name] [7:02 PM] words", Kind.CHAT, r"\[{name}\] {moment} {words}"),
    # LINE; Rev; Trint
    Layout("19:02 ⇥ Name ⇥ words", Kind.TIME_FIRST, r"{when}\t{name}\t{words}"),
    Layout("Name ⇥ 0:03 ⇥ words", Kind.NAME_FIRST, "{name}{wide}{when}{wide}{words}"),
    Layout("Name [0:03] words", Kind.NAME_FIRST, r"{name} (?=[\[(]){when} (?![:：]){words}"),
    # Otter, Teams, WeChat, Discord and Telegram; QQ, Gong and DiscordChatExporter
    Layout("Name 0:03 ⏎ words", Kind.NAME_FIRST, "{name}{gap}{when}"),
    Layout("0:03 Name ⏎ words", Kind.TIME_FIRST, "{when}{gap}{name}"),
    # Slack and Teams as they are copied; iMessage, Premiere and older Teams
    Layout("Name ⏎ 0:03 ⏎ words", Kind.NAME_FIRST, "{name}:?\n{when}"),
    Layout("0:03 ⏎ Name ⏎ words", Kind.TIME_FIRST, "{when}(?: [(]Read by .*)?\n{name}"),
    # YouTube and Whisper
    Layout("0:03 words", Kind.NAMELESS, r"{when}(?::|(?<=[\])])|(?!\S))(?: [-–] )?{words}"),
    # Scripts, and what people type
    Layout("Name: words", Kind.LABELLED),
    Layout("Name - words", Kind.UNMARKED, r"{name}(?: [-–—|] |\t| ?>++ | says: ){words}"),
    Layout("Name ⏎ words", Kind.UNMARKED, "{name}"),
)
_TIME_BEFORE_LABEL = re.compile(r"{when}(?:\s++[-–|]\s++|:?\s++|(?<=[\])]))".format(**_PARTS))
_TIME_IN_LABEL = re.compile(r"{name}{gap}{when}(?=\s?[:：])".format(**_PARTS))
_TIME_AFTER_LABEL = re.compile(r"(?=[\[(]){when}(?<=[\])])\s*+".format(**_PARTS))


def _labelled(line: str) -> Opening | None:
    when = ""
    if time := _TIME_BEFORE_LABEL.match(line):
        line, when = line[time.end() :], time["when"]
    elif (time := _TIME_IN_LABEL.match(line)) and (
        time["when"][0] in "[(" or is_capitalised(time["name"])  # not "Meet at 9:30: bring it"
    ):
        line, when = time["name"] + line[time.end() :], time["when"]
    label, words = split_label(line)
    if not when and (time := _TIME_AFTER_LABEL.match(words)):
        words, when = words[time.end() :], time["when"]
    is_sound = not words and line == label  # "[Applause]"
    return Opening(label, when, words) if label and not is_sound else None
