from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.conversation import Clip
from m3hg.extract.media.jobs import PASS_CLIPS, PASS_SECONDS, Framing, Job, passes

times = st.none() | st.floats(-5, 300)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.builds(Clip, st.sampled_from(["/a", "/b"]), times, times), max_size=60))
def test_every_clip_is_in_one_bounded_pass(clips):
    groups = list(passes(clips))
    assert sorted(repr(c) for group in groups for c in group) == sorted(map(repr, set(clips)))
    for group in groups:
        starts, ends = zip(*Job(group).intervals, strict=True)
        assert len({clip.path for clip in group}) == 1
        assert len(group) <= PASS_CLIPS
        assert max(ends) - min(starts) <= PASS_SECONDS


def test_neighbours_share_a_pass_and_distant_clips_do_not():
    first, second, far = Clip("/a", 1, 3), Clip("/a", 5, 8), Clip("/a", 60, 62)
    assert list(passes([far, second, first])) == [(first, second), (far,)]


def test_scaling_fits_the_tighter_side():
    assert Framing(crop=0.875).scaled(16 / 9) == (256, 455)
    assert Framing(crop=0.875).scaled(9 / 16) == (455, 256)
