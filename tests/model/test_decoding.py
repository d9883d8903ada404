import numpy as np
import pytest
import torch

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.metrics import six_avg_by_threshold, triplet_scores
from m3hg.model.batch import Labels, Logits, collate
from m3hg.model.decoding import Probabilities, above, decode, gather_probabilities
from m3hg.model.late_fusion import LateFusion
from m3hg.model.losses import focal_loss
from m3hg.model.segments import UNKNOWN, cut_segments
from m3hg.training.validation import choose_threshold


def keys(conversation):
    return [(t.emotion_turn, t.cause_turn, t.emotion) for t in conversation.triplets]


def test_joint_decoding_can_overrule_neutral_and_the_papers_cannot():
    conversation = Conversation(1, [Utterance(1, "A", "")])
    probabilities = Probabilities([np.array([0.5, 0.4, 0, 0, 0.1, 0, 0])], [np.array([0.9])], [0])
    joint = decode(conversation, probabilities, 0.3)
    assert keys(joint) == [(1, 1, "anger")] and joint.utterances[0].emotion == "anger"
    assert list(joint.utterances[0].emotion_probabilities.values()) == [0.5, 0.4, 0, 0, 0.1, 0, 0]
    assert joint.triplets[0].probability == pytest.approx(0.36)
    assert decode(conversation, probabilities, 0.37).utterances[0].emotion == "neutral"
    assert keys(decode(conversation, probabilities, 0.3, joint=False)) == []


def test_labels_survive_the_windows_of_a_long_conversation():
    turns = [Utterance(t, "AB"[t % 2], "", "joy") for t in range(1, 301)]
    triplets = [
        Triplet(t, c, "joy") for t in range(1, 301) for c in (t - 14, t + 9) if 0 < c <= 300
    ]
    gold = [Conversation(1, turns, triplets, causes_labelled=True)]
    segments = cut_segments(gold)
    _, labels = collate(segments, torch.device("cpu"))
    perfect = Logits(torch.eye(7)[labels.emotion] * 20, labels.cause, labels.pair * 20.0 - 10)
    probabilities = gather_probabilities(segments, [perfect])
    threshold, score = choose_threshold(gold, probabilities)
    assert score == pytest.approx(100)
    assert keys(decode(gold[0], probabilities[0], threshold)) == keys(gold[0])


def test_the_threshold_curve_is_the_score_at_each_threshold():
    random = np.random.default_rng(0)
    blank = [Conversation(n, [Utterance(t, "", "") for t in range(1, 7)]) for n in range(9)]

    def guess(conversation):
        emotions = random.dirichlet([1, 5, 1, 1, 5, 1, 1], 6)
        return decode(conversation, Probabilities(emotions, random.random((6, 6)), [0] * 6), 0.1)

    gold, predicted = ([*map(guess, blank)] for _ in range(2))
    cuts = np.array([0.1, predicted[0].triplets[0].probability, 0.3, 0.99])
    expected = [triplet_scores(gold, [above(c, x) for c in predicted])["f1_6avg"] for x in cuts]
    assert expected[0] > 0
    assert six_avg_by_threshold(gold, predicted, cuts) == pytest.approx(expected)


def test_focal_loss_is_equation_10_and_skips_unknown_labels():
    logits = torch.tensor([[0.2, 0.8], [0.5, 0.5]]).log()
    loss = focal_loss(logits, torch.tensor([1, UNKNOWN]), 2, torch.tensor([1.0, 3.0]))
    assert loss.tolist() == pytest.approx([-3 * 0.2**2 * np.log(0.8)])


def test_late_fusion_cools_an_overconfident_member_and_ignores_noise():
    torch.manual_seed(0)
    truth = Logits(torch.randn(4000, 7) * 2, torch.zeros(0), torch.randn(4000) * 2)
    emotions = torch.distributions.Categorical(logits=truth.emotion).sample()
    labels = Labels(emotions, truth.cause, truth.pair.sigmoid().bernoulli().long())
    members = {
        "sure": Logits(*(4 * t for t in truth)),
        "noise": Logits(*map(torch.randn_like, truth)),
    }
    fusion = LateFusion(2)
    fusion.fit(members, labels, torch.ones(4000), torch.ones(4000))
    torch.testing.assert_close(fusion.weights, torch.tensor([[0.25, 0]] * 2), atol=0.08, rtol=0)
