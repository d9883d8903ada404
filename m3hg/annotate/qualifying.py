"""An optional first round, scored against known labels. Only those who pass see the corpus."""

from dataclasses import dataclass
from typing import Literal

from m3hg.annotate.labels import Label, labels_of
from m3hg.annotate.project import Project
from m3hg.annotate.rewording import by_identity, identity, up_to_date
from m3hg.conversation import Conversation
from m3hg.errors import M3hgError

PASS_MARK = 60.0


@dataclass(frozen=True)
class Standing:
    """Someone's place in the round. Scores are percentages, known once all is handed in."""

    state: Literal["open", "passed", "failed"]
    pass_mark: float
    emotion_accuracy: float | None = None
    cause_f1: float | None = None


def set_round(project: Project, known: list[Conversation], source: str) -> None:
    """Make `known` the qualifying round, in place of any earlier one. A pass is kept."""
    for conversation in known:
        emotions = {utterance.emotion for utterance in conversation.utterances}
        if not conversation.causes_labelled or not emotions <= set(project.settings.emotions):
            raise M3hgError(
                f"{source}, conversation {conversation.id}: a qualifying round needs known causes, "
                "and one of the project's emotions on every turn. Label it or take it out."
            )
    with project.transaction():
        standings = {name: standing_of(project, name) for name in project.annotators()}
        stored = by_identity(
            project, project.column("SELECT number FROM conversations WHERE qualifying")
        )
        project.sql("DELETE FROM round")
        for conversation in known:
            number = stored.get(identity(conversation))
            number = number or project.add_conversation(conversation, qualifying=True)
            labels = labels_of(conversation)
            project.set_imported(
                number, {t: up_to_date(project, number, labels[t], 0) for t in labels}
            )
            project.insert("round", conversation=number)
        for name, standing in standings.items():
            if not standing or standing.state != "passed":
                enrol(project, name)


def enrol(project: Project, name: str) -> None:
    """Give someone the current round in place of any other. What they have done of it stays."""
    current = project.column("SELECT conversation FROM round")
    for number in set(project.assigned(name, qualifying=True)) - set(current):
        project.sql("DELETE FROM assignments WHERE conversation = ? AND person = ?", number, name)
    for number in current:
        project.assign(number, name)


def standing_of(project: Project, name: str) -> Standing | None:
    """An annotator's standing, or None where the project has no round."""
    numbers = project.assigned(name, qualifying=True)
    if not numbers:
        return None
    mark = PASS_MARK if (stored := project.option("pass_mark")) is None else stored
    if not all(project.has_finished(number, name) for number in numbers):
        return Standing("open", mark)
    pairs = []
    for number in numbers:
        given = project.labels(number, name)
        pairs += [(given[turn], known) for turn, known in project.imported(number).items()]
    accuracy, f1 = _score(pairs)
    return Standing("passed" if min(accuracy, f1) >= mark else "failed", mark, accuracy, f1)


def allow_retry(project: Project, name: str) -> None:
    """Reopen the current round for one annotator, with their answers as they left them."""
    project.check_annotator(name)
    with project.transaction():
        enrol(project, name)
        for number in project.assigned(name, qualifying=True):
            project.set_finished(number, name, False, None)


def _score(pairs: list[tuple[Label, Label]]) -> tuple[float, float]:
    """The share of right emotions, and F1 on the links from a turn to its causes."""
    right = sum(given.emotion == known.emotion for given, known in pairs)
    shared = sum(len(given.causes.keys() & known.causes.keys()) for given, known in pairs)
    marked = sum(len(given.causes) + len(known.causes) for given, known in pairs)
    return 100 * right / len(pairs), 200 * shared / marked if marked else 100.0
