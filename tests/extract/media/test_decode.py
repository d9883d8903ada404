import sys
from pathlib import Path

import numpy as np
import pytest

from m3hg.conversation import Clip
from m3hg.extract.media import decode as module
from m3hg.extract.media.decode import decode
from m3hg.extract.media.jobs import PAST_THE_END, Framing, Job

SQUASHED = Framing(32, 32, squash=True)
EXACT = ["-qp", 4, "-an"]


def one(path, start=None, end=None, framing=SQUASHED, **options):
    return decode(Job((Clip(str(path), start, end),), framing=framing, **options))[0]


def numbers(decoded, quarter_turns=0):
    stripes = np.rot90(decoded.streams["v"], -quarter_turns, (1, 2))[:, 24, 2::4, 0]
    return ((stripes > 128) @ 2 ** np.arange(8)).tolist()


def pitch(decoded):
    sound = decoded.streams["a"]
    return round(np.abs(np.fft.rfft(sound)).argmax() * 16000 / len(sound), -1)


@pytest.fixture(params=[True, False], ids=["decord", "ffmpeg"])
def frames_of(request):
    return lambda path: numbers(one(path, modalities=("v",), use_decord=request.param))


def test_frames_are_evenly_spaced(recording, frames_of):
    assert frames_of(recording) == [12, 37, 62, 87]


def test_decord_reads_a_plain_clip_and_agrees_with_ffmpeg(recording, monkeypatch):
    pytest.importorskip("decord")
    expected = one(recording, use_decord=False).streams["v"]
    monkeypatch.delattr(module, "_ffmpeg_frames")
    np.testing.assert_allclose(one(recording).streams["v"], expected.astype(int), atol=3)


def test_decord_is_optional(recording, monkeypatch):
    monkeypatch.setitem(sys.modules, "decord", None)
    assert numbers(one(recording)) == [12, 37, 62, 87]


def test_stream_copied_clip_skips_its_hidden_frames(make, recording, frames_of):
    copied = make("copied.mp4", "-ss", 3.2, "-i", recording, "-c", "copy")
    assert frames_of(copied) == [40, 57, 74, 91]
    assert len(one(copied).streams["a"]) == pytest.approx(6.8 * 16000, abs=400)


def test_open_groups_of_pictures(make, recording, frames_of):
    coding = ["-x264-params", "keyint=13:open-gop=1:scenecut=0:b-adapt=0"]
    assert frames_of(make("open.mp4", "-i", recording, *EXACT, *coding)) == [12, 37, 62, 87]


@pytest.mark.parametrize("name", ["variable.mp4", "variable.mkv"])
def test_variable_rate_is_sampled_by_time(make, recording, frames_of, name):
    keep = "select='lt(n,30)+eq(n,55)+gte(n,80)'"
    path = make(name, "-i", recording, "-vf", keep, "-fps_mode", "vfr", "-g", 10, *EXACT)
    assert frames_of(path) == [12, 29, 55, 87]
    assert numbers(one(path, 4.4, 6.0)) == [29, 29, 29, 55]


