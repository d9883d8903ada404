import csv
import json
import random
import zlib

import numpy as np
import pytest

import m3hg
from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.report import render
from m3hg.report.vocabulary import content_words
from m3hg.themes import grouping
from m3hg.themes.naming import name_groups

PARCELS = ["the parcel is late", "my parcel is so late again", "late parcels, always a late parcel"]
BILLS = ["you charged my card twice", "my card was charged"]
REASONS = [*PARCELS, *BILLS, "the lid snapped"]


def ticket(number, reason, emotion="anger", chance=0.9):
    own = {"Shop": "Leeds" if number % 2 else "York"}
    turns = [
        Utterance(1, "Agent", reason, "neutral", 0.9, extra=own),
        Utterance(2, "Customer", "What?!", emotion, chance, extra=own),
    ]
    return Conversation(number, turns, [Triplet(2, 1, emotion, 0.3), Triplet(2, 2, emotion, 0.6)])


@pytest.fixture
def tickets():
    others = [("the parcel is late", "joy"), ("the parcel is late", "anger", 0.3), ("Great",)]
    return [ticket(n, *given) for n, given in enumerate([*zip(REASONS), *others])]


@pytest.fixture
def by_words(monkeypatch):
    """Texts are alike as far as they share words."""

    def encode(texts):
        vectors = np.zeros((len(texts), 997))
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(word.encode()) % 997 for word in content_words(text)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    monkeypatch.setattr("m3hg.themes.finding.load_encoder", lambda *_: encode)
    return encode


@pytest.fixture
def result(tickets, tmp_path):
    (tmp_path / "result.json").write_text(render(tickets, "json"))
    return tmp_path / "result.json"


def test_six_causes_make_named_themes_with_quotes(run, result, by_words):
    found = json.loads(run("themes", result, "--emotion", "Angry", "--by", "shop", "--json").stdout)
    assert [(set(t["name"].split(", ")), t["turns"], t["conversations"]) for t in found] == [
        ({"parcel", "late"}, 3, 3),
        ({"card", "charged"}, 2, 2),
        ({"lid", "snapped"}, 1, 1),
    ]
    assert found[0]["by"] == {"York": 2, "Leeds": 1}
    (quote,) = found[2]["quotes"]
    assert [quote[key] for key in ("conversation", "turn", "cause_turn")] == [5, 2, 1]
    assert (quote["speaker"], quote["cause_speaker"]) == ("Customer", "Agent")
    assert "4 turns in 4 conversations  anger 3, joy 1" in run("themes", result).stdout
    assert run("themes", result, "--speaker", "agent", "--json").stdout == "[]\n"


def test_files_and_refusals(run, result, by_words, tmp_path):
    for name in ("t.csv", "t.html", "t.txt", "t.json"):
        run("themes", result, "--out", tmp_path / name)
        assert "the lid snapped" in (tmp_path / name).read_text(encoding="utf-8")
    with (tmp_path / "t.csv").open() as file:
        assert [row["Shop"] for row in csv.DictReader(file)].count("York") == 4
    for options, message in [
        (["--by", "colour"], "Shop, speaker"),
        (["--speaker", "Zed"], "Agent, Customer"),
        (["--emotion", "bored"], "anger, disgust"),
        (["--out", result], "is an input"),
    ]:
        assert message in run("themes", result, *options, exit_code=1).stderr
    assert "not a result" in run("themes", tmp_path / "t.csv", exit_code=1).stderr


def test_the_order_of_the_input_changes_nothing(tickets, tiny_encoder, monkeypatch):
    monkeypatch.setenv("M3HG_THEME_ENCODER", str(tiny_encoder))

    def themes():
        return [(t.name, {q.conversation.id for q in t.quotes}) for t in m3hg.find_themes(tickets)]

    first = themes()
    random.Random(0).shuffle(tickets)
    assert themes() == first and sum(len(ids) for _, ids in first) == 7


def test_vectors_beyond_those_linked_join_their_groups(monkeypatch):
    monkeypatch.setattr(grouping, "MOST_LINKED", 200)
    draw = np.random.default_rng(0)
    topics = draw.integers(0, 5, 5000)
    vectors = np.eye(64)[topics] + draw.normal(0, 0.05, (5000, 64))
    vectors[-1] = np.eye(64)[63]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    *groups, stray = grouping.group(vectors, np.ones(5000))
    assert len(set(zip(topics, groups, strict=False))) == len(set(groups)) == 5
    assert stray == grouping.NO_GROUP


def test_names_differ_and_come_from_chinese_too(by_words):
    groups = [["快递还没到", "快递丢了"], ["late bus"], ["Late bus!"]]
    names = name_groups(groups, [by_words(texts).mean(axis=0) for texts in groups], by_words)
    assert names[0] == "快递" and len(set(names)) == 3


@pytest.mark.slow
def test_the_real_encoder_groups_by_meaning_across_languages(monkeypatch):
    monkeypatch.delenv("M3HG_THEME_ENCODER", raising=False)  # `offline_themes` lasts a session
    reasons = ["my parcel has not arrived", "the delivery is two weeks late", "包裹还没有送到"]
    reasons += ["you charged my card twice", "I was billed two times on my credit card"]
    found = m3hg.find_themes([ticket(n, reason) for n, reason in enumerate(reasons)])
    assert [{quote.conversation.id for quote in t.quotes} for t in found] == [{0, 1, 2}, {3, 4}]
