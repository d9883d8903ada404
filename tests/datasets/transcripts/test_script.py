import pytest

from m3hg.datasets import read


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee: Meet at 9:30?\nBob: See http://x.example first\n",
        "Our call\nDate: 2 May\n\nAnn Lee:Meet at 9:30?\n\n\nBob :  See\n  http://x.example first",
        "Ann Lee：Meet at 9:30?\r\nBob：See http://x.example first",
        "Ann Lee:\nMeet at 9:30?\nBob:\nSee http://x.example first",
        "[1/2/24, 10:00] Ann Lee: Meet at 9:30?\n1/2/24, 10:01 - Bob: See http://x.example first",
    ],
)
def test_ways_of_typing(write, said, text):
    expected = [("Ann Lee", "Meet at 9:30?"), ("Bob", "See http://x.example first")]
    assert said(read(write("talk.txt", text))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "[0:03] Ann: Hi\n00:01:05 Speaker 2: Yo",
        "Ann (0:03): Hi\nSpeaker 2 [1:05]: Yo",
        "Ann  0:03\nHi\n\nSpeaker 2  1:05\nYo",
    ],
)
def test_timestamps(write, text):
    found = [(u.speaker, u.text, u.start) for u in read(write("talk.txt", text))[0].utterances]
    assert found == [("Ann", "Hi", 3), ("Speaker 2", "Yo", 65)]


def test_without_speakers_each_line_is_a_turn(write, said):
    lines = ["I lost it.", "Listen: it is fine.", "9:30 suits me"]
    assert said(read(write("talk.txt", "\n".join(lines)))) == [("", line) for line in lines]


def test_a_clause_is_not_a_name(write, said):
    conversations = read(write("talk.txt", "Ann: So\nhere is the thing: no\nBob: Oh"))
    assert said(conversations) == [("Ann", "So here is the thing: no"), ("Bob", "Oh")]


@pytest.mark.parametrize("layout", ["{}: {}\n", "{}  0:03\n{}\n"])
def test_words_that_look_like_a_programs_are_kept(write, said, layout):
    turns = [("Ann", "Bob joined"), ("Bob", "Kit left the meeting"), ("Ann", "...")]
    assert said(read(write("talk.txt", "".join(layout.format(*turn) for turn in turns)))) == turns


def test_what_nobody_said_is_left_out_and_reported(write, notices):
    text = "Ann: Hi\nKit joined the meeting\nKit (sadly): Oh\nall for nothing then: no pots\n"
    _, last = turns = read(write("talk.txt", text), monitor=notices)[0].utterances
    assert [u.text for u in turns] == ["Hi", "Oh all for nothing then: no pots"]
    assert (last.speaker, last.extra) == ("Kit", {"direction": "sadly"})
    assert "line 2: 'Kit joined the meeting' is nobody's words" in notices.text
    assert "line 4: 'all for nothing then: no pots' names nobody" in notices.text


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "2024-03-09 19:02:01 小雨(12345)\nIt cracked.\n"
            "2024-03-09 19:02:09 阿杰<j@a.example>\nOh.",
            ["小雨(12345)", "阿杰<j@a.example>"],
        ),
        ("INT. SHED - NIGHT\n\nMIRA\nIt cracked.\n\nKIT (O.S.)\nOh.", ["MIRA", "KIT"]),
    ],
)
def test_names_that_come_only_once(write, said, text, names):
    assert said(read(write("talk.txt", text))) == [(names[0], "It cracked."), (names[1], "Oh.")]
