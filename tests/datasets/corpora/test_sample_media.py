import numpy as np
import pytest

from m3hg.conversation import EMOTIONS, Clip
from m3hg.datasets.corpora.sample_media import FACES, VOICES, Acting, write_clips
from m3hg.extract.media.decode import decode
from m3hg.extract.media.jobs import Job


def test_every_emotion_has_its_own_voice_and_face():
    assert len({VOICES[e] for e in EMOTIONS}) == len({FACES[e] for e in EMOTIONS}) == len(EMOTIONS)


def test_sound_and_picture_each_follow_their_own_cue(tmp_path):
    cues = [Acting("1.mp4", "fear", "anger"), Acting("2.mp4", "neutral", "sadness")]
    write_clips(tmp_path, cues)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1.mp4", "2.mp4"]
    for cue in cues:
        sound, frames = decode(Job((Clip(str(tmp_path / cue.name)),)))[0].streams.values()
        pitch = np.abs(np.fft.rfft(sound)).argmax() * 16000 / len(sound)
        assert pitch == pytest.approx(VOICES[cue.sound].pitch, rel=0.15)
        assert frames[0, 112, 112] == pytest.approx(FACES[cue.picture].colour, abs=40)


def test_clips_vary_by_name_and_repeat_by_seed(tmp_path):
    cues = [Acting(f"{n}.mp4", "joy", "joy") for n in range(2)]
    write_clips(tmp_path / "both", cues)
    write_clips(tmp_path / "one", cues[1:])
    first, second, again = (path.read_bytes() for path in sorted(tmp_path.glob("*/*.mp4")))
    assert first != second == again
