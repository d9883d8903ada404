import pytest

from m3hg.extract.media.lengths import implausible_length

ENGLISH = "I cannot believe that you told her about the party ."
CHINESE = "我真不敢相信你把聚会的事告诉她了。"


@pytest.mark.parametrize("text", [ENGLISH, CHINESE])
def test_only_far_off_lengths_are_named(text):
    assert "too short" in implausible_length(text, 0.2)
    assert "too long" in implausible_length(text, 300)
    assert not any(implausible_length(text, seconds) for seconds in (1, 3, 15))


@pytest.mark.parametrize("text", ["Oh!", "啊？", "...", ""])
def test_a_short_reply_may_be_brief_or_have_a_pause(text):
    assert not any(implausible_length(text, seconds) for seconds in (0.1, 8))
