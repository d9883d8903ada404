import copy
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import imageio_ffmpeg
import numpy as np
import pytest

from m3hg import registry
from m3hg.conversation import Clip
from m3hg.errors import M3hgError
from m3hg.extract import run as extraction
from m3hg.extract.run import Request, extract
from m3hg.extract.sources import DENSENET, EncoderSource, media_encoder
from m3hg.store import Store
from m3hg.store.writer import writing
from m3hg.training.mix import MixTuner
from m3hg.training.recipe import Tuning


class Counting:
    """An encoder for any modality that remembers how much it was given."""

    width = 2

    def __init__(self):
        self.seen, self.fail_after = 0, None

    def encode(self, items):
        if self.fail_after is not None and self.seen >= self.fail_after:
            raise KeyboardInterrupt
        self.seen += len(items)
        if isinstance(items[0], np.ndarray):
            return np.array([[clip.mean(), clip.std()] for clip in items])
        assert not any(c.labelled or c.triplets for c in items)
        return [np.array([[len(u.text), u.turn] for u in c.utterances], float) for c in items]


@pytest.fixture
def encoders(monkeypatch):
    made = {name: Counting() for name in ("t", "a", "v", "other")}
    for name, encoder in made.items():
        monkeypatch.setitem(registry.ENCODERS, name, lambda device, encoder=encoder: encoder)
    return made


@pytest.fixture
def talks(sample, tmp_path):
    conversations = copy.deepcopy(sample[:2])
    for u in (u for c in conversations for u in c.utterances):
        u.clip = Clip(shutil.copy(u.clip.path, tmp_path))
    return conversations


REQUEST = Request(encoders={m: m for m in "tav"})


def work_of(encoders, conversations, path, request=REQUEST):
    for encoder in encoders.values():
        encoder.seen = 0
    extract(conversations, path, request)
    return {name: encoder.seen for name, encoder in encoders.items() if encoder.seen}


def matrices(path):
    with Store(path) as store:
        return {name: matrix[:].tolist() for name, matrix in store.features.values.items()}


def test_only_what_changed_is_encoded_again(encoders, talks, tmp_path):
    path, turns = tmp_path / "s.h5", sum(len(c.utterances) for c in talks)
    assert work_of(encoders, talks, path, replace(REQUEST, modalities="t")) == {"t": 2}
    assert work_of(encoders, talks, path, replace(REQUEST, modalities="a")) == {"a": turns}
    assert work_of(encoders, talks, path) == {"v": turns}
    written = path.stat().st_mtime_ns
    assert work_of(encoders, talks, path) == {} and path.stat().st_mtime_ns == written

    talks[0].utterances[0].emotion = "fear"
    assert work_of(encoders, talks, path) == {}
    talks[1].utterances[0].text += " Really."
    shutil.copy(talks[0].utterances[2].clip.path, talks[0].utterances[1].clip.path)
    assert work_of(encoders, talks, path) == {"t": 1, "a": 1, "v": 1}
    other = replace(REQUEST, encoders={"t": "t", "a": "other", "v": "v"})
    assert work_of(encoders, talks, path, other) == {"other": turns}

    with Store(path) as store:
        assert store.conversations == talks
    assert matrices(path) == matrices(extract(talks, tmp_path / "fresh.h5", other))


def test_a_store_keeps_the_options_that_its_encoder_began_with():
    new = media_encoder("v", DENSENET, held=None)
    old = {"name": DENSENET, "revision": new["revision"]}  # as format 1 has it
    assert new == old | {"options": {"whole_frame": True}}
    assert media_encoder("v", DENSENET, held=old) == EncoderSource.of(old).record() == old
    assert media_encoder("v", DENSENET, held={"name": "other", "revision": "registered"}) == new


def test_media_out_of_reach_is_not_lost(encoders, talks, tmp_path):
    path = extract(talks, tmp_path / "s.h5", REQUEST)
    before = matrices(path)
    without = copy.deepcopy(talks)
    for u in (u for c in without for u in c.utterances):
        Path(u.clip.path).unlink()
        u.clip = None
    for conversations in (talks, without, talks):
        assert work_of(encoders, conversations, path) == {}
        assert matrices(path) == before


