import csv
import json
import shutil
import subprocess
import sys

import h5py
import pytest

from m3hg.inference.folder import ModelFolder


@pytest.fixture
def chat(tmp_path):
    (tmp_path / "chat").mkdir()
    (tmp_path / "chat" / "talk.csv").write_text(
        'speaker,text\nAda,"zzz zzz, tea rain."\nBen,[bold]\n'
    )
    return tmp_path / "chat"


def test_the_three_commands_learn_emotions_causes_and_spans(run, store, model):
    scores = json.loads(run("evaluate", "--model", model, "--features", store, "--json").stdout)
    assert scores["f1_6avg"] > 90 and scores["strict_f1"] > 80
    assert scores["f1_6avg"] == ModelFolder(model).scores["test"]["f1_6avg"]


def test_a_store_with_no_test_split_is_scored_on_valid(run, corpus, model, tmp_path):
    own, store = shutil.copy(corpus / "test.json", tmp_path / "own.json"), tmp_path / "own.h5"
    run("extract", "--dataset", own, "--text-encoder", model, "--frozen", "--out", store)
    command = ["evaluate", "--model", model, "--features", store, "--json"]
    scored, asked = run(*command), run(*command, "--split", "valid")
    assert scored.stdout == asked.stdout
    assert "valid is scored" in scored.stderr and "valid is scored" not in asked.stderr
    assert "no test split" in run(*command, "--split", "test", exit_code=1).stderr


def test_a_rival_model_runs_its_own_encoders(run, corpus, model, tiny_encoder, tmp_path):
    store, rival = tmp_path / "frozen.h5", ["--against", model, "--json"]
    run("extract", "--dataset", corpus, "--text-encoder", tiny_encoder, "--frozen", "--out", store)
    compared = run("evaluate", "--pred", corpus / "test.json", "--features", store, *rival)
    assert "runs its own" in compared.stderr
    second = json.loads(compared.stdout)["scores"]["f1_6avg"]["second"]
    assert second == ModelFolder(model).scores["test"]["f1_6avg"]


@pytest.mark.parametrize("format", ["json", "semeval1", "semeval2"])
def test_predict_on_raw_files_equals_evaluate_on_the_store(
    run, corpus, store, model, tmp_path, format
):
    gold, out = corpus / "test.json", tmp_path / "pred.json"
    run("predict", gold, "--model", model, "--format", format, "--out", out)
    raw = json.loads(run("evaluate", "--gold", gold, "--pred", out, "--json").stdout)
    cached = json.loads(run("evaluate", "--model", model, "--features", store, "--json").stdout)
    keys = ["f1_6avg", "f1_4avg", *(["strict_f1", "proportional_f1"] * (format != "semeval2"))]
    assert [raw[key] for key in keys] == [cached[key] for key in keys]


def test_json_has_the_fixed_fields_and_exact_spans(run, model, chat):
    (result,) = json.loads(run("predict", chat, "--model", model, "--format", "json").stdout)
    assert list(result["utterances"][0]) == [
        "turn",
        "speaker",
        "text",
        "emotion",
        "emotion_probability",
        "emotion_probabilities",
    ]
    triplet = result["triplets"][0]
    assert triplet.pop("probability") > 0.5 and triplet.pop("rank") == 1
    span = {"start": 9, "end": 17, "text": "tea rain"}
    assert triplet == {"emotion_turn": 1, "cause_turn": 1, "emotion": "joy", "span": span}


def test_results_can_be_saved_beside_a_transcript_but_not_over_it(run, model, chat):
    for name in ["r.csv", "r.json", "r.html", "r.txt"] * 2:
        run("predict", chat, "--model", model, "--out", chat / name)
    assert "[bold]" in (chat / "r.txt").read_text()
    before = (chat / "talk.csv").read_bytes()
    refusal = run("predict", chat, "--model", model, "--out", chat / "talk.csv", exit_code=1)
    assert "would be lost" in refusal.stderr and (chat / "talk.csv").read_bytes() == before


def test_an_unknown_language_is_refused_unless_a_model_is_named(run, model, tmp_path):
    french = tmp_path / "fr.txt"
    french.write_text(
        "Anne: Je ne sais pas pourquoi tu es parti hier soir.\nLuc: J'étais très fatigué."
    )
    assert "'fr'" in run("predict", french, exit_code=1).stderr
    assert "not trained on: fr" in run("predict", french, "--model", model).stderr


