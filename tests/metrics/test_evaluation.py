import json
import random

import pytest
from pytest import approx

from m3hg.conversation import EMOTIONS
from m3hg.errors import M3hgError
from m3hg.metrics import compare, emotion_scores, evaluate, triplet_scores


def random_system(talk, seed, size=30):
    draw = random.Random(seed)
    conversations = []
    for id in range(size):
        felt = {turn: draw.choice(EMOTIONS[1:]) for turn in range(1, 5) if draw.random() < 0.7}
        triplets = [(t, c, e) for t, e in felt.items() for c in range(1, 5) if draw.random() < 0.5]
        conversations.append(talk(*triplets, id=id))
    return conversations


def test_a_worked_example(talk):
    gold = [talk((2, 1, "joy"), (2, 2, "joy"), (3, 4, "fear"))]
    predicted = [talk((2, 1, "joy"), (2, 1, "joy"), (3, 4, "anger"), (4, 4, "anger"))]
    scores = evaluate(gold, predicted)
    assert scores["emotions"]["joy"] == approx(
        {"precision": 100, "recall": 50, "f1": 200 / 3, "support": 2}
    )
    assert scores["f1_6avg"] == approx(200 / 3 * 2 / 3)
    assert scores["f1_4avg"] == approx(200 / 3)
    assert scores["micro_f1"] == approx(100 / 3)
    subtasks = {name: subtask["f1"] for name, subtask in scores["subtasks"].items()}
    assert subtasks == approx({"EP": 80, "ER": 50, "CE": 80, "EC": 200 / 3})
    assert scores["confusion"]["counts"][EMOTIONS.index("fear")][EMOTIONS.index("anger")] == 1
    assert scores["recall_by"] == {
        "distance": {
            "later": {"support": 1, "recall": 0, "pair_recall": 100},
            "same turn": {"support": 1, "recall": 0, "pair_recall": 0},
            "1 before": {"support": 1, "recall": 100, "pair_recall": 100},
        }
    }
    assert not {"strict_f1", "calibration", "corpora", "intervals"} & scores.keys()
    assert triplet_scores(gold, predicted).items() <= scores.items()


@pytest.mark.parametrize("seed", range(3))
def test_weighted_f1_equals_a_plain_loop(talk, seed):
    sides = random_system(talk, seed), random_system(talk, seed + 10)
    gold, predicted = (
        {(c.id, t.emotion_turn, t.cause_turn, t.emotion) for c in side for t in c.triplets}
        for side in sides
    )
    expected = 0
    for emotion in EMOTIONS[1:]:
        g, p = ({key for key in keys if key[-1] == emotion} for keys in (gold, predicted))
        expected += len(g) / len(gold) * 200 * len(g & p) / (len(g) + len(p))
    scores = evaluate(sides[0], sides[1][::-1])
    assert scores["f1_6avg"] == approx(expected)
    low, high = scores["intervals"]["f1_6avg"]
    assert low < expected < high
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores


def test_slices_and_mecad_properties(talk):
    gold = [talk((1, 2, "joy"), id=1, turns=10), talk((2, 1, "joy"), id=2, turns=11)]
    gold[0].utterances[0].cause_type = "event"
    gold[0].utterances[0].cause_modalities = ["a", "t"]
    scores = evaluate(gold, [gold[0], talk(id=2, turns=11)])
    assert {name: part["f1_6avg"] for name, part in scores["slices"].items()} == {
        "up_to_10_turns": 100,
        "over_10_turns": 0,
        "with_later_cause": 100,
    }
    found = {"support": 1, "recall": 100, "pair_recall": 100}
    assert scores["recall_by"]["cause_type"] == {"event": found}
    assert scores["recall_by"]["modality_cue"] == {"t+a": found}


