"""A full disk, a read-only folder, a rival run, a hung decoder and no network."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import pytest

from m3hg import registry
from m3hg.errors import M3hgError
from m3hg.inference import folder as models
from m3hg.store import Store
from m3hg.utils import files

COMMANDS = {
    "frozen": "extract --dataset cues --text-encoder encoder --frozen --out {}/s.h5",
    "tuning": "extract --dataset cues --text-encoder encoder --epochs 1 --out {}/s.h5",
    "fit": "fit --features old/s.h5 --config fit.toml --out {}/m --overwrite",
    "sweep": "sweep --features old/s.h5 --study grid.toml --seeds 1 --out {}/sweep",
    "predict": "predict talk.txt --model old/m --out {}/answers.html --overwrite",
}
V1 = Path(__file__).parents[1] / "fixtures" / "v1"


@pytest.fixture
def desk(corpus):
    """What COMMANDS need, and results in old/, where any user can reach them."""
    with tempfile.TemporaryDirectory() as name:
        desk = Path(name)
        shutil.copytree(corpus, desk / "cues")
        shutil.copytree(V1 / "encoder", desk / "encoder")
        shutil.copytree(V1 / "model", desk / "old" / "m")
        shutil.copy(V1 / "store.h5", desk / "old" / "s.h5")
        (desk / "old" / "answers.html").write_text("Earlier answers.")
        (desk / "talk.txt").write_text("Ada: The tea is ready.\nBen: That is good news.\n")
        (desk / "fit.toml").write_text("width = 8\nepochs = 1\n")
        (desk / "grid.toml").write_text("width = 8\nepochs = 1\nk = [1]\n")
        for path in [desk, *desk.rglob("*")]:
            path.chmod(0o755)
        yield desk


@pytest.fixture
def config():
    """Of a model that needs no adapter."""
    tuned = models.ModelFolder(V1 / "model").config
    return msgspec.structs.replace(tuned, encoders={"t": tuned.encoders["t"] | {"adapter": None}})


def message(result):
    assert result.code == 1 and "Traceback" not in result.output, result.output
    return result.output.splitlines()[-1]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_named_and_nothing_is_lost(launch, contents, desk, command):
    before = contents(desk)
    said = message(launch(desk, *COMMANDS[command].format("old").split(), largest_file=2000))
    assert "old/" in said and "Make room" in said and ".tmp" not in said
    after = contents(desk)
    assert before.items() <= after.items() and not [name for name in after if "/." in name]


@pytest.mark.parametrize("command", ["tuning", "fit", "sweep", "predict"])
def test_a_read_only_folder_is_refused_before_any_work(launch, desk, command):
    for folder in (desk / "old", desk / "old" / "m"):
        folder.chmod(0o555)
    result = launch(desk, *COMMANDS[command].format("old").split(), unprivileged=True)
    assert "cannot write in" in message(result) and len(result.events) == 1


@pytest.mark.parametrize("command", ["fit", "predict"])
def test_stores_and_models_are_read_from_a_read_only_folder(launch, desk, command):
    for path in (desk / "old").rglob("*"):
        path.chmod(0o555)
    (desk / "old").chmod(0o555)
    (desk / "new").mkdir()
    (desk / "new").chmod(0o777)
    result = launch(desk, *COMMANDS[command].format("new").split(), unprivileged=True)
    assert result.code == 0 and any((desk / "new").iterdir()), result.output


def test_fits_side_by_side_get_a_folder_each(config, store, tmp_path, monkeypatch):
    def reserving(out=None):
        return models.reserving(out, "s", store, overwrite=False)

    monkeypatch.chdir(tmp_path)
    with reserving() as first, reserving() as second:
        assert (first.name, second.name) == ("s", "s-2")
        with pytest.raises(M3hgError, match="another fit"), reserving(first):
            pass
        models.save_model(second, config, {models.WEIGHTS: b"1"})
    assert [*map(str, Path().glob("runs/*"))] == ["runs/s-2"]


def test_a_killed_fit_frees_its_default_folder(launch, desk):
    fit = ["fit", "--features", "old/s.h5", "--config", "fit.toml"]
    assert launch(desk, *fit, signal="SIGKILL", moment=("rename .m3hg-staging", 1, 0)).hit
    assert launch(desk, *fit).output.endswith("Saved runs/s\n")


def test_a_new_model_takes_the_old_ones_adapter_away(config, tmp_path):
    models.save_model(tmp_path, config, {models.WEIGHTS: b"1", models.ADAPTER: b"2"})
    models.save_model(tmp_path, config, {models.WEIGHTS: b"3"})
    assert {path.name for path in tmp_path.iterdir()} == {models.CONFIG, models.WEIGHTS}


def test_a_private_file_is_never_open_to_others(tmp_path):
    (tmp_path / "notes").touch(0o600)
    with files.replacing(tmp_path / "notes") as scratch:
        scratch.write_text("new")
        assert scratch.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "notes").stat().st_mode & 0o777 == 0o600


def test_a_live_writers_scratch_file_a_link_and_a_pipe_are_left_in_place(tmp_path):
    rival = tmp_path / f".real.{os.getppid()}.tmp"
    rival.touch()
    (tmp_path / "link").symlink_to("real")
    files.write_text(tmp_path / "link", "new")
    assert rival.exists() and (tmp_path / "real").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        files.write_text(tmp_path / "pipe", "new")
        assert pipe.read() == "new"


def test_a_hung_decoder_costs_only_its_clip(fake_ffmpeg, run, spoken, tmp_path, monkeypatch):
    class Mean:
        width = 1

        def encode(self, clips):
            return [[clip.mean()] for clip in clips]

    talk = tmp_path / "talk"
    talk.mkdir()
    (talk / "talk.csv").write_text("speaker,text\nAda,Tea is ready.\nBen,Oh good.\n")
    shutil.copy(spoken / "1.wav", talk)
    fake_ffmpeg("exec sleep 60", timeout=1)
    monkeypatch.setitem(registry.ENCODERS, "mean", lambda _: Mean())
    options = ["--text-encoder", V1 / "encoder", "--audio-encoder", "mean", "--modalities", "t,a"]
    said = run("extract", "--dataset", talk, *options, "--out", tmp_path / "s.h5").stderr
    assert "1.wav: decoding took over 1 s" in said
    with Store(tmp_path / "s.h5") as store:
        assert store.counts() == {"t": 2, "a": 0, "v": 0}


@pytest.mark.parametrize("dataset", ["ecf", "cues"])
def test_no_network(desk, dataset):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        settings = {"HF_ENDPOINT": address, "M3HG_MIRROR": address, "no_proxy": "127.0.0.1"}
        caches = dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "M3HG_CACHE"], str(desk / "cache"))
        result = subprocess.run(
            [
                sys.executable,
                "-m",
                "m3hg",
                "extract",
                "--dataset",
                dataset,
                "--text-encoder",
                "a/b",
            ],
            cwd=desk,
            env=os.environ | settings | caches | {"HF_HUB_DISABLE_TELEMETRY": "1"},
            capture_output=True,
            text=True,
        )
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    assert "could not be downloaded" in result.stderr and not list(desk.glob("store/*"))
