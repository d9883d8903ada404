"""Strict and proportional span matching, by the rules of SemEval-2024 Task 3's scorer."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from m3hg.conversation import NEUTRAL, Conversation, Span
from m3hg.datasets.corpora.pairs import tokens
from m3hg.datasets.transcripts.quotes import EDGE
from m3hg.metrics.counts import CORRECT, GOLD, PREDICTED, ROW, SUPPORT, count_sets, no_counts
from m3hg.metrics.matching import Match

Interval = tuple[int, int]  # the end is excluded
Item = tuple[int, int, Interval, str]  # emotion turn, cause turn, interval, emotion
Locate = Callable[[str, Span], Interval]

NOWHERE = (0, 0)


def token_range(text: str, span: Span) -> Interval:
    """The whitespace tokens that a span touches."""
    touched = [
        index
        for index, (start, end) in enumerate(tokens(text))
        if max(start, span.start) < min(end, span.end)
    ]
    return (touched[0], touched[-1] + 1) if touched else NOWHERE


def gold_token_range(text: str, span: Span) -> Interval:
    """The first run of tokens that equals the span's words without their edge punctuation."""
    words, wanted = text.split(), span.text.strip(EDGE).split()
    for first, word in enumerate(words if wanted else []):
        if word == wanted[0] and words[first : first + len(wanted)] == wanted:
            return first, first + len(wanted)
    return NOWHERE


def trimmed(text: str, span: Span) -> Interval:
    """The characters of a span without its edge punctuation."""
    words = text[span.start : span.end]
    start = span.start + len(words) - len(words.lstrip(EDGE))
    return start, start + len(words.strip(EDGE))


def whole_turn_span(text: str) -> Span:
    """The task's baseline: the whole turn without its edge punctuation, if anything is left."""
    whole = Span(0, len(text), text)
    start, end = trimmed(text, whole)
    return Span(start, end, text[start:end]) if start < end else whole


def has_spans(conversation: Conversation) -> bool:
    """Whether any cause is given in words."""
    return any(triplet.span is not None for triplet in conversation.triplets)


def _items(conversation: Conversation, gold: Conversation, locate: Locate) -> set[Item]:
    texts = {utterance.turn: utterance.text for utterance in gold.utterances}
    items = set()
    for t in conversation.triplets:
        if t.emotion != NEUTRAL:
            text = texts.get(t.cause_turn, "")
            interval = locate(text, t.span or whole_turn_span(text))
            items.add((t.emotion_turn, t.cause_turn, interval, t.emotion))
    return items


def count_unlocated(gold: Conversation) -> int:
    """Gold spans that are no run of whole tokens, which the organisers' rules cannot match."""
    return sum(item[2] == NOWHERE for item in _items(gold, gold, gold_token_range))


def token_items(matches: Sequence[Match]) -> list[tuple[set[Item], set[Item]]]:
    """Gold and predicted spans as the organisers count them. Only gold is trimmed."""
    return [
        (_items(gold, gold, gold_token_range), _items(predicted, gold, token_range))
        for gold, predicted in matches
    ]


def character_items(matches: Sequence[Match]) -> list[tuple[set[Item], set[Item]]]:
    """Spans in characters, for text whose words and punctuation are not set apart by spaces."""
    return [
        (_items(gold, gold, trimmed), _items(predicted, gold, trimmed))
        for gold, predicted in matches
    ]


def count_spans(items: Sequence[tuple[set[Item], set[Item]]]) -> dict[str, np.ndarray]:
    """Strict and proportional counts of each conversation's (gold, predicted) spans."""
    proportional = no_counts(len(items))
    for table, (gold, predicted) in zip(proportional, items, strict=True):
        _add_overlaps(table, gold, predicted)
    return {"strict": count_sets(items), "proportional": proportional}


def _add_overlaps(table: np.ndarray, gold: set[Item], predicted: set[Item]) -> None:
    candidates = defaultdict(list)
    for item in sorted(gold):
        candidates[item[0], item[1], item[3]].append(item)
        table[ROW[item[3]], SUPPORT] += 1
    unmatched = set(gold)
    for emotion_turn, cause_turn, (start, end), emotion in predicted:
        row = table[ROW[emotion]]
        row[PREDICTED] += end - start
        overlaps = []
        for item in candidates[emotion_turn, cause_turn, emotion]:
            first, stop = item[2]
            if (shared := min(end, stop) - max(start, first)) > 0:
                overlaps.append((shared / (stop - first), shared, stop - first, item))
        if overlaps:
            _, shared, length, item = max(overlaps, key=lambda overlap: overlap[:2])
            row[CORRECT] += shared
            row[GOLD] += length  # once for every prediction that matches it
            unmatched.discard(item)
    for _, _, (first, stop), emotion in unmatched:
        table[ROW[emotion], GOLD] += stop - first
