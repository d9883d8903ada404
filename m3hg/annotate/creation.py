"""Making a project and sharing out its conversations."""

import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from m3hg.annotate.clips import clip_problems
from m3hg.annotate.guidelines import TEMPLATES, stock_file
from m3hg.annotate.project import DATABASE, GUIDELINES, SETTINGS, Project
from m3hg.annotate.refusals import Refusal
from m3hg.annotate.rewording import by_identity, identity
from m3hg.annotate.schema import FORMAT_1
from m3hg.annotate.team import available
from m3hg.conversation import Conversation
from m3hg.datasets import detect_language
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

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

    problems = clip_problems(conversations, monitor)
    try:
        _make_files(folder, "zh" if detect_language(conversations) == "zh" else "en")
        with Project(folder) as project, project.transaction():
            for name in annotators:
                project.add_person(name)
            project.add_person(adjudicator, adjudicates=True)
            _share(project, conversations, annotators, size)
    except BaseException as error:
        for file in filter(Path.exists, files):
            file.unlink()
        if isinstance(error, OSError):
            raise M3hgError(f"Cannot write in {folder}: {error.strerror}.") from error
        raise

    if per_conversation is None and size < PANEL_SIZE:
        monitor.notice(f"A majority needs {PANEL_SIZE} annotators; each conversation has {size}.")
    _report(conversations, problems, monitor)


def add_conversations(
    project: Project,
    conversations: list[Conversation],
    annotators: list[str] | None = None,
    monitor: Monitor = SILENT,
) -> int:
    """Share out those that the project does not have yet, and count them.

    They go to `annotators`, or else to everybody who has neither left nor failed to qualify.
    """
    names = list(dict.fromkeys(available(project) if annotators is None else annotators))
    for name in names:
        project.check_annotator(name)
    size = len(project.panel(project.numbers()[0]))  # Fleiss's kappa needs one size throughout
    if len(names) < size:
        raise Refusal(
            f"Each conversation needs {size} annotators, not {len(names)}. Name more of them.",
            f"每段对话需要 {size} 名标注员，目前只有 {len(names)} 名。请多选几位。",
        )
    problems = clip_problems(_new_ones(project, conversations), monitor)
    with project.transaction():
        new = _new_ones(project, conversations)
        _share(project, new, names, size)
    _report(new, problems, monitor)
    return len(new)


def share_out(lengths: list[int], loads: dict[str, int], size: int) -> list[list[str]]:
    """Draw `size` annotators for each conversation, from those who have least to do.

    Going from long to short evens out the turns too. Drawing at random mixes the pairs.
    """
    draw = random.Random(0)
    counts = dict(loads)
    panels: list[list[str]] = [[] for _ in lengths]
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        panels[index] = sorted(counts, key=lambda name: (counts[name], draw.random()))[:size]
        for name in panels[index]:
            counts[name] += 1
    return panels


def _make_files(folder: Path, language: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(TEMPLATES / SETTINGS, folder / SETTINGS)
    shutil.copyfile(stock_file(language), folder / GUIDELINES)
    (folder / DATABASE).touch(mode=0o600)  # it holds the secret links
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript(FORMAT_1)


def _new_ones(project: Project, conversations: list[Conversation]) -> list[Conversation]:
    known = by_identity(project, project.numbers())
    new = [conversation for conversation in conversations if identity(conversation) not in known]
    ids = Counter(id for id, *_ in (*known, *map(identity, new)))
    if taken := [conversation.id for conversation in new if ids[str(conversation.id)] > 1]:
        raise Refusal(
            f"Another conversation has the id {taken[0]} and other text. Give the new one another "
            "id: rename its file, or change its `conversation` column.",
            f"已有编号为 {taken[0]} 的另一段对话。请重命名文件，或修改其 conversation 列。",
        )
    return new


def _share(
    project: Project, conversations: list[Conversation], names: list[str], size: int
) -> None:
    query = "SELECT COUNT(*) FROM assignments WHERE person = ? AND NOT finished"
    loads = {name: project.column(query, name)[0] for name in names}
    panels = share_out([len(c.utterances) for c in conversations], loads, size)
    adjudicator = project.adjudicator()
    for conversation, panel in zip(conversations, panels, strict=True):
        number = project.add_conversation(conversation)
        for name in (*panel, adjudicator):
            project.assign(number, name)


def _report(conversations: list[Conversation], problems: list[str], monitor: Monitor) -> None:
    if any(conversation.labelled for conversation in conversations):
        monitor.notice("The input's own labels are left out, so that annotators start afresh.")
    for problem in problems:
        monitor.notice(problem)
