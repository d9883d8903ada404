import random

import pytest

from m3hg.datasets import read

SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<font color="red">ANN:</font> I <i>won</i>
a <prize> &amp; more

2
0:3 --> 00:00:004,25
- BOB: How many?
- ANN: About
42
"""
VTT = """WEBVTT

NOTE not speech

opening
00:01.000 --> 00:02.500 line:80%
<v.loud ANN>I <c.red>won</c> <00:02.000>a &lt;prize&gt; &amp; more</v>

00:03,000 --> 00:04,250
<v BOB>How many?</v> <v ANN>About
42
"""
ASS = r"""[Events]
Format: Layer, Start, End, Style, Name, Text
Dialogue: 0,0:00:03.00,0:00:04.25,Default,BOB,How many?
Comment: 0,0:00:00.00,0:00:01.00,Default,,not speech
Dialogue: 0,0:00:00.00,0:00:01.00,Default,,{\p1}m 0 0 l 1 1
Dialogue: 0,0:00:01.00,0:00:02:50,Default,ANN,I {\i1}won{\i0}\Na <prize> & more
Dialogue: 0,0:00:03.00,0:00:04.25,Default,,ANN: About 42
"""


def heard(path):
    return [(u.speaker, u.text, u.start, u.end) for u in read(path)[0].utterances]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.srt", SRT), ("a.VTT", VTT), ("a.ass", ASS), ("a.txt", SRT)],
    ids=["srt", "vtt", "ass", "txt"],
)
def test_speakers_words_and_times(write, name, text):
    assert heard(write(name, text)) == [
        ("ANN", "I won a <prize> & more", 1, 2.5),
        ("BOB", "How many?", 3, 4.25),
        ("ANN", "About 42", 3, 4.25),
    ]


def test_a_lone_colon_is_not_a_speaker(write, said):
    cues = ["Listen: no.", "Why --> not?", "Ann: Yes.", "Because.", "Ann: No.", "-5 today", "Oh."]
    text = "".join(f"00:0{n}.000 --> 00:0{n}.500\n{cue}\n\n" for n, cue in enumerate(cues))
    expected = [("Ann", cue[5:]) if cue.startswith("Ann") else ("", cue) for cue in cues]
    assert said(read(write("a.vtt", f"WEBVTT\n\n{text}"))) == expected


def test_refusals(write, refusal):
    assert "line 7: in `time`" in refusal(read, write("a.srt", SRT.replace("0:3 ", "0:3x ")))
    assert "no turn has any text" in refusal(read, write("a.vtt", "WEBVTT\n"))


def test_real_files(real_data):
    files = {f.name: heard(f) for f in (real_data / "subtitles").glob("*.*")}
    for name in ("extra_blank_line", "utf16le", "with_byte_order_mark"):
        assert files[f"typical_{name}.srt"] == files["typical.srt"]
    assert [len(files[name]) for name in sorted(files)] == [3, 3, 3, 3, 3, 2, 14, 4, 4]
    assert files["typical.ass"][2][::2] == ("Olly", 4.56)
    assert files["typical_with_comments.vtt"][0] == files["typical.srt"][0]
    assert files["typical_with_tags.srt"][4][2:] == (13.567, 14.901)
    assert "<fourth> &" in files["with_tags.vtt"][3][1]


@pytest.mark.parametrize("seed", range(5))
def test_timed_formats_agree_on_random_dialogue(write, seed):
    draw = random.Random(seed)
    words = ["well,", "42", "好", "it's", "A&B", "5 < 6", "9:30", '"no"']
    turns = [
        (draw.choice(["ANN", "BO B"]), " ".join(draw.choices(words, k=draw.randint(1, 4))), start)
        for start in sorted(draw.sample(range(10, 59), 6))
    ]
    layouts = {
        "a.srt": ("", "1\n00:00:{2},000 --> 00:01:00,000\n{0}: {1}\n\n"),
        "a.vtt": ("WEBVTT\n\n", "00:{2}.000 --> 01:00.000\n<v {0}>{1}\n\n"),
        "a.ass": ("[Events]\n", "Dialogue: 0,0:00:{2}.00,0:01:00.00,,{0},0,0,0,,{1}\n"),
        "a.txt": ("", "[0:{2}] {0}: {1}\n"),
    }
    for name, (head, cue) in layouts.items():
        (found,) = read(write(name, head + "".join(cue.format(*turn) for turn in turns)))
        assert [(u.speaker, u.text, u.start) for u in found.utterances] == turns, name


def subrip(*cues):
    return "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues)
    )


@pytest.mark.parametrize(
    ("cues", "turns"),
    [
        (["From 00:01:00,000 to 00:02:00,000.", "9:00 --> 9:30"], None),
        (["No.", "No.", "No."], None),
        (
            ["it was", "it was", "it was\nall fine", "all fine\nat first"],
            ["it was", "all fine", "at first"],
        ),
        (["- Ready? - Yes - I am."], ["Ready?", "Yes - I am."]),
        (["Mira\nReady?", "Kit\nYes.", "Mira\nGo."], ["Mira|Ready?", "Kit|Yes.", "Mira|Go."]),
        (["Mira: Ready? Kit: Yes.", "Kit: Go."], ["Mira|Ready?", "Kit|Yes.", "Kit|Go."]),
        ([">> Ready? >> Yes."], ["Ready?", "Yes."]),
        (["[kiln cracks]", "♪ ♪", "(sighs) Again."], ["(sighs) Again."]),
        (["窑裂了。\nIt cracked.", "不会吧！\nOh no!"], ["窑裂了。", "不会吧！"]),
        (["[Mira] Ready?", "(Kit Holt)\nYes."], ["Mira|Ready?", "Kit Holt|Yes."]),
        (
            ["MIRA (V.O.): If it cools,", "it cracks.", "Why?"],
            ["MIRA|If it cools,", "MIRA|it cracks.", "Why?"],
        ),
    ],
)
def test_cues_become_turns(write, said, cues, turns):
    expected = [turn.rpartition("|")[::2] for turn in turns or cues]
    assert said(read(write("a.srt", subrip(*cues)))) == expected


def test_webex_names_the_speaker_above_the_times(write, said):
    text = 'WEBVTT\n\n1 "Mira Holt" (1234)\n00:00:01.000 --> 00:00:02.000\nReady?\n'
    assert said(read(write("a.vtt", text))) == [("Mira Holt", "Ready?")]
