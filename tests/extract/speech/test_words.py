from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.extract.speech import rows
from m3hg.extract.speech.listening import Interval
from m3hg.extract.speech.rows import Passage
from m3hg.extract.speech.whisper import TimedWord
from m3hg.extract.speech.words import hear, windows, without_loops

# Each sample is its own time, so that a stand-in for Whisper knows what it was given.
CLOCK = SimpleNamespace(samples=lambda start, end: np.arange(start, end - 1e-9, 0.01))


def spoken(text, start=0.0, each=0.25):
    return [
        TimedWord(f" {word}", start + i * each, start + (i + 1) * each)
        for i, word in enumerate(text.split())
    ]


def text_of(words):
    return "".join(word.text for word in words).strip()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.floats(0.15, 40), st.floats(0.15, 70)), max_size=12))
def test_windows_hold_all_speech_and_fit_whisper(pauses_and_lengths):
    speech = [Interval(*pair) for pair in np.cumsum(pauses_and_lengths).reshape(-1, 2)]
    lengths, found = [], list(windows(speech))
    for window in found:
        hear(CLOCK, window, lambda samples: lengths.append(len(samples) / 100) or [])
    assert max(lengths, default=0) < 30.2  # the clock rounds each part up
    total = sum(part.seconds for window in found for part in window)
    assert total == pytest.approx(sum(part.seconds for part in speech))


def test_words_keep_their_times_when_pauses_are_cut():
    heard = [
        TimedWord(" Hi", 0, 1.4),
        TimedWord(" there", 1.4, 3.2),
    ]  # with the pause
    words = hear(CLOCK, [Interval(10, 11), Interval(500, 501)], lambda _: heard)
    assert np.allclose([word[1:3] for word in words], [(10, 11), (500, 501)])


def test_real_repeats_stay_and_loops_go():
    real = spoken("No, no, no, no, no! I told you. I told you. I told you.", each=0.15)
    assert without_loops(real) == real
    looped = spoken("Not in Jersey.") + spoken("not in Jersey " * 20, start=1, each=0.02)
    assert text_of(without_loops(looped)) == "Not in Jersey."


def test_what_a_loop_covered_is_heard_again():
    def recognise(samples):
        if samples[0] < 1:
            return spoken("Well now", 0.4, 0.5) + spoken("now " * 100, 1.4, 0.05)
        return spoken("now", 0, 0.4) + spoken("I see what you mean", 0.4, 1)

    assert text_of(hear(CLOCK, [Interval(1, 7)], recognise)) == "Well now I see what you mean"


def test_phrases_end_at_sentences_and_pauses_and_are_short():
    words = spoken("Hi. So you") + spoken("came ♪", 2) + spoken("♪", 4) + spoken("on " * 40, 6)
    found = rows.phrases(words, [Interval(1.7, 2.5)])
    assert [row.text for row in found[:3]] == [" Hi.", " So you", " came ♪"]
    assert found[2].interval == (1.7, 2.5)
    assert text_of(found[3:]).split() == ["on"] * 40
    assert max(row.interval.seconds for row in found) <= 4


def test_turns_join_only_what_is_surely_one_persons():
    phrases = [
        Passage("A", " One.", 0, 1),
        Passage("A", " Two.", 1, 2),
        Passage("A", " Hm.", 2, 2.3, sure=False),
        Passage("B", " So,", 3, 3.3, sure=False),
        Passage("B", " three.", 3.5, 5),
        Passage("B", " Later.", 9, 10),
    ]
    expected = [" One. Two.", " Hm.", " So, three.", " Later."]
    assert [row.text for row in rows.turns(phrases)] == expected
    monologue = [Passage("A", " On.", start, start + 4) for start in range(0, 100, 4)]
    assert max(row.interval.seconds for row in rows.turns(monologue)) == 28
