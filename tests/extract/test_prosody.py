import json
import wave
from dataclasses import replace

import numpy as np
import pytest

import m3hg
from m3hg import datasets
from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.errors import M3hgError
from m3hg.extract import prosody
from m3hg.monitor import SILENT
from m3hg.store import Store

INTENSITY, PITCH, SCENE = 2, 4, 8  # columns


def talk(folder, gain=1.0):
    """Ada raises her voice in turn 3. Ben hums lower, and his last turn has no clip."""
    utterances = []
    folder.mkdir()
    for turn, (hertz, peak) in enumerate([(200, 0.1), (100, 0.1), (300, 0.4), (100, 0.1)], 1):
        with wave.open(str(folder / f"{turn}.wav"), "w") as clip:
            clip.setparams((1, 2, 16000, 0, "NONE", ""))
            hum = np.sin(2 * np.pi * hertz * np.arange(8000) / 16000) * gain * peak
            clip.writeframes((hum * 32767).astype("<i2").tobytes())
        speaker = "Ada" if turn % 2 else "Ben"
        utterances.append(Utterance(turn, speaker, "Tea?", clip=Clip(str(folder / f"{turn}.wav"))))
    return Conversation(1, [*utterances, Utterance(5, "Ben", "Yes.")])


def test_a_turn_is_measured_against_its_speaker_and_scene_whatever_the_microphone(tmp_path):
    rows = prosody.measured_rows([talk(tmp_path / "near"), talk(tmp_path / "far", gain=0.25)])
    assert rows[4] == rows[9] == (None, "", False)
    near, far = (np.vstack([row.values for row in part]) for part in (rows[:4], rows[5:9]))
    assert near[:, INTENSITY] == pytest.approx([-6, 0, 6, 0], abs=0.1)
    assert near[:, PITCH] == pytest.approx(np.log(1.5) * np.array([-0.5, 0, 0.5, 0]), abs=0.01)
    assert near[1, SCENE + PITCH] < -0.3
    levels = [INTENSITY, PITCH, SCENE + INTENSITY, SCENE + PITCH]
    np.testing.assert_allclose(near[:, levels], far[:, levels], atol=0.01)


def test_a_clip_without_sound_is_named():
    lost = Conversation(1, [Utterance(1, "", "", clip=Clip("/gone.wav"))])
    assert prosody.measured_rows([lost]) == [(None, "/gone.wav: no sound to measure", False)]


def test_other_corpora_are_refused_before_any_download(corpus, tmp_path):
    with pytest.raises(M3hgError, match="only ECF's turns"):
        m3hg.extract_features(corpus, tmp_path / "s.h5", audio_features="meld-prosody")


def test_published_measures_join_by_the_map(real_data):
    first, *_ = ecf = datasets.load_corpus("ecf", data=real_data / "ecf")
    rows = prosody.published_rows(ecf, real_data / "meld-prosody", SILENT)
    assert sum(row.values is not None for row in rows) == 13_387
    table = (real_data / "meld-prosody" / "meld_train_audio_features.csv").read_text().split()
    loudness = dict(line.split(",")[:3:2] for line in table)
    one, two = (float(loudness[f"dia559_utt{number}.wav"]) for number in (0, 1))
    difference = (rows[0].values - rows[1].values)[0, SCENE + INTENSITY]
    assert first.id == 1 and difference == pytest.approx(one - two, abs=1e-4)


def test_a_model_of_published_measures_hears_real_sound(real_data, tmp_path):
    (some := tmp_path / "some").mkdir()
    for file in (real_data / "ecf").glob("*.json"):
        records = json.loads(file.read_bytes())
        few = dict(list(records.items())[:6]) if isinstance(records, dict) else records[:6]
        (some / file.name).write_text(json.dumps(few))
    options = {"modalities": "a", "audio_features": real_data / "meld-prosody"}
    path = m3hg.extract_features(some, tmp_path / "s.h5", **options)
    m3hg.extract_features(some, path, modalities="a")  # the store keeps them unasked
    with Store(path) as store:
        assert store.counts()["a"] > 100
    pipeline = m3hg.Pipeline(m3hg.fit(path, tmp_path / "m", width=8, epochs=1))
    heard = talk(tmp_path / "talk")
    clips = [u.clip for u in heard.utterances]
    turns = zip(heard.utterances, [*clips[2::-1], *clips[3:]], strict=True)
    swapped = Conversation(2, [replace(u, clip=clip) for u, clip in turns])
    first, second = pipeline([heard, swapped])
    assert first.utterances[0].emotion_probability != second.utterances[0].emotion_probability
