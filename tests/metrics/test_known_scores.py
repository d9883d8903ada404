"""Figures computed with the SemEval-2024 Task 3 organisers' scorer."""

import pytest

from m3hg.datasets import read
from m3hg.metrics import evaluate, read_predictions


def score(real_data, predictions, gold):
    gold = read(real_data / gold)
    return evaluate(gold, read_predictions(real_data / "scored" / predictions, gold))


@pytest.mark.parametrize(
    "corpus, expected", [("mecad", [27.15, 28.41, 27.50]), ("ecf", [30.52, 31.75, 29.36])]
)
def test_gpt4o(real_data, corpus, expected):
    scores = score(real_data, f"gpt4o_{corpus}_test.json", f"{corpus}/test_data_pair.json")
    assert [round(scores[key], 2) for key in ("f1_6avg", "f1_4avg", "micro_f1")] == expected


def test_spans(real_data):
    scores = score(real_data, "spans_ecf_test_perturbed.json", "scored/spans_ecf_test_gold.json")
    for kind, weighted, micro in [
        ("strict", [36.10, 32.73, 34.17], 34.10),
        ("proportional", [61.96, 55.85, 58.61], 58.42),
    ]:
        assert [round(value, 2) for value in scores["spans"][kind]["weighted"].values()] == weighted
        assert round(scores["spans"][kind]["micro"]["f1"], 2) == micro
        assert round(scores[f"{kind}_f1"], 2) == weighted[2]
