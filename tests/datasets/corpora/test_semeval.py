from collections import Counter

import pytest

from m3hg.conversation import Span, Triplet
from m3hg.datasets import join_spans, load_corpus, read


def record(id_, pairs=None, speaker="Ann", ids=(1, 2)):
    turns = [
        {"utterance_ID": ids[0], "speaker": speaker, "text": "Wonder if I won . I won ."},
        {"utterance_ID": ids[1], "speaker": speaker, "text": "Great !"},
    ]
    if pairs is None:
        return {"conversation_ID": id_, "conversation": turns}
    turns = [turns[0] | {"emotion": "neutral"}, turns[1] | {"emotion": "joy"}]
    return {"conversation_ID": id_, "conversation": turns, "emotion-cause_pairs": pairs}


@pytest.mark.parametrize(
    ("cause", "span"),
    [
        ("1", None),
        ("1_won .", Span(12, 17, "won .")),
        ("1_I", Span(10, 11, "I")),
        ("1_2_4", Span(10, 15, "I won")),
        ("1_never said", Span(0, 0, "never said")),
    ],
)
def test_spans(write, cause, span):
    (conversation,) = read(write("a.json", [record(1, [["2_joy", cause]] * 2)]))
    assert conversation.triplets == [Triplet(2, 1, "joy", span=span)]


def test_any_ids(write):
    (c,) = read(write("a.json", [record("x", [["9_joy", "u_1_I"]], ids=("u_1", 9))]))
    assert (c.id, [u.source_id for u in c.utterances]) == ("x", ["u_1", 9])
    assert c.triplets == [Triplet(2, 1, "joy", span=Span(10, 11, "I"))]


@pytest.mark.parametrize(
    "pair", [["2_joy", "3"], ["2_bored", "1"], ["2_joy"], 5, ["2_joy", "1_0_99"]]
)
def test_bad_pairs(write, refusal, pair):
    assert "conversation 1, pair" in refusal(read, write("a.json", [record(1, [pair])]))


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (record(7, []) | {"conversation": []}, "conversation 7: it has no turns"),
        (record(7) | {"conversation": None}, "conversation 7: it has no turns"),
        ({"conversation_ID": 7, "emotion-cause_pairs": []}, "conversation 7: it has pairs but no"),
        (record(None), "item 2: it has no `conversation_ID`"),
    ],
)
def test_an_incomplete_record_is_told_what_it_lacks(write, refusal, broken, message):
    assert message in refusal(read, write("a.json", [record(1), broken]))


def test_only_ecf_takes_ecf_splits(write):
    def splits(speaker):
        path = write("renamed.json", [record(id_, [], speaker) for id_ in (1, 16, 18)])
        return [c.split for c in read(path)]

    assert splits("Ross") == ["train", "test", "valid"]
    assert splits("Ann") == [None] * 3


def test_both_subtasks_and_the_evaluation_files(write, folder):
    write("Subtask_1_train.json", [record(id_, [["2_joy", "1_I"]]) for id_ in (1, 18)])
    second = [record(id_, [["2_joy", "1"], ["2_joy", "2"]]) for id_ in (1, 18)]
    source = ["Friends_S1E2", "00:00:01.000", "00:00:02.000"]
    second[0]["conversation"][0] |= {"video_name": "dia1utt1.mp4", "video_source": source}
    write("Subtask_2_train.json", second)
    for subtask in (1, 2):
        write(f"Subtask_{subtask}_test.json", [record(1400)])
    clip = write("videos/dia1utt1.mp4")

    corpus = load_corpus("semeval", data=folder)
    assert [(c.id, c.split) for c in corpus] == [(1, "train"), (18, "valid"), (1400, "evaluation")]
    assert [t.span for t in corpus[0].triplets] == [Span(10, 11, "I"), None]
    assert (corpus[0].utterances[0].clip.path, corpus[0].utterances[0].end) == (str(clip), 2)
    assert not corpus[2].causes_labelled


def test_join_spans_keeps_the_pairs(write, notices, refusal):
    corpus = read(write("a.json", [record(n, [["2_joy", "1"]]) for n in (1, 2)]))
    donors = [
        record(n, [["2_joy", "1_I"], ["2_joy", "1_won"], ["2_joy", "2_Great"]]) for n in (1, 2)
    ]
    donors[1]["conversation"][1]["text"] = "Great scott !"
    path = write("spans.json", donors)
    same, other = join_spans(corpus, path, notices)
    assert [(t.cause_turn, t.span.text) for t in same.triplets] == [(1, "I"), (1, "won")]
    assert other.triplets == corpus[0].triplets == [Triplet(2, 1, "joy")]
    assert "such as 2, have other words" in notices.text
    assert "no span here belongs" in refusal(join_spans, corpus[1:], path)


def test_real_file_is_split_as_ecf_is(real_data):
    path = real_data / "semeval" / "Subtask_1_train.json"
    corpus, ecf = load_corpus(path), load_corpus("ecf", data=real_data)
    assert [(c.id, c.split) for c in corpus] == [(c.id, c.split) for c in ecf]
    assert Counter(c.split for c in corpus) == {"train": 1001, "valid": 112, "test": 261}

    def pairs(conversations):
        return {(c.id, t.emotion_turn, t.cause_turn) for c in conversations for t in c.triplets}

    joined = join_spans(ecf, path)
    assert pairs(joined) == pairs(ecf) == pairs(read(real_data / "ecf-txt"))
    spans = [(t.span, c.utterances[t.cause_turn - 1]) for c in joined for t in c.triplets if t.span]
    assert len(spans) == 9364 - 72  # the file repeats 72
    assert all(u.text[span.start : span.end] == span.text for span, u in spans)


def test_a_neutral_pair_is_no_triplet(write):
    (c,) = read(write("a.json", [record(1, [["1_neutral", "1"], ["U2_joy", "U1"]])]))
    assert c.triplets == [Triplet(2, 1, "joy")]
