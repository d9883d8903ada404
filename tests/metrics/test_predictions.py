import json

import pytest

from m3hg.errors import M3hgError
from m3hg.metrics import evaluate, read_predictions
from m3hg.report import render


@pytest.fixture
def read(tmp_path):
    def read(records, gold):
        path = tmp_path / "pred.json"
        path.write_text(json.dumps(records), encoding="utf-8-sig")
        return read_predictions(path, gold)

    return read


def pairs(*found, id=1):
    return [{"conversation_ID": id, "emotion-cause_pairs": list(found)}]


def test_every_spelling_of_a_pair(read, talk):
    found = ["U2_Joy", "U1"], ["2_happy", 2], ["3_fear", "1_1_3"], ["3_fear", "2_e f ."]
    [predicted] = read(pairs(*found, ["4_neutral", "4"], id="1") + pairs(id=9), [talk()])
    assert [(t.emotion_turn, t.cause_turn, t.span and t.span.text) for t in predicted.triplets] == [
        (2, 1, None),
        (2, 2, None),
        (3, 1, "b c"),
        (3, 2, "e f"),
    ]
    assert [u.emotion for u in predicted.utterances] == ["neutral", "joy", "fear", "neutral"]


def test_gold_labels_copied_into_a_submission_earn_nothing(read, talk):
    gold = [talk((1, 1, "joy"))]
    records = pairs()
    records[0]["conversation"] = [{"utterance_ID": 1, "text": "a", "emotion": "joy"}]
    assert evaluate(gold, read(records, gold))["emotion_f1"] == 0


def test_our_own_json_comes_back_whole(read, talk):
    predicted = talk((2, 1, "joy", "b c"))
    predicted.triplets[0].probability = predicted.utterances[1].emotion_probability = 0.5
    assert read([predicted.to_dict()], [talk((1, 1, "fear"))]) == [predicted]
    with pytest.raises(M3hgError, match="not part of turn 1, 'another text'"):
        read([predicted.to_dict()], [talk(text="another text")])
    with pytest.raises(M3hgError, match="4 turns and the gold data has 5"):
        read([predicted.to_dict()], [talk(turns=5)])


@pytest.mark.parametrize(
    "records, message",
    [
        ({"1": []}, "record 1: this is not a prediction"),
        ([3], "record 1: this is not a prediction"),
        ([{"conversation_ID": 1}], "`emotion-cause_pairs`"),
        (pairs(["2_joy"]), "is not a pair"),
        (pairs(["2_smug", "1"]), "conversation 1, pair .*smug"),
        (pairs(["2_joy", "0"]), "no turn '0'"),
        (pairs(["2_joy", "1_0_13"]), "outside its turn's 7 tokens"),
        (pairs(["2_joy", "1_zebra"]), "not in that turn"),
        (pairs(id=2), "no prediction"),
        (pairs() + pairs(), "2 conversations in the predictions"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, talk, records, message):
    with pytest.raises(M3hgError, match=f"pred.json.*{message}"):
        read(records, [talk()])


def test_missing_and_broken_files(tmp_path, talk):
    with pytest.raises(M3hgError, match="no such file"):
        read_predictions(tmp_path / "pred.json", [talk()])
    (tmp_path / "pred.json").write_text("turn,emotion")
    with pytest.raises(M3hgError, match="line 1: this is not valid JSON"):
        read_predictions(tmp_path / "pred.json", [talk()])


@pytest.mark.parametrize("number", [str, float])
def test_numbers_may_be_text_or_have_a_point(read, talk, number):
    predicted = talk((2, 1, "joy", "b c"))
    predicted.triplets[0].probability = 0.5
    as_text = {"parse_float": str} if number is str else {}
    records = json.loads(render([predicted], "json"), parse_int=number, **as_text)
    assert read(records, [talk()]) == [predicted]


def test_quoted_words_need_not_be_tokens(read, talk):
    gold = [talk((2, 1, "joy", "中奖"), text="我中奖了。")]
    scores = evaluate(gold, read(pairs(["2_joy", "1_中奖"]), gold))
    assert scores["spans"]["by_character"]["strict"]["weighted"]["f1"] == 100
