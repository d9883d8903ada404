"""Rewrite a conversation as others would have typed it, or as a speech recogniser would give it.

Scripts mark feeling with capitals and punctuation, which chats and transcripts lack. Tuning on
restyled text keeps a model from leaning on them. Labels stay, and spans follow their words.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from m3hg.conversation import NEUTRAL, Conversation, Span, Triplet, Utterance
from m3hg.errors import M3hgError

Rule = tuple[str, str | Callable[[re.Match[str]], str]]  # as for `re.sub`

LOWER: list[Rule] = [(r"\w+", lambda word: word[0].lower())]
UPPER: list[Rule] = [(r"\w+", lambda word: word[0].upper())]
TIDY: list[Rule] = [(r"(?<= ) +|^ +| +$", "")]
# An apostrophe within a word is spelling, and a recogniser writes it.
UNPUNCTUATED: list[Rule] = [(r"[^\w\s'’]|(?<!\w)['’]|['’](?!\w)", " "), *TIDY]
TEXTED: list[Rule] = [
    *LOWER,
    (r"(?<=\bi) am\b", "m"),
    (r"\b(do|did|does|is|was|would|could|have) not\b", r"\1nt"),
    (r"\bcan not\b", "cant"),
    (r"\b(that|it|what|there) is(?= \w)", r"\1s"),
    (r"['’]", ""),
    (r"[,.，。…!！]", " "),
    *TIDY,
]
STYLES: dict[str, list[Rule]] = {
    "bare": [*LOWER, *UNPUNCTUATED],
    "lower": LOWER,
    "capitals": UPPER,
    "unpunctuated": UNPUNCTUATED,
    "flat": [(r"(?<=[?？]) ?[!！]+|[!！]+(?= ?[?？])", ""), ("!+", "."), ("！+", "。")],
    "texted": TEXTED,
}
# How often tuning draws each. Capitals are rare, as they cost twice the tokens.
ODDS = {"bare": 10, "lower": 1, "capitals": 1, "unpunctuated": 1.5, "flat": 2.5, "texted": 4}

EMOJI = {
    "neutral": "👍👌🙂",
    "anger": "😡😠🙄😤",
    "disgust": "🤢🤮😖",
    "fear": "😨😰😬",
    "joy": "😂😊🎉😍❤",
    "sadness": "😢😭😞💔",
    "surprise": "😮😳🤯",
}
EMOJI_SHARE = 0.2  # of emotional turns in a chat; neutral ones get a quarter as many
SPLIT_SHARE = 0.4  # of a chat's turns
_NEXT_SENTENCE = re.compile(r"(?<=[.!?]) +(?=\w)|(?<=[。！？])(?=\w)")


def restyle(conversation: Conversation, style: str) -> Conversation:
    """A copy in one of `STYLES`. No label has any effect on its text."""
    if style not in STYLES:
        raise M3hgError(f"--restyle {style}: no such style. Choose from {', '.join(STYLES)}.")
    for rule in STYLES[style]:
        conversation = _rewritten(conversation, rule)
    return conversation


def restyle_at_random(conversation: Conversation, chance: Random) -> Conversation:
    """A copy for training only, since a chat's emoji come from its labels."""
    (style,) = chance.choices(list(ODDS), list(ODDS.values()))
    if style != "texted":
        return restyle(conversation, style)
    chat = restyle(_in_short_messages(conversation, chance), style)
    return replace(chat, utterances=[_with_emoji(u, chance) for u in chat.utterances])


def _rewritten(conversation: Conversation, rule: Rule) -> Conversation:
    pattern, replacement = rule

    def moved(text: str, position: int) -> int:
        """Where `position` is once the rule has changed the text before it."""
        shift = 0
        for match in re.finditer(pattern, text):
            if match.start() >= position:
                break
            new = replacement(match) if callable(replacement) else match.expand(replacement)
            shift += len(new) - (min(match.end(), position) - match.start())
        return position + shift

    def followed(triplet: Triplet) -> Triplet:
        if not triplet.span:
            return triplet
        old, new = conversation.utterances[triplet.cause_turn - 1], turns[triplet.cause_turn - 1]
        start, end = moved(old.text, triplet.span.start), moved(old.text, triplet.span.end)
        return replace(triplet, span=_span(new.text, start, end))

    turns = [replace(u, text=re.sub(pattern, replacement, u.text)) for u in conversation.utterances]
    return replace(conversation, utterances=turns, triplets=[*map(followed, conversation.triplets)])


def _in_short_messages(conversation: Conversation, chance: Random) -> Conversation:
    """Send some turns as two messages. Both keep the emotion, and a cause goes with its words."""
    messages: list[Utterance] = []
    parts: dict[int, list[tuple[int, int]]] = {}  # for each turn, its messages' turns and offsets
    for turn in conversation.utterances:
        breaks = [match.end() for match in _NEXT_SENTENCE.finditer(turn.text)]
        cuts = [chance.choice(breaks)] if breaks and chance.random() < SPLIT_SHARE else []
        for start, end in pairwise([0, *cuts, len(turn.text)]):
            messages.append(replace(turn, turn=len(messages) + 1, text=turn.text[start:end]))
            parts.setdefault(turn.turn, []).append((len(messages), start))

    def causes(triplet: Triplet) -> Sequence[tuple[int, Span | None]]:
        candidates, span = parts[triplet.cause_turn], triplet.span
        found = [
            (turn, span and _span(messages[turn - 1].text, span.start - start, span.end - start))
            for turn, start in candidates
        ]
        return [(turn, words) for turn, words in found if words] or found

    triplets = [
        replace(triplet, emotion_turn=effect, cause_turn=cause, span=span)
        for triplet in conversation.triplets
        for effect, _ in parts[triplet.emotion_turn]
        for cause, span in causes(triplet)
    ]
    return replace(conversation, utterances=messages, triplets=triplets)


def _with_emoji(turn: Utterance, chance: Random) -> Utterance:
    share = EMOJI_SHARE / 4 if turn.emotion == NEUTRAL else EMOJI_SHARE
    if not turn.emotion or chance.random() >= share:
        return turn
    return replace(turn, text=f"{turn.text} {chance.choice(EMOJI[turn.emotion])}")


def _span(text: str, start: int, end: int) -> Span | None:
    """What of that range is in `text`, without spaces at its edges."""
    start = max(start, 0)
    part = text[start : max(end, 0)]
    start += len(part) - len(part.lstrip())
    return Span(start, start + len(words), words) if (words := part.strip()) else None
