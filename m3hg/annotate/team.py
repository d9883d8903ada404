"""Changing who has what to do, once work has begun."""

from __future__ import annotations

from m3hg.annotate.project import Project, source_of
from m3hg.annotate.qualifying import round_numbers
from m3hg.errors import M3hgError


def send_back(project: Project, source: str, note: str = "", annotator: str | None = None) -> int:
    """Reopen a series or a conversation for checking, and count the assignments reopened.

    The labels stay, but do not count until they are handed in again.
    """
    if annotator is not None:
        project.check_annotator(annotator)
    conversations = {number: project.conversation(number) for number in project.numbers()}
    numbers = [n for n, c in conversations.items() if source in (source_of(c), str(c.id))]
    if not numbers:
        raise M3hgError(
            f"{project.folder} has no series or conversation {source!r}. "
            "`m3hg annotate agreement` lists them."
        )
    with project.transaction():
        chosen = [
            (number, name)
            for number in numbers
            for name, finished in project.panel(number).items()
            if finished and annotator in (None, name)
        ]
        for number, name in chosen:
            project.sql(
                "UPDATE assignments SET finished = 0, note = ? "
                "WHERE conversation = ? AND person = ?",
                *(note, number, name),
            )
    return len(chosen)


def reassign(project: Project, old: str, new: str) -> tuple[int, int]:
    """Hand what `old` has not finished to `new`, who may be a newcomer.

    Count the conversations moved, and those that stay because `new` has them already.
    """
    project.check_annotator(old)
    with project.transaction():
        if new not in project.annotators():
            project.add_person(new)
            for number in round_numbers(project):
                project.assign(number, new)
        panels = {number: project.panel(number) for number in project.numbers()}
        unfinished = [number for number, panel in panels.items() if panel.get(old) is False]
        movable = [number for number in unfinished if new not in panels[number]]
        for number in movable:
            project.sql(
                "DELETE FROM assignments WHERE conversation = ? AND person = ?", number, old
            )
            project.assign(number, new)
    return len(movable), len(unfinished) - len(movable)
