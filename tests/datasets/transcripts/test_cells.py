import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.datasets.transcripts import cells

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    "value",
    [
        *(83.5, "83,5", "83.5 s", "8.35E+01", "1:23.5", "00:01:23,500", "[1:23.5]", "１:２３.５"),
        *("1m23.5s", "1 min 23.5 sec", "83500ms", datetime.time(0, 1, 23, 500_000)),
        datetime.timedelta(seconds=83.5),
    ],
)
def test_time_spellings(value):
    assert cells.seconds(value) == 83.5


@pytest.mark.parametrize("value", ["-1", "1:75", "1,204.5", "inf", "2024-01-02 10:00", "1:2:3:4"])
def test_what_is_not_a_time(value):
    with pytest.raises(ValueError, match="not a time"):
        cells.seconds(value)


@quick
@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 59_999))
def test_clock_equals_seconds(hours, minutes, ms):
    expected = pytest.approx(hours * 3600 + minutes * 60 + ms / 1000, abs=1e-6)
    assert cells.seconds(f"{hours}:{minutes:02}:{ms / 1000:06.3f}") == expected
    assert cells.seconds(f"{hours * 60 + minutes}:{ms / 1000:06.3f}") == expected


@pytest.mark.parametrize(
    "value",
    ["2;3", "2, 3", "[2,3]", "2 3", "2.0;3.0", "2 and 3", "２，３", [2, 3, 2], "['2', '3']"],
)
def test_cause_spellings(value):
    assert cells.causes(value) == [2, 3]


@pytest.mark.parametrize("value", [None, "", "-", "N/A", "none", "[]", [], float("nan")])
def test_no_causes(value):
    assert cells.causes(value) == []


def test_emotion_synonyms():
    written = ["Happy", " SAD ", "angry", "Surprised", "neutral.", "害怕", ""]
    read = ["joy", "sadness", "anger", "surprise", "neutral", "fear", None]
    assert [cells.emotion(word) for word in written] == read


def test_ids_are_numbers_only_when_nothing_is_lost():
    assert [cells.identifier(x) for x in ("7", 7.0, "7.0", "007", "7.5")] == [7, 7, 7, "007", "7.5"]


def test_none_is_not_guessed_to_be_neutral_or_unlabelled():
    with pytest.raises(ValueError, match="Use one of neutral"):
        cells.emotion("None")
