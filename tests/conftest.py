import io
import json
import os
import random
import string
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

# Many tests compare runs bit for bit, which only a CPU promises. Set it to 0 to test on a GPU.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("M3HG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora and media, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public corpora in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def sample(own_cache):
    """The sample corpus, with its clips in a folder of this test run."""
    from m3hg.datasets import load_corpus

    return load_corpus("sample")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a small BERT of random weights that reads letter by letter."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words = [*special, *letters, *string.punctuation, *(f"##{c}" for c in letters)]
    transformers.BertTokenizer(vocab={w: i for i, w in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(words), num_hidden_layers=4, max_position_embeddings=130, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def offline_themes(tiny_encoder):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("M3HG_THEME_ENCODER", str(tiny_encoder))
        yield


@pytest.fixture(scope="session")
def run(offline_themes):
    """Run the command in this process, and check how it ends."""
    from m3hg.cli import main

    def run(*arguments, exit_code=0):
        stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
        with (
            patch("sys.argv", ["m3hg", *map(str, arguments)]),
            redirect_stdout(stdout),
            redirect_stderr(stderr),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        result = SimpleNamespace(
            stdout=stdout.buffer.getvalue().decode(), stderr=stderr.buffer.getvalue().decode()
        )
        assert ended.value.code == exit_code, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A labelled table that even the tiny encoder can learn: a letter gives the emotion away."""
    chance = random.Random(0)
    cues = {"joy": "zzz", "anger": "qqq", "sadness": "xxx", "neutral": "ooo"}
    records = []
    for number in range(60):
        turns, pairs = [], []
        for turn in range(1, chance.randint(2, 5) + 1):
            emotion = chance.choice(list(cues))
            reason = " ".join(chance.choices(["tea", "rain", "a hat", "the bell"], k=2))
            text = f"{cues[emotion]} {cues[emotion]} , {reason} ."
            speaker = chance.choice(["Ada", "Ben"])
            turns.append(
                {"utterance_ID": turn, "speaker": speaker, "text": text, "emotion": emotion}
            )
            pairs += [[f"{turn}_{emotion}", f"{turn}_{reason}"]] * (emotion != "neutral")
        records.append(
            {"conversation_ID": f"c{number}", "conversation": turns, "emotion-cause_pairs": pairs}
        )
    folder = tmp_path_factory.mktemp("data") / "cues"
    folder.mkdir()
    for split, part in {
        "train": records[:40],
        "valid": records[40:50],
        "test": records[50:],
    }.items():
        (folder / f"{split}.json").write_text(json.dumps(part))
    return folder


@pytest.fixture(scope="session")
def store(run, corpus, tiny_encoder, tmp_path_factory):
    """`corpus`, extracted with tuning. Copy it before changing it."""
    path = tmp_path_factory.mktemp("store") / "cues.h5"
    run("extract", "--dataset", corpus, "--text-encoder", tiny_encoder, "--out", path)
    return path


@pytest.fixture(scope="session")
def quick_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "quick.toml"
    path.write_text("width = 32\nepochs = 3\nlearning_rate = 0.01\n")
    return path


@pytest.fixture(scope="session")
def model(run, store, quick_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "cues"
    run("fit", "--features", store, "--out", folder, "--config", quick_config)
    return folder


@pytest.fixture
def fake_ffmpeg(tmp_path, monkeypatch):
    """Make new workers run a script in place of ffmpeg. It leaves its process id in `pid`."""
    from m3hg.extract.media import pool

    def install(body, timeout=20):
        monkeypatch.setattr(pool, "TIMEOUT_SECONDS", timeout)
        monkeypatch.setattr(pool, "TIMEOUT_FACTOR", 0)
        script = tmp_path / "ffmpeg"
        script.write_text(f"#!/bin/sh\necho $$ $PPID > {tmp_path}/pid\n{body}\n")
        script.chmod(0o755)
        monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(script))
        pool.close_workers()
        return tmp_path / "pid"

    yield install
    pool.close_workers()