def test_bad_clips_are_named_masked_and_counted(encoders, talks, tmp_path):
    first, second = talks[0].utterances[:2]
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    first.clip, second.clip = Clip(str(tmp_path / "broken.mp4")), Clip(str(tmp_path / "gone.mp4"))
    with Store(extract(talks, tmp_path / "s.h5", REQUEST)) as store:
        counts = store.counts()
        assert counts["a"] == counts["v"] == counts["t"] - 2
        assert store.features.present["v"][:3].tolist() == [False, False, True]
        assert all(name in "".join(store.problems()) for name in ("broken.mp4", "gone.mp4"))


def test_a_clip_whose_decoder_died_is_tried_again(encoders, talks, tmp_path, fake_ffmpeg):
    path, talk = (
        tmp_path / "s.h5",
        replace(talks[0], utterances=talks[0].utterances[:1], triplets=[]),
    )
    real = imageio_ffmpeg.get_ffmpeg_exe()
    fake_ffmpeg("kill -9 $PPID")
    with Store(extract([talk], path, REQUEST)) as store:
        assert store.counts()["a"] == 0 and "run again" in store.problems()[0]
    fake_ffmpeg(f'exec "{real}" "$@"')
    with Store(extract([talk], path, REQUEST)) as store:
        assert store.counts() == dict.fromkeys("tav", 1)
    assert work_of(encoders, [talk], path) == {}


def test_an_interrupted_run_keeps_the_old_store_and_resumes(
    encoders, sample, tmp_path, monkeypatch
):
    monkeypatch.setattr(extraction, "SHARD_CHARACTERS", 1)
    path, text = tmp_path / "s.h5", replace(REQUEST, modalities="t")
    before = extract(sample[:2], path, text).read_bytes()
    encoders["t"].seen, encoders["t"].fail_after = 0, 3
    with pytest.raises(KeyboardInterrupt):
        extract(sample[:10], path, text)
    assert path.read_bytes() == before
    encoders["t"].fail_after = None
    assert work_of(encoders, sample[:10], path, text) == {"t": 5}
    assert matrices(path) == matrices(extract(sample[:10], tmp_path / "fresh.h5", text))
    assert not (tmp_path / "s.h5.work").exists()


def test_two_runs_cannot_write_one_store(encoders, talks, tmp_path):
    with writing(tmp_path / "s.h5"), pytest.raises(M3hgError, match="another `m3hg extract`"):
        extract(talks, tmp_path / "s.h5", REQUEST)


def test_a_file_that_is_not_a_store_is_left_alone(encoders, talks, tmp_path):
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file["mine"] = [1]
    before = (tmp_path / "s.h5").read_bytes()
    with pytest.raises(M3hgError, match="not an m3hg store"):
        extract(talks, tmp_path / "s.h5", REQUEST)
    assert (tmp_path / "s.h5").read_bytes() == before


def test_tuning_is_redone_only_for_changed_training_labels(
    store, corpus, tiny_encoder, tmp_path, monkeypatch
):
    def refuse(*_):
        raise InterruptedError

    def again(frozen=False):
        tuner = None if frozen else MixTuner(conversations, Tuning())
        return extract(conversations, path, Request(encoders={"t": str(tiny_encoder)}, tuner=tuner))

    monkeypatch.setattr("m3hg.training.tuning.tune", refuse)
    path = shutil.copy(store, tmp_path / "s.h5")
    with Store(store) as opened:
        conversations, adapter = opened.conversations, opened.adapter
    conversations[-1].utterances[0].emotion = "fear"  # in the test split
    again(frozen=True)
    with Store(again()) as opened:
        assert opened.adapter == adapter
    assert matrices(path) == matrices(store)
    conversations[0].utterances[0].emotion = "fear"
    with pytest.raises(InterruptedError):
        again()


def test_another_corpus_replaces_a_store_only_on_request(encoders, sample, tmp_path):
    path, text = tmp_path / "s.h5", replace(REQUEST, modalities="t")
    before = extract(sample[:6], path, text).read_bytes()
    same_ids = [replace(new, id=old.id) for old, new in zip(sample[:6], sample[6:], strict=False)]
    for other in (same_ids, sample[:2]):
        with pytest.raises(M3hgError, match=r"s\.h5: it holds \d other conversations.*--overwrite"):
            extract(other, path, text)
    assert path.read_bytes() == before
    extract([replace(c, corpus="renamed") for c in sample[1:9]], path, text)
    with Store(extract(sample[20:22], path, replace(text, overwrite=True))) as store:
        assert store.conversations == sample[20:22]
