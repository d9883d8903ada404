"""Changing a turn's text while every label's cause words stay on the same words.

Each change makes a new edition of its conversation. A page says which edition its labels are for.
"""

import re
from difflib import SequenceMatcher
from itertools import accumulate

from m3hg.annotate.labels import Label
from m3hg.annotate.outcomes import outcome_of
from m3hg.annotate.project import Project
from m3hg.conversation import Conversation

PIECE = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|.", re.DOTALL)  # a word, or one character


def edition_of(project: Project, number: int) -> int:
    """A number that grows whenever the conversation's text changes. It starts at 0."""
    query = "SELECT MAX(edition) FROM rewordings WHERE conversation = ?"
    return project.column(query, number)[0] or 0


def identity(conversation: Conversation) -> tuple[str, ...]:
    """What tells that an input's conversation is one that the project has."""
    return str(conversation.id), *(utterance.text for utterance in conversation.utterances)


def by_identity(project: Project, numbers: list[int]) -> dict[tuple[str, ...], int]:
    """Conversations by the `identity` that they had in the input, before any change."""
    found = {}
    for number in numbers:
        parts = list(identity(project.conversation(number)))
        query = "SELECT turn, old FROM rewordings WHERE conversation = ? ORDER BY edition DESC"
        for turn, old in project.sql(query, number):
            parts[turn] = old
        found[tuple(parts)] = number
    return found


def up_to_date(project: Project, number: int, label: Label, edition: int) -> Label:
    """A label that was made for `edition`, with its words where they are now."""
    label = label.model_copy(deep=True)
    for turn, old, new in project.sql(
        "SELECT turn, old, new FROM rewordings WHERE conversation = ? AND edition > ? "
        "ORDER BY edition",
        *(number, edition),
    ):
        if words := label.causes.get(turn):
            label.causes[turn] = moved(words, old, new)
    return label


def reword(project: Project, number: int, turn: int, old: str, new: str) -> None:
    """Record a change of text, and move the words of every stored label with it."""
    before, edition = outcome_of(project, number), edition_of(project, number)
    project.insert("rewordings", conversation=number, turn=turn, old=old, new=new)
    known = project.imported(number)
    project.set_imported(number, {t: up_to_date(project, number, known[t], edition) for t in known})
    for person in project.people():
        for labelled, label in project.labels(number, person.name).items():
            if label.causes.get(turn):
                label = up_to_date(project, number, label, edition)
                _store(project, number, person.name, labelled, label)

    # The votes are the same ones in new places, so the decisions on them still stand.
    adjudicator = project.adjudicator()
    decisions, after = project.labels(number, adjudicator), outcome_of(project, number).verdicts
    for labelled in decisions.keys() & after.keys():
        stood, decision = before.verdicts[labelled].label.decided, decisions[labelled]
        decision.decided = {i: basis for i, basis in after[labelled].open.items() if i in stood}
        _store(project, number, adjudicator, labelled, decision)


def moved(words: tuple[int, int], old: str, new: str) -> tuple[int, int] | None:
    """Where a span of `old` is in `new`. Words take the place of those that they replace."""
    before, after = PIECE.findall(old), PIECE.findall(new)
    was, now = ([0, *accumulate(map(len, pieces))] for pieces in (before, after))
    places: list[int] = []
    for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        start, end = max(was[a], words[0]), min(was[b], words[1])
        if start < end:
            shift = now[c] - was[a]
            places += (
                range(start + shift, end + shift) if kind == "equal" else range(now[c], now[d])
            )
    places = [place for place in places if not new[place].isspace()]
    return (places[0], places[-1] + 1) if places else None


def _store(project: Project, number: int, name: str, turn: int, label: Label) -> None:
    project.sql(
        "UPDATE labels SET body = ? WHERE conversation = ? AND person = ? AND turn = ?",
        *(label.model_dump_json(), number, name, turn),
    )
