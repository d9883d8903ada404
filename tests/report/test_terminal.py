import re
from dataclasses import replace

import pytest

from m3hg.conversation import Span, Triplet
from m3hg.metrics import compare, evaluate
from m3hg.report import comparison_view, facts_view, render, scores_view
from m3hg.report.text import highlights


def test_the_more_probable_of_overlapping_spans_shows(chat):
    chat.triplets.append(Triplet(3, 1, "sadness", 0.1, Span(0, 6, "I sold")))
    assert highlights(chat)[0] == [("I ", "sadness"), ("sold the piano", "surprise"), (".", None)]


@pytest.mark.parametrize("words", ["[bold]x[/red]", ":smile:", "a\x1b]0;b\x07\x9b\u202e"])
def test_words_are_neither_markup_nor_controls(awkward, shown, words):
    literal = re.sub("[\x1b\x07\x9b\u202e]", "\ufffd", words)
    assert render([awkward(words)], "table").count(literal) == 4
    facts = {words: {words: [words]}, "table": {words: {words: 1}, "b": {words: 2}}}
    assert shown(facts_view(facts)).count(literal) == 5


def test_facts_of_any_shape(shown):
    text = shown(
        facts_view(
            {
                "utterances": 13619,
                "tuned": False,
                "rate": 3e-5,
                "missing": ["x"] * 500,
                "splits": {
                    "train": {"pairs": 7055, "mean": 9.5},
                    "test": {"pairs": 1, "mean": 2.0},
                },
                "clips": [{"name": "a.mp4"}],
            }
        )
    )
    for line in (
        "utterances +13,619",
        "tuned +no",
        "x and 488 more",
        "rate +3e-05",
        "train +7,055 +9.50",
        "name +a.mp4",
    ):
        assert re.search(line, text)


def test_scores_and_comparisons(chat, shown):
    gold = [replace(chat, id=id, corpus="ab"[id % 2]) for id in range(4)]
    weaker = [replace(c, triplets=c.triplets[:1]) for c in gold]
    text = shown(scores_view(evaluate(gold, weaker)), width=80)
    assert re.search(r"6 Avg +33.33 +33.33 to 33.33", text)
    for part in (
        "2 conversations of b",
        "Spans, in characters",
        "Strict (characters)",
        "Calibration",
        "Recall by",
    ):
        assert part in text
    compared = shown(comparison_view(compare(gold, gold, weaker)), width=80)
    assert re.search(r"\+66.67 .* 0.1250", compared)  # four conversations prove nothing
    assert "Strict (characters)" in compared
    gold, weaker = ([replace(c, id=id) for id in range(6)] for c in (gold[0], weaker[0]))
    assert "+66.67*" in shown(comparison_view(compare(gold, gold, weaker)), width=80)
    emotions_only = [replace(chat, triplets=[], causes_labelled=False)]
    assert "6 Avg" not in shown(scores_view(evaluate(emotions_only, [chat])))
