import subprocess
import sys
import wave
from contextlib import ExitStack

import imageio_ffmpeg
import pytest

from m3hg.annotate.creation import create_project
from m3hg.annotate.desk import Desk
from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.conversation import Conversation, Utterance

LINES = ("I sold your bike.", "You did what?", "It was rusty.")


@pytest.fixture(scope="session")
def talk():
    """Make a short unlabelled conversation."""

    def talk(id, lines=LINES, series=None, clips=None):
        clips = clips or [None] * len(lines)
        utterances = [
            Utterance(turn, "Mia" if turn % 2 else "Tom", text, clip=clip)
            for turn, (text, clip) in enumerate(zip(lines, clips, strict=True), 1)
        ]
        return Conversation(id, utterances, series=series)

    return talk


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """A minute of silence."""
    path = tmp_path_factory.mktemp("media") / "call.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 8000 * 60))
    return path


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """Ten seconds in a container and codecs that no browser plays."""
    path = tmp_path_factory.mktemp("media") / "film.avi"
    inputs = "-f lavfi -i testsrc=s=96x64:r=10:d=10 -f lavfi -i sine=d=10 -c:v mpeg4 -c:a ac3"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *inputs.split(), path]
    subprocess.run(command, check=True)
    return path


@pytest.fixture
def make_project(tmp_path, talk):
    with ExitStack() as projects:

        def make_project(
            conversations=None, annotators=("ana", "bo", "chen"), name="project", **options
        ):
            conversations = conversations or [talk("bike"), talk("again")]
            create_project(tmp_path / name, conversations, list(annotators), **options)
            return projects.enter_context(Project(tmp_path / name))

        yield make_project


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture(scope="session")
def desk():
    return lambda project, name: Desk(project, next(p for p in project.people() if p.name == name))


@pytest.fixture(scope="session")
def hand_in(desk):
    """Save labels by turn, with neutral for the rest, and finish the conversation."""

    def hand_in(project, name, number, labels=None):
        own = desk(project, name)
        own.reopen(number)
        for turn, shown in enumerate(own.conversation(number)["turns"], 1):
            label = (labels or {}).get(turn, Label(emotion="neutral"))
            if own.adjudicates:
                label = label.model_copy(update={"decided": shown["open"]})
            own.save(number, turn, label, shown["revision"])
        own.finish(number, project.note(number, name))

    return hand_in


@pytest.fixture(scope="session")
def start_server():
    """Run `serve` in a process of its own. Give the process, and each person's link."""
    processes = []

    def start_server(project, port=0):
        program = "from m3hg.annotate.commands import app; app()"
        command = [sys.executable, "-c", program, "serve", project.folder, "--port", str(port)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8"))
        return processes[-1], dict(
            processes[-1].stdout.readline().split() for _ in project.people()
        )

    yield start_server
    for process in processes:
        process.kill()
        process.communicate()
