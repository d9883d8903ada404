"""A model's labels, offered to annotators. They are never a vote until someone accepts them."""

from m3hg.annotate.labels import Label, labels_of
from m3hg.annotate.project import Project
from m3hg.annotate.rewording import by_identity, identity, up_to_date
from m3hg.conversation import Conversation
from m3hg.errors import M3hgError

SHOWN = "show_suggestions"  # an option, off until it is set


def import_suggestions(project: Project, predicted: list[Conversation], source: str) -> int:
    """Store predictions for the project's conversations, and count the turns that have one."""
    numbers = by_identity(project, project.numbers())
    count = 0
    with project.transaction():
        for conversation in predicted:
            if (number := numbers.get(identity(conversation))) is None:
                raise M3hgError(
                    f"{source}, conversation {conversation.id}: the project has none with this id "
                    "and text. Run `m3hg predict` on the input that the project was made from."
                )
            labels = {
                turn: up_to_date(project, number, label, 0)
                for turn, label in labels_of(conversation).items()
                if label.emotion in project.settings.emotions
            }
            project.set_imported(number, labels)
            count += len(labels)
        if not count:
            raise M3hgError(f"{source} has no labels. Make it with `m3hg predict --format json`.")
    return count


def show_suggestions(project: Project, number: int, name: str) -> dict[int, Label]:
    """The suggestions to put before an annotator, who from now on counts as having seen them."""
    with project.transaction():
        suggestions = project.imported(number) if project.option(SHOWN) else {}
        for turn in suggestions.keys() - seen_turns(project, number, name):
            project.insert("seen_suggestions", conversation=number, person=name, turn=turn)
    return suggestions


def seen_turns(project: Project, number: int, name: str) -> set[int]:
    """The turns whose suggestion someone's page has ever shown, even if it is hidden now."""
    query = "SELECT turn FROM seen_suggestions WHERE conversation = ? AND person = ?"
    return set(project.column(query, number, name))