def test_the_same_seed_gives_the_same_model(run, store, model, quick_config, tmp_path):
    (tmp_path / "m").mkdir()
    for seed, same in [(1, False), (0, True)]:
        run(
            "fit",
            "--features",
            store,
            "--out",
            tmp_path / "m",
            "--config",
            quick_config,
            "--seed",
            seed,
        )
        weights = [
            (folder / "model.safetensors").read_bytes() for folder in (model, tmp_path / "m")
        ]
        assert (weights[0] == weights[1]) == same
        with (tmp_path / "m" / "notes.txt").open("a") as notes:
            notes.write("mine ")
    assert (tmp_path / "m" / "notes.txt").read_text() == "mine mine "


def test_info_describes_a_store_a_model_and_a_corpus(run, store, model, corpus):
    about_store, about_model, about_corpus = (
        json.loads(run("info", path, "--json").stdout) for path in (store, model, corpus)
    )
    assert about_store["conversations"] == about_corpus["conversations"] == 60
    assert about_store["modalities"] == {"t": about_corpus["utterances"], "a": 0, "v": 0}
    assert about_model["corpora"] == {"cues": 40}
    assert "cues" in run("info", store).stdout and "cues" in run("info", model).stdout


def test_a_sweep_keeps_its_runs_and_names_switches_that_cannot_matter(
    run, store, quick_config, tmp_path, monkeypatch
):
    monkeypatch.setattr("m3hg.training.sweep.cpu_count", lambda: 1)
    sweep = [
        "sweep",
        "--features",
        store,
        "--config",
        quick_config,
        "--out",
        tmp_path,
        "--seeds",
        1,
    ]
    assert "T+A cannot differ from T here" in run(*sweep, "--study", "modalities").stderr
    (first,) = (tmp_path / "runs").iterdir()
    written = first.stat().st_mtime_ns
    assert "w/o intra-fusion cannot differ" in run(*sweep, "--study", "ablation").stderr
    assert first.stat().st_mtime_ns == written and len(list((tmp_path / "runs").iterdir())) == 4
    (tmp_path / "grid.toml").write_text("k = [3]\ninter_fusion = [true, false]\n")
    run(*sweep, "--study", tmp_path / "grid.toml")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        variants = [row["variant"] for row in csv.DictReader(file)]
    assert variants == ["k=3, inter_fusion=True", "k=3, inter_fusion=False"]
    assert len(list((tmp_path / "runs").iterdir())) == 4


def test_damaged_newer_and_mismatched_files_get_one_message(
    run, store, model, corpus, tiny_encoder, chat, tmp_path
):
    def message(*arguments):
        result = run(*arguments, exit_code=1)
        assert not result.stdout
        return result.stderr.strip().splitlines()[-1]

    path = tmp_path / "s.h5"
    path.write_bytes(store.read_bytes()[:-500])
    assert "cut short" in message("fit", "--features", path, "--out", tmp_path / "m")
    with h5py.File(shutil.copy(store, path), "r+") as file:
        file["t/values"][3] = float("nan")
    assert "not finite" in message("fit", "--features", path, "--out", tmp_path / "m")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    assert "newer m3hg" in message("info", path)
    path.unlink()
    run("extract", "--dataset", corpus, "--text-encoder", tiny_encoder, "--frozen", "--out", path)
    assert "--frozen" in message("evaluate", "--model", model, "--features", path)
    assert "no audio" in message(
        "fit", "--features", path, "--modalities", "t,a", "--out", tmp_path / "m"
    )
    assert "other than a model" in message("fit", "--features", path, "--out", chat)

    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / "model.safetensors").write_bytes(b"")
    assert "cut short" in message("predict", chat, "--model", copy)
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    assert "newer m3hg" in message("predict", chat, "--model", copy)


def imported_by(code):
    script = f"import sys\ntry:\n {code}\nfinally:\n print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(ran.stdout.splitlines()[-1].split())


def command(*arguments):
    return f"from m3hg.cli import app; app({[*map(str, arguments)]!r})"


def test_help_and_an_unchanged_extract_need_no_torch(store, corpus, tiny_encoder):
    assert "torch" not in imported_by(command("--help"))
    again = command("extract", "--dataset", corpus, "--text-encoder", tiny_encoder, "--out", store)
    assert "torch" not in imported_by(again)


def test_fit_imports_no_encoder_or_decoder(store, quick_config, tmp_path):
    fit = command("fit", "--features", store, "--config", quick_config, "--out", tmp_path / "m")
    assert not {"transformers", "timm", "decord", "ffmpeg"} & imported_by(fit)
