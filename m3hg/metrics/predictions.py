"""Reading a prediction file, from this package or another system, against its gold data."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from m3hg.conversation import NEUTRAL, Conversation, Span, Triplet, Utterance
from m3hg.datasets import cells
from m3hg.errors import M3hgError
from m3hg.metrics.matching import Lookup, match, semeval_id, turn_emotions
from m3hg.metrics.spans import gold_token_range, span_of_tokens

_PAIRS = "emotion-cause_pairs"
_FORMS = "Name a file from `m3hg predict --format json`, `semeval1` or `semeval2`."


def read_predictions(path: str | Path, gold: Sequence[Conversation]) -> list[Conversation]:
    """The file's predictions, on the turns of the gold conversations that they belong to.

    A SemEval-style file is read for its pairs alone: submissions often copy the gold
    `conversation`, labels and all. Conversations that the gold data lacks are ignored.
    """
    lookup = Lookup(gold, "gold data")
    predicted = []
    for number, record in enumerate(_records(Path(path)), 1):
        place = f"record {number}"
        try:
            id = record["conversation_ID"] if "conversation_ID" in record else record["id"]
            place = f"conversation {id!r}"
            if found := lookup.find(id, record.get("corpus", "")):
                read = _from_pairs if "conversation_ID" in record else _from_json
                predicted.append(read(record, found.without_labels()))
        except (M3hgError, ValueError) as error:
            raise M3hgError(f"{path}, {place}: {error}") from None
        except KeyError as error:
            raise M3hgError(f"{path}, {place}: {error} is missing. {_FORMS}") from None
        except (TypeError, AttributeError):
            raise M3hgError(f"{path}, {place}: this is not a prediction. {_FORMS}") from None
    try:
        match(gold, predicted)
    except M3hgError as error:
        raise M3hgError(f"{path}: {error}") from None
    return predicted


def _records(path: Path) -> list[Any]:
    try:
        records = json.loads(path.read_bytes())
    except OSError as error:
        raise M3hgError(f"{path}: {error.strerror}. {_FORMS}") from None
    except (ValueError, RecursionError) as error:
        raise M3hgError(f"{path} is not JSON ({error}). {_FORMS}") from None
    if not isinstance(records, list):
        raise M3hgError(f"{path} does not hold a list of conversations. {_FORMS}")
    return records


def _emotion(label: object) -> str:
    if (emotion := cells.emotion(label)) is None:
        raise M3hgError("a cause names no emotion. Add one, as in 3_joy.")
    return emotion


def _turn(name: object, turns: dict[str, Utterance]) -> Utterance:
    text = str(name).strip()
    found = turns.get(text) or turns.get(text.removeprefix("U"))  # the organisers allow "U3"
    if found is None:
        raise M3hgError(
            f"there is no turn {name!r} among its {len(turns)}, which count from 1. "
            "Correct the file, or name the gold data that it was made for."
        )
    return found


def _from_pairs(record: dict[str, Any], blank: Conversation) -> Conversation:
    turns = {str(semeval_id(u)): u for u in blank.utterances}
    triplets = []
    for pair in record[_PAIRS]:
        if not isinstance(pair, list) or len(pair) != 2 or "_" not in str(pair[0]):
            raise M3hgError(
                f'{pair!r} is not a pair. Write ["3_joy", "2"], or ["3_joy", "2_0_5"] for a span.'
            )
        turn, _, label = pair[0].rpartition("_")
        if (emotion := _emotion(label)) != NEUTRAL:
            cause, span = _cause(str(pair[1]), turns)
            triplets.append(Triplet(_turn(turn, turns).turn, cause.turn, emotion, span=span))
    predicted = replace(blank, triplets=triplets, causes_labelled=True)
    emotions = turn_emotions(predicted)
    predicted.utterances = [
        replace(u, emotion=emotions.get(u.turn, NEUTRAL)) for u in blank.utterances
    ]
    return predicted


def _cause(item: str, turns: dict[str, Utterance]) -> tuple[Utterance, Span | None]:
    """Read "2", "2_0_5" (tokens) or "2_some words" (as gold files have it)."""
    if item in turns or "_" not in item:
        return _turn(item, turns), None
    if numbers := re.fullmatch(r"(.+)_(\d{1,9})_(\d{1,9})", item):
        cause, first, stop = _turn(numbers[1], turns), int(numbers[2]), int(numbers[3])
        if not first <= stop <= (size := len(cause.text.split())):
            raise M3hgError(
                f"the span {item!r} is outside its turn's {size} tokens. "
                "Count whitespace tokens from 0, with the end excluded."
            )
    else:
        name, _, words = item.partition("_")
        cause = _turn(name, turns)
        if words.strip() not in cause.text:
            raise M3hgError(f"the words of {item!r} are not in that turn. Quote them exactly.")
        first, stop = gold_token_range(cause.text, Span(0, len(words), words))
    return cause, span_of_tokens(cause.text, first, stop)


def _from_json(record: dict[str, Any], blank: Conversation) -> Conversation:
    turns = {str(u.turn): u for u in blank.utterances}
    given = {_turn(entry["turn"], turns).turn: entry for entry in record["utterances"]}
    if len(given) != len(turns):
        raise M3hgError(
            f"it has {len(given)} turns and the gold data has {len(turns)}. "
            "Name the gold data that the predictions were made for."
        )
    utterances = [
        replace(
            u,
            emotion=cells.emotion(given[u.turn].get("emotion")),
            emotion_probability=_probability(given[u.turn].get("emotion_probability")),
        )
        for u in blank.utterances
    ]
    triplets = []
    for entry in record["triplets"]:
        cause = _turn(entry["cause_turn"], turns)
        triplets.append(
            Triplet(
                _turn(entry["emotion_turn"], turns).turn,
                cause.turn,
                _emotion(entry["emotion"]),
                _probability(entry.get("probability")),
                _span(entry["span"], cause) if entry.get("span") else None,
            )
        )
    return replace(blank, utterances=utterances, triplets=triplets, causes_labelled=True)


def _probability(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise M3hgError(f"{value} is not a probability. Give a number from 0 to 1.")
    return value


def _span(entry: dict[str, Any], cause: Utterance) -> Span:
    span = Span(entry["start"], entry["end"], entry["text"])
    inside = 0 <= span.start <= span.end <= len(cause.text)
    if not inside or cause.text[span.start : span.end] != span.text:
        raise M3hgError(
            f"characters {span.start} to {span.end} of turn {cause.turn} are not {span.text!r}. "
            "Name the gold data that the predictions were made for."
        )
    return span
