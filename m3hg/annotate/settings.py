"""What annotators are asked, from the project's settings.toml."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError, model_validator

from m3hg.conversation import EMOTIONS, MODALITIES, NEUTRAL
from m3hg.errors import M3hgError

EMOTION_KEYS = dict(zip(EMOTIONS, "nadfjsu", strict=True))
COMMAND_KEYS = "cwmzy"  # cause, words, take what is offered, undo, redo
RESERVED_NAMES = (  # the built-in items, and the fields beside which an export puts an item
    *("emotion", "causes", "cause_words", "turn", "speaker", "utterance", "utterance_name"),
    *("video", "recording", "start", "end", "annotator_name", "adjudicated", "model_assisted"),
)


class Item(BaseModel, extra="forbid"):
    """A question about a turn, beyond its emotion and causes."""

    name: str = Field(min_length=1)
    kind: Literal["one", "many", "rating"]
    choices: list[str | int] = Field(min_length=1)
    keys: str = Field(default="", pattern="^[a-z0-9]*$")
    needs_cause: bool = False
    required: bool = False

    @model_validator(mode="after")
    def _check(self) -> Item:
        if self.keys and len(self.keys) != len(self.choices):
            raise ValueError(f"give {self.name} one key for each choice, or no keys")
        if self.name == "cause_modality" and (
            self.kind != "many" or not set(self.choices) <= set(MODALITIES)
        ):
            raise ValueError('cause_modality is of kind "many", with choices from t, a and v')
        if self.name == "cause_type" and self.kind != "one":
            raise ValueError('cause_type is of kind "one"')
        return self

    def allows(self, answer: object) -> bool:
        """Whether `answer` is made of this item's choices."""
        if self.kind != "many":
            return answer in self.choices
        return isinstance(answer, list) and bool(answer) and set(answer) <= set(self.choices)


class Settings(BaseModel, extra="forbid"):
    """The whole questionnaire."""

    emotions: list[str] = list(EMOTIONS)
    cause_words: bool = True
    items: list[Item] = []

    @model_validator(mode="after")
    def _check(self) -> Settings:
        if NEUTRAL not in self.emotions or not set(self.emotions) <= set(EMOTIONS):
            raise ValueError(f"emotions are neutral and any of {', '.join(EMOTIONS[1:])}")
        names = [*RESERVED_NAMES, *(item.name for item in self.items)]
        keys = [*COMMAND_KEYS, *(EMOTION_KEYS[emotion] for emotion in set(self.emotions))]
        keys += [key for item in self.items for key in item.keys]
        for what, values in (("name", names), ("key", keys)):
            if taken := [value for value in values if values.count(value) > 1]:
                raise ValueError(f"the {what} {taken[0]!r} is already in use: choose another")
        return self

    @property
    def voted_items(self) -> list[Item]:
        """The items on which annotators must agree."""
        return [item for item in self.items if item.kind != "rating"]

    @property
    def voted_names(self) -> list[str]:
        """All that is voted on, by name."""
        return ["emotion", "causes", *(item.name for item in self.voted_items)]


def read_settings(path: Path) -> Settings:
    """Read and check a settings file."""
    try:
        return Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        place = [f"number {p + 1}" if isinstance(p, int) else p for p in first["loc"]]
        reason = first["msg"].removeprefix("Value error, ")
        raise M3hgError(f"{', '.join([str(path), *place])}: {reason}.") from error
    except (OSError, ValueError) as error:
        raise M3hgError(f"{path} must be a TOML file in UTF-8: {error}.") from error
