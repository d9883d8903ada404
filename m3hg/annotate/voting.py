"""Majority vote, with the adjudicator deciding what stays split (the paper's section 3)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.annotate.settings import Settings


@dataclass
class Verdict:
    """What the majority chose for a turn, and the items on which there is no majority."""

    label: Label
    split: list[str] = field(default_factory=list)
    adjudicated: bool = False

    @property
    def resolved(self) -> bool:
        """Whether `label` is final."""
        return self.adjudicated or not self.split


@dataclass
class Outcome:
    """Where a conversation stands. There are verdicts once it is `waiting_for` nobody."""

    votes: dict[str, dict[int, Label]]
    waiting_for: list[str]
    verdicts: dict[int, Verdict] = field(default_factory=dict)

    @property
    def split_turns(self) -> list[int]:
        """The turns that are the adjudicator's to decide."""
        return [turn for turn, verdict in self.verdicts.items() if verdict.split]

    @property
    def resolved(self) -> bool:
        """Whether every turn has its final label."""
        return not self.waiting_for and all(v.resolved for v in self.verdicts.values())


def outcome_of(project: Project, number: int) -> Outcome:
    """Count a conversation's votes and apply the adjudicator's decisions."""
    votes = project.votes(number)
    outcome = Outcome(votes, [name for name in project.panel(number) if name not in votes])
    if outcome.waiting_for:
        return outcome
    adjudicator = project.adjudicator()
    handed_in = project.has_finished(number, adjudicator)
    decisions = project.labels(number, adjudicator) if handed_in else {}
    for turn in range(1, len(project.conversation(number).utterances) + 1):
        verdict = decide([labels[turn] for labels in votes.values()], project.settings)
        if verdict.split and turn in decisions and decisions[turn].emotion:
            verdict = Verdict(decisions[turn], verdict.split, adjudicated=True)
        outcome.verdicts[turn] = verdict
    return outcome


def decide(votes: list[Label], settings: Settings) -> Verdict:
    """Vote on a turn, item by item. A majority is more than half.

    Everybody votes on emotion and causes. On the rest, to give no answer is to abstain.
    """
    label = Label(emotion=_majority([vote.emotion for vote in votes]))
    split = [] if label.emotion else ["emotion"]

    if label.emotional or split:
        causes = _majority_of_each([vote.causes for vote in votes])
        if causes is None:
            split.append("causes")
        for cause in sorted(causes or []):
            marked = [words for vote in votes if (words := vote.causes.get(cause))]
            label.causes[cause] = _shared_words(marked)
            if marked and not label.causes[cause] and "cause_words" not in split:
                split.append("cause_words")

    for item in settings.voted_items:
        answers: list[Any] = [v.answers[item.name] for v in votes if item.name in v.answers]
        if not answers or (item.needs_cause and not label.causes):
            continue
        winner = _majority_of_each(answers) if item.kind == "many" else _majority(answers)
        if winner is None:
            split.append(item.name)
        else:
            label.answers[item.name] = winner
    return Verdict(label, split)


def _majority(answers: Sequence[Any]) -> Any:
    """The answer that more than half gave, or None."""
    return next((answer for answer in answers if 2 * answers.count(answer) > len(answers)), None)


def _majority_of_each(ballots: Sequence[Collection[Any]]) -> list[Any] | None:
    """The choices that more than half marked, or None where the vote is split.

    It is split by a tie, and when most marked something but no one thing.
    """
    counts = Counter(choice for ballot in ballots for choice in dict.fromkeys(ballot))
    chosen = [choice for choice, count in counts.items() if 2 * count > len(ballots)]
    tied = any(2 * count == len(ballots) for count in counts.values())
    most_marked_nothing = 2 * sum(not ballot for ballot in ballots) > len(ballots)
    return chosen if not tied and (chosen or most_marked_nothing) else None


def _shared_words(spans: list[tuple[int, int]]) -> tuple[int, int] | None:
    """The characters that more than half marked, if they form one run."""
    counts = Counter(position for span in spans for position in range(*span))
    shared = sorted(position for position, count in counts.items() if 2 * count > len(spans))
    if shared and shared[-1] - shared[0] + 1 == len(shared):
        return shared[0], shared[-1] + 1
    return None
