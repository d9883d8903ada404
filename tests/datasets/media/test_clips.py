from pathlib import Path

import pytest

from m3hg.datasets import read

PLAIN = "speaker,text\nAnn,a\nBob,b\nAnn,c\n"
TIMED = "speaker,text,start,end\nAnn,a,1,2\nBob,b,3,\nAnn,c,5,\n"
MELD = (
    "Utterance,Dialogue_ID,Utterance_ID,Season,Episode,StartTime,EndTime\n"
    "a,0,0,1,4,0:01,0:02\nb,0,2,1,4,0:03,0:04\nc,1,0,2,1,0:05,0:06\n"
)


@pytest.fixture
def clips(folder):
    """Each turn's clip, as a path under `folder` followed by any times."""

    def describe(clip):
        name = Path(clip.path).relative_to(folder).as_posix()
        return name if clip.start is None else (name, clip.start, clip.end)

    def clips(path=folder, **options):
        return [u.clip and describe(u.clip) for c in read(path, **options) for u in c.utterances]

    return clips


@pytest.fixture
def files(write):
    return lambda names: [write(name) for name in names.split()]


def test_a_missing_numbered_clip_shifts_nothing(write, files, clips):
    write("chat.csv", PLAIN)
    files("clips/01.wav clips/3.MP4 clips/3.wav clips/._2.wav")
    assert clips() == ["clips/01.wav", "2.wav", "clips/3.MP4"]


def test_the_one_clip_left_is_not_a_recording(write, clips):
    write("chat.csv", TIMED)
    write("2.wav")
    assert clips() == ["1.wav", "2.wav", "3.wav"]


def test_clips_from_zero_are_ambiguous(write, files, clips, refusal):
    write("chat.csv", PLAIN)
    files("0.wav 1.wav 2.wav")
    assert "count from 0" in refusal(clips)


def test_clip_column(write, files, clips):
    path = write("chat.csv", "text,clip\na,Z.WAV\nb,sub\\y.wav\nc,gone/z.wav\nd,\n")
    files("z.wav sub/y.wav")
    assert clips() == clips(path) == ["z.wav", "sub/y.wav", "gone/z.wav", None]


def test_shared_files_are_cut_and_so_are_the_rest_where_most_turns_share(write, clips):
    table = "text,clip,start,end\na,r.mp4,1,2\nb,r.mp4,3,4\nc,s.mp4,5,6\n"
    write("chat.csv", table)
    assert clips() == [("r.mp4", 1, 2), ("r.mp4", 3, 4), ("s.mp4", 5, 6)]
    write("chat.csv", table + "d,t.mp4,7,8\n")
    assert clips() == [("r.mp4", 1, 2), ("r.mp4", 3, 4), "s.mp4", "t.mp4"]


def test_recording_with_offset_and_open_ends(write, clips):
    path, recording = write("chat.csv", TIMED), write("other.mkv")
    cut = [("other.mkv", 0, 0.5), ("other.mkv", 1.5, 3.5), ("other.mkv", 3.5, None)]
    assert clips(offset=-1.5) == clips(path, media=recording, offset=-1.5) == cut
    assert [u.start for u in read(path, media=recording, offset=9)[0].utterances] == [1, 3, 5]


def test_a_lone_transcript_takes_only_its_namesake(write, clips):
    path, _ = write("chat.csv", TIMED), write("1.mp4")
    assert clips(path) == [None] * 3
    recording = write("chat.mp4")
    assert clips(path) == clips(recording)
    assert clips(path)[0] == ("chat.mp4", 1, 2)


def test_recording_without_timestamps(write, clips, notices, refusal):
    path, recording = write("chat.csv", PLAIN), write("call.mp4")
    assert clips(monitor=notices) == [None] * 3
    assert "call.mp4 cannot be cut" in notices.text
    assert "Add `start` and `end`" in refusal(clips, path, media=recording)


