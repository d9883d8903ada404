import subprocess

import imageio_ffmpeg
import numpy as np
import pytest

from m3hg.conversation import Clip
from m3hg.utils.cuts import SMALL, SOUND_ONLY, BadClip, Quality, cut, duration

# Second n has the grey level 10n. Its sound is noise up to 8, which makes an MP3's bitrate vary,
# and then silence but for a tone from 15 to 16.
PICTURE = "color=s=64x48:r=10:d=20,geq=lum='16+10*floor(T)':cb=128:cr=128"
SOUND = "aevalsrc='lt(t,8)*(random(0)-0.5)+between(t,15,16)*0.5*sin(2*PI*440*t)':s=32000:d=20"
CODINGS = {
    "vbr.mp3": "-q:a 2",
    "headless.mp3": "-q:a 2 -write_xing 0",
    "ac3.mkv": "-c:v ffv1 -c:a ac3 -ac 6",
    "old.avi": "-c:v mpeg4 -q:v 2 -c:a pcm_s16le",
    "broadcast.ts": "-c:v libx264 -g 60 -sc_threshold 0 -c:a mp2",
    "phone.mp4": "-c:v libx264 -pix_fmt yuv444p -aac_coder fast",
}


def ffmpeg(*arguments):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    tags = ["-metadata", "title=Private", "-metadata:s:a", "handler_name=Private"]
    outputs = [
        part for name, how in CODINGS.items() for part in (*how.split(), *tags, folder / name)
    ]
    ffmpeg("-f", "lavfi", "-i", PICTURE, "-f", "lavfi", "-i", SOUND, *outputs)
    return folder


@pytest.mark.parametrize("name", CODINGS)
def test_a_cut_holds_its_own_seconds_and_no_tags(recordings, name, tmp_path):
    made = cut(Clip(str(recordings / name), 15, 16), margin=0.5)
    assert (made.start, made.end) == (0.5, 1.5)
    assert b"Private" in (recordings / name).read_bytes() or name.endswith(".ts")
    assert b"Private" not in made.content
    (tmp_path / "cut").write_bytes(made.content)

    sound = np.frombuffer(ffmpeg("-i", tmp_path / "cut", "-f", "f32le", "-ar", 8000, "-"), "<f4")
    loud = np.flatnonzero(abs(sound) > 0.1) / 8000
    assert (loud[0], loud[-1], len(sound) / 8000) == pytest.approx((0.5, 1.5, 2), abs=0.06)
    assert made.media_type == ("audio/mpeg" if name.endswith(".mp3") else "video/mp4")
    if made.media_type == "video/mp4":
        assert b"avc1" in made.content and b"mp4a" in made.content
        frames = ffmpeg("-i", tmp_path / "cut", "-f", "rawvideo", "-")
        levels = np.frombuffer(frames, np.uint8)[:: 64 * 48 * 3 // 2]
        assert list(np.rint((levels[[0, 25, -1]] - 16) / 10)) == [14, 15, 16]


def test_margins_and_times_stop_at_the_ends_of_the_file(recordings):
    path = str(recordings / "phone.mp4")
    assert duration(str(recordings / "headless.mp3")) == pytest.approx(20, abs=0.1)
    assert cut(Clip(path, 1, 2), SOUND_ONLY, margin=3).start == 1
    assert cut(Clip(path, 19, 25), SOUND_ONLY).end == pytest.approx(1, abs=0.05)
    assert cut(Clip(path), SMALL).end == pytest.approx(20, abs=0.05)


def test_a_browser_without_h264_gets_webm(recordings):
    made = cut(Clip(str(recordings / "old.avi"), 1, 2), Quality(webm=True))
    assert made.media_type == "video/webm"
    assert b"V_VP8" in made.content and b"A_OPUS" in made.content


def test_sound_only_is_an_mp3(recordings):
    made = cut(Clip(str(recordings / "ac3.mkv"), 1, 3), SOUND_ONLY)
    assert (made.media_type, len(made.content) < 10_000) == ("audio/mpeg", True)


@pytest.mark.parametrize(
    ("name", "times", "reason"),
    [
        ("gone.mp4", (0, 1), "missing"),
        ("vbr.mp3", (21, 22), "21.0 s, past the end"),
        ("phone.mp4", (90, None), "past the end"),
        ("old.avi", (90, 91), "past the end"),
        ("broadcast.ts", (90, 91), "past the end"),
        ("ac3.mkv", (5, 5), "from 5.0 s to 5.0 s"),
        ("notes.mp4", (0, 1), "not audio or video"),
    ],
)
def test_a_bad_clip_is_explained(recordings, name, times, reason):
    (recordings / "notes.mp4").write_text("notes")
    with pytest.raises(BadClip, match=f"{name}: .*{reason}") as refused:
        cut(Clip(str(recordings / name), *times), margin=2)
    assert name not in refused.value.reason
