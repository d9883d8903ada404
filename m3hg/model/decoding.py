"""From logits to triplets."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from m3hg.conversation import EMOTIONS, Conversation, Triplet
from m3hg.model.batch import Logits
from m3hg.model.segments import Segment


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


def above(conversation: Conversation, threshold: float) -> Conversation:
    kept = [t for t in conversation.triplets if (t.probability or 0) >= threshold]
    return replace(conversation, triplets=kept)
