import json
import shutil

import pytest

import m3hg
from m3hg.inference.choosing import default_model


class Notices(m3hg.Monitor, list):
    notice = list.append


@pytest.fixture
def fit(model, tmp_path, monkeypatch):
    """Put a copy of the model under runs/, as if it had learned from enough conversations."""
    monkeypatch.chdir(tmp_path)

    def fit(name, low=30, validated=20, **changes):
        folder = shutil.copytree(model, tmp_path / "runs" / name)
        config = json.loads((folder / "config.json").read_text()) | {"corpora": {"cues": 100}}
        (folder / "config.json").write_text(json.dumps(config | changes))
        valid = {
            "f1_6avg": low + 4,
            "conversations": validated,
            "intervals": {"f1_6avg": [low, 99]},
        }
        (folder / "metrics.json").write_text(json.dumps({"scores": {"valid": valid}}))

    return fit


def test_the_latest_sound_fit_is_the_default(fit):
    fit("old", created="2000")
    fit("new", created="2001")
    fit("throwaway", created="2002", corpora={"cues": 3})
    fit("broken", created="2003", threshold=None)
    assert default_model("en", notices := Notices()).path.name == "new"
    assert "only 3 conversations" in notices[0] and "--model runs" in notices[0]
    assert default_model("zh").name == "zh" and default_model("fr") is None


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"corpora": {"cues": 3}}, "only 3 conversations"),
        ({"low": 4}, "scored only 8"),
        ({"validated": 2}, "too few"),
        ({"finds_causes": False}, "does not find causes"),
        ({"config": {"network": "mlp"}}, "a baseline"),
        ({"corpus_languages": {"sample": ["en"]}, "parents": ["en"]}, "a toy"),
        ({"corpora": {"cues": 3}, "parents": ["zh"]}, "only 3"),
    ],
)
def test_a_doubtful_fit_does_not_displace_the_pretrained_model(fit, changes, reason):
    fit("mine", **changes)
    assert default_model("en", notices := Notices()).name == "en"
    assert reason in notices[0]


def test_a_warm_start_from_a_pretrained_model_is_evidence_enough(fit):
    fit("mine", corpora={"cues": 3}, validated=1, parents=["en"])
    assert default_model("en").path.name == "mine"


def test_evidence_counts_only_for_its_language(fit):
    languages = {"cues": ["en"], "few": ["zh", "fr"]}
    sizes = {"cues": 100, "few": 3}
    fit("mine", languages=["en", "zh", "fr"], corpus_languages=languages, corpora=sizes)
    assert [default_model(code).path.name for code in ("en", "zh", "fr")] == ["mine", "zh", "mine"]
