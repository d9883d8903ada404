"""Changing who has what to do, once work has begun."""

from m3hg.annotate.project import Project, source_of
from m3hg.annotate.qualifying import enrol, standing_of
from m3hg.annotate.refusals import Refusal


def available(project: Project) -> list[str]:
    """The annotators who have neither left nor failed to qualify."""
    here = project.column("SELECT name FROM people WHERE NOT adjudicates AND NOT has_left")
    standings = {name: standing_of(project, name) for name in here}
    return [name for name, s in standings.items() if not s or s.state != "failed"]


def send_back(
    project: Project, source: str, note: str = "", annotator: str | None = None
) -> tuple[int, int]:
    """Ask for a series or a conversation to be checked. Its labels stay.

    Count the finished assignments that are reopened, and the unfinished ones that get the note.
    """
    if annotator is not None:
        project.check_annotator(annotator)
    conversations = {number: project.conversation(number) for number in project.numbers()}
    numbers = [n for n, c in conversations.items() if source in (source_of(c), str(c.id))]
    if not numbers:
        raise Refusal(
            f"The project has no series or conversation {source!r}. Check its spelling.",
            f"项目中没有名为“{source}”的系列或对话，请检查拼写。",
        )
    with project.transaction():
        chosen = [
            (number, name, finished)
            for number in numbers
            for name, finished in project.panel(number).items()
            if annotator in (None, name) and (finished or note)
        ]
        if not chosen:
            raise Refusal(
                f"{annotator or 'The team'} has nothing of {source!r} to get back: "
                "none of it is finished, or assigned to them.",
                f"“{source}”没有可退回的内容：尚未完成，或未分配给此人。",
            )
        for number, name, _ in chosen:
            notes = [*(project.note(number, name) or "").splitlines(), *note.splitlines()]
            project.set_finished(number, name, False, "\n".join(dict.fromkeys(notes)))
    reopened = sum(finished for *_, finished in chosen)
    return reopened, len(chosen) - reopened


def reassign(project: Project, old: str, new: str) -> tuple[int, int]:
    """Hand what `old` has not finished, with its notes, to `new`, who may be a newcomer.

    Count the conversations moved, and those that stay because `new` has them already.
    """
    project.check_annotator(old)
    with project.transaction():
        if new not in project.annotators():
            project.add_person(new)
            enrol(project, new)
        unfinished = [n for n in project.assigned(old) if not project.has_finished(n, old)]
        movable = set(unfinished) - set(project.assigned(new))
        for number in movable:
            project.sql(
                "UPDATE assignments SET person = ? WHERE conversation = ? AND person = ?",
                *(new, number, old),
            )
        if movable:
            project.sql("UPDATE people SET has_left = (name = ?1) WHERE name IN (?1, ?2)", old, new)
    return len(movable), len(unfinished) - len(movable)
