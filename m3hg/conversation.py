"""The data that every stage exchanges. Gold labels and predictions share these classes."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

EMOTIONS = ("neutral", "anger", "disgust", "fear", "joy", "sadness", "surprise")
NEUTRAL = EMOTIONS[0]
MODALITIES = ("t", "a", "v")
MODALITY_NAMES = {"t": "text", "a": "audio", "v": "video"}
SPLITS = ("train", "valid", "test")
# The keys that a turn's record has only where they are known, each with the field that it holds.
OPTIONAL_KEYS = {
    **{key: key for key in ("emotion_probabilities", "modality_weights", "arousal")},
    **{key: key for key in ("start", "end", "source_id")},
    "columns": "extra",
}


@dataclass(frozen=True)
class Span:
    """The words of a cause: `text` is `utterance.text[start:end]`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Clip:
    """A turn's media: a whole file, or the seconds `start` to `end` of a recording.

    `path` is absolute. It is set wherever media is expected, even if the file is missing.
    """

    path: str
    start: float | None = None
    end: float | None = None


@dataclass
class Utterance:
    """One turn. `turn` counts from 1; `speaker` is empty where nobody is named."""

    turn: int
    speaker: str
    text: str
    emotion: str | None = None
    emotion_probability: float | None = None
    clip: Clip | None = None
    name: str | None = None  # the source's name for the turn, such as "dia18utt3"
    source_id: int | str | None = None  # SemEval's utterance_ID, where it is not `turn`
    start: float | None = None  # seconds, as the transcript gives them
    end: float | None = None
    cause_type: str | None = None  # MECAD: event, opinion, ...
    cause_modalities: list[str] | None = None  # MECAD: where annotators saw the cause
    modality_weights: dict[str, float] | None = None  # predicted: shares of t, a, v
    emotion_probabilities: dict[str, float] | None = None  # predicted: one for each of EMOTIONS
    arousal: float | None = None  # how raised the voice is, in the speaker's standard deviations
    extra: dict[str, Any] | None = None  # the input's own columns, as values that JSON can hold

    @property
    def source_number(self) -> int | str:
        """The turn's number or id in its transcript. That may count from 0, or have gaps."""
        return self.turn if self.source_id is None else self.source_id

    def to_dict(self) -> dict[str, Any]:
        always = ("turn", "speaker", "text", "emotion", "emotion_probability")
        known = {key: getattr(self, name) for key, name in OPTIONAL_KEYS.items()}
        if len(self.modality_weights or ()) < 2:
            del known["modality_weights"]  # a share of 100% says nothing
        record = {key: getattr(self, key) for key in always}
        return record | {key: value for key, value in known.items() if value is not None}


@dataclass
class Triplet:
    """Turn `emotion_turn` expresses `emotion` because of turn `cause_turn`.

    Gold data may repeat a pair of turns, once for each span.
    """

    emotion_turn: int
    cause_turn: int
    emotion: str
    probability: float | None = None
    span: Span | None = None


@dataclass
class Conversation:
    """Turns and triplets. Ids keep their source's type and compare as strings."""

    id: int | str
    utterances: list[Utterance]
    triplets: list[Triplet] = field(default_factory=list)
    causes_labelled: bool = False  # tells "has no cause" from "nobody looked"
    corpus: str = ""
    split: str | None = None
    series: str | None = None  # a TV series or other source, which a split never divides
    problem: str | None = None  # why it has no answer, such as its language; it may have no turns
    modalities: list[str] | None = None  # predicted: those of MODALITIES that the answer used
    file: Path | None = field(default=None, compare=False, repr=False)  # read from; never saved

    @property
    def labelled(self) -> bool:
        """Whether any turn has an emotion."""
        return any(utterance.emotion is not None for utterance in self.utterances)

    @property
    def characters(self) -> int:
        """A rough measure of the work of encoding it, with a few for each speaker's marker."""
        return sum(len(utterance.text) + 10 for utterance in self.utterances)

    @property
    def modality_names(self) -> list[str]:
        """What its answer was read from, such as ["text", "audio"]."""
        return [name for m, name in MODALITY_NAMES.items() if m in (self.modalities or ())]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(utterance.text for utterance in self.utterances)

    def without_labels(self) -> Conversation:
        """A copy with no label and no earlier prediction. No model reads `extra`."""
        utterances = [
            replace(
                utterance,
                emotion=None,
                emotion_probability=None,
                emotion_probabilities=None,
                cause_type=None,
                cause_modalities=None,
                modality_weights=None,
            )
            for utterance in self.utterances
        ]
        return replace(
            self, utterances=utterances, triplets=[], causes_labelled=False, modalities=None
        )

    def to_dict(self) -> dict[str, Any]:
        """A record in the layout of `predict --format json`."""
        about = {"problem": self.problem, "modalities": self.modality_names}
        return {
            "id": self.id,
            **{key: value for key, value in about.items() if value},
            "utterances": [utterance.to_dict() for utterance in self.utterances],
            "triplets": [asdict(triplet) for triplet in self.triplets],
        }


def source_files(conversations: Iterable[Conversation]) -> set[Path]:
    """The transcripts that `conversations` were read from."""
    return {conversation.file for conversation in conversations if conversation.file}


def media_files(conversations: Iterable[Conversation]) -> set[Path]:
    return {Path(u.clip.path) for c in conversations for u in c.utterances if u.clip}
