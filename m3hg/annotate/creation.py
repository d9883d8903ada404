"""Making a project and sharing out its conversations."""

from __future__ import annotations

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from m3hg.annotate.project import DATABASE, GUIDELINES, SCHEMA, SETTINGS, Project
from m3hg.conversation import Conversation
from m3hg.datasets import detect_language
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

TEMPLATES = Path(__file__).with_name("templates")
PANEL_SIZE = 3


def create_project(
    folder: str | Path,
    conversations: list[Conversation],
    annotators: list[str],
    *,
    per_conversation: int | None = None,
    adjudicator: str = "adjudicator",
    monitor: Monitor = SILENT,
) -> None:
    """Make a project in `folder`, which may already hold the transcript and media."""
    folder = Path(folder)
    size = min(PANEL_SIZE, len(annotators)) if per_conversation is None else per_conversation
    if not 1 <= size <= len(annotators):
        raise M3hgError(
            f"Cannot give each conversation to {size} of {len(annotators)} annotators. "
            "Name more with --annotators, or change --per-conversation."
        )
    if not conversations:
        raise M3hgError("The input has no conversations. Give --from a transcript with turns.")
    files = [folder / name for name in (DATABASE, SETTINGS, GUIDELINES)]
    for file in files:
        if file.exists():
            raise M3hgError(f"{file} already exists. Choose another folder for the new project.")

    try:
        _make_files(folder, "zh" if detect_language(conversations) == "zh" else "en")
        with Project(folder) as project, project.transaction():
            for name in annotators:
                project.add_person(name)
            project.add_person(adjudicator, adjudicates=True)
            panels = share_out([len(c.utterances) for c in conversations], annotators, size)
            for conversation, panel in zip(conversations, panels, strict=True):
                number = project.add_conversation(conversation)
                for name in (*panel, adjudicator):
                    project.assign(number, name)
    except BaseException as error:
        for file in filter(Path.exists, files):
            file.unlink()
        if isinstance(error, OSError):
            raise M3hgError(f"Cannot write in {folder}: {error.strerror}.") from error
        raise

    if per_conversation is None and size < PANEL_SIZE:
        monitor.notice(f"A majority needs {PANEL_SIZE} annotators; each conversation has {size}.")
    if any(conversation.labelled for conversation in conversations):
        monitor.notice("The input's own labels are left out, so that annotators start afresh.")
    clips = {u.clip.path for c in conversations for u in c.utterances if u.clip}
    if missing := sorted(path for path in clips if not Path(path).is_file()):
        monitor.notice(f"{len(missing)} media files are missing, such as {missing[0]}.")


def share_out(lengths: list[int], annotators: list[str], size: int) -> list[list[str]]:
    """Draw `size` annotators for each conversation, so that counts differ by one at most.

    Going from long to short evens out the turns too. Drawing at random mixes the pairs.
    """
    draw = random.Random(0)
    counts = dict.fromkeys(annotators, 0)
    panels: list[list[str]] = [[] for _ in lengths]
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        panels[index] = sorted(annotators, key=lambda name: (counts[name], draw.random()))[:size]
        for name in panels[index]:
            counts[name] += 1
    return panels


def _make_files(folder: Path, language: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(TEMPLATES / SETTINGS, folder / SETTINGS)
    shutil.copyfile(TEMPLATES / f"guidelines.{language}.md", folder / GUIDELINES)
    (folder / DATABASE).touch(mode=0o600)  # it holds the secret links
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript(SCHEMA)
