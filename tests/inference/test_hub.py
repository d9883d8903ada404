"""Models and encoders from the Hub, through its real client and a server of our own."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import huggingface_hub
import pytest
from huggingface_hub import constants, hf_api

import m3hg
from m3hg.errors import M3hgError
from m3hg.extract.loading import load_model
from m3hg.extract.sources import EncoderSource
from m3hg.inference.choosing import find_model
from m3hg.inference.hub import is_hub_name


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.revisions, self.fetched = {}, []

    def publish(self, name, folder, **changed):
        files = {file.name: file.read_bytes() for file in folder.iterdir()} | changed
        files = {file: content for file, content in files.items() if content is not None}
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self.revisions.setdefault(name, {}).update(dict.fromkeys(["main", commit], (commit, files)))
        return commit

    def unplug(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path.removeprefix("/api/models")
        owner, name, verb, revision, file = [*path.strip("/").split("/", 4), "", "", "", ""][:5]
        if not (revisions := self.server.revisions.get(f"{owner}/{name}")):
            return self.answer(401, b"", {"X-Error-Code": "RepoNotFound"})
        if (revision or "main") not in revisions:
            return self.answer(404, b"", {"X-Error-Code": "RevisionNotFound"})
        commit, files = revisions[revision or "main"]
        tags = {file: hashlib.sha1(content).hexdigest() for file, content in files.items()}
        if verb == "resolve":
            self.server.fetched += [f"{name}/{file}"] * (self.command == "GET")
            return self.answer(200, files[file], {"X-Repo-Commit": commit, "ETag": tags[file]})
        tree = [{"type": "file", "path": f, "size": len(files[f]), "oid": tags[f]} for f in files]
        about = {"id": name, "sha": commit, "siblings": [{"rfilename": file} for file in files]}
        return self.answer(200, json.dumps(tree if verb == "tree" else about).encode(), {})

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body, headers):
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    # The client read HF_ENDPOINT and its like when it was imported.
    monkeypatch.setattr(hf_api.api, "endpoint", address)
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_ETAG_TIMEOUT": 10,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.chdir(tmp_path)
    yield server
    server.unplug()


@pytest.fixture
def publish(hub, model, tiny_encoder):
    """Publish `model` as ada/cues, naming ada/letters as its encoder unless told otherwise."""

    def publish(**encoder):
        config = json.loads((model / "config.json").read_bytes())
        config["encoders"]["t"] |= {"name": "ada/letters", "revision": commit} | encoder
        others = {"run.py": b"1/0", "pytorch_model.bin": b"."}
        return hub.publish(
            "ada/cues", model, **others, **{"config.json": json.dumps(config).encode()}
        )

    commit = hub.publish("ada/letters", tiny_encoder)
    return publish


def test_a_published_model_answers_as_its_folder_does_even_offline(hub, publish, model, corpus):
    publish()
    talks = m3hg.read(corpus / "test.json")
    expected = [answer.to_dict() for answer in m3hg.Pipeline(model)(talks)]
    assert [answer.to_dict() for answer in m3hg.Pipeline("ada/cues")(talks)] == expected
    assert sorted(f for f in hub.fetched if "cues" in f) == sorted(
        f"cues/{file.name}" for file in model.iterdir()
    )
    hub.unplug()
    assert [answer.to_dict() for answer in m3hg.Pipeline("ada/cues")(talks)] == expected


def test_a_timeout_that_stands_for_never_does_not_stop_a_download(publish, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    commit = publish()
    assert find_model("ada/cues").path.name == commit


def test_a_name_follows_its_author_and_a_revision_does_not(publish):
    first = publish()
    assert find_model("ada/cues").path.name == first
    second = publish(note="changed")
    assert find_model("ada/cues").path.name == second != first
    assert find_model(f"ada/cues@{first}").path.name == first


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("ada/cuse", "no such model on"),
        ("ada/cues@v9", "no revision"),
        ("ada/letters", "not an m3hg"),
    ],
)
def test_a_wrong_name_is_explained_before_any_weights_are_fetched(hub, publish, name, said):
    publish()
    with pytest.raises(M3hgError, match=said):
        find_model(name)
    assert set(hub.fetched) <= {"letters/config.json"}


def test_a_path_is_never_looked_for_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    assert is_hub_name("ada/cues") and is_hub_name("ada/cues-1.5@refs/pr/2")
    for path in ("runs/ecff", "models/gone", "./a", "../a", "/a/b", "a/b/c", "a", "a/b@x/../../y"):
        assert not is_hub_name(path)


def test_a_config_cannot_point_at_this_machine(publish, tiny_encoder):
    local = EncoderSource.find(tiny_encoder).record()
    for encoder in (local, {"name": str(tiny_encoder)}, {"revision": "../.."}):
        publish(**encoder)
        with pytest.raises(M3hgError, match="not a commit on the Hub"):
            find_model("ada/cues")
    publish(options={"folder": "/"})
    with pytest.raises(M3hgError, match="unknown to this m3hg"):
        find_model("ada/cues")


def test_a_config_cannot_point_at_a_pickle(hub, publish, tiny_encoder):
    files = {"model.safetensors": None, "pytorch_model.bin": b"."}
    publish(name="ada/old", revision=hub.publish("ada/old", tiny_encoder, **files))
    with pytest.raises(M3hgError, match="no safetensors weights"):
        find_model("ada/cues")
    assert "old/pytorch_model.bin" not in hub.fetched


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation_internal"])
def test_an_encoder_cannot_ask_for_a_kernel(hub, tiny_encoder, tmp_path, key):
    import transformers

    config = shutil.copytree(tiny_encoder, tmp_path / "e") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {key: "ada/kernel"}))
    loaded = load_model(transformers.AutoModel, config.parent)
    assert loaded.config._attn_implementation == "sdpa" and not loaded.use_kernels


@pytest.mark.parametrize(
    ("kind", "lacking"), [("bert", "tokenizer.json"), ("wav2vec2", "preprocessor_config.json")]
)
def test_a_cache_with_only_the_weights_is_completed(hub, tiny_encoder, kind, lacking):
    files = {"config.json": json.dumps({"model_type": kind}).encode(), lacking: b"{}"}
    hub.publish("ada/letters", tiny_encoder, **files)
    for file in ("config.json", "model.safetensors"):  # as AutoModel.from_pretrained leaves it
        huggingface_hub.hf_hub_download("ada/letters", file)
    assert (EncoderSource.find("ada/letters").folder() / lacking).exists()
    assert hub.fetched.count("letters/model.safetensors") == 1
    hub.unplug()
    (EncoderSource.find("ada/letters").folder() / lacking).unlink()
    with pytest.raises(M3hgError, match="Connect to the network"):
        EncoderSource.find("ada/letters")


@pytest.mark.parametrize("find", [find_model, EncoderSource.find])
def test_with_no_network_and_no_cache_the_network_is_blamed(hub, find):
    hub.unplug()
    with pytest.raises(M3hgError, match="cannot be reached") as raised:
        find("ada/cues")
    assert "name" not in str(raised.value).splitlines()[0]
