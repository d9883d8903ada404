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
from m3hg.datasets import read
from m3hg.errors import M3hgError
from m3hg.utils.cuts import duration

URL = "http://127.0.0.1:8000"
TURN = "conversations/1/turns/2"
FEAR = {"label": {"emotion": "fear"}, "revision": 0}


def client(project, name=None):
    link = next((person.link(URL) for person in project.people() if person.name == name), URL)
    return TestClient(create_app(project, lambda path, _: read(path)), base_url=link)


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


def test_media_is_cut_only_from_ones_own_turns(make_project, talk, recording, tmp_path):
    (tmp_path / "diary.txt").write_text("private " * 500)
    (tmp_path / "3.mp4").symlink_to(tmp_path / "diary.txt")
    clips = [Clip(str(recording), 5, 6), *(Clip(str(tmp_path / n)) for n in ("diary.txt", "3.mp4"))]
    project = make_project([talk(1, clips=clips)], ["ana", "bo"], per_conversation=1)
    [owner], [other] = project.panel(1), {"ana", "bo"} - set(project.panel(1))

    media, own = "conversations/1/turns/{}/media".format, client(project, owner)
    cut = own.get(media(1))
    [cached] = (project.folder / ".cuts").iterdir()
    assert (cut.headers["content-type"], cut.content) == ("audio/mpeg", cached.read_bytes())
    assert duration(str(cached)) == pytest.approx(7, abs=0.1)
    cached.write_bytes(b"from the cache")
    assert own.get(media(1)).content == b"from the cache"

    assert [own.get(media(turn)).status_code for turn in (0, 2, 3, 4)] == [404, 422, 422, 404]
    assert "up to 30 s" in own.get(media(1), params={"start": 50, "end": 51}).text
    assert str(tmp_path) not in own.get("conversations/1").text + own.get(media(2)).text
    for path in (media(1), "conversations/1"):
        assert client(project, other).get(path).status_code == 404
    assert client(project, other).put(TURN, json=FEAR).status_code == 404


def test_only_the_lead_uses_the_leads_page(project):
    ana = client(project, "ana")
    body = {"name": "bo", "old": "bo", "new": "dan", "source": "bike", "note": "Hm."}
    asked = [("GET", path) for path in ("overview", "agreement", "export/transcript.json")]
    asked += [("POST", path) for path in ("send-back", "reassign", "retry", "link", "export")]
    asked += [("PUT", "flags/1"), ("DELETE", "flags/1"), ("PUT", "uploads/1/a.csv")]
    for method, path in [*asked, ("POST", "uploads/1")]:
        assert "not part of your work" in ana.request(method, path, json=body).text
    assert not (project.folder / "added").exists()


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("setup.exe", "", "not named like a transcript"),
        ("..%5Cup.csv", "", "not named like a transcript"),
        ("log.csv", "when,what\n1,2", "log.csv"),
        ("log.csv", "speaker,text,clip\nA,Hi,{recording}", "media in another folder"),
    ],
)
def test_a_bad_upload_is_explained_and_leaves_nothing(project, recording, name, content, reason):
    lead = client(project, "adjudicator")
    answer = lead.put(f"uploads/1/{name}", content=content.format(recording=recording))
    if answer.status_code == 200:
        answer = lead.post("uploads/1", json=project.annotators())
    assert (answer.status_code, project.numbers()) == (422, [1, 2])
    assert reason in answer.text and str(project.folder) not in answer.text
    assert not (project.folder / "added" / "1").exists()


def test_errors_and_stock_guidelines_come_in_the_readers_language(project):
    ana, chinese = client(project, "ana"), {"Accept-Language": "zh"}
    assert "标注指南" in ana.get("guidelines", headers=chinese).json()["html"]
    assert "不属于你的任务" in ana.get("conversations/9", headers=chinese).json()["error"]
    (project.folder / "guidelines.md").write_text("Ours.")
    assert ana.get("guidelines", headers=chinese).json()["text"] == "Ours."


def test_finished_work_stays_finished_when_an_item_is_added(project, desk, hand_in):
    hand_in(project, "ana", 1)
    with (project.folder / "settings.toml").open("a") as settings:
        settings.write('[[items]]\nname="irony"\nkind="one"\nchoices=["yes"]\nrequired=true')
    with Project(project.folder) as restarted:
        ana = client(restarted, "ana")
        card = ana.get("home").json()["conversations"][0]
        assert (card["done"], card["total"], card["finished"]) == (3, 3, True)
        assert ana.put(TURN, json=FEAR | {"revision": 1}).status_code == 409
        ana.delete("conversations/1/finished")
        assert ana.put("conversations/1/finished").json()["error"] == "Turn 1 still needs: irony."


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
    assert [ana.put(TURN, json=FEAR).json()["revision"] for _ in range(2)] == [1, 1]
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
            assert json.load(connection.getresponse())["revision"] == 1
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
