from collections import Counter

import pytest

from m3hg.datasets import catalogue, load_corpus, read
from m3hg.datasets.corpora import CREDITS

CAUSES, SPANS = "expanded emotion cause evidence", "expanded emotion cause span"


def turn(number, emotion="neutral", causes=(), **more):
    words = {"speaker": "A", "utterance": "The kiln cracked , so no pots ."}
    return {"turn": number, **words, "emotion": emotion, CAUSES: list(causes), **more}


@pytest.mark.parametrize(
    ("name", "train", "valid"),
    [("reccon", 834, 47), ("mecesd", 168, 34), ("goemotions", 9314, 600), ("service", 320, 80)],
)
def test_real_splits(real_data, notices, name, train, valid):
    corpus = load_corpus(name, data=real_data, monitor=notices)
    assert Counter(c.split for c in corpus) == {"train": train, "valid": valid}
    assert {c.causes_labelled for c in corpus} == {name in ("reccon", "mecesd")}
    assert {c.labelled for c in corpus} == {name != "service"}
    assert not notices.text


def test_mecesd_shares_no_series_with_what_mecad_scores_on(real_data):
    scored = {c.series for c in read(real_data / "mecad")}
    splits = {(c.series, c.split) for c in load_corpus("mecesd", data=real_data / "mecesd")}
    assert len(dict(splits)) == len(splits)
    assert not scored & set(dict(splits))


def test_every_published_corpus_is_credited():
    assert set(CREDITS) >= set(catalogue._PUBLISHED)


def test_reccon_layout(write):
    spans = {SPANS: ["kiln cracked", "b", "no pots"]}
    path = write("talk.json", {"tr_9": [[turn(1), turn(2, "frustrated", [1, "b", 1], **spans)]]})
    (conversation,) = read(path)
    assert conversation.series is None
    assert [
        (t.emotion, t.cause_turn, t.span.start, t.span.text) for t in conversation.triplets
    ] == [
        ("anger", 1, 4, "kiln cracked"),
        ("anger", 1, 22, "no pots"),
    ]
    (ignored,) = read(path, columns={"emotion": ""})
    assert not (ignored.labelled or ignored.triplets)


def test_slips_are_dropped_only_from_a_published_corpus(write, folder, notices, refusal):
    turns = [turn(1, causes=[1]), turn(2, "Sad", [1, 9]), turn(2, "Bored", cause_type=["a"])]
    path = write("train_data_pair.json", {"a_1": [turns], "a_2": [[]], "b_1": [[turn(1)]]})
    first, _ = sorted(load_corpus("mecad", data=folder, monitor=notices), key=lambda c: c.id)
    assert [(t.emotion_turn, t.cause_turn) for t in first.triplets] == [(2, 1)]
    assert notices.text.count(" (1)") == 6
    assert "turn 3" in refusal(read, path)


def test_a_missing_file_is_named(folder, refusal):
    assert "SGD.txt is not here" in refusal(load_corpus, "service", data=folder)


def test_a_users_own_folder_comes_before_the_corpus_of_its_name(write, folder, monkeypatch):
    write("service/chat.csv", "text,emotion\nHi,joy\n")
    monkeypatch.chdir(folder)
    assert [(c.corpus, c.split) for c in load_corpus("service")] == [("service-local", "train")]
