"""One person's answer for one turn."""

from __future__ import annotations

from pydantic import BaseModel

from m3hg.annotate.settings import Settings
from m3hg.conversation import NEUTRAL, Conversation
from m3hg.errors import M3hgError

Answer = str | int | list[str | int]


class Label(BaseModel, extra="forbid"):
    """`causes` maps each cause turn to its words (start and end, in characters), or to None."""

    emotion: str | None = None
    causes: dict[int, tuple[int, int] | None] = {}
    answers: dict[str, Answer] = {}

    @property
    def emotional(self) -> bool:
        """Whether the turn has an emotion other than neutral."""
        return self.emotion not in (None, NEUTRAL)

    def is_complete(self, settings: Settings) -> bool:
        """Whether it has an emotion and an answer to every required item that is asked."""
        return self.emotion is not None and all(
            item.name in self.answers
            for item in settings.items
            if item.required and (self.causes or not item.needs_cause)
        )

    def check(self, texts: list[str], settings: Settings, saved: Label) -> None:
        """Refuse what the page cannot have sent. What is already `saved` outlives new settings."""
        if self.emotion not in (None, saved.emotion, *settings.emotions):
            raise M3hgError(f"{self.emotion!r} is not one of this project's emotions.")
        if self.emotion == NEUTRAL and self.causes:
            raise M3hgError("A neutral turn has no cause.")
        for cause, words in self.causes.items():
            if not 1 <= cause <= len(texts):
                raise M3hgError(f"This conversation has no turn {cause}.")
            if words and not 0 <= words[0] < words[1] <= len(texts[cause - 1]):
                raise M3hgError(f"The cause words lie outside turn {cause}.")
        items = {item.name: item for item in settings.items}
        for name, answer in self.answers.items():
            if answer != saved.answers.get(name) and not (
                name in items and items[name].allows(answer)
            ):
                raise M3hgError(f"{answer!r} is not a choice for {name}.")


def labels_of(conversation: Conversation) -> dict[int, Label]:
    """The emotions and causes that a conversation came with, by turn."""
    labels = {u.turn: Label(emotion=u.emotion) for u in conversation.utterances if u.emotion}
    for triplet in conversation.triplets:
        label = labels.setdefault(triplet.emotion_turn, Label())
        label.emotion = triplet.emotion
        span = triplet.span
        words = (span.start, span.end) if span and span.end else None  # empty: not in the turn
        label.causes.setdefault(triplet.cause_turn, words)
    return labels
