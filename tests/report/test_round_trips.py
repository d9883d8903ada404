"""Properties of the writers, readers and scores together, on seeded random conversations."""

import random
from dataclasses import replace

import pytest

from m3hg.conversation import EMOTIONS, NEUTRAL, Conversation, Triplet, Utterance
from m3hg.datasets import read
from m3hg.datasets.corpora.pairs import span_of_tokens
from m3hg.metrics import evaluate, read_predictions
from m3hg.report import render

WORDS = ["no", "=1+1", "-so", '"it"', "a,b;c", "好", "é", "2_3", "@x", "it's"]
pytestmark = pytest.mark.parametrize("seed", range(10))


def conversation(draw, id):
    utterances = [
        Utterance(
            turn,
            draw.choice(["Ann", "李", ""]),
            " ".join([*draw.sample(WORDS, draw.randint(1, 5)), "."]),
            draw.choice(EMOTIONS[1:] if turn == 1 else EMOTIONS),
        )
        for turn in range(1, draw.randint(2, 6))
    ]
    return with_causes(draw, Conversation(id, utterances, causes_labelled=True))


def with_causes(draw, talk):
    def span(text):
        return span_of_tokens(text, *sorted(draw.sample(range(len(text.split())), 2)))

    triplets = [
        Triplet(u.turn, cause.turn, u.emotion, span=span(cause.text))
        for u in talk.utterances
        for cause in talk.utterances
        if u.emotion != NEUTRAL and (cause is u or draw.random() < 0.4)
    ]
    return replace(talk, triplets=triplets)


@pytest.fixture
def gold(seed):
    draw = random.Random(seed)
    return [conversation(draw, id) for id in (1, "b_2", "007")]


@pytest.fixture
def saved(tmp_path):
    def saved(conversations, format):
        path = tmp_path / ("out.csv" if format == "csv" else "out.json")
        path.write_bytes(render(conversations, format).encode())
        return path

    return saved


def without_spans(conversations):
    return [replace(c, triplets=[replace(t, span=None) for t in c.triplets]) for c in conversations]


def test_what_is_written_reads_back(gold, saved):
    for format in ("json", "semeval1"):
        assert read(saved(gold, format)) == gold
    assert read(saved(gold, "semeval2")) == without_spans(gold)
    for read_back, written in zip(read(saved(gold, "csv")), without_spans(gold), strict=True):
        read_back.triplets.sort(key=lambda t: (t.emotion_turn, t.cause_turn))  # they were ranked
        assert read_back == written


def test_scores_depend_on_neither_format_nor_order_nor_repeats(gold, saved, seed):
    predicted = [with_causes(random.Random(seed + 100), c) for c in gold]
    scores = evaluate(gold, predicted)
    shuffled = [replace(c, triplets=c.triplets[::-1] * 2) for c in predicted[::-1]]
    for format in ("json", "semeval1"):
        assert evaluate(gold, read_predictions(saved(shuffled, format), gold)) == scores
    assert 0 <= scores["strict_f1"] <= scores["f1_6avg"] + 1e-9 <= 100 + 2e-9


def test_the_truth_is_perfect_and_swapping_sides_swaps_precision_and_recall(gold, seed):
    assert evaluate(gold, gold)["f1_6avg"] == pytest.approx(100)
    other = [with_causes(random.Random(seed + 100), c) for c in gold]
    ours, theirs = evaluate(gold, other)["micro"], evaluate(other, gold)["micro"]
    assert (ours["precision"], ours["f1"]) == (theirs["recall"], theirs["f1"])
