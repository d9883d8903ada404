"""Damaged files. tests/test_cli.py has truncated, newer and mismatched stores and models."""

import shutil

import h5py
import pytest

from m3hg.store import Store


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("kept", [0.001, 0.02, 0.3, 0.7])
def test_a_store_whose_copy_ends_in_zeros_is_refused(run, store, tmp_path, kept):
    content = store.read_bytes()
    (tmp_path / "s.h5").write_bytes(content[: int(len(content) * kept)].ljust(len(content), b"\0"))
    assert "s.h5: not a store, or cut short" in run("info", tmp_path / "s.h5", exit_code=1).stderr


@pytest.mark.parametrize("name", ["metrics.json", "adapter.safetensors", "model.safetensors"])
def test_info_names_the_file_of_a_model_that_is_cut_short(run, model, tmp_path, name):
    cut_short(shutil.copytree(model, tmp_path / "m") / name)
    assert f"{name}: missing, cut short" in run("info", tmp_path / "m", exit_code=1).stderr


def test_word_features_that_are_not_numbers_give_no_spans(run, store, model, tmp_path):
    with h5py.File(shutil.copy(store, tmp_path / "s.h5"), "r+") as file:
        file["words/values"][:, 0] = float("nan")
    said = run("evaluate", "--model", model, "--features", tmp_path / "s.h5", exit_code=1).stderr
    assert "s.h5: /words/values has features that are not finite" in said


@pytest.mark.parametrize("part", ["t/values", "words/values", "adapter", "labels"])
@pytest.mark.parametrize("command", ["info", "extract", "fit"])
def test_a_flipped_bit_stops_every_command(run, store, corpus, tmp_path, command, part):
    content, path = bytearray(store.read_bytes()), tmp_path / "s.h5"
    with h5py.File(store) as file:
        if part == "labels":
            place = content.index(b'"joy"') + 2
        else:
            place = file[part].id.get_offset() + file[part].nbytes - 2
    content[place] ^= 1
    path.write_bytes(content)
    arguments = {
        "info": [path],
        "extract": ["--dataset", corpus, "--out", path],
        "fit": ["--features", path, "--out", tmp_path / "m", "--no-test"],
    }
    said = run(command, *arguments[command], exit_code=1).stderr
    assert "s.h5: " in said and "damaged" in said and said.count("\n") == 1
    assert path.read_bytes() == content


def test_an_encoder_that_is_cut_short_is_named(run, corpus, tiny_encoder, tmp_path):
    cut_short(shutil.copytree(tiny_encoder, tmp_path / "e") / "model.safetensors")
    options = ["--text-encoder", tmp_path / "e", "--out", tmp_path / "s.h5"]
    said = run("extract", "--dataset", corpus, *options, exit_code=1).stderr
    assert "model.safetensors: cut short" in said


@pytest.mark.parametrize("event", ["Tuning", "Text"])
def test_damaged_unfinished_work_is_done_again(launch, corpus, tiny_encoder, tmp_path, event):
    extract = ["extract", "--dataset", corpus, "--text-encoder", tiny_encoder, "--out", "s.h5"]
    extract += ["--epochs", 1] if event == "Tuning" else ["--frozen"]
    launch(tmp_path, *extract, signal="SIGKILL", moment=(event, 2, 0))
    (unfinished,) = (tmp_path / "s.h5.work").iterdir()
    cut_short(unfinished)
    assert launch(tmp_path, *extract).code == 0
    with Store(tmp_path / "s.h5") as store:
        assert store.features.values["t"][:].any(axis=1).all()
    assert [path.name for path in tmp_path.iterdir()] == ["s.h5"]
