import csv
import wave
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import snapshot_download

from m3hg.errors import M3hgError
from m3hg.extract.speech import transcribe as module
from m3hg.extract.speech.transcribe import transcribe

CPU = torch.device("cpu")


@pytest.fixture
def whisper(monkeypatch):
    """A stand-in that hears what is put in its `segments`, and keeps the `spectrum` it is given."""

    def generate(spectrum, **_):
        model.spectrum = spectrum
        keys = ("tokens", "start", "end")
        return {"segments": [[dict(zip(keys, row, strict=True)) for row in model.segments]]}

    model = SimpleNamespace(device=CPU, dtype=torch.float32, generate=generate, segments=[])
    processor = SimpleNamespace(
        feature_extractor=transformers.WhisperFeatureExtractor(), decode=lambda text, **_: text
    )
    monkeypatch.setattr(module, "_load", lambda *_: (processor, model))
    return model


def record(path, loud_seconds):
    """A WAV with a second of tone or of silence for each item."""
    tone = (9000 * np.sin(np.arange(16000) / 5)).astype("<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(b"".join((tone * loud).tobytes() for loud in loud_seconds))
    return path


def rows(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_it_writes_what_was_said_and_not_what_was_invented(whisper, tmp_path):
    whisper.segments = [(" 你好, Sam", 0, 1), (" you", 1, 2), (" ♪", 2, 3), ("=1+1", 3, 9)]
    out = transcribe(record(tmp_path / "talk.wav", [1, 0, 1, 1]), tmp_path, CPU)
    assert out == tmp_path / "talk.csv"
    assert rows(out) == [
        ["speaker", "text", "start", "end"],
        ["unknown", "你好, Sam", "0.00", "1.00"],
        ["unknown", " =1+1", "3.00", "4.00"],
    ]


@pytest.mark.parametrize("seconds", [60, 65])
def test_a_long_recording_keeps_its_times(whisper, tmp_path, monkeypatch, seconds):
    monkeypatch.setattr(module, "BLOCK_SECONDS", 30)
    whisper.segments = [("Hello", 58, 59)]
    recording = record(tmp_path / "talk.wav", [second == 58 for second in range(seconds)])
    assert rows(transcribe(recording, tmp_path, CPU, out=tmp_path / "x.csv"))[1][2] == "58.00"
    level = whisper.spectrum[0].amax(0)
    assert (level[5800:5900] > 0).all()
    assert (level > 0).sum() < 110


def test_an_existing_transcript_is_left_alone(tmp_path):
    (tmp_path / "talk.csv").write_text("edited")
    with pytest.raises(M3hgError, match="exists already"):
        transcribe(tmp_path / "talk.wav", tmp_path, CPU)
    assert (tmp_path / "talk.csv").read_text() == "edited"


@pytest.mark.parametrize("loud", [0, 1])
def test_no_speech_is_an_error(whisper, tmp_path, loud):
    with pytest.raises(M3hgError, match="no speech"):
        transcribe(record(tmp_path / "talk.wav", [loud]), tmp_path, CPU)
    assert not (tmp_path / "talk.csv").exists()


def test_a_bad_recording_is_an_error(whisper, tmp_path):
    with pytest.raises(M3hgError, match=r"talk\.wav: .* missing"):
        transcribe(tmp_path / "talk.wav", tmp_path, CPU)


@pytest.mark.slow
def test_real_speech(real_data, tmp_path):
    files = ["*.json", "*.txt", "model.safetensors"]
    folder = Path(snapshot_download("openai/whisper-small", allow_patterns=files))
    out = transcribe(real_data / "media" / "friday.mp4", folder, CPU, out=tmp_path / "friday.csv")
    assert "crown jewels" in out.read_text(encoding="utf-8").lower()
