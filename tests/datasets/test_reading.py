import pandas as pd
import pytest

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.datasets import from_turns

PAIRS = [("Ann", " Hi"), ("", "Yo")]


@pytest.mark.parametrize(
    "turns",
    [
        PAIRS,
        [["Ann", " Hi"], "Yo"],
        [{"speaker": "Ann", "text": " Hi"}, {"text": "Yo"}],
        pd.DataFrame({"Speaker": ["Ann", None], "Utterance": [" Hi", "Yo"]}),
    ],
)
def test_forms_of_turns(turns):
    utterances = [Utterance(1, "Ann", " Hi"), Utterance(2, "", "Yo")]
    assert from_turns(turns, id="a") == [Conversation("a", utterances)]


def test_labelled_frame_with_gaps():
    frame = pd.DataFrame(
        {
            "chat": [4, 4, 5],
            "what": ["a", "b", "c"],
            "emotion": ["neutral", "Happy", pd.NA],
            "causes": [None, 1, None],
            "start": pd.to_timedelta([1.5, None, 2], unit="s"),
        }
    )
    first, second = from_turns(frame, columns={"text": "what"})
    assert (first.id, first.triplets) == (4, [Triplet(2, 1, "joy")])
    assert [u.start for u in first.utterances] == [1.5, None]
    assert not second.labelled


def test_clips_are_relative_to_the_working_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (conversation,) = from_turns([{"text": "Hi", "clip": "a.wav"}])
    assert conversation.utterances[0].clip.path == str(folder / "a.wav")


@pytest.mark.parametrize(
    ("turns", "words"),
    [([], "at least one turn"), ("Hi", "not a list of turns"), ([("a", "b", "c")], "not a turn")],
)
def test_refusals(refusal, turns, words):
    assert words in refusal(from_turns, turns)
