import base64
import re
import wave

import numpy as np
import pytest

from m3hg.conversation import Clip
from m3hg.report import playback, render
from m3hg.report.formats import PageOptions
from m3hg.utils.cuts import duration


@pytest.fixture
def recorded(chat, tmp_path):
    """Three one-second turns of a minute's recording, and one whose file is missing."""
    with wave.open(str(tmp_path / "private #1.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes((9000 * np.sin(np.arange(8000 * 60) / 5)).astype("<i2").tobytes())
    for u in chat.utterances[:3]:
        u.clip = Clip(str(tmp_path / "private #1.wav"), 4.0 * u.turn, 4.0 * u.turn + 1)
    chat.utterances[3].clip = Clip(str(tmp_path / "missing.wav"))
    return chat


def seconds_held(html, folder):
    found = []
    for content in re.findall(r'"data:audio/mpeg;base64,([^"]+)"', html):
        (folder / "cut.mp3").write_bytes(base64.b64decode(content))
        found.append(round(duration(str(folder / "cut.mp3"))))
    return sorted(found)


def test_a_page_plays_its_turns_and_holds_no_other_second_and_no_path(visit, recorded, tmp_path):
    recorded.utterances[0].clip = Clip(recorded.utterances[0].clip.path, 4.0)  # it has no end
    html = render([recorded], "html")
    assert seconds_held(html, tmp_path) == [1, 1, 3]
    assert not re.search(rf"{re.escape(tmp_path.name)}|private|file:", html)
    page = visit(html)
    assert "holds the sound of 3 turns" in page.inner_text("header")
    assert page.locator(".play").count() == 3
    page.click("#c1-2 .play")
    page.locator("video").evaluate("v => v.ended || new Promise(done => v.onended = done)")
    assert page.locator("video").evaluate("v => v.duration") == pytest.approx(1, abs=0.2)


def test_media_can_be_left_out(recorded):
    html = render([recorded], "html", page=PageOptions(include_media=False))
    assert "base64" not in html and "holds no sound or video" in html


def test_a_full_page_keeps_emotions_and_their_causes(recorded, monkeypatch):
    monkeypatch.setattr(playback, "PAGE_BYTES", 10_000)
    del recorded.triplets[0]
    html = render([recorded], "html")
    assert re.findall(r"Play turn (\d)", html) == ["2", "3"] and "2 of 3 turns" in html


def test_a_file_that_is_not_media_is_never_embedded(chat, tmp_path):
    (tmp_path / "notes.txt").write_text("secret\n" * 500)
    (tmp_path / "link.mp4").symlink_to(tmp_path / "notes.txt")
    for u, name in zip(chat.utterances, ["notes.txt", "link.mp4"], strict=False):
        u.clip = Clip(str(tmp_path / name))
    assert "base64" not in render([chat], "html")
