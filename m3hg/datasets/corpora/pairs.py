"""SemEval-2024 Task 3's way of writing triplets, in gold files and in predictions.

["3_joy", "2"]             turn 3 is joyful because of turn 2,
["3_joy", "2_the words"]   because of these words of it, as gold files say,
["3_joy", "2_0_5"]         or because of its whitespace tokens 0 to 4, as predictions say.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from m3hg.conversation import NEUTRAL, Span, Triplet, Utterance
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.quotes import locate
from m3hg.errors import M3hgError

PAIRS = "emotion-cause_pairs"
_LONGEST_ID = 200  # characters

Quote = Callable[[str, str], Span]  # finds quoted words in a turn's text


def tokens(text: str) -> list[tuple[int, int]]:
    """The characters of each token of `text.split()`."""
    return [token.span() for token in re.finditer(r"\S+", text)]


def span_of_tokens(text: str, first: int, stop: int) -> Span:
    """The span of the whitespace tokens from `first` up to `stop`."""
    chosen = tokens(text)[first:stop]
    start, end = (chosen[0][0], chosen[-1][1]) if chosen else (0, 0)
    return Span(start, end, text[start:end])


def read_pairs(
    pairs: Any, utterances: Sequence[Utterance], place: str, quote: Quote = locate
) -> list[Triplet]:
    """A conversation's pairs as triplets, without neutral ones. `quote` may raise ValueError."""
    turns = {str(u.source_number): u for u in utterances}
    turns = {f"U{id_}": u for id_, u in turns.items()} | turns  # the organisers allow "U3"
    triplets = []
    for pair in pairs if isinstance(pairs, list) else filter(None, [pairs]):
        try:
            triplets.append(_triplet(pair, turns, quote))
        except ValueError as error:
            raise M3hgError(f"{place}, pair {cells.quoted(pair)}: {error}.") from None
    return [triplet for triplet in triplets if triplet.emotion != NEUTRAL]


def _triplet(pair: Any, turns: dict[str, Utterance], quote: Quote) -> Triplet:
    match pair:
        case [str() as first, second] if "_" in first:
            effect, label = _divide(first.strip(), turns)
            cause, words = _divide(cells.as_text(second).strip(), turns)
            if emotion := cells.emotion(label):
                span = _span(words, cause.text, quote) if words else None
                return Triplet(effect.turn, cause.turn, emotion, span=span)
    raise ValueError('this is not a pair. Write ["3_joy", "2"], or ["3_joy", "2_0_5"] for a span')


def _divide(item: str, turns: dict[str, Utterance]) -> tuple[Utterance, str]:
    """The turn whose id, which may itself hold underscores, opens `item`, and the rest."""
    for end in reversed([found.start() for found in re.finditer("_|$", item[:_LONGEST_ID])]):
        if item[:end] in turns:
            return turns[item[:end]], item[end + 1 :]
    raise ValueError(
        f"there is no turn {cells.quoted(item.partition('_')[0])}. "
        "Use the conversation's own utterance ids, or else count from 1"
    )


def _span(words: str, text: str, quote: Quote) -> Span:
    if counted := re.fullmatch(r"(\d{1,9})_(\d{1,9})", words):
        first, stop = map(int, counted.groups())
        if first <= stop <= (size := len(text.split())):
            return span_of_tokens(text, first, stop)
        if words not in text:
            raise ValueError(
                f"the span is outside its turn's {size} tokens. "
                "Count whitespace tokens from 0, with the end excluded"
            )
    return quote(words, text)
