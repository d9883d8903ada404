import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from m3hg.datasets import catalogue, load_corpus
from m3hg.datasets.corpora import download
from m3hg.monitor import SILENT

HELLO_BLOB = "git:ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object --stdin


@pytest.fixture
def served(folder, monkeypatch):
    """Serve `folder` on loopback as the mirror, and list the paths asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("M3HG_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def test_a_corpus_is_downloaded_once(served, write, corpus_record, monkeypatch, capfd):
    content = json.dumps({"1": corpus_record("dia1utt")}).encode()
    write("o/r/c/train_data_pair.json", content)
    checksum = hashlib.sha256(content).hexdigest()
    file = download.Published("ecf", "o/r/c/train_data_pair.json", checksum)
    monkeypatch.setitem(catalogue._PUBLISHED, "ecf", [file])
    assert [c.id for c in load_corpus("ecf")] == [c.id for c in load_corpus("ecf")] == [1]
    assert served == ["/o/r/c/train_data_pair.json"]
    assert capfd.readouterr() == ("", "")


def test_a_corpus_of_text_is_downloaded(served, write, monkeypatch):
    content = b"USER\tA table for two.\tINFORM\t3\nSYSTEM\tWhen?\tREQUEST\t\nUSER\tOVERALL\t\t3\n"
    (pinned,) = download.SERVICE
    write(pinned.location, content)
    file = download.Published(pinned.folder, pinned.location, hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(catalogue._PUBLISHED, "service", [file])
    (chat,) = load_corpus("service")
    assert (chat.split, [u.speaker for u in chat.utterances]) == ("train", ["Customer", "Agent"])


def test_a_damaged_copy_is_fetched_again(served, write):
    write("a.txt", "hello\n")
    file = download.Published("x", "a.txt", HELLO_BLOB)
    download.fetch(file, SILENT).write_text("hel")
    assert download.fetch(file, SILENT).read_text() == "hello\n"


@pytest.mark.parametrize("name", ["altered.txt", "absent.txt"])
def test_a_failed_download_leaves_nothing(served, write, refusal, name):
    write("altered.txt", "hullo\n")
    assert "pass --data" in refusal(
        download.fetch, download.Published("x", name, HELLO_BLOB), SILENT
    )
    assert not list((download.cache_folder() / "x").iterdir())


def test_checksums_are_those_of_the_real_files(real_data):
    files = [*download.ECF, *download.MECAD[:2], *download.SEMEVAL, *download.ECF_TEXT]
    files += download.GOEMOTIONS
    for file in (*files, download.MELD_MAP):
        assert file.matches(real_data / file.folder / file.name), file.name
