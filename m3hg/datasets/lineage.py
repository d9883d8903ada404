"""What a model has learned from, so that those conversations never judge it unannounced."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from m3hg.conversation import Conversation
from m3hg.utils.files import digest

FEWEST_LETTERS = 30  # anyone might have said less


def fingerprint(conversation: Conversation) -> str | None:
    """A hash of the words alone, whatever their case, punctuation, speakers and labels."""
    letters = re.sub(r"\W+", "", "".join(u.text for u in conversation.utterances)).casefold()
    return digest(letters)[:12] if len(letters) >= FEWEST_LETTERS else None


@dataclass(frozen=True)
class Lineage:
    """The training data of a model and of all its ancestors."""

    corpora: dict[str, int] = field(default_factory=dict)  # conversations of each
    fingerprints: frozenset[str] = frozenset()
    parents: tuple[str, ...] = ()  # the models that it started from, oldest first

    @classmethod
    def of(cls, train: Sequence[Conversation]) -> Lineage:
        fingerprints = frozenset(filter(None, map(fingerprint, train)))
        return cls(dict(Counter(c.corpus for c in train)), fingerprints)

    @classmethod
    def from_record(cls, record: dict[str, Any] | None) -> Lineage:
        if not record:
            return cls()
        return cls(record["corpora"], frozenset(record["fingerprints"]), tuple(record["parents"]))

    def to_record(self) -> dict[str, Any]:
        return vars(self) | {"fingerprints": sorted(self.fingerprints)}

    def __or__(self, other: Lineage) -> Lineage:
        return Lineage(
            dict(Counter(self.corpora) | Counter(other.corpora)),
            self.fingerprints | other.fingerprints,
            tuple(dict.fromkeys([*self.parents, *other.parents])),
        )

    def seen(self, conversations: Iterable[Conversation]) -> list[Conversation]:
        return [c for c in conversations if fingerprint(c) in self.fingerprints]

    def caveat(self, scored: Sequence[Conversation], what: str) -> str | None:
        """What to say, if anything, beside a score on the conversations called `what`."""
        if count := len(self.seen(scored)):
            return (
                f"The model trained on {count:,} of the {len(scored):,} conversations in {what}, "
                "which flatters its scores there."
            )
        shared = sorted({c.corpus for c in scored} & set(self.corpora))
        if shared and not self.fingerprints:  # a model of format 1
            return f"The model trained on {shared[0]}, perhaps on conversations that are in {what}."
        return None
