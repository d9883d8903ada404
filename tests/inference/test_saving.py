"""`predict --out` and `Predictions.save` lose nothing that the user would miss."""

import shutil

import pytest

import m3hg

TALK = 'speaker,text\nAda,"zzz zzz, tea rain."\n'


@pytest.fixture
def here(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(model, tmp_path / "m")
    for name in ("in.csv", "other.csv", "budget.csv", "cues.h5", "call.mp4"):
        (tmp_path / name).write_text(TALK)
    return tmp_path


@pytest.fixture(params=["command", "save"])
def write(request, run, here):
    """Write the result for `source`. Return any refusal, having checked that it lost nothing."""

    def write(source, out, refused=False, overwrite=False, columns=()):
        before = (here / out).read_bytes() if refused else None
        if request.param == "command":
            options = ["--overwrite"] * overwrite + [f"--columns={k}={v}" for k, v in columns]
            command = ["predict", source, "--model", "m", "--format", "csv", "--out", out, *options]
            message = run(*command, exit_code=int(refused)).stderr
        else:
            predictions, message = m3hg.Pipeline("m")(source, columns=dict(columns)), ""
            try:
                predictions.save(out, "csv", overwrite=overwrite)
            except m3hg.M3hgError as error:
                message = str(error)
        after = (here / out).read_bytes()
        assert after == before if refused else b"emotion_probability" in after
        return message

    return write


def test_no_input_is_replaced_even_on_request(write, here):
    (here / "chat").mkdir()
    (here / "chat" / "log.csv").write_text("Who,Said\nAda,zzz\n")
    (here / "clips.csv").write_text("speaker,text,clip\nAda,zzz,call.mp4\n")
    (here / "link.csv").symlink_to("in.csv")
    cases = [("in.csv", "in.csv"), ("in.csv", "link.csv"), ("in.csv", "m/config.json")]
    for source, out in [*cases, ("clips.csv", "call.mp4")]:
        assert "is an input" in write(source, out, refused=True, overwrite=True)
    assert "is an input" in write("chat", "chat/log.csv", True, True, [("text", "Said")])


def test_other_files_are_replaced_only_on_request(write, here):
    shutil.copytree(here / "m", here / "unused")
    for out in ("budget.csv", "cues.h5", "call.mp4", "unused/config.json"):
        assert "--overwrite" in write("in.csv", out, refused=True)
    write("in.csv", "budget.csv", overwrite=True)


def test_a_result_is_replaced_until_it_is_corrected(write, here):
    write("in.csv", "result.csv")
    write("in.csv", "result.csv")
    assert "another input" in write("other.csv", "result.csv", refused=True)
    (here / "result.csv").write_text((here / "result.csv").read_text().replace("joy", "fear"))
    assert "--overwrite" in write("in.csv", "result.csv", refused=True)
