"""Naming a group of texts by those of its words that are frequent and near its meaning."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from m3hg.report.vocabulary import content_words

NAME_WORDS = 3
CANDIDATES = 20  # of a group's most frequent words
LEAST_SHARE = 0.55  # of the best word's score
STEM_LETTERS = 5  # enough to take "charge", "charged" and "charging" for one word
_AMOUNT = re.compile(
    r"\d.*|two|three|four|five|six|seven|eight|nine|ten|first|third"
    r"|(second|minute|hour|day|week|month|year|time)s?"
)

Encoder = Callable[[Sequence[str]], np.ndarray]


def name_groups(
    groups: Sequence[Sequence[str]], centres: Sequence[np.ndarray], encode: Encoder
) -> list[str]:
    """A different name for each group, of which `centres` has the mean vector."""
    candidates = [_frequent_words(texts) for texts in groups]
    words = sorted({word for counts in candidates for word in counts})
    vectors = dict(zip(words, encode(words), strict=True))
    names: list[str] = []
    for counts, centre in zip(candidates, centres, strict=True):
        scores = {w: math.sqrt(n) * max(0, vectors[w] @ centre) for w, n in counts.items()}
        best = sorted(scores, key=lambda word: -scores[word])[:NAME_WORDS]
        name = ", ".join(word for word in best if scores[word] >= LEAST_SHARE * scores[best[0]])
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _frequent_words(texts: Sequence[str]) -> dict[str, int]:
    """How many texts have each word, under its most common spelling."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        stems = {word.removesuffix("s")[:STEM_LETTERS]: word for word in content_words(text)}
        for stem, word in stems.items():
            forms[stem][word] += 1
    counts = Counter({found.most_common(1)[0][0]: found.total() for found in forms.values()})
    topical = Counter({word: n for word, n in counts.items() if not _AMOUNT.fullmatch(word)})
    return dict((topical or counts).most_common(CANDIDATES))
