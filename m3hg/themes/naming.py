"""Naming each group of texts by the words that are common in it and rare in the others."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from m3hg.report.text import shorten
from m3hg.report.vocabulary import content_words

NAME_WORDS = 3
NAME_CHARACTERS = 40
STEM_LETTERS = 5  # enough to take "charge", "charged" and "charging" for one word


def name_groups(groups: Sequence[Sequence[str]]) -> list[str]:
    """Each group has its most typical text first. No two names are the same."""
    forms = [_forms(texts) for texts in groups]
    everywhere: Counter[str] = Counter()
    for stems in forms:
        everywhere.update({stem: spellings.total() for stem, spellings in stems.items()})
    total = sum(map(len, groups))
    names: list[str] = []
    for texts, stems in zip(groups, forms, strict=True):
        scores = {
            stem: count * math.log(1 + total / everywhere[stem]) * count / everywhere[stem]
            for stem, spellings in stems.items()
            if (count := spellings.total()) > 1 and not stem.isdigit()
        }
        best = sorted(scores, key=lambda stem: -scores[stem])[:NAME_WORDS]
        best = [stem for stem in best if scores[stem] >= scores[best[0]] / 5]
        name = ", ".join(stems[stem].most_common(1)[0][0] for stem in best)
        if not name or name in names or len(set(texts)) == 1:
            name = shorten(" ".join(texts[0].split()), NAME_CHARACTERS)
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _forms(texts: Sequence[str]) -> dict[str, Counter[str]]:
    """For each stem, how many texts have it in each spelling."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        stems = {word.removesuffix("s")[:STEM_LETTERS]: word for word in content_words(text)}
        for stem, word in stems.items():
            forms[stem][word] += 1
    return forms
