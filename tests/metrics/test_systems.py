from pathlib import Path

import pytest

from m3hg.errors import M3hgError
from m3hg.metrics import compare, compare_systems, evaluate, prediction_files, read_predictions
from m3hg.report import render


def test_one_run_each_gives_the_scores_and_p_value_of_compare(talk):
    gold = [talk((2, 1, "joy"), (3, 3, "fear"), id=n) for n in range(20)]
    first, second = (
        [c if c.id % every else talk((2, 2, "joy"), id=c.id) for c in gold] for every in (3, 4)
    )
    systems = compare_systems(gold, {"second": [second], "first": [first]})["systems"]
    expected = compare(gold, first, second)["scores"]["f1_6avg"]
    assert systems["first"]["p_value"] == pytest.approx(expected["p_value"])
    assert systems["first"]["mean"]["f1_6avg"] == expected["first"]
    assert systems["first"]["mean"]["fear"] == evaluate(gold, first)["emotions"]["fear"]["f1"]
    assert systems["second"]["p_value"] is None


def test_files_are_grouped_by_seed_and_named_apart(tmp_path):
    for name in ("a.seed0.json", "a.seed1.json", "b.csv", "notes.txt"):
        (tmp_path / name).touch()
    systems = prediction_files([tmp_path, Path("x/b.json")])
    assert {name: len(files) for name, files in systems.items()} == {
        "a": 2,
        str(tmp_path / "b.csv"): 1,
        "x/b.json": 1,
    }


@pytest.mark.parametrize("separator", [",", ";", ", "])
def test_our_csv_scores_as_our_json_does(talk, tmp_path, separator):
    names = [("=1", "one"), ("=1", "two"), ("007", "two")]
    gold = [talk((2, 1, "joy"), (4, 3, "fear"), id=i, corpus=c) for i, c in names]
    guesses = [talk((n, 1, "joy"), id=i, corpus=c) for n, (i, c) in enumerate(names, 1)]
    (tmp_path / "p.csv").write_text(render(guesses, "csv", gold).replace(",", separator))
    assert evaluate(gold, read_predictions(tmp_path / "p.csv", gold)) == evaluate(gold, guesses)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conversation,turn,text,emotion\n1,1,a,joy", "no `causes` column"),
        ("conversation,turn,emotion,causes\n1,1,glee,1", "line 2: in `emotion`"),
        ("conversation,turn,emotion,causes\n1,1,joy,2", "out of range"),
    ],
)
def test_a_csv_that_is_no_prediction_is_refused(talk, tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(M3hgError, match=f"p.csv.*{message}"):
        read_predictions(tmp_path / "p.csv", [talk(turns=1)])


def test_calm_talk_is_scored_by_its_false_alarms(talk):
    calm = [talk(id=n) for n in (1, 2)]
    for conversation in calm:
        conversation.causes_labelled = False
    scores = evaluate(calm, [talk((1, 1, "joy"), id=1), talk(id=2)])
    assert scores["false_alarms"] == 12.5 and "emotion_f1" not in scores
