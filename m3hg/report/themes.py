"""Themes, and how they are shown. `m3hg.themes` finds them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.errors import M3hgError
from m3hg.report import reasons
from m3hg.report.results import own_columns
from m3hg.report.sheets import sheet
from m3hg.report.terminal import emotion_text, plain
from m3hg.report.text import cause_words, shorten

BLANK = "(blank)"
REST = "(other)"  # the name for reasons that fit no theme
QUOTES_SHOWN, VALUES_SHOWN = 3, 6
_BUILT_IN = ("speaker", "emotion", "conversation")


@dataclass(frozen=True)
class Quote:
    """The words that best say why a turn has its emotion."""

    conversation: Conversation
    triplet: Triplet

    @property
    def text(self) -> str:
        return cause_words(self.conversation, self.triplet)

    @property
    def felt(self) -> Utterance:
        return self.conversation.utterances[self.triplet.emotion_turn - 1]

    @property
    def cause(self) -> Utterance:
        return self.conversation.utterances[self.triplet.cause_turn - 1]

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "conversation": self.conversation.id,
            "turn": self.felt.turn,
            "speaker": self.felt.speaker,
            "emotion": self.triplet.emotion,
            "cause_turn": self.cause.turn,
            "cause_speaker": self.cause.speaker,
            "probability": self.triplet.probability,
        }


@dataclass
class Theme:
    """Reasons that mean much the same, with a quote for each turn, the most typical first."""

    name: str
    quotes: list[Quote]

    @property
    def turns(self) -> int:
        return len(self.quotes)

    @property
    def conversations(self) -> int:
        return len({id(quote.conversation) for quote in self.quotes})

    def count_by(self, column: str) -> dict[str, int]:
        """Its turns for each value of an input's column, or of speaker, emotion or conversation."""

        def value(quote: Quote) -> str:
            if column in _BUILT_IN:
                return str(quote.to_dict()[column]) or BLANK
            return column_value(quote.felt, column)

        counts = Counter(map(value, self.quotes))
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def to_dict(self, by: str | None = None) -> dict[str, Any]:
        """The record that `themes --json` prints."""
        return {
            "name": self.name,
            "turns": self.turns,
            "conversations": self.conversations,
            "emotions": self.count_by("emotion"),
            **({"by": self.count_by(by)} if by else {}),
            "quotes": [
                quote.to_dict() | ({"columns": quote.felt.extra} if quote.felt.extra else {})
                for quote in self.quotes
            ],
        }


def column_value(utterance: Utterance, column: str) -> str:
    value = (utterance.extra or {}).get(column)
    return BLANK if value in (None, "") else str(value)


def find_column(conversations: Sequence[Conversation], name: str) -> str:
    """The column that `name` means, in whatever case it was typed."""
    known = [*own_columns(u for c in conversations for u in c.utterances), *_BUILT_IN]
    alike = [column for column in known if column.strip().casefold() == name.strip().casefold()]
    if not alike:
        raise M3hgError(f"--by {name}: there is no such column. Choose from {', '.join(known)}.")
    return name if name in alike else alike[0]


def best_reasons(conversations: Sequence[Conversation]) -> Iterator[Quote]:
    """The first cause of each counted emotion, where it states a reason."""
    for conversation in conversations:
        likely = reasons.without_doubtful_causes(conversation)
        for first, *_ in reasons.ranked_causes(likely).values():
            # One word, such as "the warranty", may name a topic. In an outburst it is an insult.
            needed = reasons.REASON_WORDS if first.cause_turn == first.emotion_turn else 1
            if reasons.states_reason(conversation, first, needed):
                yield Quote(conversation, first)


def themes_csv(themes: Sequence[Theme]) -> str:
    """A row for each quote, with its theme and the input's own columns."""
    rows, columns = [], dict.fromkeys(["theme"])
    for theme in themes:
        for quote in theme.quotes:
            row = {"theme": theme.name} | quote.to_dict()
            own = (quote.felt.extra or {}).items()
            rows.append(row | {f"{k} (input)" if k in row else k: v for k, v in own})
            columns |= dict.fromkeys(rows[-1])
    return sheet(list(columns), rows)


def themes_view(themes: Sequence[Theme], by: str | None) -> RenderableType:
    return Group(*(part for theme in themes for part in _theme_view(theme, by)))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _theme_view(theme: Theme, by: str | None) -> Iterator[RenderableType]:
    size = f"{_counted(theme.turns, 'turn')} in {_counted(theme.conversations, 'conversation')}"
    emotions = theme.count_by("emotion").items()
    mix = Text(", ").join(emotion_text(emotion) + f" {count:,}" for emotion, count in emotions)
    yield Text.assemble(plain(theme.name, "bold"), plain(f"  {size}  ", "dim"), mix)
    lines = []
    if by:
        counts = [f"{value} {count:,}" for value, count in theme.count_by(by).items()]
        more = f" and {len(counts) - VALUES_SHOWN:,} more" if len(counts) > VALUES_SHOWN else ""
        lines.append(plain(f"By {by}: {', '.join(counts[:VALUES_SHOWN])}{more}"))
    for quote in _varied(theme.quotes):
        place = [quote.cause.speaker, quote.conversation.id, f"turn {quote.cause.turn}"]
        source = plain("  " + " · ".join(str(part) for part in place if part != ""), "dim")
        lines.append(Text.assemble(plain(f"“{shorten(quote.text, 100)}”"), source))
    yield Padding(Group(*lines), (0, 0, 1, 2), expand=False)


def _varied(quotes: Sequence[Quote]) -> list[Quote]:
    """The first few that differ in their words and their conversation."""
    chosen: list[Quote] = []
    for quote in quotes:
        repeats = (
            quote.conversation is other.conversation or quote.text.lower() == other.text.lower()
            for other in chosen
        )
        if len(chosen) < QUOTES_SHOWN and not any(repeats):
            chosen.append(quote)
    return chosen
