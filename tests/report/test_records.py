import json
from dataclasses import replace

import pytest

from m3hg.conversation import EMOTIONS, Conversation
from m3hg.errors import M3hgError
from m3hg.metrics import evaluate, read_predictions
from m3hg.report import render
from m3hg.report.records import read_results, to_record


def test_json_is_lossless_and_keeps_controls_escaped(chat, awkward):
    conversations = [chat, awkward("\x1b[2J\x9b\u202e\ud83d")]
    text = render(conversations, "json")
    assert json.loads(text) == [to_record(c) for c in conversations]
    assert "小林" in text and text.replace("\n", "").isprintable()


def test_semeval_uses_the_source_ids_and_whitespace_tokens(chat):
    for utterance in chat.utterances:
        utterance.source_id = utterance.turn + 10
    chat.triplets.append(replace(chat.triplets[0], span=None))
    [first], [second] = (json.loads(render([chat], f"semeval{n}")) for n in (1, 2))
    assert first["conversation_ID"] == 7
    assert first["emotion-cause_pairs"] == [
        ["12_surprise", "11_1_4"],
        ["13_sadness", "13_1_2"],
        ["13_sadness", "14_0_1"],
        ["12_surprise", "11_0_4"],
    ]
    assert [cause for _, cause in second["emotion-cause_pairs"]] == ["11", "13", "14"]


@pytest.mark.parametrize("format", ["json", "semeval1", "semeval2"])
def test_what_is_written_can_be_scored(chat, format, tmp_path):
    chat.utterances[0].source_id = "a_1"
    gold = [replace(chat, corpus="a"), replace(chat, corpus="b", triplets=chat.triplets[:1])]
    (tmp_path / "out").write_text(render(gold, format), encoding="utf-8")
    assert evaluate(gold, read_predictions(tmp_path / "out", gold))["f1_6avg"] == 100


def test_a_result_reads_back_whole(chat, tmp_path):
    first = chat.utterances[0]
    first.extra, first.arousal, first.start, first.source_id = {"shop": "007"}, -0.5, 1.5, "m1"
    first.emotion_probabilities = dict.fromkeys(EMOTIONS, 1 / 7)
    chat.modalities = ["t", "a"]
    results = [chat, Conversation("gap", [], problem="It is empty.")]
    (tmp_path / "r.json").write_text(text := render(results, "json"), encoding="utf-8")
    assert read_results(tmp_path / "r.json") == results
    assert json.loads(text)[0]["modalities"] == ["text", "audio"]
    assert [t["rank"] for t in json.loads(text)[0]["triplets"]] == [1, 2, 1]


@pytest.mark.parametrize(
    "text",
    ['[{"speaker": "A", "text": "Hi"}]', '{"id": 1, "utterances": [7], "triplets": []}', "[3]"],
)
def test_other_json_is_not_taken_for_a_result(text, tmp_path):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(M3hgError, match=r"r.json, record 1.*m3hg predict"):
        read_results(tmp_path / "r.json")


def test_refusals(chat):
    with pytest.raises(M3hgError, match="Choose one of table, json, csv"):
        render([chat], "xml")
    with pytest.raises(M3hgError, match="3 turns in the gold data"):
        render([chat], "csv", gold=[replace(chat, utterances=chat.utterances[:3])])
