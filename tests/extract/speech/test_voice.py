import math

import numpy as np
import pytest

from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.extract.speech.arousal import add_arousal, arousal
from m3hg.extract.speech.voice import measure

NOISE = np.random.default_rng(0).normal(size=16_000)


@pytest.mark.parametrize("hertz", [80, 147, 310, 560])
def test_pitch(hum, hertz):
    voice = measure(hum(hertz))
    assert voice.avg_pitch == pytest.approx(hertz, rel=0.005)
    assert voice.pitch_range < 2


def test_intensity_and_harmonicity(hum):
    tone = hum(200)
    voice = measure(tone + NOISE * tone.std() / 10**0.5)
    assert voice.avg_intensity == pytest.approx(10 * np.log10(1.1 * tone.var() / 4e-10), abs=0.2)
    assert voice.mean_hnr == pytest.approx(10, abs=1)


def test_sound_with_no_voice(hum):
    assert measure(np.zeros(16_000)) is None
    assert measure(hum(200, seconds=0.05)) is None
    assert measure(hum(200, seconds=0.065)).avg_pitch == pytest.approx(200, rel=0.01)
    assert math.isnan(measure(NOISE / 100).avg_pitch)


def test_a_whisper_is_lowest_and_like_turns_are_alike(hum):
    assert arousal([measure(x) for x in (hum(120), NOISE / 100, hum(180))]).argsort()[0] == 1
    assert abs(arousal([measure(hum(120)), measure(hum(122))])).max() < 0.2


def test_arousal_is_relative_to_the_speaker(hum, record):
    deep = [hum(100, level=0.01), hum(100, level=0.01), hum(150, level=0.04)]
    high = [hum(200, level=0.1), hum(200, level=0.1), hum(300, level=0.4)]
    path = str(record("talk.wav", np.concatenate([*deep, *high, np.zeros(32_000)])))
    clips = [Clip(path, i + 0.1, i + 0.9) for i in range(7)] + [None, Clip(path + ".missing")]
    turns = [Utterance(1, who, "", clip=clip) for who, clip in zip("AAABBBBBB", clips, strict=True)]
    add_arousal([Conversation(1, turns)])
    assert [turn.arousal for turn in turns] == [-0.71, -0.71, 1.41] * 2 + [None] * 3
