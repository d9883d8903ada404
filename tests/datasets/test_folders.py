import pytest

from m3hg.conversation import Conversation, Utterance
from m3hg.datasets import find_recording, read
from m3hg.report import render

TABLE = "speaker,text\nAnn,Hi\n"
RESULT = Conversation("x", [Utterance(1, "Ann", "predicted", "joy", 0.9)])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chat.csv", TABLE),
        ("chat.txt", "Ann: Hi"),
        ("chat.json", [{"conversation_ID": 1, "conversation": [{"speaker": "Ann", "text": "Hi"}]}]),
    ],
)
def test_results_and_paperwork_do_not_hide_the_transcript(write, folder, said, name, content):
    write(name, content)
    for format_, result in (("json", "a.json"), ("csv", "a.csv"), ("semeval2", "b.json")):
        write(result, render([RESULT], format_))
    write("a.html", "<p>")
    write("scores.json", {"f1_6avg": 1.0})
    write("redirected.json", "")
    write("README.txt", "Read: this")
    write("~$chat.xlsx", "lock")
    write("runs/first/config.json", {"width": 512})
    assert said(read(folder)) == [("Ann", "Hi")]


def test_two_transcripts_are_ambiguous(write, folder, refusal):
    write("a.csv", TABLE)
    write("b.tsv", TABLE)
    assert "2 transcripts (a.csv, b.tsv)" in refusal(read, folder)


def test_nothing_to_read(write, folder, refusal):
    assert "no transcript in this folder" in refusal(read, folder)
    assert "no such file" in refusal(read, folder / "gone.csv")
    assert "Save it as one of" in refusal(read, write("a.pdf"))
    assert "has no transcript" in refusal(read, write("a.wav"))


def test_folder_of_folders(write, folder, notices):
    for name in ("call10", "call2"):
        write(f"{name}/transcript.csv", TABLE)
    clip = write("call2/1.wav")
    write("spare/1.wav")
    write("out.json", render([RESULT], "semeval1"))
    second, tenth = read(folder, monitor=notices)
    assert (second.id, tenth.id) == ("call2", "call10")
    assert (second.utterances[0].clip.path, tenth.utterances[0].clip) == (str(clip), None)
    assert "no transcript in spare" in notices.text


def test_a_faulty_folder_is_not_passed_over(write, folder, refusal):
    write("a/chat.csv", TABLE)
    assert str(write("b/chat.csv", "who,what\nAnn,Hi\n")) in refusal(read, folder)


@pytest.mark.parametrize("layout", ["{}_chats.csv", "{}/one/chat.csv"])
def test_splits_by_name_keep_ids_apart(write, folder, layout):
    for split in ("train", "dev"):
        write(layout.format(split), "conversation,text\n0,Hi\n")
    conversations = read(folder)
    assert {c.split for c in conversations} == {"train", "valid"}
    assert len({c.id for c in conversations}) == 2


def test_a_lone_file_is_no_split(write, folder):
    write("test.csv", TABLE)
    assert [(c.id, c.split) for c in read(folder)] == [(folder.name, None)]


def test_find_recording(write, folder):
    recording = write("call.m4a")
    write("call.json", render([RESULT], "json"))
    assert find_recording(folder) == find_recording(recording) == recording
    transcript = write("call.en.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi\n")
    assert [find_recording(path) for path in (folder, recording, transcript)] == [None] * 3
    assert read(recording)[0].utterances[0].clip.path == str(recording)
