import csv

import pytest

from m3hg.errors import M3hgError
from m3hg.metrics import triplet_scores
from m3hg.report import study_table, write_study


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
        } | changes

    return run


def test_a_k_study(run, tmp_path, shown):
    rows = [run(f"k={k}", seed, 40.0 - k + 2 * seed, {"k": k}) for k in (1, 2) for seed in range(3)]
    paths = write_study(rows, tmp_path)
    assert [p.name for p in paths[3:]] == ["emotions.png", "learning_curves.png", "k.png"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths[3:])
    sheet = list(csv.DictReader(paths[0].read_text().splitlines()))
    assert [(r["f1_6avg"], r["valid_f1_6avg"]) for r in sheet[:2]] == [
        ("39.0", "40.0"),
        ("41.0", "42.0"),
    ]
    row = "| k=2 | 3 | 41.00 ± 2.00 | 40.00 ± 2.00 | 100.00 ± 0.00 | −1.00 |"
    assert row in paths[1].read_text(encoding="utf-8")
    assert r"40.00 $\pm$ 2.00" in paths[2].read_text()
    assert "40.00 ± 2.00" in shown(study_table(rows))


def test_one_seed_no_test_split_and_an_awkward_name(run, tmp_path, shown):
    rows = [run("$a_b$ & [c]|", 0, 30.0, {}, test=None, history=[], note="no audio")]
    paths = write_study(rows, tmp_path)
    assert [p.name for p in paths[3:]] == ["emotions.png"]
    assert r"| \$a\_b\$ \& \[c\]\| | 1 | 31.00 |" in paths[1].read_text(encoding="utf-8")
    assert r"\$a\_b\$ \& {[}c]\textbar{} & 1 & 31.00" in paths[2].read_text()
    text = shown(study_table(rows))
    assert "$a_b$ & [c]|: no audio" in text and "Test" not in text
    with pytest.raises(M3hgError, match="no runs"):
        write_study([], tmp_path)
