import json
import shutil

import pytest

import m3hg
from m3hg.errors import M3hgError
from m3hg.metrics import compare_systems, prediction_files, read_predictions
from m3hg.model.config import FitConfig
from m3hg.report import systems_table
from m3hg.store import Store
from m3hg.training import sweep as module


@pytest.fixture
def sweep(store, tmp_path, monkeypatch):
    """Run a quick sweep into `tmp_path / "out"`. `sweep.fits` lists the fits so far."""
    fit_graph = module.fit_graph
    monkeypatch.setattr(module, "cpu_count", lambda: 1)
    monkeypatch.setattr(module, "fit_graph", lambda *a: sweep.fits.append(a) or fit_graph(*a))
    monkeypatch.setattr("m3hg.report.study.draw_plots", lambda _: [])
    (tmp_path / "grid.toml").write_text("k = [2]")

    def sweep(study=tmp_path / "grid.toml", seeds=1, features=store, **options):
        base = FitConfig(width=16, epochs=1, learning_rate=0.02)
        return module.sweep(features, study, seeds, tmp_path / "out", base, **options)

    sweep.fits = []
    return sweep


@pytest.mark.parametrize("name", ["results.csv", "k.png", "predictions/valid/k=2.seed0.json"])
def test_a_users_file_is_refused_before_any_fit(sweep, tmp_path, name):
    mine = tmp_path / "out" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(M3hgError, match=f"{mine.name}.*--overwrite"):
        sweep()
    assert mine.read_text() == "mine" and not sweep.fits


def test_repeating_replaces_only_our_own_unchanged_results(sweep, store, tmp_path):
    sweep(), sweep()
    assert len(sweep.fits) == 1
    with pytest.raises(M3hgError, match="another input"):
        sweep(features=type(store)(shutil.copy(store, tmp_path)))
    (tmp_path / "out" / "results.md").write_text("edited")
    with pytest.raises(M3hgError, match=r"results\.md"):
        sweep()
    sweep(overwrite=True)
    assert "k=2" in (tmp_path / "out" / "results.md").read_text(encoding="utf-8")


def test_a_grid_never_scores_test(sweep, tmp_path):
    study = sweep()
    (kept,) = (tmp_path / "out" / "runs").iterdir()
    assert "test" not in json.loads(kept.read_bytes())
    assert study.tables()[0].rows[0][2:] == ["Valid 6 Avg", "Valid 4 Avg", "Δ", "p"]


def test_runs_are_repeated_when_the_code_changes(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "PACKAGE", tmp_path)
    monkeypatch.setattr(module, "_package_version", module._package_version.__wrapped__)
    for code in ("a = 1", "a = 1", "a = 2"):
        (tmp_path / "code.py").write_text(code)
        sweep()
    assert len(sweep.fits) == 2


def test_the_kept_predictions_give_table_2_again(sweep, store, tmp_path):
    study = sweep("baselines")
    with Store(store) as opened:
        gold = opened.features.split("test").conversations
    files = prediction_files([tmp_path / "out" / "predictions" / "test"])
    systems = {name: [read_predictions(f, gold) for f in own] for name, own in files.items()}
    again = compare_systems(gold, systems)
    assert (
        {"cues": again} == study.comparisons and again["reference"] == "M3HG" and len(systems) == 6
    )
    written = (tmp_path / "out" / "results.md").read_text(encoding="utf-8").splitlines()
    assert set(systems_table(again).markdown().splitlines()) <= set(written)
    for run in study.runs:
        mean = again["systems"][run["variant"]]["mean"]
        assert mean["f1_6avg"] == pytest.approx(run["test"]["f1_6avg"])


def test_each_corpus_has_its_own_table(sweep, corpus, model, tmp_path):
    options = {"text_encoder": model, "frozen": True, "restyle": "bare"}
    study = sweep(features=m3hg.extract_features(corpus, tmp_path / "s.h5", **options))
    for name, table in zip(["cues", "cues-bare"], study.tables(), strict=True):
        assert f"Data: {name}, valid split." in table.notes
        assert table.rows[1][2] == f"{study.runs[0]['valid']['corpora'][name]['f1_6avg']:.2f}"
        assert study.comparisons[name]["conversations"] == 10
