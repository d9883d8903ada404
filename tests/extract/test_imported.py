import numpy as np
import pytest

from m3hg.conversation import Conversation, Utterance
from m3hg.errors import M3hgError
from m3hg.extract.imported import import_features

TALK = [Conversation(7, [Utterance(turn, "", "") for turn in (1, 2, 3)])]
MATRIX = np.array([[2.0, 2], [1, 1]])


def rows(path, ids=None):
    return [row is not None and row[0, 0] for row, *_ in import_features(path, ids, TALK)]


def test_each_layout_joins_by_id(tmp_path):
    np.savez(tmp_path / "table.npz", ids=["DIA7utt2.mp4", "dia7utt1"], features=MATRIX)
    np.savez(tmp_path / "named.npz", **{"7_2": MATRIX[0], "7_1": MATRIX[1]})
    np.savez(tmp_path / "column.npz", ids=[["7_2"], ["7_1"]], features=MATRIX)
    (tmp_path / "utf16.txt").write_text("7_2\n7_1\n", encoding="utf-16")
    np.save(tmp_path / "plain.npy", MATRIX)
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbf7_2\r\n7_1\r\n\r\n")
    np.save(tmp_path / "padded.npy", np.vstack([[0, 0], MATRIX]))
    np.save(tmp_path / "mapping.npy", {"dia7utt2": 1, "dia7utt1": 2})
    for name, ids in [
        ("table.npz", ""),
        ("named.npz", ""),
        ("named.npz", "ids.txt"),  # which is there for the other modality
        ("column.npz", ""),
        ("plain.npy", "utf16.txt"),
        ("plain.npy", "ids.txt"),
        ("padded.npy", "mapping.npy"),
    ]:
        assert rows(tmp_path / name, tmp_path / ids if ids else None) == [1, 2, False]


def test_rows_that_are_not_numbers_are_masked(tmp_path):
    np.savez(tmp_path / "f.npz", ids=["7_1", "7_2", "7_3"], x=[[1, 1], [np.nan, 1], [0, 0]])
    assert rows(tmp_path / "f.npz") == [1, False, False]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"ids": ["7_1"], "x": MATRIX}, "1 ids for 2 rows"),
        ({"ids": ["7_1", "7_1"], "x": MATRIX}, "twice"),
        ({"ids": ["7_0", "7_1"], "x": MATRIX}, "count from 0"),
        ({"ids": ["a", "b"], "x": MATRIX}, "Use ids such as '7_1'"),
        ({"ids": ["7_1"], "x": np.array([{}])}, "not a plain matrix"),
    ],
)
def test_a_mismatch_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "f.npz", **arrays)
    with pytest.raises(M3hgError, match=message):
        rows(tmp_path / "f.npz")


def test_ids_follow_the_transcripts_own_numbers(tmp_path):
    np.savez(tmp_path / "f.npz", ids=["7_0", "7_1"], x=MATRIX)
    talk = Conversation(7, [Utterance(turn, "", "", source_id=turn - 1) for turn in (1, 2)])
    assert [row[0, 0] for row, *_ in import_features(tmp_path / "f.npz", None, [talk])] == [2, 1]


def test_one_corpus_never_takes_anothers_rows(tmp_path):
    np.savez(tmp_path / "f.npz", ids=["dia7utt1", "dia7utt2"], x=MATRIX)
    ecf = Conversation(7, [Utterance(1, "", "", name="dia7utt1")], corpus="ecf")
    with pytest.raises(M3hgError, match="two corpora"):
        import_features(tmp_path / "f.npz", None, [ecf, *TALK])
