"""One person's answer for one turn."""

from pydantic import BaseModel

from m3hg.annotate.refusals import Refusal
from m3hg.annotate.settings import Settings
from m3hg.conversation import NEUTRAL, Conversation

SKIPPED = "skipped"  # in place of an emotion, for a turn that is too broken to label

Answer = str | int | list[str | int]


class Label(BaseModel, extra="forbid"):
    """`causes` maps each cause turn to its words (start and end, in characters), or to None."""

    emotion: str | None = None
    causes: dict[int, tuple[int, int] | None] = {}
    answers: dict[str, Answer] = {}
    # The adjudicator's only: each item that they decided, and a digest of the votes that they saw.
    decided: dict[str, str] = {}

    @property
    def emotional(self) -> bool:
        """Whether the turn has an emotion other than neutral."""
        return self.emotion not in (None, NEUTRAL, SKIPPED)

    def missing(self, settings: Settings) -> list[str]:
        """The required items that are asked and have no answer."""
        required = [item for item in settings.items if item.required and self.emotion != SKIPPED]
        asked = [item.name for item in required if self.causes or not item.needs_cause]
        return ["emotion"] * (not self.emotion) + [n for n in asked if n not in self.answers]

    def check(self, texts: list[str], settings: Settings, known: list[Label]) -> None:
        """Refuse what the page cannot have sent. What `known` labels hold outlives new settings."""
        if self.emotion not in (None, SKIPPED, *settings.emotions, *(k.emotion for k in known)):
            raise Refusal(
                f"{self.emotion!r} is not one of this project's emotions.",
                f"{self.emotion!r} 不是本项目的情绪选项。",
            )
        if self.emotion in (NEUTRAL, SKIPPED) and self.causes:
            raise Refusal("A neutral or skipped turn has no cause.", "中性或跳过的语句没有原因。")
        for cause, words in self.causes.items():
            if not 1 <= cause <= len(texts):
                raise Refusal(f"This conversation has no turn {cause}.", f"没有第 {cause} 句。")
            if words and not 0 <= words[0] < words[1] <= len(texts[cause - 1]):
                raise Refusal(
                    f"The cause words lie outside turn {cause}.", f"原因词语超出了第 {cause} 句。"
                )
        items = {item.name: item for item in settings.items}
        for name, answer in self.answers.items():
            is_known = any(answer == label.answers.get(name) for label in known)
            if not is_known and not (name in items and items[name].allows(answer)):
                raise Refusal(
                    f"{answer!r} is not a choice for {name}.", f"{answer!r} 不是 {name} 的选项。"
                )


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
