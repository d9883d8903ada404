"""Split a turn into words, and respell them so that typing habits do not change the answer.

"I'm fine, really!" and ECF's "I am fine , really !" reach the encoder as the same string.
"""

import re
import unicodedata
from typing import NamedTuple

HAN = "\u3400-\u9fff\uf900-\ufaff"  # for a character class
HAN_CHARACTER = re.compile(f"[{HAN}]")
_LETTERS = rf"(?:[^\W_{HAN}][\u0300-\u036f]*)+"  # with any accents typed as marks of their own
_WORD = re.compile(
    rf"(?P<pause>\.(?:\s*\.)+|…+|-{{2,}}|[—–]+|(?<=\s)-(?=\s))|{_LETTERS}(?:['’-]{_LETTERS})*|\S"
)
_CLOSING = {",", ".", "!", "?", ";", ":", "%", ")", "..."}
_QUOTES = {'"', "“", "”"}
_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), expansion)
    for pattern, expansion in [
        (r"^(c)an(?:'t|not)$", r"\1an not"),
        (r"^(w)on't$", r"\1ill not"),
        (r"(?<!^ai)n't$", " not"),
        (r"'m$", " am"),
        (r"'re$", " are"),
        (r"'ve$", " have"),
        (r"'ll$", " will"),
        (r"'d$", " would"),
        (r"^(it|he|she|that|there|here|what|who|where|how|when|why)'s$", r"\1 is"),
    ]
]


class Word(NamedTuple):
    """A word, Han character or punctuation mark at `text[start:end]`."""

    start: int
    end: int
    spelling: str  # what the encoder reads, with any space before it


def split_words(text: str) -> list[Word]:
    """The words of `text`. Their spellings, joined, are the encoder's input."""
    words: list[Word] = []
    previous = ""
    for match in _WORD.finditer(text):
        spelling = "..." if match["pause"] else _respell(match[0])
        spaced = not words or match.start() > words[-1].end
        spaced = spaced or previous in _CLOSING or '"' in (previous, spelling)
        gap = " " if spaced and spelling not in _CLOSING else ""
        words.append(Word(match.start(), match.end(), gap + spelling))
        previous = spelling
    return words


def _respell(word: str) -> str:
    if word in _QUOTES:
        return '"'
    word = unicodedata.normalize("NFC", word).replace("’", "'")
    if "'" in word or word.lower() == "cannot":
        for pattern, expansion in _CONTRACTIONS:
            word = pattern.sub(expansion, word)
    return word
