"""Reading a prediction file, from this package or another system, against its gold data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from m3hg.conversation import NEUTRAL, Conversation, Span
from m3hg.datasets.corpora.pairs import EDGE, PAIRS, locate, read_pairs
from m3hg.datasets.reading import existing, plain_errors
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.results import read_triplets
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.text_files import read_document
from m3hg.errors import M3hgError
from m3hg.metrics.matching import Lookup, match, turn_emotions


def read_predictions(path: str | Path, gold: Sequence[Conversation]) -> list[Conversation]:
    """The file's predictions, on the turns of the gold conversations that they belong to.

    A SemEval-style file is read for its pairs alone: submissions often copy the gold
    `conversation`, labels and all. Conversations that the gold data lacks are ignored.
    """
    with plain_errors():
        document = read_document(existing(path))
    lookup = Lookup(gold, "gold data")
    predicted = []
    for number, record in enumerate(document if isinstance(document, list) else [document], 1):
        match record:
            case {"conversation_ID": id_} if PAIRS in record:
                read = _from_pairs
            case {"id": id_, "utterances": list(), "triplets": list()}:
                read = _from_json
            case _:
                raise M3hgError(
                    f"{path}, record {number}: this is not a prediction. Give `id`, `utterances` "
                    f"and `triplets`, as `m3hg predict` does, or `conversation_ID` and `{PAIRS}`."
                )
        if found := lookup.find(cells.json_id(id_), record.get("corpus") or ""):
            place = f"{path}, conversation {found.id}"
            predicted.append(read(record, found.without_labels(), place))
    try:
        match(gold, predicted)
    except M3hgError as error:
        raise M3hgError(f"{path}: {error}") from None
    return predicted


def _from_pairs(record: dict[str, Any], blank: Conversation, place: str) -> Conversation:
    triplets = read_pairs(record[PAIRS], blank.utterances, place, _as_in_gold)
    predicted = replace(blank, triplets=triplets, causes_labelled=True)
    emotions = turn_emotions(predicted)
    predicted.utterances = [
        replace(u, emotion=emotions.get(u.turn, NEUTRAL)) for u in blank.utterances
    ]
    return predicted


def _as_in_gold(words: str, text: str) -> Span:
    """Quoted words lose their edge punctuation, as those of a gold file do when scored."""
    if not (span := locate(words.strip(EDGE) or words, text)).end:
        raise ValueError("these words are not in that turn. Quote them exactly")
    return span


def _from_json(record: dict[str, Any], blank: Conversation, place: str) -> Conversation:
    entries = [entry if isinstance(entry, dict) else {} for entry in record["utterances"]]
    if len(entries) != len(blank.utterances):
        raise M3hgError(
            f"{place}: it has {len(entries)} turns and the gold data has {len(blank.utterances)}. "
            "Name the gold data that the predictions were made for."
        )
    by_turn = {cells.identifier(entry.get("turn")): entry for entry in entries}
    utterances = []
    for u in blank.utterances:
        if u.turn not in by_turn:
            raise M3hgError(f"{place}: there is no turn {u.turn}. Give each a `turn`, from 1.")
        row = Row(f"{place}, turn {u.turn}", by_turn[u.turn])
        emotion = row.parse("emotion", cells.emotion)
        probability = row.parse("emotion_probability", cells.probability)
        utterances.append(replace(u, emotion=emotion, emotion_probability=probability))
    triplets = read_triplets(record["triplets"], utterances, place)
    return replace(blank, utterances=utterances, triplets=triplets, causes_labelled=True)
