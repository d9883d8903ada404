import csv
from dataclasses import replace

import pytest

from m3hg.metrics import compare_systems, triplet_scores
from m3hg.report import study_table, systems_table, systems_view
from m3hg.report.study import Study


@pytest.fixture
def run(chat):
    def run(variant, seed, f1, settings, **changes):
        scores = triplet_scores([chat], [chat])
        return {
            "variant": variant,
            "seed": seed,
            "settings": settings,
            "seconds": 1.0,
            "valid": scores | {"f1_6avg": f1 + 1},
            "test": scores | {"f1_6avg": f1},
            "history": [{"epoch": e, "loss": 1 / e, "valid_f1_6avg": f1 - 1 / e} for e in (1, 2)],
            "note": "",
            "predictions": "",
        } | changes

    return run


def study_of(runs, caveats=()):
    systems = {run["variant"]: {"p_value": 0.03} for run in runs}
    return Study(runs, {"chats": {"systems": systems}}, [*caveats])


def test_a_k_study(run, shown):
    rows = [run(f"k={k}", seed, 40.0 - k + 2 * seed, {"k": k}) for k in (1, 2) for seed in range(3)]
    files = dict(study_of(rows).files())
    assert list(files) == Study.file_names([{"k": 1}])
    assert all(files[f"{n}.png"][1:4] == b"PNG" for n in ("emotions", "learning_curves", "k"))
    sheet = list(csv.DictReader(files["results.csv"].splitlines()))
    assert [(r["f1_6avg"], r["valid_f1_6avg"]) for r in sheet[:2]] == [
        ("39.0", "40.0"),
        ("41.0", "42.0"),
    ]
    row = "| k=2 | 3 | 41.00 ± 2.00 | 40.00 ± 2.00 | 100.00 ± 0.00 | −1.00 | 0.030\\* |"
    assert row in files["results.md"]
    assert r"40.00 $\pm$ 2.00" in files["results.tex"]
    assert "40.00 ± 2.00" in shown(study_table(study_of(rows)))


def test_one_seed_no_test_split_and_an_awkward_name(run, shown):
    study = study_of([run("$a_b$ & [c]|", 0, 30.0, {}, test=None, note="no audio")], ["A toy."])
    assert r"| \$a\_b\$ \& \[c\]\| | 1 | 31.00 |" in study.tables()[0].markdown()
    assert r"\$a\_b\$ \& {[}c]\textbar{} & 1 & 31.00" in study.tables()[0].latex()
    text = shown(study_table(study))
    assert "$a_b$ & [c]|: no audio" in text and "A toy." in text and "Test" not in text


def test_table_2_marks_the_best_and_the_significant(chat, shown):
    gold = [replace(chat, id=n) for n in range(12)]
    silent = [replace(c, triplets=[]) for c in gold]
    comparison = compare_systems(gold, {"half": [gold, silent], "M3HG": [gold]})
    *_, half, best = systems_table(comparison).markdown().split("\n\n")[0].splitlines()
    assert half.startswith("| half | 2 |") and "**" not in half
    assert half.endswith(r"| 50.00 ± 70.71 | 50.00 ± 70.71 | \<0.001\* |")
    assert best.endswith("| **100.00** | **100.00** |  |")
    assert r"\textbf{100.00} & \textbf{100.00} &  \\" in systems_table(comparison).latex()
    assert "against M3HG" in " ".join(shown(systems_view(comparison)).split())


def test_a_corpus_with_no_valid_split_shows_no_other_corpus_valid_score(run):
    study = study_of([run("a", 0, 30.0, {})])
    assert "Valid 6 Avg" in study.tables()[0].rows[0]
    assert "31.00" not in replace(study, test_only={"chats"}).tables()[0].markdown()