def test_media_that_matches_nothing(write, files, folder, refusal):
    files("m/x.mp4 m/y.mp4")
    assert "like 1.mp4" in refusal(read, write("chat.csv", PLAIN), media=folder / "m")


def test_conversations_never_share_numbered_clips(write, files, clips, notices):
    write("all.csv", "conversation,text,start,end\na,x,,\na,x,,\nb,x,,\nc,x,1,2\nd,x,,\n")
    files("a/2.wav b_1.wav c.mp4 1.wav")
    assert clips(monitor=notices) == ["a/1.wav", "a/2.wav", "b_1.wav", ("c.mp4", 1, 2), None]
    assert "such as 'd'" in notices.text


def test_corpus_clips_are_expected_only_with_media(write, files, folder, clips, corpus_record):
    path = write("data/a.json", {"show_1": corpus_record("show_1_")})
    files("m/show/show_1_2.mp4")
    assert clips(path) == [None, None]
    assert clips(path, media=folder / "m") == ["m/show_1_1.mp4", "m/show/show_1_2.mp4"]


def test_meld_table_takes_its_own_split(write, files, folder, clips, refusal):
    files("m/train_splits/dia0_utt0.mp4 m/dev_splits/dia0_utt0.mp4 m/dev_splits/dia0_utt2.mp4")
    path = write("dev_sent_emo.csv", MELD)
    found = ["m/dev_splits/dia0_utt0.mp4", "m/dev_splits/dia0_utt2.mp4", "m/dev_dia1_utt0.mp4"]
    assert clips(path, media=folder / "m") == found
    assert "could be 'dia0_utt0'" in refusal(read, write("x.csv", MELD), media=folder / "m")
    files("flat/dia0_utt2.mp4")
    assert clips(path, media=folder / "flat")[1] == "flat/dia0_utt2.mp4"


def test_episodes(write, folder, clips, refusal):
    path, episode = write("dev.csv", MELD), write("tv/Show.s01e04.720p.mkv")
    name = "tv/Show.s01e04.720p.mkv"
    expected = [(name, 1, 2), (name, 3, 4), ("tv/S02E01.mkv", 5, 6)]
    assert clips(path, media=folder / "tv") == clips(path, media=episode) == expected
    assert "no audio or video here matches" in refusal(read, path, media=write("unnamed.mkv"))


def test_ecf_through_meld_and_episodes(write, files, folder, clips, corpus_record):
    path = write("data/a.json", {"7": corpus_record("dia7utt")})
    layout = "7 2\n\n1 | Ross | neutral | a | {}\n2 | Joey | joy | b | {}\n"
    write("data/all_data_pair_ECFvsMELD.txt", layout.format("test_dia3_utt0", ""))
    files("m/train_splits/dia3_utt0.mp4 m/output_repeated_splits_test/dia3_utt0.mp4 tv/1x04.mkv")
    through_meld = ["m/output_repeated_splits_test/dia3_utt0.mp4", "m/dia7utt2.mp4"]
    assert clips(path, media=folder / "m") == through_meld

    for split in ("train", "dev", "test"):
        write(f"data/{split}.txt", layout.format("F_S1E4: 0:01 - 0:02", "F_S1E4: 0:03 - 0:04"))
    assert clips(path, media=folder / "tv") == [("tv/1x04.mkv", 1, 2), ("tv/1x04.mkv", 3, 4)]


def test_real_ecf_through_the_published_map(real_data, write, folder):
    clip = write("train_splits/dia559_utt1.mp4")
    conversations = read(real_data / "ecf", media=folder)
    assert conversations[0].utterances[1].clip.path == str(clip)
    turns = [u for c in conversations for u in c.utterances]
    assert sum("_utt" not in Path(u.clip.path).name for u in turns) == 230


def test_real_film(real_data):
    last = read(real_data / "media" / "friday.vtt")[0].utterances[-1].clip
    assert (Path(last.path).name, last.start, last.end) == ("friday.mp4", 4.3, 6)
