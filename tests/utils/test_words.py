import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.utils.batching import balanced, by_length
from m3hg.utils.windows import overlapping_windows
from m3hg.utils.words import split_words

quick = settings(derandomize=True, max_examples=100, deadline=None)


def spelled(text):
    return "".join(word.spelling for word in split_words(text))


@pytest.mark.parametrize(
    ("typed", "spaced"),
    [
        ("I'm fine, really!", "I am fine , really !"),
        ("I can’t… it's over—isn't it?!", "I can not ... it is over ... is not it ? !"),
        ("He said “no”.", 'He said " no " .'),
        ("cafe\u0301,please", "café , please"),
    ],
)
def test_typing_habits_do_not_reach_the_encoder(typed, spaced):
    assert spelled(typed) == spelled(spaced)


@pytest.mark.parametrize("character", "\u3400\u4e00\u9fff\uf900\ufa6d")
def test_rare_and_compatibility_han_characters_are_words_of_their_own(character):
    assert len(split_words(character * 3)) == 3


def test_chinese_is_split_by_character_and_gains_no_spaces():
    assert len(split_words("你好，Ada！")) == 5
    assert spelled("你好，Ada！") == " 你好，Ada！"


@quick
@given(st.text())
def test_words_cover_all_but_the_spaces_in_order(text):
    covered = "".join(text[word.start : word.end] for word in split_words(text))
    assert "".join(covered.split()) == "".join(text.split())


@quick
@given(st.integers(0, 500), st.integers(1, 40), st.integers(0, 20))
def test_windows_own_each_position_once_with_context(length, core, margin):
    windows = overlapping_windows(length, core + 2 * margin, margin)
    assert [i for window in windows for i in window.owned] == list(range(length))
    for seen, owned in windows:
        assert len(seen) <= core + 2 * margin
        assert seen.start <= max(0, owned.start - margin)
        assert seen.stop >= min(length, owned.stop + margin)


@quick
@given(st.lists(st.integers(1, 300)), st.integers(50, 600))
def test_batches_hold_each_item_once_near_the_budget(lengths, budget):
    batches = by_length(lengths, lambda n: n, budget)
    assert sorted(n for batch in batches for n in batch) == sorted(lengths)
    assert all(len(batch) == 1 or sum(batch) <= budget + min(batch) / 2 for batch in batches)


def test_a_small_corpus_is_repeated_beside_a_large_one():
    items = balanced(["large"] * 100 + ["small"] * 5, str)
    assert (items.count("large"), items.count("small")) == (100, 15)
