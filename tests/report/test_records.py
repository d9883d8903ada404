import csv
import io
import json
from dataclasses import replace

import pytest

from m3hg.datasets import read
from m3hg.errors import M3hgError
from m3hg.metrics import evaluate, read_predictions
from m3hg.report import render


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_json_is_lossless_and_keeps_controls_escaped(chat, awkward):
    conversations = [chat, awkward("\x1b[2J\x9b\u202e\ud83d")]
    text = render(conversations, "json")
    assert json.loads(text) == [c.to_dict() for c in conversations]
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


def test_csv_has_a_row_a_turn(chat):
    text = render([chat], "csv", gold=[replace(chat, triplets=chat.triplets[:2])])
    assert text.startswith("\ufeff") and len(rows(text)) == 4
    assert rows(text)[2] == {
        "conversation": "7",
        "turn": "3",
        "speaker": "Ada",
        "text": "... Sorry .",
        "emotion": "sadness",
        "emotion_probability": "0.7",
        "causes": "3; 4",
        "cause_probabilities": "0.500; 0.250",
        "cause_text": "... Sorry . | 奶奶留下",
        "gold_emotion": "sadness",
        "gold_causes": "3",
    }
    assert "gold_emotion" not in render([chat], "csv", gold=[chat.without_labels()])


@pytest.mark.parametrize("words", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "＝1+1"])
def test_no_cell_starts_a_formula(awkward, words):
    [row] = rows(render([awkward(words)], "csv"))
    for column in ("conversation", "speaker", "text", "cause_text"):
        assert row[column] == "'" + words.replace("\t", " ")


def test_a_csv_reads_back_as_a_labelled_transcript(chat, tmp_path):
    (tmp_path / "out.csv").write_bytes(render([chat], "csv").encode())
    assert evaluate(read(tmp_path / "out.csv"), [chat])["f1_6avg"] == 100


def test_refusals(chat):
    with pytest.raises(M3hgError, match="Choose one of table, json, csv"):
        render([chat], "xml")
    with pytest.raises(M3hgError, match="3 turns in the gold data"):
        render([chat], "csv", gold=[replace(chat, utterances=chat.utterances[:3])])
