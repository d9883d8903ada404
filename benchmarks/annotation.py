"""How long ten people wait when they all save at once on a 10,000-turn project.

    python benchmarks/annotation.py

Each sends a request as soon as the last is answered, which is far faster than anyone labels.
Saves wait for the disk, so set TMPDIR to measure another one.
"""

import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from m3hg.annotate.creation import create_project
from m3hg.annotate.project import Project
from m3hg.conversation import Conversation, Utterance

PEOPLE, CONVERSATIONS, TURNS, CONVERSATIONS_EACH = 10, 1000, 10, 20
SERVE = [sys.executable, "-c", "from m3hg.annotate.commands import app; app()", "serve"]

milliseconds: dict[str, list[float]] = defaultdict(list)


def label_conversations(link: str) -> None:
    address = urlsplit(link)

    def timed(action: str, method: str, path: str, body: object = None) -> Any:
        started = time.perf_counter()
        sent = None if body is None else json.dumps(body)
        connection.request(method, address.path + path, sent, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
        milliseconds[action].append(1000 * (time.perf_counter() - started))
        if response.status != 200:
            raise RuntimeError(f"{action} failed: {answer}")
        return answer

    with closing(http.client.HTTPConnection(address.netloc, timeout=30)) as connection:
        for card in timed("home page", "GET", "home")["conversations"][:CONVERSATIONS_EACH]:
            path = f"conversations/{card['number']}"
            timed("open a conversation", "GET", path)
            for turn in range(1, TURNS + 1):
                label = {"emotion": "joy", "causes": {turn: [0, 4]}}
                timed("save", "PUT", f"{path}/turns/{turn}", {"label": label, "revision": 0})
            timed("finish", "PUT", f"{path}/finished")


def main() -> None:
    turns = [Utterance(turn, "Mia", "Well, that is news.") for turn in range(1, TURNS + 1)]
    names = [f"a{index}" for index in range(PEOPLE)]
    with tempfile.TemporaryDirectory() as folder:
        create_project(folder, [Conversation(id, turns) for id in range(CONVERSATIONS)], names)
        command = [*SERVE, folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                links = [server.stdout.readline().split()[1] for _ in names]
                with ThreadPoolExecutor(PEOPLE) as pool:
                    list(pool.map(label_conversations, links))
            finally:
                server.kill()
        with Project(folder) as project:
            [kept] = project.column("SELECT COUNT(*) FROM labels")

    print("| Request | Count | Median (ms) | 95th percentile (ms) |\n| --- | --- | --- | --- |")
    for action, times in milliseconds.items():
        slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"| {action} | {len(times)} | {statistics.median(times):.0f} | {slow:.0f} |")
    print(f"\n{kept} of {len(milliseconds['save'])} saves were there after killing the server.")


if __name__ == "__main__":
    main()
