from dataclasses import asdict

import pytest

from m3hg.errors import M3hgError
from m3hg.model.config import PAPER, FitConfig
from m3hg.training.config_files import load_config


def test_a_file_changes_its_base(tmp_path):
    (tmp_path / "c.toml").write_text('\ufeffBase = "Paper"\nK = 5\nmodalities = "Audio+T"\n')
    assert load_config(tmp_path / "c.toml") == PAPER.changed({"k": 5, "modalities": ["t", "a"]})


def test_shorthands_set_their_settings_unless_those_are_given():
    given = {"joint_scores": True, "joint_decoding": False, "blend": False, "averaging": 0.5}
    assert FitConfig().changed(given) == FitConfig(
        cross_entropy=False, conditional_pairs=False, late_fusion=False, ema_decay=0.5
    )


def test_a_setting_that_a_saved_model_lacks_means_the_old_behaviour():
    older = {name: value for name, value in asdict(FitConfig()).items() if name != "readout"}
    assert not FitConfig.from_saved(older, "model").readout
    assert FitConfig.from_saved(asdict(FitConfig()), "model") == FitConfig()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kk = 3", "no setting is called 'kk'"),
        ("k = 0", "1 or more"),
        ('blend = "no"', "true or false"),
        ("dropout = nan", "a number from 0"),
        ("width = 30", "multiple"),
        ('modalities = "x"', "Choose from t,a,v"),
        ("k: 3", "line 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(M3hgError, match=f"c.toml.*{message}"):
        load_config(tmp_path / "c.toml")
