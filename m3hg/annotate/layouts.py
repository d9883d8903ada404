"""Decided conversations in our own layout, MECAD's and SemEval's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from m3hg.annotate.project import relative_path
from m3hg.conversation import SPLITS, Conversation, Triplet, Utterance
from m3hg.datasets.corpora.pairs import PAIRS

MECAD_EMOTIONS = {"joy": "Happy", "sadness": "Sad"}

Json = dict[str, Any]


@dataclass
class Decided:
    """A conversation with its final labels, and for each turn the further items in MECAD's way."""

    conversation: Conversation
    items: dict[int, Json]


def _transcript(decided: list[Decided], out: Path) -> list[Json]:
    """Our own layout, the only one with room for spans, media, series and splits together."""
    records = []
    for one in decided:
        conversation, record = one.conversation, one.conversation.to_dict()
        for utterance, turn in zip(conversation.utterances, record["utterances"], strict=True):
            del turn["emotion_probability"]
            turn |= _media(utterance, "clip", out) | {"annotation": one.items[utterance.turn]}
        split = conversation.split if conversation.split in SPLITS else None
        records.append(
            {"id": conversation.id, "series": conversation.series, "split": split} | record
        )
    return records


def _mecad(decided: list[Decided], out: Path) -> Json:
    document: Json = {}
    for one in decided:
        conversation, turns = one.conversation, []
        for u in conversation.utterances:
            name, emotion = u.name or f"{conversation.id}_{u.turn}", str(u.emotion)
            turn: Json = {"turn": u.turn, "speaker": u.speaker, "utterance": u.text}
            turn |= {
                "emotion": MECAD_EMOTIONS.get(emotion, emotion.title()),
                "utterance_name": name,
            }
            turns.append(turn | _media(u, "video", out) | one.items[u.turn])
        for triplet in conversation.triplets:
            turn = turns[triplet.emotion_turn - 1]
            turn.setdefault("expanded emotion cause evidence", []).append(triplet.cause_turn)
        document[str(conversation.id)] = [turns]
    return document


def _semeval(decided: list[Decided], _: Path) -> list[Json]:
    """A cause quotes its words, as in subtask 1, or else is only its turn, as in subtask 2."""
    paths = {Path(u.clip.path) for one in decided for u in one.conversation.utterances if u.clip}
    names_are_unique = len({path.stem for path in paths}) == len(paths)

    def turn(u: Utterance) -> Json:
        record: Json = {"utterance_ID": u.turn, "text": u.text, "speaker": u.speaker}
        if u.clip and u.clip.start is not None:
            record["video_source"] = [Path(u.clip.path).stem, u.clip.start, u.clip.end]
        elif u.clip and names_are_unique:
            record["video_name"] = Path(u.clip.path).name
        return record | {"emotion": u.emotion}

    def pair(t: Triplet) -> list[str]:
        words = f"_{t.span.text}" if t.span else ""
        return [f"{t.emotion_turn}_{t.emotion}", f"{t.cause_turn}{words}"]

    return [
        {
            "conversation_ID": one.conversation.id,
            "conversation": [turn(u) for u in one.conversation.utterances],
            PAIRS: [pair(t) for t in one.conversation.triplets],
        }
        for one in decided
    ]


def _media(utterance: Utterance, key: str, out: Path) -> Json:
    """A turn's file, relative to the export, and its seconds: in the recording, if it is cut."""
    clip = utterance.clip
    key, timed = ("recording", clip) if clip and clip.start is not None else (key, utterance)
    fields = {key: clip and relative_path(clip.path, out), "start": timed.start, "end": timed.end}
    return {name: value for name, value in fields.items() if value is not None}


LAYOUTS = {"transcript.json": _transcript, "mecad.json": _mecad, "semeval.json": _semeval}
