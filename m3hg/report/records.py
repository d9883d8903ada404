"""The formats that other programs read: JSON, and SemEval-2024 Task 3's submissions."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from m3hg.conversation import MODALITY_NAMES, NEUTRAL, OPTIONAL_KEYS, Conversation, Utterance
from m3hg.datasets.corpora.pairs import PAIRS
from m3hg.datasets.reading import existing, plain_errors
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.results import read_triplets
from m3hg.datasets.transcripts.rows import Row
from m3hg.errors import M3hgError
from m3hg.metrics.spans import token_range, whole_turn_span
from m3hg.report.reasons import ranked_causes
from m3hg.report.results import Results
from m3hg.utils.printable import UNPRINTABLE

Record = dict[str, Any]

_NUMBER = (int, float)
_KINDS: dict[str, Any] = {
    "arousal": _NUMBER,
    "start": _NUMBER,
    "end": _NUMBER,
    "source_id": (int, str),
}
_REMEDY = "Write one with `m3hg predict PATH --out result.json`."


def to_record(conversation: Conversation) -> Record:
    """`Conversation.to_dict`, with each triplet's rank within its turn."""
    ranks = {
        id(triplet): rank
        for triplets in ranked_causes(conversation).values()
        for rank, triplet in enumerate(triplets, 1)
    }
    record = Conversation.to_dict(conversation)
    for triplet, entry in zip(conversation.triplets, record["triplets"], strict=True):
        entry["rank"] = ranks[id(triplet)]
    return record


def from_record(record: Any, place: str) -> Conversation:
    """The conversation that `to_record` was given, without its media."""
    match record:
        case {"id": int() | str() as id_, "utterances": list(turns), "triplets": list(triplets)}:
            utterances = [_turn(turn, n, f"{place}, turn {n}") for n, turn in enumerate(turns, 1)]
            named = record.get("modalities") or ()
            return Conversation(
                id_,
                utterances,
                read_triplets(triplets, utterances, place),
                causes_labelled=not record.get("problem"),
                corpus=str(record.get("corpus", "")),
                problem=record.get("problem"),
                modalities=[m for m, name in MODALITY_NAMES.items() if name in named] or None,
            )
    raise M3hgError(f"{place}: this is not a result. {_REMEDY}")


def _turn(record: Any, number: int, place: str) -> Utterance:
    match record:
        case {"turn": int(turn), "speaker": str(speaker), "text": str(text)} if turn == number:
            row = Row(place, record)
            emotion = row.parse("emotion", cells.emotion)
            probability = row.parse("emotion_probability", cells.probability)
            known = {
                field: record[key]
                for key, field in OPTIONAL_KEYS.items()
                if isinstance(record.get(key), _KINDS.get(key, dict))
            }
            return Utterance(turn, speaker, text, emotion, probability, **known)
    raise M3hgError(f"{place}: it needs `turn`, `speaker` and `text`, in order. {_REMEDY}")


def read_results(path: str | Path) -> list[Conversation]:
    """What `predict --format json` wrote."""
    path = existing(path)
    try:
        with plain_errors():
            document = json.loads(path.read_bytes())  # a result may be larger than any transcript
    except ValueError, RecursionError:
        raise M3hgError(f"{path}: this is not a result in JSON. {_REMEDY}") from None
    records = document if isinstance(document, list) else [document]
    results = [from_record(r, f"{path}, record {n}") for n, r in enumerate(records, 1)]
    return [replace(result, file=path) for result in results]


def dump(value: Any, ascii: bool = False) -> str:
    """Indented JSON that cannot steer a terminal."""
    text = json.dumps(value, ensure_ascii=ascii, indent=2)
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _as_list(
    results: Results, record: Callable[[Conversation], Record], ascii: bool
) -> Iterator[str]:
    opening = "[\n  "
    for answer in results.answers:
        corpus = {"corpus": answer.corpus} if results.several_corpora else {}
        yield opening + dump(record(answer) | corpus, ascii).replace("\n", "\n  ")
        opening = ",\n  "
    yield "\n]\n" if results.inputs else "[]\n"


def json_pieces(results: Results) -> Iterator[str]:
    return _as_list(results, to_record, ascii=False)


def to_json(conversations: Sequence[Conversation]) -> str:
    return "".join(json_pieces(Results.of(conversations)))


def semeval_pieces(results: Results, spans: bool) -> Iterator[str]:
    """A submission to subtask 1 (with spans) or 2, in ASCII so that any locale can open it."""
    return _as_list(results, lambda answer: _submission(answer, spans), ascii=True)


def _submission(conversation: Conversation, spans: bool) -> dict[str, Any]:
    utterances = conversation.utterances
    pairs = []
    for triplet in conversation.triplets:
        if triplet.emotion == NEUTRAL:
            continue
        felt, cause = utterances[triplet.emotion_turn - 1], utterances[triplet.cause_turn - 1]
        place = str(cause.source_number)
        if spans:
            first, stop = token_range(cause.text, triplet.span or whole_turn_span(cause.text))
            place += f"_{first}_{stop}"
        pairs.append((f"{felt.source_number}_{triplet.emotion}", place))
    return {
        "conversation_ID": conversation.id,
        "conversation": [
            {"utterance_ID": u.source_number, "text": u.text, "speaker": u.speaker}
            | ({"emotion": u.emotion} if u.emotion else {})
            for u in utterances
        ],
        PAIRS: list(dict.fromkeys(pairs)),
    }
