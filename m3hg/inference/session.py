"""Answering a live chat turn by turn, at a cost that does not grow with its length."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from threading import Lock
from typing import Any

from m3hg.conversation import MODALITY_NAMES, Conversation, Triplet, Utterance
from m3hg.errors import M3hgError
from m3hg.inference.predictions import Prediction
from m3hg.report.reasons import ranked_causes

WINDOW_TURNS = 8  # with the new one
WINDOW_CHARACTERS = 500  # of the earlier ones


@dataclass
class Answer(Utterance):
    """A new turn with its emotion, and its causes with the best reason first."""

    triplets: list[Triplet] = field(default_factory=list)  # turns count from the chat's start
    modalities: list[str] | None = None
    problem: str | None = None  # why it has no emotion, such as its language

    def to_dict(self) -> dict[str, Any]:
        about = {
            "problem": self.problem,
            "modalities": [MODALITY_NAMES[m] for m in self.modalities or ()],
        }
        triplets = [asdict(t) | {"rank": rank} for rank, t in enumerate(self.triplets, 1)]
        return super().to_dict() | {k: v for k, v in about.items() if v} | {"triplets": triplets}


class Session:
    """One chat. Each turn is read with the few before it, and its answer never changes."""

    def __init__(self, answer: Callable[[Conversation], Conversation], window: int) -> None:
        if window < 1:
            raise M3hgError(f"The window is {window}. Give a number of turns, such as 8.")
        self._answer, self._window = answer, window
        self._answers: list[Answer] = []
        self._one_at_a_time = Lock()

    def add(self, speaker: str, text: str) -> Answer:
        """Answer for the chat's next turn."""
        if not isinstance(speaker, str) or not isinstance(text, str):
            raise M3hgError("A turn is a speaker and a text. Give both as strings.")
        with self._one_at_a_time:
            said = [*((u.speaker, u.text) for u in self._context()), (speaker, text)]
            turns = [Utterance(turn, *pair) for turn, pair in enumerate(said, 1)]
            window = self._answer(Conversation(1, turns))
            shift = len(self._answers) + 1 - len(turns)
            triplets = [
                replace(t, emotion_turn=t.emotion_turn + shift, cause_turn=t.cause_turn + shift)
                for t in ranked_causes(window).get(len(turns), [])
            ]
            last = vars(replace(window.utterances[-1], turn=len(turns) + shift))
            answer = Answer(
                **last, triplets=triplets, modalities=window.modalities, problem=window.problem
            )
            self._answers.append(answer)
            return deepcopy(answer)

    @property
    def conversation(self) -> Prediction:
        """The chat so far, with the answers that were given."""
        answers = deepcopy(self._answers[:])
        names = Utterance.__dataclass_fields__
        return Prediction(
            1,
            [Utterance(**{name: getattr(answer, name) for name in names}) for answer in answers],
            [triplet for answer in answers for triplet in answer.triplets],
            causes_labelled=True,
            modalities=next((answer.modalities for answer in answers if answer.modalities), None),
        )

    def _context(self) -> list[Answer]:
        earlier = self._answers[max(0, len(self._answers) - self._window + 1) :]
        while sum(len(u.speaker) + len(u.text) for u in earlier) > WINDOW_CHARACTERS:
            del earlier[0]
        return earlier
