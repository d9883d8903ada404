"""What every format is written from: answers that may be yet to come, and what is known before."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from m3hg.conversation import Conversation, Utterance
from m3hg.metrics.matching import Lookup, has_labels, match


@dataclass
class Results:
    """`answers` has one for each of `inputs`, and is read once.

    A table's columns depend on `inputs` alone, so that its first rows need not wait for its last.
    """

    inputs: Sequence[Conversation]
    answers: Iterable[Conversation]
    golds: Sequence[Conversation | None]  # each one's labels

    @classmethod
    def of(cls, answers: Sequence[Conversation], gold: Iterable[Conversation] = ()) -> Results:
        """Finished answers, each with any conversation of `gold` that has its id."""
        lookup = Lookup(filter(has_labels, gold), "gold data")
        golds = [lookup.find(answer.id, answer.corpus) for answer in answers]
        for answer, labelled in zip(answers, golds, strict=True):
            if labelled:
                match([labelled], [answer])  # refuses a different number of turns
        return cls(answers, answers, golds)

    @cached_property
    def several_corpora(self) -> bool:
        """Whether an id alone may not tell the conversations apart."""
        return len({conversation.corpus for conversation in self.inputs}) > 1

    def title(self, conversation: Conversation) -> str:
        corpus = f" ({conversation.corpus})" if self.several_corpora else ""
        return f"Conversation {conversation.id}{corpus}"

    def turns(self) -> Iterator[Utterance]:
        return (utterance for conversation in self.inputs for utterance in conversation.utterances)


def own_columns(utterances: Iterable[Utterance]) -> list[str]:
    """The names of the input's own columns, in its order."""
    return list(dict.fromkeys(name for utterance in utterances for name in utterance.extra or ()))
