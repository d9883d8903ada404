import pytest

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.report.reasons import counted_emotion, ranked_causes
from m3hg.report.vocabulary import content_words


def ranks(earlier, own):
    turns = [Utterance(1, "A", earlier), Utterance(2, "B", own, "anger", 0.8)]
    triplets = [Triplet(2, 1, "anger", 0.2), Triplet(2, 2, "anger", 0.6)]
    return [t.cause_turn for t in ranked_causes(Conversation(1, turns, triplets))[2]]


@pytest.mark.parametrize(
    "outburst",
    [
        "that",
        "Great",
        "WHAT A FRAUD",
        "You can't be serious!",
        "你怎么这样啊！",
        "你给我滚！",
        "😡",
        "",
    ],
)
def test_an_outburst_ranks_below_the_turn_that_states_a_reason(outburst):
    assert ranks("The flight was cancelled.", outburst) == [1, 2]
    assert ranks("Hello.", outburst) == [2, 1]


@pytest.mark.parametrize(
    "reason", ["You lost my suitcase!", "你把我的行李弄丢了！", "我怕你舍不得我走。"]
)
def test_among_reasons_the_more_probable_is_first(reason):
    assert ranks("The flight was cancelled.", reason) == [2, 1]


def test_content_words():
    text = "I can’t find Zoë's 2 bags, they weren't there_at 钢琴"
    assert content_words(text) == ["find", "zoë", "2", "bags", "钢琴"]


def test_only_likely_emotions_and_labels_count():
    turns = [Utterance(1, "", "", *given) for given in [("joy", 0.39), ("joy", 0.4), ("joy",)]]
    assert list(map(counted_emotion, turns)) == [None, "joy", "joy"]
