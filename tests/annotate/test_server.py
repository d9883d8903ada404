import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.annotate.server import create_app, listen
from m3hg.conversation import EMOTIONS, Clip
from m3hg.errors import M3hgError

URL = "http://127.0.0.1:8000"
TURN = "conversations/1/turns/2"
FEAR = {"label": {"emotion": "fear"}, "revision": 0}


def client(project, name=None):
    link = next((person.link(URL) for person in project.people() if person.name == name), URL)
    return TestClient(create_app(project), base_url=link)


def test_without_a_link_there_is_only_the_page_that_asks_for_one(project):
    stranger = client(project)
    for path in ("/", "/p/0123/", "/p/0123/home", "/p/密/guidelines", f"/p/0123/{TURN}/media"):
        assert "Paste your personal link" in stranger.get(path).text
    assert stranger.put(f"/p/0123/{TURN}", json=FEAR).status_code == 401
    for path in ("/docs", "/openapi.json", "/project.db", "/static/%2e%2e/server.py"):
        assert stranger.get(path).status_code == 404


def test_a_renewed_link_replaces_the_old(project):
    old = client(project, "ana")
    project.renew_secret("ana")
    assert old.get("home").status_code == 401
    assert client(project, "ana").get("home").json()["name"] == "ana"


def test_annotators_see_only_their_own_work(project, hand_in):
    for name in ("ana", "bo", "chen"):
        hand_in(project, name, 1, {2: Label(emotion="fear")} if name == "bo" else {})
    ana = client(project, "ana")
    assert "fear" not in json.dumps(ana.get("conversations/1").json()["turns"])
    assert "chen" not in ana.get("home").text + ana.get("conversations/1").text
    votes = client(project, "adjudicator").get("conversations/1").json()["turns"][1]["votes"]
    assert [label["emotion"] for _, label in votes] == ["neutral", "fear", "neutral"]


def test_media_is_served_only_from_ones_own_turns(make_project, talk, tmp_path):
    (tmp_path / "1.mkv").write_bytes(b"0123456789")
    (tmp_path / "diary.txt").write_text("private")
    (tmp_path / "3.mp4").symlink_to(tmp_path / "diary.txt")
    clips = [Clip(str(tmp_path / name)) for name in ("1.mkv", "diary.txt", "3.mp4")]
    project = make_project([talk(1, clips=clips)], ["ana", "bo"], per_conversation=1)
    [owner], [other] = project.panel(1), {"ana", "bo"} - set(project.panel(1))

    media = "conversations/1/turns/{}/media".format
    part = client(project, owner).get(media(1), headers={"Range": "bytes=2-4"})
    assert (part.status_code, part.content) == (206, b"234")
    assert {client(project, owner).get(media(t)).status_code for t in (0, 2, 3, 4)} == {404}
    assert str(tmp_path) not in client(project, owner).get("conversations/1").text
    for path in (media(1), "conversations/1"):
        assert client(project, other).get(path).status_code == 404
    assert client(project, other).put(TURN, json=FEAR).status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "elsewhere.example:8000"},
    ],
)
def test_other_sites_are_refused(project, headers):
    ana = client(project, "ana")
    assert ana.put(TURN, json=FEAR, headers=headers).status_code == 403
    assert ana.get("home", headers=headers).status_code == 403
    assert project.labels(1, "ana") == {}


def test_a_link_opens_from_a_mail(project):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert client(project, "ana").get("", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("label", "status"),
    [
        ({"emotion": "envy"}, 422),
        ({"emotion": "neutral", "causes": {1: None}}, 422),
        ({"causes": {4: None}}, 422),
        ({"causes": {1: [3, 99]}}, 422),
        ({"answers": {"confidence": 6}}, 422),
        ({"answers": {"cause_modality": "t"}}, 422),
        ({"mood": "odd"}, 422),
        ({"emotion": "x" * 1_000_000}, 413),
    ],
)
def test_a_bad_label_is_refused(project, label, status):
    answer = client(project, "ana").put(TURN, json={"label": label, "revision": 0})
    assert (answer.status_code, project.labels(1, "ana")) == (status, {})


def test_a_stale_save_is_refused_but_a_repeated_one_is_not(project):
    ana = client(project, "ana")
    assert [ana.put(TURN, json=FEAR).json() for _ in range(2)] == [{"revision": 1}] * 2
    assert ana.put(TURN, json={"label": {"emotion": "joy"}, "revision": 0}).status_code == 409
    assert project.labels(1, "ana") == {2: Label(emotion="fear")}


def test_only_the_adjudicator_edits_the_guidelines(project):
    ana, adjudicator = client(project, "ana"), client(project, "adjudicator")
    edit = {"text": "# New <script>", "version": ana.get("guidelines").json()["version"]}
    assert ana.put("guidelines", json=edit).status_code == 404
    assert adjudicator.put("guidelines", json=edit).status_code == 200
    assert adjudicator.put("guidelines", json=edit | {"text": "stale"}).status_code == 409
    assert ana.get("guidelines").json()["html"] == "<h1>New &lt;script&gt;</h1>\n"


def test_a_busy_port_is_explained():
    with listen("127.0.0.1", 0) as taken, pytest.raises(M3hgError, match="--port"):
        listen(*taken.getsockname())


def save_each(link, places):
    """Label each (conversation, turn), and yield it once the server has acknowledged it."""
    address = urlsplit(link)
    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        for number, turn in places:
            body = json.dumps({"label": {"emotion": EMOTIONS[turn % 7]}, "revision": 0})
            path = f"{address.path}conversations/{number}/turns/{turn}"
            connection.request("PUT", path, body, {"Content-Type": "application/json"})
            assert json.load(connection.getresponse()) == {"revision": 1}
            yield number, turn


def test_ten_people_at_once_lose_nothing_even_to_a_kill(make_project, talk, start_server):
    names = [f"a{index}" for index in range(10)]
    project = make_project([talk(id, ["Well, well."] * 10) for id in range(1000)], names)
    server, links = start_server(project)
    assert links["a0"].startswith("http://127.0.0.1:")
    places = {
        name: [
            (n, turn) for n in range(1, 200) if name in project.panel(n) for turn in range(1, 11)
        ]
        for name in names
    }
    project.close()  # so that the database has to recover from the kill
    acknowledged = {name: [] for name in names}
    everyone_is_busy = threading.Event()

    def work(name):
        with suppress(OSError, http.client.HTTPException):
            for place in save_each(links[name], places[name]):
                acknowledged[name].append(place)
                if min(map(len, acknowledged.values())) >= 20:
                    everyone_is_busy.set()

    with ThreadPoolExecutor(len(names)) as pool:
        workers = pool.map(work, names)
        everyone_is_busy.wait(120)
        server.kill()
        list(workers)
    server.wait()

    with Project(project.folder) as reopened:
        assert reopened.column("PRAGMA integrity_check") == ["ok"]
        for name in names:
            assert 20 <= len(acknowledged[name]) < len(places[name])
            for number, turn in acknowledged[name]:
                assert reopened.labels(number, name)[turn].emotion == EMOTIONS[turn % 7]
