"""How raised each turn's voice is, for its speaker."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.extract.speech.voice import Voice, measure_clips
from m3hg.monitor import SILENT, Monitor

DB_A_SEMITONE = 2.0  # about how much louder a voice gets as it rises
LEAST_SPREAD_DB = 6.0  # calm talk varies by about this much, and must not look raised


def add_arousal(
    conversations: Sequence[Conversation],
    monitor: Monitor = SILENT,
    voices: Mapping[Clip, Voice] | None = None,
) -> None:
    """Set `arousal` on each turn that has sound. Pass `voices` if they are measured already."""
    if voices is None:
        clips = [u.clip for c in conversations for u in c.utterances if u.clip]
        voices = measure_clips(clips, monitor)
    for conversation in conversations:
        by_speaker: dict[str, list[tuple[Utterance, Voice]]] = defaultdict(list)
        for utterance in conversation.utterances:
            utterance.arousal = None
            if utterance.clip and (voice := voices.get(utterance.clip)):
                by_speaker[utterance.speaker].append((utterance, voice))
        for turns in by_speaker.values():
            utterances, theirs = zip(*turns, strict=True)
            for utterance, value in zip(utterances, arousal(theirs), strict=True):
                utterance.arousal = round(float(value), 2) + 0.0  # never -0.0


def arousal(voices: Sequence[Voice]) -> np.ndarray:
    """Loudness plus pitch, in standard deviations of these turns of one speaker."""
    semitones = 12 * np.log2([voice.median_pitch for voice in voices])
    voiced = semitones[~np.isnan(semitones)]
    semitones = np.nan_to_num(semitones, nan=voiced.min() if len(voiced) else 0)  # a whisper
    effort = np.array([voice.speaking_intensity for voice in voices]) + DB_A_SEMITONE * semitones
    return (effort - effort.mean()) / max(effort.std(), LEAST_SPREAD_DB)
