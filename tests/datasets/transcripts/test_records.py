import json

import pytest

from m3hg.conversation import Conversation, Span, Triplet, Utterance
from m3hg.datasets import read

TURNS = [{"speaker": "Ann", "text": "Hi"}, {"Speaker": "Bob", "Message": "Yo"}]


@pytest.mark.parametrize(
    "document",
    [
        TURNS,
        "\n\n".join(map(json.dumps, TURNS)),
        [["Ann", "Hi"], ["Bob", "Yo"]],
        {"title": "x", "utterances": TURNS},
        {"conversations": [{"id": "a", "turns": TURNS}]},
        {"a": TURNS},
        [TURNS],
    ],
)
def test_layouts(write, said, document):
    assert said(read(write("chat.json", document))) == [("Ann", "Hi"), ("Bob", "Yo")]


def test_chat_logs_leave_out_prompts_and_tools(write, said):
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "It broke!"}, {"type": "image"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "{}"},
        {"role": "assistant", "content": "Sorry."},
    ]
    conversations = read(write("log.jsonl", f"{json.dumps({'messages': messages})}\n" * 2))
    assert [c.id for c in conversations] == [1, 2]
    assert said(conversations) == [("user", "It broke!"), ("assistant", "Sorry.")] * 2


def test_a_developer_in_a_meeting_is_heard(write, said):
    path = write("m.json", [{"speaker": "Ann", "role": "developer", "content": "Done."}])
    assert said(read(path)) == [("Ann", "Done.")]


@pytest.mark.parametrize(
    "document",
    [
        {"text": " Hi.", "segments": [{"id": 0, "start": 1.0, "end": 2.5, "text": " Hi."}]},
        {"text": " Hi.", "chunks": [{"timestamp": [1.0, 2.5], "text": " Hi."}]},
    ],
)
def test_whisper(write, document):
    expected = Conversation("talk", [Utterance(1, "", "Hi.", start=1.0, end=2.5)])
    assert read(write("talk.json", document)) == [expected]


def test_our_own_output_reads_back(write):
    result = Conversation(
        "12",
        [Utterance(1, "Ann", " I won 😀!", "neutral", 0.5), Utterance(2, "", "Oh", "joy", 0.75)],
        [Triplet(2, 1, "joy", 0.25, Span(3, 8, "won 😀")), Triplet(2, 2, "joy", 0.5)],
        causes_labelled=True,
    )
    assert read(write("out.json", [result.to_dict()])) == [result]


def with_triplet(**changes):
    triplet = {"emotion_turn": 1, "cause_turn": 1, "emotion": "joy"} | changes
    return [{"utterances": TURNS, "triplets": [triplet]}]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ('{"text": "a"}\n{"text": }', "line 2: this is not valid JSON"),
        ('{"a": ["x"], "a": ["y"]}', "given twice"),
        pytest.param("[" * 1_000_000, "nested too deeply", id="deep"),
        ([], "no turn has any text"),
        ({"lr": 0.1}, "no `text` column"),
        ([{"id": 1, "turns": TURNS}, {"id": 2, "turns": []}], "conversation 2: no turn"),
        ([{"id": 1, "turns": TURNS}, {"id": "1", "turns": TURNS}], "have the id 1"),
        ([{"text": "a"}, 5], "turn 2: '5' is not a turn"),
        ([{"text": "\ud83d"}], "not plain text"),
        (with_triplet(cause_turn=3), "from 1 to 2"),
        (with_triplet(span={"start": 0, "end": 9}), "not part of turn 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(write, refusal, document, words):
    assert words in refusal(read, write("chat.json", document))
