"""Which phrases one person said: Ward's clustering of their voiceprints."""

from collections.abc import Sequence

import numpy as np

from m3hg.extract.speech.listening import Interval, Sound
from m3hg.extract.speech.voice import viterbi
from m3hg.monitor import SILENT, Monitor

MOST_SPEAKERS = 8  # unless their number is given
MOST_CLUSTERED = 600  # phrases; the others go to the nearest speaker
FULL_WEIGHT_SECONDS = 4
SWITCH_COST = 0.1  # of a new speaker within a sentence, in cosines times seconds


def tell_apart(
    sound: Sound,
    phrases: Sequence[Interval],
    count: int | None = None,
    continues: Sequence[bool] | None = None,
    monitor: Monitor = SILENT,
) -> list[int]:
    """A number for each phrase's speaker. `continues` marks those that go on with a sentence."""
    if count == 1 or len(phrases) < 2:
        return [0] * len(phrases)
    from m3hg.extract.speech.voiceprints import speaker_encoder

    encode, prints = speaker_encoder(), []
    for done, (start, end) in enumerate(phrases, 1):
        prints.append(encode(sound.samples(start, end)))
        monitor.progress("Telling speakers apart", done, len(phrases))
    seconds = np.array([phrase.seconds for phrase in phrases])
    return cluster(np.array(prints), seconds, count, continues).tolist()


def cluster(
    prints: np.ndarray,
    seconds: np.ndarray,
    count: int | None = None,
    continues: Sequence[bool] | None = None,
) -> np.ndarray:
    """Labels for `prints` [phrases, size]. The longer a phrase, the more its print is trusted."""
    prints, weights = _unit(prints), seconds.clip(max=FULL_WEIGHT_SECONDS)
    # Spread over the whole recording, so that those who speak only late are among them.
    chosen = np.arange(len(prints))[:: -(-len(prints) // MOST_CLUSTERED)]
    labels = _partition(prints[chosen], weights[chosen], count)
    centres = _unit((np.eye(labels.max() + 1)[labels].T * weights[chosen]) @ prints[chosen])

    likeness = prints @ centres.T
    joins = np.zeros(len(prints)) if continues is None else np.array(continues)
    costs = SWITCH_COST * joins[1:, None, None] * (1 - np.eye(len(centres)))
    labels = viterbi(likeness * weights[:, None], costs)

    # Whoever is left of `count` said too little to form a cluster, so gets the oddest phrase.
    for phrase in np.argsort(likeness.max(axis=1)):
        if len(set(labels)) >= (count or 0):
            break
        labels[phrase] = labels.max() + 1
    return labels


def _partition(prints: np.ndarray, weights: np.ndarray, count: int | None) -> np.ndarray:
    """The clearest clusters, or as many of `count` as are clearer than one voice's moods."""
    from scipy.cluster.hierarchy import fcluster, linkage

    copies = np.maximum(weights.round().astype(int), 1)  # scipy takes no weights
    tree = linkage(prints.repeat(copies, axis=0), "ward")
    chance = 0.1 + 0.3 / np.sqrt(len(prints))  # the silhouette that one voice reaches
    best, clearest = np.zeros(len(prints), int), chance
    for size in range(2, min(count or MOST_SPEAKERS, len(prints)) + 1):
        labels = fcluster(tree, size, "maxclust")[copies.cumsum() - 1] - 1
        clearness = _silhouette(prints, weights, labels)
        if clearness > (chance if count else clearest):
            best, clearest = labels, clearness
    return best


def _silhouette(prints: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    """How much nearer phrases are to their own cluster than to the next, from -1 to 1."""
    members = np.eye(labels.max() + 1, dtype=bool)[labels]
    others = (1 - np.eye(len(prints))) * weights
    company = others @ members
    distances = (others * (1 - prints @ prints.T)) @ members / np.maximum(company, 1e-9)
    own, nearest = distances[members], np.where(members, 2, distances).min(axis=1)
    widths = (nearest - own) / np.maximum(own, nearest).clip(1e-9)
    return float(np.average(widths * (company[members] > 0), weights=weights))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def named(labels: Sequence[int]) -> list[str]:
    """Numbered names, in the order in which they first speak."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
    return [f"Speaker {numbers[label]}" for label in labels]
