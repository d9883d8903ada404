import json
import threading
import time
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from m3hg import llm
from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.errors import M3hgError
from m3hg.llm import client
from m3hg.llm.prompt import parse_reply, question
from m3hg.metrics import evaluate, read_predictions
from m3hg.monitor import Monitor

KEY = "sk-made-up"


def talk(id, *texts, emotion="joy"):
    """The second turn feels `emotion` because of the first."""
    turns = [
        Utterance(n, "Kim", t, emotion if n == 2 else "neutral") for n, t in enumerate(texts, 1)
    ]
    return Conversation(id, turns, [Triplet(2, 1, emotion)], causes_labelled=True)


TARGET = talk("t", "The tests pass.", "Wonderful!", "Lunch?")
EXAMPLES = [
    talk(n, f"News {n}.", f"Oh {n}!", emotion=e) for n, e in enumerate(["fear", "anger"] * 2)
]


def completion(text):
    return 200, {}, json.dumps({"choices": [{"message": {"content": text}}]})


class Handler(BaseHTTPRequestHandler):
    """Gives the server's scripted responses, then right answers."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key, script = self.headers["Authorization"], self.server.script
        self.server.seen.append({"path": self.path, "key": key, "at": time.monotonic(), **body})
        joyful = body["messages"][-1]["content"].endswith("Wonderful!")
        response = script.pop(0) if script else completion("joy, 1" if joyful else "neutral")
        if response is None:
            return  # hangs up
        status, headers, text = response
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("M3HG_API_KEY", KEY)
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(server, tmp_path):
    def run(target=TARGET, examples=EXAMPLES, **options):
        options = {"endpoint": server.url, "model": "m", "workers": 1} | options
        return llm.predict([target], examples, tmp_path / "out.json", **options)

    return run


def test_the_output_goes_to_evaluate(run, server, tmp_path):
    assert run(workers=3).asked == 3
    assert evaluate([TARGET], read_predictions(tmp_path / "out.json", [TARGET]))["f1_6avg"] == 100
    request = server.seen[0]
    assert (request["path"], request["key"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    answers = [m["content"] for m in request["messages"] if m["role"] == "assistant"]
    assert len(answers) == 5 and set(answers) == {"neutral", "anger, 1", "fear, 1"}
    assert not any(KEY in path.read_text() for path in tmp_path.iterdir())


def test_a_temperature_is_sent_only_if_asked_for(run, server):
    run()
    assert not any("temperature" in request for request in server.seen)
    assert run(temperature=0).asked == 3 and server.seen[-1]["temperature"] == 0


def test_an_edited_result_and_an_input_are_not_replaced(run, tmp_path):
    run()
    (tmp_path / "out.json").write_text("corrected")
    with pytest.raises(M3hgError, match="--overwrite"):
        run()
    with pytest.raises(M3hgError, match="it is an input"):
        run(replace(TARGET, file=tmp_path / "out.json"), overwrite=True)
    assert (tmp_path / "out.json").read_text() == "corrected"
    assert run(overwrite=True).asked == 0 and "joy" in (tmp_path / "out.json").read_text()


def test_the_targets_labels_are_never_sent(run, server):
    retyped = talk("other id", "the tests pass .", "Wonderful !", emotion="disgust")
    run(examples=[TARGET, retyped, *EXAMPLES])
    assert not any("tests pass" in str(request["messages"][:-1]) for request in server.seen)
    # Other labels make the very same requests, which the journal already holds.
    assert run(talk("t", *(u.text for u in TARGET.utterances), emotion="sadness")).asked == 0
    with pytest.raises(M3hgError, match="0 usable turns"):
        run(examples=[TARGET])


def test_a_failed_run_resumes(run, server, tmp_path):
    server.script = [completion("neutral"), *[(503, {}, "")] * client.ATTEMPTS]
    with pytest.raises(M3hgError, match=r"answered 503.*same command"):
        run()
    assert not (tmp_path / "out.json").exists()
    with (tmp_path / "out.json.replies.jsonl").open("a") as journal:
        journal.write('{"conversation": "t", "tu')
    assert run().asked == 2
    assert run().asked == 0
    assert run(model="another").asked == 3


def test_a_newer_journal_is_refused(run, tmp_path):
    (tmp_path / "out.json.replies.jsonl").write_text('{"version": 2}\n')
    with pytest.raises(M3hgError, match="newer m3hg"):
        run()


def test_rate_limits_are_respected(run, server):
    server.script = [(429, {"Retry-After": "0.3"}, ""), None]
    assert not run().unparsable
    assert server.seen[1]["at"] - server.seen[0]["at"] >= 0.3
    started = time.monotonic()
    run(model="another", workers=3, requests_per_minute=600)
    assert server.seen[-1]["at"] - started >= 0.2
    assert client.retry_after(formatdate(time.time() + 60, usegmt=True)) == pytest.approx(60, abs=5)


@pytest.mark.parametrize(
    "response, message",
    [
        ((307, {"Location": "/elsewhere"}, ""), "Redirects are not followed"),
        ((401, {}, f"bad key {KEY}"), r"bad key \[key\].*M3HG_API_KEY"),
        ((200, {}, "<html>"), "endpoint is the API's"),
        ((429, {"Retry-After": "86400"}, ""), "86,400 s"),
        (None, "did not answer"),
    ],
)
def test_failures_that_waiting_cannot_mend(run, server, response, message):
    server.script = [response]
    with pytest.raises(M3hgError, match=message):
        run()
    assert [request["path"] for request in server.seen] == ["/v1/chat/completions"]


@pytest.mark.parametrize("endpoint", ["", "/v1", "http://", "http://["])
def test_there_is_no_default_host(run, endpoint):
    with pytest.raises(M3hgError, match="must be a URL"):
        run(endpoint=endpoint)


def test_unparsable_replies_are_reported(run, server):
    server.script = [completion("Hard to say."), (400, {}, '{"code": "content_filter"}')]
    monitor, notices = Monitor(), []
    monitor.notice = notices.append
    result = run(monitor=monitor)
    assert result.unparsable == [llm.Unparsable("t", 1, "Hard to say."), llm.Unparsable("t", 2, "")]
    assert [u.emotion for u in result.conversations[0].utterances] == [None, None, "neutral"]
    assert "could not be parsed: 2" in notices[-1]


@pytest.mark.parametrize(
    "reply, answer",
    [
        ("joy, 3, 1, 3", ("joy", [1, 3])),
        ("[Angry，2]", ("anger", [2])),
        ("She is upset.\n**Answer:** sadness, turns 1 and 2.", ("sadness", [1, 2])),
        ("<think>\nfear, 1\n</think>neutral, 0", ("neutral", [])),
        *((reply, None) for reply in ["", "not joy, 1", "joy, 4", "joy, 1-3", "joy, 1\nfear, 1"]),
    ],
)
def test_replies(reply, answer):
    assert parse_reply(reply, turns=3) == answer


def test_a_long_conversation_is_asked_about_in_windows():
    lines = question(talk(1, *["two\nlines"] * 500), 100).splitlines()
    assert (lines[1], lines[-3]) == ("60. Kim: two lines", "140. Kim: two lines")


def test_a_users_file_is_never_replaced(run, server, tmp_path):
    (tmp_path / "out.json").write_text("mine")
    with pytest.raises(M3hgError, match="there already"):
        run()
    assert (tmp_path / "out.json").read_text() == "mine" and not server.seen


def test_the_key_never_travels_unencrypted(server, monkeypatch):
    monkeypatch.setattr(client, "THIS_MACHINE", ())  # so that the test's server counts as remote
    with pytest.raises(M3hgError, match="without encryption"):
        client.Client(server.url, None, Monitor())
