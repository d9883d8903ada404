import subprocess
import sys

import numpy as np
import pytest

from m3hg.conversation import Clip, Utterance
from m3hg.errors import M3hgError
from m3hg.extract.media.features import encode_clips


class Measure:
    """An encoder of a user's own: one number for each clip."""

    width = 1

    def __init__(self, measure):
        self.measure = measure

    def encode(self, clips):
        return np.array([[self.measure(clip)] for clip in clips])


ENCODERS = {"a": Measure(len), "v": Measure(lambda frames: frames[:, 80].mean())}


def turns(*clips):
    return [Utterance(n, "", "Well, hello there.", clip=clip) for n, clip in enumerate(clips, 1)]


def test_rows_follow_the_turns(recording):
    starts = [8, 2, 5, 2, 0, 7, 1, 3, 6, 4]
    cuts = [Clip(recording, start, start + 0.5 + start / 20) for start in starts]
    features = encode_clips(turns(None, Clip("/gone.mp4"), *cuts), ENCODERS)
    assert [rows.values.item() for rows in features["a"][2:]] == [8000 + 800 * s for s in starts]
    brightness = [rows.values.item() for rows in features["v"][2:]]
    assert np.argsort(brightness, stable=True).tolist() == np.argsort(starts, stable=True).tolist()
    for no_clip, gone, *others in features.values():
        assert no_clip == (None, "", False)
        assert gone.values is None and not gone.retry
        assert gone.problem.startswith("/gone.mp4: the file is missing")
        assert all(rows.values.dtype == np.float32 and not rows.problem for rows in others)


def test_a_long_clip_is_kept_with_a_warning(make):
    path = make("minute.wav", "-f", "lavfi", "-i", "sine=r=2000:d=60")
    [audio], [video] = encode_clips(turns(Clip(path)), ENCODERS).values()
    assert audio.values.tolist() == [[30 * 16000]]
    assert "far too long" in audio.problem and "first 30 of its 60 s" in audio.problem
    assert video.problem == f"{path}: the file has no picture"


def test_silence_and_black_are_masked(make):
    inputs = ["-f", "lavfi", "-i", "color=s=32x32", "-f", "lavfi", "-i", "anullsrc", "-t", 1]
    [audio], [video] = encode_clips(turns(Clip(make("nothing.mp4", *inputs))), ENCODERS).values()
    assert audio.values is None and "silent" in audio.problem
    assert video.values is None and "black" in video.problem


def test_features_that_are_not_finite_are_masked(recording):
    encoder = Measure(lambda sound: np.nan if len(sound) > 20000 else 1)
    clips = turns(Clip(recording, 0, 2), Clip(recording, 2, 3))
    bad, good = encode_clips(clips, {"a": encoder})["a"]
    assert bad.values is None and good.values.tolist() == [[1]]
    assert "0.00 s to 2.00 s: its audio features are not finite" in bad.problem


def test_an_encoder_of_the_wrong_width_is_named(recording):
    encoder = Measure(len)
    encoder.width = 3
    with pytest.raises(M3hgError, match=r"audio encoder returned shape \(1, 1\)"):
        encode_clips(turns(Clip(recording, 0, 1)), {"a": encoder})


def test_nothing_to_do():
    assert encode_clips([], ENCODERS) == {"a": [], "v": []}
    assert encode_clips(turns(Clip("/gone.mp4")), {}) == {}


def test_neither_side_of_the_pipe_imports_torch():
    modules = "m3hg.extract.media.features, m3hg.extract.media.worker"
    script = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
