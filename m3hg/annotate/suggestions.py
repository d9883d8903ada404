"""A model's labels, offered to annotators. They are never a vote until someone accepts them."""

from __future__ import annotations

from m3hg.annotate.labels import Label, labels_of
from m3hg.annotate.project import Project
from m3hg.conversation import Conversation
from m3hg.errors import M3hgError

SHOWN = "show_suggestions"  # an option, off until it is set


def import_suggestions(project: Project, predicted: list[Conversation], source: str) -> int:
    """Store predictions for the project's conversations, and count the turns that have one."""
    numbers = {_identity(project.conversation(number)): number for number in project.numbers()}
    count = 0
    with project.transaction():
        for conversation in predicted:
            if (number := numbers.get(_identity(conversation))) is None:
                raise M3hgError(
                    f"{source}, conversation {conversation.id}: the project has none with this id "
                    "and text. Run `m3hg predict` on the input that the project was made from."
                )
            labels = {
                turn: label
                for turn, label in labels_of(conversation).items()
                if label.emotion in project.settings.emotions
            }
            project.set_imported(number, labels)
            count += len(labels)
        if not count:
            raise M3hgError(f"{source} has no labels. Make it with `m3hg predict --format json`.")
    return count


def shown_suggestions(project: Project, number: int) -> dict[int, Label]:
    """The suggestions that annotators may see for a conversation of the corpus."""
    return project.imported(number) if project.option(SHOWN) else {}


def _identity(conversation: Conversation) -> tuple[str, ...]:
    return str(conversation.id), *(utterance.text for utterance in conversation.utterances)
