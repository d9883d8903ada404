"""What is chosen on the valid split: the epoch, the late fusion's weights and the threshold."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from m3hg.conversation import EMOTIONS, Conversation
from m3hg.inference.fitted import Fitted
from m3hg.metrics import six_avg_by_threshold, triplet_scores
from m3hg.model.batch import collate
from m3hg.model.decoding import Probabilities, decode, gather_probabilities
from m3hg.model.segments import UNKNOWN, cut_segments
from m3hg.store import Features

THRESHOLDS = np.arange(0.05, 0.81, 0.01).round(2)
USUAL_THRESHOLD = {True: 0.2, False: 0.5}  # by whether scores are joint


def choose_threshold(
    gold: Sequence[Conversation], probabilities: Sequence[Probabilities], joint: bool = True
) -> tuple[float, float]:
    """The best threshold on `gold`, and its 6 Avg with each corpus counting equally."""
    corpora: dict[str, tuple[list[Conversation], list[Conversation]]] = {}
    with_causes = {conversation.corpus for conversation in gold if conversation.triplets}
    for conversation, own in zip(gold, probabilities, strict=True):
        if conversation.causes_labelled and conversation.corpus in with_causes:
            truth, candidates = corpora.setdefault(conversation.corpus, ([], []))
            truth.append(conversation)
            candidates.append(decode(conversation, own, THRESHOLDS[0], joint))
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
        for conversation, own in zip(gold, probabilities, strict=True)
        for utterance, emotions in zip(conversation.utterances, own.emotion, strict=True)
        if utterance.emotion
    ]
    return 100 * float(np.mean(right))


def calibrate(fitted: Fitted, valid: Features) -> list[Probabilities]:
    """Fit the late fusion on `valid`, and return the probabilities that it then gives there."""
    outputs, late_fusion = fitted.run(valid), fitted.ensemble.late_fusion
    if fitted.config.late_fusion:
        segments = cut_segments(valid.conversations)
        turns, labels = collate(segments, fitted.device)
        if fitted.config.conditional_pairs:  # the pair head has never seen a neutral turn
            labels.pair[labels.emotion[turns.pairs[0]] == 0] = UNKNOWN
        corpora = [valid.conversations[s.conversation].corpus for s in segments for _ in s.speakers]
        sizes = Counter(corpora)
        weights = [len(corpora) / len(sizes) / sizes[corpus] for corpus in corpora]
        of_turns = torch.tensor(weights, device=fitted.device)
        late_fusion.fit(outputs.members, labels, of_turns, of_turns[turns.pairs[0]])
    return gather_probabilities(outputs.segments, [late_fusion(outputs.members)])


def predict_splits(
    fitted: Fitted, splits: dict[str, Features]
) -> tuple[dict[str, list[Conversation]], dict[str, dict[str, Any]]]:
    """Each split's predictions and, from the same pass, the 6 Avg of each ensemble member alone.

    That is `alone[member][split][corpus]`, at a threshold that the member chose on valid.
    """
    outputs = {split: fitted.run(part) for split, part in splits.items()}
    predicted = {split: fitted.label(part, outputs[split]) for split, part in splits.items()}
    alone: dict[str, dict[str, Any]] = {}
    valid, joint = splits["valid"].conversations, fitted.config.joint_scores
    if len(fitted.ensemble.members) == 1 or not any(c.triplets for c in valid):
        return predicted, alone
    for member in fitted.ensemble.members:
        probabilities = {
            split: gather_probabilities(of.segments, [of.members[member]])
            for split, of in outputs.items()
        }
        threshold, _ = choose_threshold(valid, probabilities["valid"], joint)
        alone[member] = {
            split: _six_avg_by_corpus(part.conversations, probabilities[split], threshold, joint)
            for split, part in splits.items()
        }
    return predicted, alone


def _six_avg_by_corpus(
    gold: list[Conversation], probabilities: list[Probabilities], threshold: float, joint: bool
) -> dict[str, float]:
    predicted = [decode(c, p, threshold, joint) for c, p in zip(gold, probabilities, strict=True)]
    return {
        corpus: triplet_scores([c for c in gold if c.corpus == corpus], predicted)["f1_6avg"]
        for corpus in dict.fromkeys(c.corpus for c in gold if c.triplets)
    }
