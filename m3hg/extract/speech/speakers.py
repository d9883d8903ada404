"""Which phrases one person said: Ward's clustering of their voiceprints."""

import numpy as np

from m3hg.extract.speech.listening import Sound
from m3hg.extract.speech.rows import Passage, continuing
from m3hg.extract.speech.voice import viterbi
from m3hg.monitor import SILENT, Monitor

MOST_SPEAKERS = 8  # unless their number is given
MOST_CLUSTERED = 600  # phrases; the others go to the nearest speaker
FULL_WEIGHT_SECONDS = 4
LEAST_CLUSTERED_SECONDS = 1
LEAST_SURE_SECONDS = 0.7
# The mean print is the room and the line, but also whoever speaks most, so only part of it goes.
CENTRING = 0.7
SWITCH_COST = 0.2  # of a new speaker within a sentence, in cosines times seconds


def tell_apart(
    sound: Sound, phrases: list[Passage], count: int | None = None, monitor: Monitor = SILENT
) -> list[Passage]:
    """`phrases` with their speakers. Without a `count`, it is estimated."""
    if count == 1 or len(phrases) < 2:
        return numbered(phrases)
    from m3hg.extract.speech.voiceprints import speaker_encoder

    encode, prints = speaker_encoder(), []
    for done, phrase in enumerate(phrases, 1):
        prints.append(encode(sound.samples(*phrase.interval)))
        monitor.progress("Telling speakers apart", done, len(phrases))
    seconds = np.array([phrase.interval.seconds for phrase in phrases])
    labels = cluster(np.array(prints), seconds, np.array(continuing(phrases)), count)
    guesses = zip(phrases, labels, seconds >= LEAST_SURE_SECONDS, strict=True)
    return numbered([row._replace(speaker=str(label), sure=s) for row, label, s in guesses])


def numbered(phrases: list[Passage]) -> list[Passage]:
    """`phrases` with "Speaker 1" for the first to speak, and so on."""
    order = list(dict.fromkeys(phrase.speaker for phrase in phrases))
    return [row._replace(speaker=f"Speaker {order.index(row.speaker) + 1}") for row in phrases]


def cluster(
    prints: np.ndarray, seconds: np.ndarray, continues: np.ndarray, count: int | None = None
) -> np.ndarray:
    """A label for each of `prints` [phrases, size]. A longer phrase's print is trusted more."""
    plain, weights = _unit(prints), seconds.clip(max=FULL_WEIGHT_SECONDS)
    centred = _unit(plain - CENTRING * np.average(plain, axis=0, weights=weights))
    chosen = np.flatnonzero(seconds >= min(LEAST_CLUSTERED_SECONDS, np.median(seconds)))
    chosen = chosen[:: -(-len(chosen) // MOST_CLUSTERED)]
    labels = _partition(plain[chosen], centred[chosen], weights[chosen], count)
    centres = _unit((np.eye(labels.max() + 1)[labels].T * weights[chosen]) @ centred[chosen])

    scores = centred @ centres.T * weights[:, None]
    labels = viterbi(scores, SWITCH_COST * continues[1:, None, None] * (1 - np.eye(len(centres))))

    # Whoever is left of `count` said too little to form a cluster, so gets the vaguest phrase.
    for phrase in np.argsort(scores.max(axis=1)):
        if len(set(labels)) >= (count or 0):
            break
        labels[phrase] = labels.max() + 1
    return labels


def _partition(
    plain: np.ndarray, centred: np.ndarray, weights: np.ndarray, count: int | None
) -> np.ndarray:
    """The clearest clusters, or the most up to `count`, of those that one voice would not give."""
    from scipy.cluster.hierarchy import fcluster, linkage

    best, clearest = np.zeros(len(plain), int), -1.0
    if len(plain) < 2:
        return best
    copies = np.maximum(weights.round().astype(int), 1)  # scipy takes no weights
    tree = linkage(centred.repeat(copies, axis=0), "ward")
    one_voice = 0.1 + 0.3 / np.sqrt(len(plain))  # about the silhouette of its own moods
    for size in range(2, min(count or MOST_SPEAKERS, len(plain)) + 1):
        labels = fcluster(tree, size, "maxclust")[copies.cumsum() - 1] - 1
        clearness = _silhouette(centred, weights, labels)
        if _silhouette(plain, weights, labels) > one_voice and (count or clearness > clearest):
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
