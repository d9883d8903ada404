import runpy
from collections import Counter
from pathlib import Path

from m3hg.datasets import load_corpus
from m3hg.datasets.corpora import sample_media


def test_each_emotion_shows_in_exactly_one_modality(tmp_path, monkeypatch):
    cues = {}

    def write_clips(folder, wanted, seed):
        for cue in wanted:
            cues[cue.name] = cue
            (folder / cue.name).touch()

    monkeypatch.setattr(sample_media, "write_clips", write_clips)
    data = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "modalities_data.py")
    data["write_corpus"](tmp_path, 60, seed=0)
    said = {
        phrase.format(topic): emotion
        for emotion, phrases in data["PHRASES"].items()
        for phrase in phrases
        for topic in data["TOPICS"]
    }
    conversations = load_corpus(str(tmp_path))
    assert Counter(c.split for c in conversations) == {"train": 36, "valid": 12, "test": 12}
    carriers = Counter()
    for turn in (u for conversation in conversations for u in conversation.utterances):
        cue = cues[Path(turn.clip.path).name]
        shown = [said[turn.text.removeprefix(data["REPLY"])], cue.sound, cue.picture]
        assert Counter(shown) == Counter([turn.emotion, "neutral", "neutral"])
        if turn.emotion != "neutral":
            carriers[shown.index(turn.emotion)] += 1
    assert all(0.25 < carriers[place] / carriers.total() < 0.42 for place in range(3))
    assert any(t.cause_turn == t.emotion_turn - 1 for c in conversations for t in c.triplets)
