import numpy as np
import pytest

from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.errors import M3hgError
from m3hg.extract.speech import naming
from m3hg.extract.speech.speakers import cluster
from m3hg.monitor import Monitor

TURNS = [(8.9, 9.8), (9.9, 10.7), (10.8, 12.5), (12.6, 14.2), (14.5, 17.7), (20.2, 21.5)]
TURNS += [(21.9, 24), (24.1, 27.5), (28.5, 30)]
SPEAKERS = [f"Speaker {number}" for number in "121121221"]


def labels_of(truth, count):
    chance = np.random.default_rng(0)
    voices = 1 + 0.5 * chance.normal(size=(max(truth) + 1, 64))
    prints = voices[truth] + 0.4 * chance.normal(size=(len(truth), 64))
    return cluster(prints, np.full(len(truth), 2.0), np.zeros(len(truth), bool), count)


@pytest.mark.parametrize("given", [True, False])
@pytest.mark.parametrize(("people", "phrases"), [(1, 20), (2, 8), (5, 40), (3, 2000)])
def test_voices_are_counted_and_told_apart(people, phrases, given):
    truth = np.arange(phrases) * people // phrases
    labels = labels_of(truth, people if given else None)
    assert len(set(labels)) == len(set(zip(truth, labels, strict=True))) == people


def test_too_high_a_count_does_not_split_a_speaker():
    labels = labels_of(np.zeros(20, int), 3)
    assert sorted(np.bincount(labels)) == [1, 1, 18]
    assert len(set(labels_of(np.zeros(2, int), 5))) == 2


def subtitles(path, speaker=""):
    cuts = [(1, 3), *TURNS]  # nobody speaks in the first
    return Conversation(1, [Utterance(1, speaker, "Yes.", clip=Clip(str(path), *c)) for c in cuts])


@pytest.mark.parametrize("count", [2, None])
def test_subtitles_get_speakers_from_a_real_call(call, record, count):
    nameless, named = (subtitles(record("call.wav", call), speaker) for speaker in ("", "Ann"))
    naming.name_speakers([nameless, named], count)
    assert [turn.speaker for turn in nameless.utterances] == ["", *SPEAKERS]
    assert {turn.speaker for turn in named.utterances} == {"Ann"}


def test_subtitles_stay_nameless_without_sound_or_the_extra(tmp_path, monkeypatch):
    conversation, monitor, notices = subtitles(tmp_path / "missing.wav"), Monitor(), []
    monitor.notice = notices.append
    naming.name_speakers([conversation], monitor=monitor)
    monkeypatch.setattr(naming, "has_speech_extra", lambda: False)
    naming.name_speakers([conversation], monitor=monitor)
    assert {turn.speaker for turn in conversation.utterances} == {""}
    assert len(notices) == 1 and ".[speech]" in notices[0]


def test_a_bad_speaker_encoder_is_named(call, record, monkeypatch):
    monkeypatch.setenv("M3HG_VOICES", "nothing.onnx")
    with pytest.raises(M3hgError, match=r"nothing\.onnx: not a speaker encoder"):
        naming.name_speakers([subtitles(record("call.wav", call))])
