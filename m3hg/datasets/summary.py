"""What a corpus holds: the statistics of the M³HG paper's Table 3 and Figure 5."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from m3hg.conversation import EMOTIONS, MODALITIES, Conversation
from m3hg.datasets.corpora.splits import in_split_order
from m3hg.datasets.media.files import media_in
from m3hg.utils.words import HAN_CHARACTER

_SPEAKERS_SHOWN, _TURNS_SHOWN = 10, 5
_NOBODY = "(not named)"


def statistics(conversations: list[Conversation]) -> dict[str, Any]:
    """Figures for the whole corpus, the same under `splits` for each split, and its `clips`."""
    splits = defaultdict(list)
    for conversation in in_split_order(conversations):
        if conversation.split:
            splits[conversation.split].append(conversation)
    return {
        **_describe(conversations),
        "splits": {split: _describe(members) for split, members in splits.items()},
        "clips": _clips(conversations),
    }


def preview(conversations: list[Conversation]) -> dict[str, Any]:
    """Who speaks most, the first turns and the input's own columns: enough to see a misreading."""
    turns = [u for conversation in conversations for u in conversation.utterances]
    speakers = Counter(u.speaker or _NOBODY for u in turns)
    problems = {str(c.id): c.problem for c in conversations if c.problem}
    return {
        "turns_by_speaker": dict(speakers.most_common(_SPEAKERS_SHOWN)),
        "first_turns": [
            {"speaker": u.speaker or _NOBODY, "text": u.text[:200], "start": u.start}
            for u in turns[:_TURNS_SHOWN]
        ],
        "own_columns": list(dict.fromkeys(heading for u in turns for heading in u.extra or ())),
        **({"problems": problems} if problems else {}),
    }


def _describe(conversations: list[Conversation]) -> dict[str, Any]:
    turns = [u for conversation in conversations for u in conversation.utterances]
    pairs = {
        (index, t.emotion_turn, t.cause_turn)
        for index, conversation in enumerate(conversations)
        for t in conversation.triplets
    }
    distances = [effect - cause for _, effect, cause in pairs]
    speakers = {(c.series, u.speaker) for c in conversations for u in c.utterances if u.speaker}
    emotions = Counter(u.emotion for u in turns)
    cues = [u.cause_modalities for u in turns if u.cause_modalities]
    return {
        "series": len({c.series for c in conversations if c.series}),
        "conversations": len(conversations),
        "utterances": len(turns),
        "speakers": len(speakers),
        "mean_turns": _mean([len(c.utterances) for c in conversations]),
        "mean_utterance_length": _mean([_length(u.text) for u in turns]),
        "mean_cause_distance": _mean(distances),
        "max_cause_distance": max(distances, default=None),
        "min_cause_distance": min(distances, default=None),
        "emotions_with_cause": len({pair[:2] for pair in pairs}),
        "pairs": len(pairs),
        "spans": sum(t.span is not None for c in conversations for t in c.triplets),
        "emotions": {emotion: emotions[emotion] for emotion in EMOTIONS if emotions[emotion]},
        "cause_types": _shares(u.cause_type for u in turns if u.cause_type),
        "cause_modalities": _shares("+".join(m for m in MODALITIES if m in cue) for cue in cues),
    }


def _length(text: str) -> int:
    """Characters for Chinese, as in the paper, and otherwise words."""
    return len(text) if HAN_CHARACTER.search(text) else len(text.split())


def _mean(values: list[int]) -> float | None:
    return round(sum(values) / len(values), 2) if values else None


def _shares(values: Iterable[str]) -> dict[str, float]:
    counts = Counter(values)
    return {value: round(100 * n / counts.total(), 2) for value, n in counts.most_common()}


def _clips(conversations: list[Conversation]) -> dict[str, Any]:
    """Missing files are expected but absent. Orphans lie among the clips but belong to no turn."""
    clips = [u.clip for conversation in conversations for u in conversation.utterances if u.clip]
    uses = Counter(Path(clip.path) for clip in clips)
    folders = {Path(clip.path).parent for clip in clips if clip.start is None}
    missing = [file for file in uses if not file.is_file()]
    beside = (file for folder in folders for file in media_in(folder))
    return {
        "expected": uses.total(),
        "found": uses.total() - sum(uses[file] for file in missing),
        "missing": [str(file) for file in missing],
        "orphans": sorted(str(file) for file in beside if file not in uses),
    }
