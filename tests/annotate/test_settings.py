import pytest

from m3hg.annotate.desk import Conflict
from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.annotate.settings import read_settings
from m3hg.errors import M3hgError

SARCASM = '[[items]]\nname = "sarcasm"\nkind = "one"\nchoices = ["yes", "no"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("emotions = [", "must be a TOML file"),
        ('emotions = ["neutral", "envy"]', "any of anger"),
        ("cause_word = true", "cause_word"),
        (SARCASM + 'keys = "q"', "one key for each choice"),
        (SARCASM + 'keys = "qa"', "key 'a' is already in use"),
        (SARCASM * 2, "name 'sarcasm' is already in use"),
        (SARCASM.replace("one", "some"), "items, number 1, kind"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(M3hgError, match=message):
        read_settings(tmp_path / "settings.toml")


def test_items_can_change_midway(project, desk, hand_in):
    hand_in(project, "ana", 1, {1: Label(emotion="joy", answers={"confidence": 5})})
    (project.folder / "settings.toml").write_text(SARCASM + "required = true")
    with Project(project.folder) as changed:
        label = Label(emotion="joy", answers={"confidence": 5, "sarcasm": "yes"})
        desk(changed, "ana").reopen(1)
        desk(changed, "ana").save(1, 1, label, 1)
        assert changed.labels(1, "ana")[1] == label
        with pytest.raises(Conflict, match="Turn 2"):
            desk(changed, "ana").finish(1)
