import pytest

from m3hg.errors import M3hgError
from m3hg.utils.outputs import Output


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talk.csv").write_text("text\nhello\n")
    return tmp_path / "talk.csv"


def test_an_input_is_never_replaced_under_any_name(talk, tmp_path):
    (tmp_path / "link.csv").symlink_to(talk)
    (tmp_path / "hard.csv").hardlink_to(talk)
    for name in ("talk.csv", "link.csv", "hard.csv"):
        for inputs in ({"sources": [talk]}, {"also_read": [talk]}):
            with pytest.raises(M3hgError, match="it is an input"):
                Output(tmp_path / name, overwrite=True, **inputs).write("gone")
    assert talk.read_text() == "text\nhello\n"


def test_only_our_own_unchanged_result_is_replaced_unasked(talk, tmp_path):
    out = tmp_path / "out.csv"
    out.touch()
    for text in ("first", "second", "second"):
        Output(out, [talk]).write(text)
    Output(out, [talk, tmp_path / "more.csv"]).write("both")
    for sources in ([talk], []):
        with pytest.raises(M3hgError, match="another input"):
            Output(out, sources).write("less")
    out.write_text("corrected")
    with pytest.raises(M3hgError, match="--overwrite"):
        Output(out, [talk, tmp_path / "more.csv"]).write("both")
    assert out.read_text() == "corrected"
    Output(out, [talk], overwrite=True).write("third")
    assert out.read_text() == "third"


def test_an_edit_made_during_the_work_is_kept(talk, tmp_path):
    output = Output(tmp_path / "out.csv", [talk])
    output.write("first")
    with pytest.raises(M3hgError, match="--overwrite"), output.writing() as scratch:
        scratch.write_text("second")
        output.path.write_text("corrected")
    assert output.path.read_text() == "corrected"
    assert {path.name for path in tmp_path.iterdir()} == {"talk.csv", "out.csv"}
