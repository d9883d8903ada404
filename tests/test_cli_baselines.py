"""The commands that compare systems, from end to end."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class AlwaysNeutral(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": "neutral"}}]}).encode())

    def log_message(self, *_):
        pass


def test_an_llms_answers_are_compared_with_a_models(run, corpus, model, tmp_path):
    out, test = tmp_path / "llm.json", ["--split", "test"]
    with ThreadingHTTPServer(("127.0.0.1", 0), AlwaysNeutral) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        endpoint = ["--endpoint", f"http://127.0.0.1:{server.server_port}/v1", "--model", "any"]
        run("llm", corpus, *test, *endpoint, "--examples", corpus, "--shots", 0, "--out", out)
        server.shutdown()
    evaluate = ["evaluate", "--gold", corpus, *test]
    assert json.loads(run(*evaluate, "--pred", out, "--json").stdout)["f1_6avg"] == 0
    assert json.loads(run(*evaluate, "--model", model, "--json").stdout)["f1_6avg"] > 90
    assert "6 Avg" in run(*evaluate, "--model", model, "--against", out).stdout
