import datetime

import pandas as pd
import pytest

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.datasets import from_turns, problem_of, read
from m3hg.datasets.transcripts import limits
from m3hg.report import render


def extras(conversations):
    return [u.extra for c in conversations for u in c.utterances]


def test_own_columns_keep_their_spelling_and_order(write):
    table = "Order No.,text,Plan,speaker,Plan,\n007,Hi,gold,Ann,old,\n,Yo,,Bob,,x\n"
    first, second = extras(read(write("a.csv", table)))
    assert list(first.items()) == [("Order No.", "007"), ("Plan", "gold"), ("Plan 5", "old")]
    assert second == {"Order No.": None, "Plan": None, "Plan 5": None, "column 6": "x"}


def test_own_columns_are_values_that_json_holds():
    when = [pd.Timestamp("2024-03-09 19:02"), datetime.date(2024, 3, 10)]
    frame = pd.DataFrame({"text": ["a", "b"], "When": when, "n": [1, 2], "x": [0.5, None]})
    assert extras(from_turns(frame)) == [
        {"When": "2024-03-09T19:02:00", "n": 1, "x": 0.5},
        {"When": "2024-03-10", "n": 2, "x": None},
    ]


def test_a_conversations_keys_go_to_each_turn():
    turns = [{"text": "a", "id": 5}, {"text": "b", "id": 6}]
    record = {"case_number": "C7", "meta": {"plan": "gold"}, "text": "a b", "messages": turns}
    (conversation,) = from_turns([record])
    assert conversation.id == "C7"
    assert extras([conversation]) == [{"id": n, "meta.plan": "gold"} for n in (5, 6)]


@pytest.mark.parametrize("format_", ["json", "csv"])
def test_a_results_columns_are_not_the_users_own(write, format_):
    turn = Utterance(1, "Ann", "Hi", "joy", 0.9)
    result = Conversation(1, [turn], [Triplet(1, 1, "joy", 0.5)])
    assert extras(read(write(f"a.{format_}", render([result], format_)))) == [None]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("cause", "Shipping"),
        ("start_time", "2024-03-09 19:02"),
        ("Start", "9 Mar 2024"),
        ("start_ms", "1710000000000"),
        ("end", "7:02 PM"),
    ],
)
def test_a_column_that_means_something_else_is_passed_on(write, notices, heading, cell):
    (found,) = read(write("a.csv", f"text,{heading}\nHi,{cell}\n"), monitor=notices)
    assert found.utterances == [Utterance(1, "", "Hi", extra={heading: cell})]
    assert f"`{heading}` is only passed on" in notices.text


def test_faulty_labels_stop_only_those_who_need_them(write, refusal):
    path = write("a.csv", "text,Emotion,cause\nHi,joy,1\nYo,bored,\n")
    assert "not an emotion" in refusal(read, path)
    (conversation,) = read(path, keep_going=True)
    assert not conversation.labelled
    assert conversation.utterances[0].extra == {"Emotion": "joy", "cause": "1"}


def test_a_mistyped_time_is_always_refused(write, refusal):
    path = write("a.csv", "text,start\nHi,1\nYo,2O\n")
    assert "row 3" in refusal(read, path, keep_going=True)


def test_one_unusable_conversation_does_not_stop_the_rest(write, refusal):
    rows = ["a,", "b," + "x" * 200_000, *["c,Hi"] * (limits.MAX_TURNS + 9), "d,Fine"]
    path = write("a.csv", "\n".join(["ticket,text", *rows]))
    assert "over the limit" in refusal(read, path)
    empty, wordy, long, fine = read(path, keep_going=True)
    assert (empty.problem, long.problem) == (limits.NO_WORDS, limits.TOO_MANY_TURNS)
    assert wordy.problem == problem_of(wordy)
    assert "Turn 1 has 200,000 characters" in wordy.problem
    assert fine.problem is None


def test_an_empty_file_or_record_among_others(write, folder, refusal):
    write("a/chat.csv", "")
    write("b/chat.csv", "text\nHi\n")
    assert "empty" in refusal(read, folder)
    records = [{"id": "a", "turns": []}, {"id": "b", "turns": ["Hi"]}]
    for found in (read(folder, keep_going=True), from_turns(records, keep_going=True)):
        assert [(c.id, c.problem) for c in found] == [("a", limits.NO_WORDS), ("b", None)]


def test_newest_first_is_turned_round(write, said):
    table = "text,Created At\nb,2024-03-09T19:05Z\na,2024-03-09T19:02Z\n"
    assert said(read(write("a.csv", table))) == [("", "a"), ("", "b")]
