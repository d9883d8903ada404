import pytest

from m3hg.conversation import Triplet
from m3hg.datasets import read

TEXT = """4 2
(2,1),(2,2)
1 | Ann | neutral | This | that . | Show_S1E4: 00:00:03.420 - 00:00:04.382
2 | Bob | joy | Great ! | Show_S1E4: 00:00:04.382 - 00:00:05.298
9 1

1 | Ann | anger | No . |
"""


def test_text_layout(write):
    first, second = read(write("dev.txt", TEXT))
    assert (first.id, first.triplets) == (4, [Triplet(2, 1, "joy"), Triplet(2, 2, "joy")])
    turn = first.utterances[0]
    assert (turn.text, turn.name, turn.start, turn.clip) == (
        "This | that .",
        "dia4utt1",
        3.42,
        None,
    )
    assert (second.id, second.triplets, second.causes_labelled) == (9, [], True)


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [("9 1", "9 2", "line 5"), ("4 2", "4 3", "line 5"), ("(2,1)", "(2,5)", "line 4")],
)
def test_damage_is_located(write, refusal, old, new, place):
    assert f"dev.txt, {place}:" in refusal(read, write("dev.txt", TEXT.replace(old, new)))
