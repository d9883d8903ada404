"""What the network reads at once: a conversation, or a window of a long one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from m3hg.conversation import EMOTIONS, Conversation
from m3hg.utils.windows import Window, overlapping_windows

MAX_TURNS = 64
CONTEXT_TURNS = 16  # no cause in ECF or MECAD is further than 14 turns away
UNKNOWN = -1
_NOBODY = {"", "unknown"}


@dataclass(frozen=True)
class Segment:
    """At most `MAX_TURNS` turns, with their labels as arrays."""

    conversation: int  # index into the list that was cut
    window: Window
    speakers: np.ndarray  # [n], UNKNOWN where nobody is named
    emotions: np.ndarray  # [n], UNKNOWN where unlabelled
    causes: np.ndarray  # [n, n], 1 where column causes row; UNKNOWN where unlabelled

    def __len__(self) -> int:
        return len(self.speakers)


def speaker_numbers(conversation: Conversation) -> np.ndarray:
    """Speakers numbered as they first speak, so that no model can learn a name."""
    numbers: dict[str, int] = {}
    names = (u.speaker.strip().casefold() for u in conversation.utterances)
    return np.array(
        [UNKNOWN if name in _NOBODY else numbers.setdefault(name, len(numbers)) for name in names]
    )


def cut_segments(conversations: Sequence[Conversation]) -> list[Segment]:
    """The segments of all conversations, in order."""
    segments = []
    for index, conversation in enumerate(conversations):
        speakers = speaker_numbers(conversation)
        emotions = np.array(
            [EMOTIONS.index(u.emotion) if u.emotion else UNKNOWN for u in conversation.utterances]
        )
        pairs = np.array(
            [(t.emotion_turn - 1, t.cause_turn - 1) for t in conversation.triplets], dtype=int
        ).reshape(-1, 2)
        for window in overlapping_windows(len(speakers), MAX_TURNS, CONTEXT_TURNS):
            start, stop = window.seen.start, window.seen.stop
            causes = np.zeros((stop - start,) * 2, dtype=np.int8)
            inside = pairs[((pairs >= start) & (pairs < stop)).all(axis=1)] - start
            causes[inside[:, 0], inside[:, 1]] = 1
            causes[(emotions[start:stop] == UNKNOWN) | (not conversation.causes_labelled)] = UNKNOWN
            segments.append(
                Segment(index, window, speakers[start:stop], emotions[start:stop], causes)
            )
    return segments
