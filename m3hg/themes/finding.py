"""From a result to its themes."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from m3hg.conversation import Conversation
from m3hg.datasets.transcripts import cells
from m3hg.errors import M3hgError
from m3hg.extract import sources
from m3hg.monitor import SILENT, Monitor
from m3hg.report.records import read_results
from m3hg.report.terminal import readable
from m3hg.report.themes import REST, Quote, Theme, best_reasons
from m3hg.themes.grouping import NO_GROUP, group
from m3hg.themes.naming import name_groups
from m3hg.utils.files import digest
from m3hg.utils.memory import guarding_memory
from m3hg.utils.workers import Gpu


@guarding_memory()
def find_themes(
    result: str | Path | Sequence[Conversation],
    *,
    emotion: str | None = None,
    speaker: str | None = None,
    gpu: Gpu = None,
    monitor: Monitor = SILENT,
) -> list[Theme]:
    """The themes of predictions or of their JSON file, the largest first.

    `emotion` and `speaker` keep only the turns in which that is felt, and by whom.
    """
    conversations = read_results(result) if isinstance(result, str | os.PathLike) else result
    quotes = list(best_reasons(conversations))
    if emotion is not None:
        wanted = _emotion(emotion)
        quotes = [quote for quote in quotes if quote.triplet.emotion == wanted]
    if speaker is not None:
        _check_speaker(speaker, conversations)
        quotes = [quote for quote in quotes if _folded(quote.felt.speaker) == _folded(speaker)]
    alike = defaultdict(list)
    for quote in quotes:
        alike[_folded(quote.text)].append(quote)
    # An order that is fair to every topic, and that the order of the input cannot change.
    texts = sorted(alike, key=lambda text: (-len(alike[text]), digest(text)))
    return _themes([alike[t] for t in texts], encode(texts, gpu, monitor)) if texts else []


def encode(texts: Sequence[str], gpu: Gpu = None, monitor: Monitor = SILENT) -> np.ndarray:
    name = os.environ.get("M3HG_THEME_ENCODER", sources.MINI_LM)
    folder = sources.EncoderSource.find(name, monitor).folder(monitor)
    from m3hg.extract.sentences import embed
    from m3hg.utils.hardware import choose_device

    return embed(texts, folder, choose_device(gpu), monitor)


def _themes(alike: list[list[Quote]], vectors: np.ndarray) -> list[Theme]:
    """`vectors` has a row for each list of quotes that have the same words."""
    weights = np.array([len(quotes) for quotes in alike])
    labels = group(vectors, weights)
    groups = {}
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        typical = vectors[members] @ (weights[members] @ vectors[members])
        ordered = members[np.argsort(-typical.round(4), kind="stable")]
        groups[label] = [quote for index in ordered for quote in alike[index]]
    rest = groups.pop(NO_GROUP, [])
    largest = sorted(groups.values(), key=lambda quotes: (-len(quotes), _folded(quotes[0].text)))
    names = name_groups([[quote.text for quote in quotes] for quotes in largest])
    return [*map(Theme, names, largest), *([Theme(REST, rest)] if rest else [])]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _emotion(name: str) -> str | None:
    try:
        return cells.emotion(name)
    except ValueError as error:
        raise M3hgError(f"--emotion {name}: {error}.") from None


def _check_speaker(name: str, conversations: Sequence[Conversation]) -> None:
    speakers = list(dict.fromkeys(u.speaker for c in conversations for u in c.utterances))
    if _folded(name) not in map(_folded, speakers):
        known = readable([speaker for speaker in speakers if speaker])
        raise M3hgError(f"--speaker {name}: nobody has that name. The speakers are: {known}.")