def test_calibration(talk):
    predicted = talk((2, 1, "joy"), (2, 2, "joy"), (3, 3, "fear"))
    for triplet, probability in zip(predicted.triplets, (0.82, 0.88, 0.3), strict=True):
        triplet.probability = probability
    for utterance in predicted.utterances:
        utterance.emotion_probability = 1.0
    calibration = evaluate([talk((2, 1, "joy"))], [predicted])["calibration"]
    assert calibration["emotion"]["ece"] == approx(25)
    assert calibration["triplet"]["ece"] == approx((2 * 35 + 30) / 3)
    assert [b["low"] for b in calibration["triplet"]["bins"]] == [30, 80]


def test_gold_without_causes_gets_only_emotion_scores(talk):
    gold, predicted = talk((2, 1, "joy")), talk((2, 1, "joy"), (3, 3, "joy"))
    gold.triplets, gold.causes_labelled = [], False
    gold.utterances[2].emotion = None  # an unlabelled turn counts neither way
    scores = evaluate([gold], [predicted])
    assert scores["emotion_f1"] == emotion_scores([gold], [predicted])["f1_6avg"] == 100
    assert "f1_6avg" not in scores and list(scores["subtasks"]) == ["EP", "ER"]
    full = talk((1, 1, "fear"), id=2)
    assert evaluate([gold, full], [predicted, full])["micro_f1"] == 100


def test_corpora_that_share_ids_are_scored_apart(talk):
    gold = [talk((1, 1, "joy", "a b"), corpus="en"), talk((2, 2, "fear"), corpus="zh")]
    scores = evaluate(gold, [talk((1, 1, "joy", "a"), id="1", corpus="zh"), gold[0]])
    assert {name: part["f1_6avg"] for name, part in scores["corpora"].items()} == {
        "en": 100,
        "zh": 0,
    }
    assert scores["strict_f1"] == 100  # the corpus with no gold spans takes no part
    with pytest.raises(M3hgError, match="2 conversations in the gold data have the id 1"):
        evaluate(gold, [talk()])


def test_mismatched_data_is_refused(talk):
    with pytest.raises(M3hgError, match="1 of 2 gold conversations have no prediction"):
        evaluate([talk(), talk(id=2)], [talk(), talk(id=3)])
    with pytest.raises(M3hgError, match="4 turns in the gold data but 5"):
        evaluate([talk()], [talk(turns=5)])
    with pytest.raises(M3hgError, match="no labels"):
        evaluate([talk().without_labels()], [talk()])
    with pytest.raises(M3hgError, match="One conversation"):
        compare([talk()], [talk()], [talk()])


def test_comparison_is_paired_and_seeded(talk):
    gold, noise = random_system(talk, 0), random_system(talk, 1)
    same = compare(gold, noise, noise)["scores"]["f1_6avg"]
    assert (same["difference"], same["interval"], same["p_value"]) == (0, [0, 0], 1)
    better = compare(gold, gold[:15] + noise[15:], noise)
    assert better == compare(gold, gold[:15] + noise[15:], noise)
    assert better["scores"]["f1_6avg"]["interval"][0] > 0
    assert better["scores"]["f1_6avg"]["p_value"] < 0.001


def test_ordinarily_typed_spans_are_compared_in_characters(talk):
    def system(words, text="I lost it."):
        return [talk((1, 1, "joy", words), id=id, text=text) for id in range(3)]

    scores = compare(system("lost it"), system("lost it"), system("I lost"))["scores"]
    assert scores["strict_f1"]["difference"] == 0
    assert scores["strict_characters"]["interval"] == [100, 100]
    assert scores["proportional_characters"]["second"] == approx(100 * 2 * 4 / (6 + 7))
    tokenised = system("lost it", "I lost it .")
    assert "strict_characters" not in compare(tokenised, tokenised, tokenised)["scores"]


def test_one_better_conversation_is_not_significant(talk):
    gold = [talk((1, 1, "joy"), id=id) for id in range(30)]
    result = compare(gold, gold, [talk(id=0), *gold[1:]])["scores"]["f1_6avg"]
    # The systems tie whenever that conversation is not drawn.
    assert result["p_value"] == approx(2 * (29 / 30) ** 30, abs=0.04)
