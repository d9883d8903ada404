import json

import pytest

from m3hg.errors import M3hgError
from m3hg.monitor import Monitor


class Notices(Monitor):
    def __init__(self):
        self.text = ""

    def notice(self, message):
        self.text += message + "\n"


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    """An empty cache, and a mirror that is no address, so that no test can reach the network."""
    monkeypatch.setenv("M3HG_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("M3HG_MIRROR", "offline")


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture
def folder(tmp_path_factory):
    """Unlike `tmp_path`, not named like a test split."""
    return tmp_path_factory.mktemp("talk")


@pytest.fixture
def write(folder):
    """Write text, bytes or JSON under `folder`. With no content, the file stands for media."""

    def write(name, content=b""):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def said():
    """Every (speaker, text) of some conversations."""
    return lambda conversations: [(u.speaker, u.text) for c in conversations for u in c.utterances]


@pytest.fixture
def refusal():
    """The first line of the error that a call raises."""

    def refusal(function, *args, **kwargs):
        with pytest.raises(M3hgError) as raised:
            function(*args, **kwargs)
        return str(raised.value).splitlines()[0]

    return refusal


@pytest.fixture
def corpus_record():
    """A conversation in the JSON layout of ECF and MECAD."""

    def record(clip_prefix):
        first = {"speaker": "Ross", "utterance": "I won . ", "emotion": "Neutral"}
        second = {"speaker": "Joey", "utterance": "Great !", "emotion": "Happy"}
        second |= {"expanded emotion cause evidence": [1, 2], "cause_type": "event"}
        second |= {"cause_modality": ["a", "t"]}
        turns = enumerate((first, second), 1)
        return [[{"turn": n, "video": f"{clip_prefix}{n}.mp4", **turn} for n, turn in turns]]

    return record
