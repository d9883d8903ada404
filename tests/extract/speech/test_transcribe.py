import csv

import numpy as np
import pytest

import m3hg
from m3hg.errors import M3hgError
from m3hg.extract.speech import listening
from m3hg.extract.speech import transcribe as module
from m3hg.extract.speech.transcribe import transcribe, transcript_for
from m3hg.extract.speech.whisper import TimedWord

RATE = 16_000


class Stopped(Exception):
    pass


@pytest.fixture
def whisper(monkeypatch):
    """In place of Whisper: a word for each half second with any sound."""

    class StandIn:
        source, language, word, calls, most_calls = "stand-in", "en", " la", 0, 99

        def __call__(self, samples):
            self.calls += 1
            if self.calls > self.most_calls:
                raise Stopped
            starts = np.arange(0.4, len(samples) / RATE - 0.5, 0.5).tolist()
            heard = (t for t in starts if samples[int(t * RATE) :][: RATE // 2].any())
            return [TimedWord(self.word, start, start + 0.5) for start in heard]

    stand_in = StandIn()
    monkeypatch.setattr(module, "Whisper", lambda *_: stand_in)
    return stand_in


@pytest.fixture
def beeps(monkeypatch, hum):
    """Sound for each second, at the levels given, all of which counts as speech."""
    monkeypatch.setattr(listening, "_silero", lambda block, _: 1.0 * block.any(axis=1))
    return lambda levels: np.concatenate([hum(200, level=0.1 * level) for level in levels])


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def starts(path):
    return [(row["speaker"][-1], round(float(row["start"]))) for row in read(path)]


def test_the_transcript_is_a_table_that_m3hg_reads(whisper, beeps, record):
    whisper.word = "=你"
    out = m3hg.transcribe(str(record("talk.wav", beeps([0, 1, 0]))))
    [row] = read(out)
    assert (out.name, list(row)) == ("talk.csv", ["speaker", "text", "start", "end"])
    assert row["text"] == " =你=你"
    [turn] = m3hg.read(out)[0].utterances
    assert (turn.speaker, turn.text, round(turn.clip.start)) == ("Speaker 1", "=你=你", 1)


@pytest.mark.parametrize("echo", [0, 0.1])
def test_a_call_is_split_by_channel(whisper, beeps, record, echo):
    first, second = beeps([0, 1, 1, 0, 0, 0, 0, 1, 1]), beeps([0, 0, 0, 0, 1, 1, 0, 0, 0])
    recording = record("call.wav", second + echo * first, first + echo * second)
    assert starts(transcribe(recording)) == [("1", 1), ("2", 4), ("1", 7)]


def test_ordinary_stereo_is_not_split(whisper, beeps, record):
    sound = beeps([0, 1, 1, 1, 0])
    assert starts(transcribe(record("a.wav", sound, sound / 10), speakers=2))[0] == ("1", 1)
    assert whisper.calls == 1


def test_a_long_recording_keeps_its_times_and_resumes(whisper, beeps, record, monkeypatch):
    monkeypatch.setattr(listening, "BLOCK_SECONDS", 16)
    recording = record("talk.wav", beeps(([0] * 5 + [1] * 20) * 3))
    whisper.most_calls = 2
    with pytest.raises(Stopped):
        transcribe(recording, speakers=1)
    whisper.calls, whisper.most_calls = 0, 1
    assert starts(transcribe(recording, speakers=1)) == [("1", 5), ("1", 30), ("1", 55)]
    assert not list((module.cache_folder() / "heard").glob("*/*"))


def test_a_corrected_transcript_is_kept(whisper, beeps, record):
    recording = record("talk.wav", beeps([1]))
    out = transcribe(recording)
    transcribe(recording)
    out.write_text("speaker,text\nAnn,Hello\n")
    with pytest.raises(M3hgError, match="--overwrite"):
        transcribe(recording)
    with pytest.raises(M3hgError, match="it is an input"):
        transcribe(recording, recording, overwrite=True)
    assert whisper.calls == 2 and "Ann" in out.read_text()
    assert "Ann" not in transcribe(recording, overwrite=True).read_text()


def test_a_read_only_folders_transcript_is_found_again(whisper, beeps, record, monkeypatch):
    recording = record("card/talk.wav", beeps([1]))
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: recording.parents[1] / "data")
    recording.parent.chmod(0o555)
    out = transcript_for(recording)
    assert list(recording.parent.iterdir()) == [recording]
    out.write_text("corrected")
    assert transcript_for(recording).read_text() == "corrected"
    record("card/talk.wav", beeps([1, 0]))  # another recording under the same name
    assert read(transcript_for(recording))[0]["speaker"] == "Speaker 1"


def test_silence_noise_and_music_never_reach_whisper(whisper, hum, record):
    chance = np.random.default_rng(0)
    tune = [hum(220 * 2 ** (note / 12), 0.4) for note in chance.choice([0, 2, 4, 7, 9], 20)]
    sound = np.concatenate([np.zeros(RATE), chance.normal(0, 0.1, 3 * RATE), *tune])
    for recording in (record("a.wav", sound), record("empty.wav", sound[:0])):
        with pytest.raises(M3hgError, match="no speech"):
            transcribe(recording)
        assert not whisper.calls and not recording.with_suffix(".csv").exists()


def test_bad_input_is_refused(tmp_path, monkeypatch):
    recording = tmp_path / "talk.wav"
    recording.write_text("not sound")
    for arguments, message in [
        ({}, "cannot be decoded"),
        ({"out": tmp_path / "x.srt"}, "is a CSV"),
        ({"speakers": 0}, "--speakers 0"),
        ({"language": "English"}, "--language English"),
        ({"out": recording / "x.csv"}, "cannot write"),
    ]:
        with pytest.raises(M3hgError, match=message):
            transcribe(recording, **arguments)
    monkeypatch.setattr(module, "has_speech_extra", lambda: False)
    with pytest.raises(M3hgError, match=r"\.\[speech\]"):
        transcribe(recording)


@pytest.mark.slow
def test_a_real_call(real_data, tmp_path):
    rows = read(transcribe(real_data / "speakers" / "sample.wav", tmp_path / "call.csv"))
    diane, sheila = (next(row for row in rows if name in row["text"]) for name in ("Diane", "Shei"))
    assert len({row["speaker"] for row in rows}) == 2 and diane["speaker"] != sheila["speaker"]
    assert float(sheila["start"]) == pytest.approx(14.44, abs=0.7)
    assert sum(row["text"].count("New Jersey") for row in rows) == 3
