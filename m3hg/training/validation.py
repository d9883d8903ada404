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
MOST_WITHOUT_CAUSES = 0.25  # of the weight in late fusion
USUAL_THRESHOLD = {True: 0.2, False: 0.5}  # by whether scores are joint


def choose_threshold(
    gold: Sequence[Conversation], probabilities: Sequence[Probabilities], joint: bool = True
) -> tuple[float, float]:
    """The best threshold on `gold`, and its 6 Avg averaged over the corpora.

    A corpus weighs the square root of its pairs, so a large one leads but does not decide alone.
    """
    corpora: dict[str, tuple[list[Conversation], list[Conversation]]] = {}
    with_causes = {conversation.corpus for conversation in gold if conversation.triplets}
    for conversation, own in zip(gold, probabilities, strict=True):
        if conversation.causes_labelled and conversation.corpus in with_causes:
            truth, candidates = corpora.setdefault(conversation.corpus, ([], []))
            truth.append(conversation)
            candidates.append(decode(conversation, own, THRESHOLDS[0], joint))
    curves = [six_avg_by_threshold(*corpus, THRESHOLDS) for corpus in corpora.values()]
    weights = [sum(len(c.triplets) for c in truth) ** 0.5 for truth, _ in corpora.values()]
    curve = np.average(curves, axis=0, weights=weights) if curves else np.zeros(0)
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
        weights = turn_weights(valid.conversations)
        of_segments = [
            weights.get(valid.conversations[s.conversation].corpus, 0.0) for s in segments
        ]
        of_turns = torch.tensor(of_segments, device=fitted.device)[turns.conversation]
        late_fusion.fit(outputs.members, labels, of_turns, of_turns[turns.pairs[0]])
    return gather_probabilities(outputs.segments, [late_fusion(outputs.members)])


def turn_weights(conversations: Sequence[Conversation]) -> dict[str, float]:
    """The weight of a turn of each corpus, 1 on average. A corpus weighs the root of its turns.

    Corpora without causes are easy to come by and unlike the task, so their share is capped.
    """
    turns = Counter(c.corpus for c in conversations for u in c.utterances if u.emotion)
    with_causes = {c.corpus for c in conversations if c.triplets}
    sizes = np.array([*turns.values()])
    weights, without = np.sqrt(sizes), np.array([corpus not in with_causes for corpus in turns])
    if with_causes and without.any():
        most = weights[~without].sum() * MOST_WITHOUT_CAUSES / (1 - MOST_WITHOUT_CAUSES)
        weights[without] *= min(1, most / weights[without].sum())
    return dict(zip(turns, (weights / weights.sum() * sizes.sum() / sizes).tolist(), strict=True))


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
