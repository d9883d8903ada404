"""Telling a speaker's name from other words that stand before a colon."""

from __future__ import annotations

import re

# A name starts with a letter and has no sentence punctuation. The colon is not a time's or a URL's.
_PREFIX = re.compile(r"([^\W\d_][^:：,!?;\"<>，。！？；]{0,39}?)\s?(?:：|:(?!//)(?!(?<=\d:)\d))\s*")
_MAX_WORDS = 4


def split_speaker(line: str) -> tuple[str, str]:
    """The name and the words of "Name: words". The name is empty if there is none."""
    match = _PREFIX.match(line)
    if match and is_name(match[1]):
        return match[1].strip(), line[match.end() :]
    return "", line


def is_name(text: str) -> bool:
    """Whether text could be a name, like "Speaker 2" or "Ann de Vries", and is not a clause."""
    words = text.split()
    return 0 < len(words) <= _MAX_WORDS and (len(words) <= 2 or not words[-1].islower())
