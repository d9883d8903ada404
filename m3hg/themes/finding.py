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
from m3hg.themes.naming import Encoder, name_groups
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
    return _themes(quotes, load_encoder(gpu, monitor)) if quotes else []


def load_encoder(gpu: Gpu = None, monitor: Monitor = SILENT) -> Encoder:
    name = os.environ.get("M3HG_THEME_ENCODER", sources.MINI_LM)
    folder = sources.EncoderSource.find(name, monitor).folder(monitor)
    from m3hg.extract.sentences import SentenceEncoder
    from m3hg.utils.hardware import choose_device

    return SentenceEncoder(folder, choose_device(gpu), monitor)


def _themes(quotes: Sequence[Quote], encode: Encoder) -> list[Theme]:
    alike = defaultdict(list)
    for quote in quotes:
        alike[_folded(quote.text)].append(quote)
    # An order that is fair to every topic, and that the order of the input cannot change.
    texts = sorted(alike, key=lambda text: (-len(alike[text]), digest(text)))
    vectors, weights = encode(texts), np.array([len(alike[text]) for text in texts])
    labels = group(vectors, weights)
    groups, centres = {}, {}
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        centres[label] = np.average(vectors[members], axis=0, weights=weights[members])
        typical_first = members[np.argsort(-vectors[members] @ centres[label], kind="stable")]
        groups[label] = [quote for index in typical_first for quote in alike[texts[index]]]
    rest = groups.pop(NO_GROUP, [])
    largest = sorted(groups, key=lambda label: -len(groups[label]))
    said = [[quote.text for quote in groups[label]] for label in largest]
    names = name_groups(said, [centres[label] for label in largest], encode)
    themes = [Theme(name, groups[label]) for name, label in zip(names, largest, strict=True)]
    return themes + [Theme(REST, rest)] * bool(rest)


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
