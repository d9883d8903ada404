import random
import shutil
import stat
import sys
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest

from m3hg.conversation import Clip, Conversation, Span, Triplet, Utterance
from m3hg.errors import M3hgError
from m3hg.store import Store
from m3hg.store.columns import Column
from m3hg.store.layout import NO_KEY, Entry, conversation_to_json
from m3hg.store.writer import writing

V1, V2 = (Path(__file__).parents[1] / "fixtures" / name / "store.h5" for name in ("v1", "v2"))
PROVENANCE = {"encoders": {}, "text_choice": {}, "languages": {}}
TALK = Conversation(
    "七",
    [
        Utterance(1, "Zoë", "I got the job!", "joy", clip=Clip("/clips/1.wav", 0.5, 2)),
        Utterance(2, "", "真的？", "surprise", clip=Clip("/clips/2.wav")),
        Utterance(3, "Zoë", "Yes."),
    ],
    [Triplet(2, 1, "surprise", span=Span(2, 13, "got the job"))],
    split="train",
)
TEXT = np.arange(12, dtype=np.float16).reshape(3, 4)
ENTRIES = {
    "t": [Entry("text", TEXT)],
    "a": [Entry("one", np.ones((1, 2)), "far too long"), Entry("two", None, "it hung", retry=True)],
}
PLAN = {"t": [("text", 3)], "a": [("one", 1), ("two", 1), (NO_KEY, 1)]}


def write(path):
    with writing(path) as writer:
        writer.add(ENTRIES)
        writer.finish([conversation_to_json(TALK)], PLAN, PROVENANCE, b"tuned")
    return path


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "s.h5")


def flip(path, place, bit=0):
    content = bytearray(path.read_bytes())
    content[place] ^= 1 << bit
    path.write_bytes(content)


def test_what_is_written_is_read(path):
    with Store(path) as store:
        assert (store.conversations, store.adapter) == ([TALK], b"tuned")
        assert store.provenance == PROVENANCE
        assert store.counts() == {"t": 3, "a": 1, "v": 0}
        assert store.problems() == ["far too long", "it hung"]
        assert store.features.values["a"][:].tolist() == [[1, 1], [0, 0], [0, 0]]
    assert [file.name for file in path.parent.iterdir()] == ["s.h5"]


def test_the_fixture_of_format_2_opens_whole():
    """Never regenerate it."""
    with Store(V2) as store:
        facts = store.describe()
        assert (facts["format_version"], facts["modalities"]) == (2, {"t": 20, "a": 19, "v": 0})
        assert facts["splits"] == {"train": 6, "valid": 2, "test": 2}
        assert store.problems() == ["sound.npz: no features for test1_2"]
        assert store.features.values["a"][:].ravel().tolist() == [*range(1, 39), 0, 0]
        assert store.conversations[0].triplets[0].span.text == "tea"
        assert store.adapter and store.provenance["lineage"] and "words" in store.columns


@pytest.mark.parametrize("where", [1, np.s_[1:], np.s_[2:2], np.array([0, 2]), np.s_[:, -2:]])
def test_features_are_indexed_as_an_array_is(path, where):
    with Store(path) as store:
        for _ in ("verifying", "verified"):
            np.testing.assert_array_equal(store.features.values["t"][where], TEXT[where])


def test_only_an_entry_marked_for_it_is_tried_again(path):
    with writing(path) as writer:
        assert writer.has("a", "one") and not writer.has("a", "two")
        writer.add(
            {"a": [Entry("two", None, "it is damaged; run again, or convert or replace it")]}
        )
        assert not writer.unsettled()


def test_format_1_marks_retries_by_their_wording(path):
    with h5py.File(path, "r+") as file:
        del file["a/retry"]
        file["a/problems"][1] = "it crashed the decoder; run again, or convert or replace it"
        assert Column(path, file["a"]).retry == [False, True, False]


def test_a_flipped_bit_anywhere_is_refused(path):
    chance, content = random.Random(0), path.read_bytes()
    strings = content.index(b"GCOL")  # HDF5 hangs on some damage to the heap that begins here
    features = content.index(TEXT.tobytes())
    places = [*range(strings, strings + 64), *range(features, features + TEXT.nbytes)]
    for place in places + chance.sample(range(len(content)), 150):
        path.write_bytes(content)
        flip(path, place, chance.randrange(8))
        with pytest.raises(M3hgError, match=r"s\.h5: .*(damaged|finite)"), Store(path) as store:
            store.verify()


def test_a_row_is_verified_when_it_is_read(path):
    flip(path, path.read_bytes().index(TEXT.tobytes()) + TEXT.nbytes - 2)
    with Store(path) as store:
        assert store.features.values["t"][:2].tolist() == TEXT[:2].tolist()
        for _ in range(2):
            with pytest.raises(M3hgError, match="/t/values is damaged"):
                store.features.values["t"][1:]


@pytest.mark.parametrize("part", [b'"joy"', b'"speaker"', b"tuning_key", b"data_offsets"])
def test_format_1_is_verified_by_the_hashes_that_it_has(tmp_path, part):
    path = Path(shutil.copy(V1, tmp_path))
    flip(path, path.read_bytes().index(part) + 2)
    with pytest.raises(M3hgError, match="damaged"):
        Store(path)


@pytest.mark.parametrize("part", [b"I got", TEXT.tobytes()])
def test_a_damaged_shard_is_dropped(tmp_path, part):
    path = tmp_path / "s.h5"
    with writing(path) as writer:
        writer.add({"t": [Entry("text", TEXT, "I got")]})
    with writing(path) as writer:
        assert writer.has("t", "text")
    (shard,) = (tmp_path / "s.h5.work").iterdir()
    flip(shard, shard.read_bytes().index(part))
    with writing(path) as writer:
        assert not writer.has("t", "text") and not shard.exists()


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_the_user_may_have_the_store_open_in_h5py(path, mode):
    with h5py.File(path, mode), Store(path) as store:
        assert store.describe()["utterances"] == 3
    with Store(path) as store, h5py.File(path, mode) as file:
        assert file["t/values"][:].tolist() == store.features.values["t"][:].tolist()
    Store(path).close()


def test_a_large_store_is_written_and_verified_in_little_memory(tmp_path):
    rows, plan = np.ones((500, 512), np.float16), [(str(key), 500) for key in range(60)]
    tracemalloc.start()
    with writing(tmp_path / "s.h5") as writer:
        for key, _ in plan:
            writer.add({"t": [Entry(key, rows)]})
        writer.finish([], {"t": plan}, PROVENANCE, None)
    with Store(tmp_path / "s.h5") as store:
        store.verify()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(plan) * rows.nbytes / 4


@pytest.mark.skipif(sys.platform == "win32", reason="has no such modes")
def test_a_private_store_stays_private(path):
    path.chmod(0o600)
    with writing(path) as writer:
        writer.add({"t": [Entry("new", TEXT)]})
        assert stat.S_IMODE(writer.work.stat().st_mode) == 0o700
    assert stat.S_IMODE(write(path).stat().st_mode) == 0o600
