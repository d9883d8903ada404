from pathlib import Path

import pytest

from m3hg.conversation import EMOTIONS, SPLITS
from m3hg.datasets.corpora import sample
from m3hg.extract.media.lengths import implausible_length


@pytest.fixture
def written(tmp_path, monkeypatch):
    """The cues that `load` has asked for, each given an empty file."""
    cues = []

    def write_clips(folder, missing):
        cues.extend(missing)
        for cue in missing:
            (folder / cue.name).touch()

    monkeypatch.setattr(sample, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(sample, "write_clips", write_clips)
    return cues


def test_every_split_has_every_emotion_and_both_languages(written):
    conversations = sample.load()
    for split in SPLITS:
        turns = [u for c in conversations if c.split == split for u in c.utterances]
        assert {u.emotion for u in turns} == set(EMOTIONS)
        assert {u.text.isascii() for u in turns} == {True, False}


def test_labels_are_consistent(written):
    for conversation in sample.load():
        emotional = {u.turn for u in conversation.utterances if u.emotion != "neutral"}
        assert {t.emotion_turn for t in conversation.triplets} == emotional
        for triplet in conversation.triplets:
            if span := triplet.span:
                cause = conversation.utterances[triplet.cause_turn - 1]
                assert cause.text[span.start : span.end] == span.text


def test_no_turn_is_too_wordy_for_the_shortest_clip(written):
    turns = [u.text for conversation in sample.load() for u in conversation.utterances]
    assert [text for text in turns if implausible_length(text, 0.6)] == []


def test_only_missing_clips_are_generated(written):
    clips = [Path(u.clip.path) for c in sample.load() for u in c.utterances]
    assert [cue.name for cue in written] == [clip.name for clip in clips]
    written.clear()
    clips[7].unlink()
    sample.load()
    assert [cue.name for cue in written] == [clips[7].name]
