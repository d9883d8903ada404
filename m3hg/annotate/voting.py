"""Majority vote on one turn, with the adjudicator deciding what is split (the paper's section 3).

Items build on one another: causes are those of an emotion, and a cause's words, type and cues are
those of the causes. static/labels.js applies a decision in the same way, for the page.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from m3hg.annotate.labels import SKIPPED, Label
from m3hg.annotate.settings import Settings
from m3hg.conversation import NEUTRAL
from m3hg.utils.files import digest

WORDS = "cause_words:"  # with a turn's number, the item that is the words of that cause


@dataclass
class Verdict:
    """How a turn's vote came out. `label` is the majority's with the decisions that stand."""

    majority: Label
    split: list[str]  # the items that have no majority
    # What the adjudicator may decide: those, and what builds on them. Each has a digest of the
    # votes behind it, and a decision stands only while it holds the same digest.
    open: dict[str, str] = field(default_factory=dict)
    label: Label = field(default_factory=Label)
    pending: list[str] = field(default_factory=list)  # split, asked and not decided


def decide(votes: list[Label], settings: Settings, decision: Label | None = None) -> Verdict:
    """Vote on a turn, item by item, and fill in what the adjudicator has decided."""
    ballots = _ballots(votes, settings)
    verdict = _count(ballots, settings)
    verdict.label = verdict.majority
    if verdict.split:
        verdict.open = _open_items(ballots, verdict, settings)
        _apply(decision or Label(), verdict, settings)
    return verdict


def _ballots(votes: list[Label], settings: Settings) -> dict[str, list[Any]]:
    """Everybody votes on the emotion, and all but skippers on causes. The rest is optional."""
    ballots: dict[str, list[Any]] = {
        "emotion": [vote.emotion for vote in votes],
        "causes": [vote.causes for vote in votes if vote.emotion != SKIPPED],
    }
    for item in settings.voted_items:
        ballots[item.name] = [v.answers[item.name] for v in votes if item.name in v.answers]
    return ballots


def _count(ballots: dict[str, list[Any]], settings: Settings) -> Verdict:
    emotion = _majority(ballots["emotion"])
    label = Label(emotion=None if emotion == SKIPPED else emotion)  # only the adjudicator drops one
    split = [] if label.emotion else ["emotion"]

    if emotion != NEUTRAL:
        causes = _majority_of_each(ballots["causes"])
        if causes is None:
            split.append("causes")
        for cause in sorted(causes or []):
            marked = _marked(ballots, cause)
            label.causes[cause] = _shared_words(marked)
            if marked and not label.causes[cause]:
                split.append(f"{WORDS}{cause}")

    may_have_cause = bool(label.causes or split)
    for item in settings.voted_items:
        if (answers := ballots[item.name]) and (may_have_cause or not item.needs_cause):
            winner = _majority_of_each(answers) if item.kind == "many" else _majority(answers)
            if winner is None:
                split.append(item.name)
            else:
                label.answers[item.name] = winner
    return Verdict(label, split)


def _open_items(
    ballots: dict[str, list[Any]], verdict: Verdict, settings: Settings
) -> dict[str, str]:
    majority, split = verdict.majority, verdict.split
    behind = ballots | {f"{WORDS}{cause}": _marked(ballots, cause) for cause in majority.causes}
    unordered = {item: sorted(map(digest, votes)) for item, votes in behind.items()}
    settled = {"emotion": majority.emotion, "causes": sorted(majority.causes)}
    about_causes = {item.name for item in settings.items if item.needs_cause}

    items = {}
    for item in behind:
        below = ["emotion"] if item == "causes" else []
        if item in about_causes or item.startswith(WORDS):
            below = ["emotion", "causes"]
        follows = item in ballots and any(other in split for other in ("emotion", *below))
        if item in split or follows:
            ground = [unordered[other] if other in split else settled[other] for other in below]
            items[item] = digest(unordered[item], ground)
    return items


def _apply(decision: Label, verdict: Verdict, settings: Settings) -> None:
    verdict.label = label = verdict.majority.model_copy(deep=True)
    label.decided = dict(decision.decided.items() & verdict.open.items())
    if "emotion" in label.decided and decision.emotion:
        label.emotion = decision.emotion
    if "causes" in label.decided:
        label.causes = dict(decision.causes)
    for cause in label.causes:
        if f"{WORDS}{cause}" in label.decided:
            label.causes[cause] = decision.causes.get(cause)
    asked = ["emotion"]
    if label.emotion in (NEUTRAL, SKIPPED):
        label.causes = {}
    elif "causes" not in label.decided:
        asked += ["causes", *(f"{WORDS}{cause}" for cause in label.causes)]

    for item in settings.items:
        is_asked = label.emotion != SKIPPED and (label.causes or not item.needs_cause)
        source = decision if item.name in label.decided or item.kind == "rating" else label
        answer = source.answers.get(item.name)
        label.answers.pop(item.name, None)
        if is_asked:
            asked.append(item.name)
            label.answers |= {} if answer is None else {item.name: answer}
    if not label.emotion:
        label.decided.pop("emotion", None)
    verdict.pending = [i for i in verdict.split if i in asked and i not in label.decided]


def _marked(ballots: dict[str, list[Any]], cause: int) -> list[tuple[int, int]]:
    return [words for causes in ballots["causes"] if (words := causes.get(cause))]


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
