"""Where a conversation stands: who has voted, and what is decided."""

from dataclasses import dataclass, field

from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.annotate.voting import Verdict, decide


@dataclass
class Outcome:
    """There are verdicts once the conversation is `waiting_for` nobody."""

    votes: dict[str, dict[int, Label]]
    waiting_for: list[str]
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    adjudicated: bool = False  # the adjudicator has handed it in, and no vote has split since

    @property
    def split_turns(self) -> list[int]:
        """The turns that are the adjudicator's to decide."""
        return [turn for turn, verdict in self.verdicts.items() if verdict.split]

    @property
    def resolved(self) -> bool:
        """Whether every turn has its final label."""
        return not self.waiting_for and (self.adjudicated or not self.split_turns)


def outcome_of(project: Project, number: int) -> Outcome:
    """Count a conversation's votes and apply the adjudicator's decisions."""
    with project.transaction(writes=False):
        votes = project.votes(number)
        outcome = Outcome(votes, [name for name in project.panel(number) if name not in votes])
        if outcome.waiting_for:
            return outcome
        adjudicator = project.adjudicator()
        decisions = project.labels(number, adjudicator)
        handed_in = project.has_finished(number, adjudicator)
    for turn in range(1, len(project.conversation(number).utterances) + 1):
        cast = [labels[turn] for labels in votes.values()]
        outcome.verdicts[turn] = decide(cast, project.settings, decisions.get(turn))
    outcome.adjudicated = handed_in and not any(v.pending for v in outcome.verdicts.values())
    return outcome
