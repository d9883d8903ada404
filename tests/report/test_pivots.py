import csv
import io
from dataclasses import replace

import openpyxl
import pytest

from m3hg.conversation import Conversation
from m3hg.datasets import read
from m3hg.inference.predictions import Predictions
from m3hg.metrics import evaluate
from m3hg.report import render

FORMULAS = ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "＝1+1"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


@pytest.fixture
def tickets(chat):
    """`chat` with the input's own columns, and two conversations that were not handled."""
    for u in chat.utterances:
        u.extra = {"shop": "007", "rank": u.turn * 10}
    chat.utterances[2].emotion_probability, chat.utterances[0].emotion = 0.3, "joy"
    spanish = replace(chat.without_labels(), id=8, problem="It is in Spanish.")
    return [replace(chat, modalities=["t"]), spanish, Conversation(9, [], problem="It is empty.")]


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
        "causes": "4; 3",
        "cause_probabilities": "0.250; 0.500",
        "cause_text": "奶奶留下 | ... Sorry .",
        "gold_emotion": "sadness",
        "gold_causes": "3",
        "certainty": "likely",
        "modalities": "",
        "note": "",
    }
    assert "gold_emotion" not in render([chat], "csv", gold=[chat.without_labels()])


def test_causes_has_a_row_a_cause_then_the_own_columns(tickets):
    found = rows(render(tickets, "causes"))
    assert ",".join(list(found[0])[:12]) == (
        "conversation,turn,speaker,text,emotion,cause_turn,cause_speaker,cause_text,probability,"
        "rank,shop,rank (input)"
    )
    shown = ("turn", "cause_speaker", "rank", "rank (input)", "certainty", "modalities", "note")
    assert [tuple(map(row.get, shown)) for row in found] == [
        ("2", "Ada", "1", "20", "likely", "text", ""),
        ("3", "小林", "1", "30", "possible", "text", ""),
        ("3", "Ada", "2", "30", "possible", "text", ""),
        ("", "", "", "10", "", "", "Not handled. It is in Spanish."),
        ("", "", "", "", "", "", "Not handled. It is empty."),
    ]


def test_times_ids_and_arousal_have_columns_where_there_are_any(chat):
    first = chat.utterances[0]
    first.start, first.end, first.source_id, first.arousal = 1.5, 2.0, "m1", -0.5
    row = rows(render([chat], "csv"))[0]
    assert [row[k] for k in ("start", "end", "source_id", "arousal")] == [
        "1.5",
        "2.0",
        "m1",
        "-0.5",
    ]


def test_a_workbook_and_a_data_frame_hold_the_same_tables(tickets, tmp_path):
    predictions = Predictions(tickets, [])
    predictions.save(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    for kind, format in {"turns": "csv", "causes": "causes"}.items():
        heading, *cells = book[kind.title()].values
        texts = [["" if cell is None else str(cell) for cell in row] for row in cells]
        expected = rows(render(tickets, format))
        assert [dict(zip(heading, row, strict=True)) for row in texts] == expected
        frame = predictions.to_dataframe(kind)
        assert tuple(frame.columns) == heading and len(frame) == len(cells)
    assert predictions.to_dataframe()["note"][0] == "no cause found"


@pytest.mark.parametrize("words", FORMULAS)
def test_no_cell_starts_a_formula(awkward, words):
    [row] = rows(render([awkward(words)], "csv"))
    for column in ("conversation", "speaker", "text", "cause_text"):
        assert row[column] == "'" + words.replace("\t", " ")


def test_a_workbook_holds_text_as_text(awkward, tmp_path):
    texts = ["=1+1", "#N/A", "007", "a\x00\uffff"]
    Predictions([*map(awkward, texts)], []).save(tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx")["Turns"]["D"][1:]
    assert [cell.value for cell in cells] == [*texts[:3], "a\ufffd\ufffd"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_csv_reads_back_as_a_labelled_transcript(chat, tmp_path):
    (tmp_path / "out.csv").write_bytes(render([chat], "csv").encode())
    assert evaluate(read(tmp_path / "out.csv"), [chat])["f1_6avg"] == 100
