"""Finding the words of a cause in its turn."""

import string

from m3hg.conversation import Span

EDGE = string.punctuation + string.whitespace  # what SemEval's organisers trim from a gold span


def locate(words: str, text: str) -> Span:
    """Where quoted words first are, as whole tokens if possible. If absent, it is empty at 0."""
    for wanted in (words, words.strip(EDGE)):
        start = f" {text} ".find(f" {wanted} ")
        start = text.find(wanted) if start < 0 else start
        if wanted and start >= 0:
            return Span(start, start + len(wanted), wanted)
    return Span(0, 0, words)
