import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.conversation import Conversation, Span, Triplet, Utterance
from m3hg.datasets.restyle import EMOJI, STYLES, restyle, restyle_at_random
from m3hg.errors import M3hgError

WORDS = ["I", "am", "do", "not", "Ann's", "Straße", "好", ",", "!", "?!", "。", "'so'", "Wow."]


def letters(text):
    return re.sub(r"\W", "", text).casefold()


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("bare", "wait i do not want ann's what"),
        ("lower", "wait, i do not want ann's! 'what?!'"),
        ("capitals", "WAIT, I DO NOT WANT ANN'S! 'WHAT?!'"),
        ("unpunctuated", "Wait I do not want Ann's What"),
        ("flat", "Wait, I do not want Ann's. 'What?'"),
        ("texted", "wait i dont want anns what?"),
    ],
)
def test_each_style(style, expected):
    talk = Conversation(1, [Utterance(1, "Ben", "Wait, I do not want Ann's! 'What?!'")])
    assert restyle(talk, style).utterances[0].text == expected


def test_an_unknown_style_is_refused():
    with pytest.raises(M3hgError, match="Choose from bare"):
        restyle(Conversation(1, []), "loud")


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from(WORDS), max_size=6)] * 2, st.sampled_from(list(STYLES)))
def test_a_span_follows_its_words(before, after, style):
    lead, cause = " ".join([*before, ""]), "the Lost, keys"
    turn = Utterance(1, "Ben", lead + " ".join([cause, *after]), "anger")
    span = Span(len(lead), len(lead) + len(cause), cause)
    talk = restyle(Conversation(1, [turn], [Triplet(1, 1, "anger", span=span)]), style)
    moved = talk.triplets[0].span
    assert talk.utterances[0].text[moved.start : moved.end] == moved.text
    assert letters(moved.text) == "thelostkeys"


def test_a_chat_splits_turns_and_each_cause_stays_with_its_words():
    turns = [
        Utterance(1, "Ada", "Hello there. I sold the piano.", "neutral"),
        Utterance(2, "Ben", "No! Not that one.", "anger"),
    ]
    talk = Conversation(1, turns, [Triplet(2, 1, "anger", span=Span(15, 29, "sold the piano"))])
    chats = [restyle_at_random(talk, Random(seed)) for seed in range(200)]
    assert {len(chat.utterances) for chat in chats} == {2, 3, 4}
    assert any(u.text[-1] in EMOJI["anger"] for chat in chats for u in chat.utterances)
    for chat in chats:
        angry = [u.turn for u in chat.utterances if u.speaker == "Ben"]
        assert [t.emotion_turn for t in chat.triplets] == angry
        for t in chat.triplets:
            words = chat.utterances[t.cause_turn - 1].text[t.span.start : t.span.end]
            assert words.lower() == "sold the piano"
