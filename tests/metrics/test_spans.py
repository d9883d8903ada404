import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from m3hg.datasets.corpora.pairs import span_of_tokens
from m3hg.metrics import evaluate, whole_turn_span
from m3hg.metrics.spans import token_range


def test_only_gold_loses_its_edge_punctuation(talk):
    gold = [talk((1, 1, "joy", "e f ."))]
    assert evaluate(gold, [talk((1, 1, "joy", "e f"))])["strict_f1"] == 100
    scores = evaluate(gold, gold)
    assert (scores["strict_f1"], scores["proportional_f1"]) == approx((0, 80))


def test_recall_counts_a_gold_span_once_for_each_match(talk):
    gold = [talk((1, 1, "joy", "a b c d"), (1, 2, "joy", "a b"))]
    scores = evaluate(gold, [talk((1, 1, "joy", "a b"), (1, 1, "joy", "d e"))])
    micro = scores["spans"]["proportional"]["micro"]
    assert (micro["precision"], micro["recall"]) == approx((75, 30))


def test_a_prediction_matches_the_span_it_covers_most_of(talk):
    gold = [talk((1, 1, "joy", "a"), (1, 1, "joy", "b c d e"))]
    scores = evaluate(gold, [talk((1, 1, "joy", "a b c"))])
    assert scores["spans"]["proportional"]["micro"]["recall"] == approx(20)


@pytest.mark.parametrize(
    "text, words", [("我把钥匙弄丢了。", "钥匙弄丢了"), ("I lost it.", "lost it.")]
)
def test_untokenised_text_is_also_scored_in_characters(talk, text, words):
    gold = [talk((1, 1, "joy", words), text=text)]
    spans = evaluate(gold, gold)["spans"]
    assert spans["unlocated"] == 1
    assert spans["by_character"]["strict"]["weighted"]["f1"] == 100


@pytest.mark.parametrize(
    "text, words", [("... Oh , no ! ", "Oh , no"), ("?!", "?!"), ("", ""), ("Fine.", "Fine")]
)
def test_whole_turn_span(text, words):
    span = whole_turn_span(text)
    assert span.text == text[span.start : span.end] == words


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab. \t\u00a0\u3000\x1c好", max_size=20), st.integers(0, 5), st.integers(1, 5))
def test_tokens_and_characters_convert_both_ways(text, first, length):
    words = text.split()[first : first + length]
    span = span_of_tokens(text, first, first + length)
    assert span.text.split() == words
    assert token_range(text, span) == ((first, first + len(words)) if words else (0, 0))
