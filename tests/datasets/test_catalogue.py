from collections import Counter
from pathlib import Path

import pytest

from m3hg.datasets import catalogue, from_turns, is_named_corpus, load_corpus, register_corpus


def table(ids, split=lambda id_: "", emotion="joy"):
    rows = (f"{id_},Hi,{emotion},{split(id_)}\n" for id_ in ids)
    return "conversation,text,emotion,split\n" + "".join(rows)


def splits(conversations):
    return Counter(conversation.split for conversation in conversations)


@pytest.mark.parametrize(("count", "valid"), [(2, 1), (3, 1), (50, 10)])
def test_a_table_without_splits_is_divided(write, notices, count, valid):
    corpus = load_corpus(write("mine.csv", table(range(count))), monitor=notices)
    assert splits(corpus) == {"train": count - valid, "valid": valid}
    assert {c.corpus for c in corpus} == {"mine"}
    assert "has no splits" in notices.text
    reordered = load_corpus(write("mine.csv", table(reversed(range(count)))))
    assert {c.id: c.split for c in reordered} == {c.id: c.split for c in corpus}


def test_an_export_is_named_after_its_project(write):
    corpus = load_corpus(write("calls/export/transcript.csv", table(range(3))).parent)
    assert {c.corpus for c in corpus} == {"calls"}


def test_valid_comes_out_of_train_and_never_out_of_test(write):
    path = write("mine.csv", table(range(12), lambda id_: "test" if id_ < 2 else "train"))
    corpus = load_corpus(path)
    assert [c.split for c in corpus] == ["train"] * 8 + ["valid"] * 2 + ["test"] * 2
    assert [c.id for c in corpus[-2:]] == [0, 1]


def test_unlabelled_conversations_have_no_split(write):
    path = write("mine.csv", table(range(3), lambda id_: "train", emotion=""))
    assert splits(load_corpus(path)) == {None: 3}


def test_without_train_whole_series_are_held_out(write, folder, corpus_record, notices):
    ids = [f"show{letter}_{n}" for letter in "abcdefg" for n in (1, 2)]
    write("valid_data_pair.json", {id_: corpus_record(f"{id_}_") for id_ in ids})
    write("test_data_pair.json", {"other_1": corpus_record("other_1_")})
    corpus = load_corpus("MECAD", data=folder, monitor=notices)
    assert splits(corpus) == {"train": 10, "valid": 4, "test": 1}
    assert len({(c.series, c.split) for c in corpus}) == 8
    assert "no train split" in notices.text
    first, second = corpus[0].utterances
    assert first.text == "I won . "
    assert (second.emotion, second.cause_type) == ("joy", "event")
    assert second.cause_modalities == ["t", "a"]


def test_test_alone_is_never_trained_on(write, folder, corpus_record, notices):
    write("test_data_pair.json", {str(n): corpus_record("x") for n in (1, 2)})
    assert splits(load_corpus("ecf", data=folder, monitor=notices)) == {"test": 2}
    assert "add a train split" in notices.text


def test_refusals(folder, refusal):
    assert "one of ecf, mecad, semeval, reccon" in refusal(load_corpus, "mecadd")
    assert "none of ecf's files" in refusal(load_corpus, "ecf", data=folder)
    assert "built-in" in refusal(register_corpus, "ecf", None)


def test_registered_corpus(folder, monkeypatch):
    monkeypatch.setattr(catalogue, "_LOADERS", {})
    assert not is_named_corpus("mine")
    register_corpus("Mine", lambda data, monitor: from_turns([data.name]))
    assert is_named_corpus("mine")
    assert not is_named_corpus(Path("mine"))
    (conversation,) = load_corpus("mine", data=folder)
    assert (conversation.corpus, conversation.utterances[0].text) == ("mine", folder.name)