@pytest.mark.parametrize(("degrees", "corner"), [(90, (-1, 0)), (180, (-1, -1)), (270, (0, -1))])
def test_rotated_clip_is_upright(make, recording, degrees, corner):
    path = make("turned.mp4", "-display_rotation", degrees, "-i", recording, "-c", "copy")
    decoded = one(path)
    assert numbers(decoded, degrees // 90) == [12, 37, 62, 87]
    assert decoded.streams["v"][0][corner].min() > 240
    assert module.probe(path, 0, 1).aspect == pytest.approx(1.5 if degrees == 180 else 1 / 1.5)


def test_the_centre_is_kept_in_its_shown_proportions(make, recording):
    assert one(recording, framing=Framing(32, 32)).streams["v"][0, 1, 1].max() < 200
    narrow = make("narrow.mp4", "-i", recording, "-aspect", "1:1", "-c", "copy")
    assert one(narrow, framing=Framing(32, 32)).streams["v"][0, 1, 1].min() > 240


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_recording_is_cut_in_one_pass(make, recording, monkeypatch, suffix):
    path = make(f"remuxed.{suffix}", "-i", recording, "-c", "copy")
    runs, run = [], module.run
    monkeypatch.setattr(module, "run", lambda output: runs.append(output) or run(output))
    clips = tuple(Clip(path, start, start + 0.8) for start in (3.15, 3.25, 7.15))
    results = decode(Job(clips, framing=SQUASHED))
    assert len(runs) == 2  # the sound and the picture
    assert list(map(numbers, results)) == [[32, 34, 36, 38], [33, 35, 37, 39], [72, 74, 76, 78]]
    assert list(map(pitch, results)) == [500, 500, 900]
    assert {len(result.streams["a"]) for result in results} == {12800}


def test_a_cut_is_the_same_alone_and_with_neighbours(recording):
    clips = tuple(Clip(recording, 0.37 + n / 2, 1.01 + n / 2) for n in range(16))
    together = decode(Job(clips, framing=SQUASHED))[-1].streams
    alone = one(recording, clips[-1].start, clips[-1].end).streams
    np.testing.assert_allclose(alone["a"], together["a"], atol=2e-3)
    np.testing.assert_array_equal(alone["v"], together["v"])


def test_cuts_at_the_edges(recording):
    assert one(recording, 9.2, 12).seconds == pytest.approx(0.8, abs=0.03)
    assert one(recording, -1, 0.5).seconds == 0.5
    assert numbers(one(recording, 5.01, 5.02)) == [50] * 4
    assert one(recording, 11, 12).streams == {"a": PAST_THE_END, "v": PAST_THE_END}
    for start, end in [(2, 2), (3, 1), (-2, -1), (float("nan"), 1), (1, float("nan"))]:
        assert "timestamps" in one(recording, start, end).streams["a"]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_truncation_spoils_only_what_is_lost(make, recording, tmp_path, suffix):
    whole = make(f"whole.{suffix}", "-i", recording, "-c", "copy", "-movflags", "faststart")
    content = Path(whole).read_bytes()
    path = tmp_path / f"half.{suffix}"
    path.write_bytes(content[: len(content) // 2])
    assert all("truncated" in reason for reason in one(path).streams.values())
    assert "truncated" in one(path, 8, 9).streams["a"]
    assert pitch(one(path, 1.1, 1.9)) == 300


def test_intact_files_of_unclear_length(make, recording, tmp_path):
    live = make("live.mkv", "-i", recording, "-c", "copy", "-live", 1)
    assert one(live).seconds == pytest.approx(10, abs=0.1)
    subtitles = tmp_path / "late.srt"
    subtitles.write_text("1\n00:00:01,000 --> 00:00:20,000\nHello\n")
    subtitled = make("subtitled.mkv", "-i", recording, "-i", subtitles, "-c", "copy")
    assert one(subtitled).seconds == pytest.approx(10, abs=0.1)


def test_long_clips_are_capped_then_refused(make):
    path = make("long.wav", "-f", "lavfi", "-i", "sine=r=2000:d=700")
    assert "over the limit of 600 s" in one(path).streams["a"]
    capped = one(path, 100, 400)
    assert (len(capped.streams["a"]), capped.seconds) == (30 * 16000, 300)


def test_files_that_are_not_media(tmp_path):
    path = tmp_path / "1.mp4"
    assert "missing" in one(path).streams["v"]
    path.touch()
    assert "empty" in one(path).streams["v"]
    path.write_text("<html>Not found</html>")
    assert "not audio or video" in one(path).streams["v"]


def test_odd_names_and_cover_art(make, recording):
    cover = ["-map", "0:a", "-map", "1:v", "-c", "copy", "-disposition:v", "attached_pic"]
    picture = make("cover.png", "-i", recording, "-frames:v", 1)
    decoded = one(make("-第1集: 100%d 'a'.m4a", "-i", recording, "-i", picture, *cover), 2, 3)
    assert (pitch(decoded), decoded.streams["v"]) == (400, "the file has no picture")


@pytest.mark.parametrize(
    ("name", "sound_seconds", "has_picture"),
    [
        ("bbb_6ch_8kHz_opus.ogg", 3.0, False),
        ("bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4", None, True),
        ("dolbyVision-hdr.MOV", 0.1, True),
        ("friday.mp4", 6.15, True),
        ("sample_ac3.mp4", 0.29, False),
        ("sample_android_slow_motion.mp4", None, True),
        ("sample_av1.mp4", 1.04, True),
        ("sample_fragmented.mp4", 1.05, True),
        ("sample_portrait.mp4", 1.04, True),
        ("sample_shorter_audio.mp4", 0.74, True),
        ("sample_video_only.mp4", None, True),
        ("sample_with_srt.mkv", 1.0, True),
        ("silent-black-10s.mp4", 10.0, True),
    ],
)
def test_real_files(real_data, name, sound_seconds, has_picture):
    path = real_data / "media" / name
    sound, frames = one(path).streams.values()
    if sound_seconds is None:
        assert sound == "the file has no sound"
    else:
        assert len(sound) / 16000 == pytest.approx(sound_seconds, abs=0.06)
    if has_picture:
        assert frames.shape == (4, 32, 32, 3)
        other = one(path, modalities=("v",), use_decord=False).streams["v"]
        assert np.abs(frames.astype(int) - other).mean() < 1.5
    else:
        assert frames == "the file has no picture"
