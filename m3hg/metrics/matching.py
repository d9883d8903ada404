"""Finding the prediction that belongs to each gold conversation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from m3hg.conversation import NEUTRAL, Conversation
from m3hg.errors import M3hgError


class Match(NamedTuple):
    """One conversation, as labelled and as predicted."""

    gold: Conversation
    predicted: Conversation


class Lookup:
    """Finds conversations by id, and by corpus too where both sides name one."""

    def __init__(self, conversations: Iterable[Conversation], holder: str) -> None:
        self._holder = holder
        self._by_id: dict[str, list[Conversation]] = defaultdict(list)
        for conversation in conversations:
            self._by_id[str(conversation.id)].append(conversation)

    def find(self, id: int | str, corpus: str) -> Conversation | None:
        """The one conversation that answers to this id, if any."""
        found = [
            conversation
            for conversation in self._by_id.get(str(id), [])
            if not corpus or conversation.corpus in ("", corpus)
        ]
        if len(found) > 1:
            raise M3hgError(
                f"{len(found)} conversations in the {self._holder} have the id {id!r}. "
                "Give each its own id, or score one corpus at a time."
            )
        return found[0] if found else None


def has_causes(gold: Conversation) -> bool:
    """Whether somebody looked for this conversation's causes."""
    return gold.causes_labelled or bool(gold.triplets)


def has_labels(gold: Conversation) -> bool:
    """Whether there is anything to score this conversation against."""
    return gold.labelled or has_causes(gold)


def match(gold: Sequence[Conversation], predicted: Sequence[Conversation]) -> list[Match]:
    """Pair each labelled gold conversation with its prediction. Other predictions are ignored."""
    labelled = [conversation for conversation in gold if has_labels(conversation)]
    if not labelled:
        raise M3hgError("The gold data has no labels. Name data with emotions or causes.")
    predictions, golds = Lookup(predicted, "predictions"), Lookup(labelled, "gold data")
    matches, missing = [], []
    for conversation in labelled:
        prediction = predictions.find(conversation.id, conversation.corpus)
        if prediction is None:
            missing.append(conversation.id)
            continue
        golds.find(prediction.id, prediction.corpus)  # refuses an id that two golds share
        if prediction.utterances and len(prediction.utterances) != len(conversation.utterances):
            raise M3hgError(
                f"Conversation {conversation.id!r} has {len(conversation.utterances)} turns in "
                f"the gold data but {len(prediction.utterances)} in the predictions. "
                "Name the gold data that the predictions were made for."
            )
        matches.append(Match(conversation, prediction))
    if missing:
        raise M3hgError(
            f"{len(missing)} of {len(labelled)} gold conversations have no prediction, such as "
            f"{missing[0]!r}. Predict for all of them, or name the gold data of the same split."
        )
    return matches


def triplet_keys(conversation: Conversation) -> set[tuple[int, int, str]]:
    """(emotion turn, cause turn, emotion), once each however many spans repeat it."""
    return {
        (t.emotion_turn, t.cause_turn, t.emotion)
        for t in conversation.triplets
        if t.emotion != NEUTRAL
    }


def turn_emotions(conversation: Conversation) -> dict[int, str]:
    """The emotion of each turn that has one: its own label, else that of its first triplet."""
    emotions = {t.emotion_turn: t.emotion for t in reversed(conversation.triplets)}
    return emotions | {u.turn: u.emotion for u in conversation.utterances if u.emotion}
