"""From logits to triplets, and the choice of the threshold between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from m3hg.conversation import EMOTIONS, Conversation, Triplet
from m3hg.metrics import six_avg_by_threshold
from m3hg.model.batch import Logits
from m3hg.model.segments import Segment

THRESHOLDS = np.arange(0.05, 0.81, 0.01).round(2)
USUAL_THRESHOLD = {True: 0.2, False: 0.5}  # by whether decoding is joint


@dataclass
class Probabilities:
    """A model's output for one conversation, with an entry for each turn."""

    emotion: list[np.ndarray] = field(default_factory=list)  # [7]
    causes: list[np.ndarray] = field(default_factory=list)  # over the turns of its window
    first_cause: list[int] = field(default_factory=list)  # where that window starts, from 0


def gather_probabilities(
    segments: Sequence[Segment], batches: Sequence[Logits]
) -> list[Probabilities]:
    """Join the logits of `segments`, in their order, into whole conversations."""
    emotion = np.concatenate([b.emotion.softmax(dim=1).cpu().numpy() for b in batches])
    pair = np.concatenate([b.pair.sigmoid().cpu().numpy() for b in batches])
    results = [Probabilities() for _ in range(segments[-1].conversation + 1)]
    row = cell = 0
    for segment in segments:
        n, (seen, owned) = len(segment), segment.window
        mine = slice(owned.start - seen.start, owned.stop - seen.start)
        result = results[segment.conversation]
        result.emotion.extend(emotion[row : row + n][mine])
        result.causes.extend(pair[cell : cell + n * n].reshape(n, n)[mine])
        result.first_cause.extend([seen.start] * len(owned))
        row, cell = row + n, cell + n * n
    return results


def decode(
    conversation: Conversation, probabilities: Probabilities, threshold: float, joint: bool = True
) -> Conversation:
    """Label `conversation` afresh.

    Joint decoding keeps a triplet if P(emotion) x P(cause | emotion) reaches `threshold`, for the
    turn's likeliest emotion other than neutral. The paper's takes the likeliest of all seven,
    then thresholds the pair alone.
    """
    blank = conversation.without_labels()
    utterances, triplets = [], []
    for utterance, emotions, causes, first in zip(
        blank.utterances,
        probabilities.emotion,
        probabilities.causes,
        probabilities.first_cause,
        strict=True,
    ):
        label = int(emotions.argmax())
        felt = 1 + int(emotions[1:].argmax())
        scores = causes * emotions[felt] if joint else causes
        for j in np.flatnonzero(scores >= threshold).tolist() if joint or label else []:
            label = felt  # so that a turn with a cause is never shown as neutral
            triplets.append(
                Triplet(utterance.turn, first + j + 1, EMOTIONS[felt], float(scores[j]))
            )
        utterances.append(
            replace(
                utterance,
                emotion=EMOTIONS[label],
                emotion_probability=float(emotions[label]),
                emotion_probabilities=dict(zip(EMOTIONS, emotions.tolist(), strict=True)),
            )
        )
    return replace(blank, utterances=utterances, triplets=triplets, causes_labelled=True)


def choose_threshold(
    gold: Sequence[Conversation], probabilities: Sequence[Probabilities], joint: bool = True
) -> tuple[float, float]:
    """The best threshold on `gold`, and its 6 Avg with each corpus counting equally."""
    corpora: dict[str, tuple[list[Conversation], list[Conversation]]] = {}
    for conversation, belief in zip(gold, probabilities, strict=True):
        if conversation.causes_labelled:
            truth, candidates = corpora.setdefault(conversation.corpus, ([], []))
            truth.append(conversation)
            candidates.append(decode(conversation, belief, THRESHOLDS[0], joint))
    curves = [six_avg_by_threshold(*corpus, THRESHOLDS) for corpus in corpora.values()]
    curve = np.mean(curves, axis=0) if curves else np.zeros(0)
    if not curve.any():
        return USUAL_THRESHOLD[joint], 0.0
    # A small validation set has spikes by chance; the middle of a plateau carries over better.
    smooth = np.convolve(np.pad(curve, 4, mode="edge"), np.bartlett(11)[1:-1], mode="valid")
    best = int(smooth.argmax())
    return float(THRESHOLDS[best]), float(curve[best])


def validation_score(
    gold: Sequence[Conversation], probabilities: Sequence[Probabilities], joint: bool = True
) -> float:
    """6 Avg at the best threshold or, where only emotions are labelled, their accuracy."""
    if any(conversation.triplets for conversation in gold):
        return choose_threshold(gold, probabilities, joint)[1]
    right = [
        EMOTIONS[int(emotions.argmax())] == utterance.emotion
        for conversation, belief in zip(gold, probabilities, strict=True)
        for utterance, emotions in zip(conversation.utterances, belief.emotion, strict=True)
        if utterance.emotion
    ]
    return 100 * float(np.mean(right))


def above(conversation: Conversation, threshold: float) -> Conversation:
    kept = [t for t in conversation.triplets if (t.probability or 0) >= threshold]
    return replace(conversation, triplets=kept)
