"""Reading a prediction file, from this package or another system, against its gold data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from m3hg.conversation import NEUTRAL, Conversation, Span
from m3hg.datasets.corpora.pairs import PAIRS, read_pairs
from m3hg.datasets.reading import existing, plain_errors
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.quotes import EDGE, locate
from m3hg.datasets.transcripts.results import read_triplets
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.tables import find_layout
from m3hg.datasets.transcripts.text_files import read_document, read_text
from m3hg.errors import M3hgError
from m3hg.metrics.matching import Lookup, match, turn_emotions

CSV_COLUMNS = ("conversation", "turn", "emotion", "causes")
GUARD = re.compile(r"^'(?=[-=+@])")  # which keeps a spreadsheet from taking an id for a formula


def prediction_files(paths: Sequence[str | Path]) -> dict[str, list[Path]]:
    """The files of each system, by its name. NAME.seed0.json and NAME.seed1.json are two runs.

    A folder stands for the JSON and CSV files in it, unless it is a model's.
    """
    files: list[Path] = []
    for path in map(Path, paths):
        inside = [f for f in sorted(path.glob("[!.]*")) if f.suffix.lower() in (".json", ".csv")]
        if path.is_dir() and not inside:
            raise M3hgError(f"{path}: it holds no JSON or CSV file. Name files of predictions.")
        files += inside if inside and path / "config.json" not in inside else [path]
    systems: dict[Path, list[Path]] = {}
    for file in dict.fromkeys(files):
        system = file.with_name(re.sub(r"\.seed\d+$", "", file.stem) + file.suffix)
        systems.setdefault(system, []).append(file)
    stems = Counter(system.stem for system in systems)
    return {s.stem if stems[s.stem] == 1 else str(s): runs for s, runs in systems.items()}


def read_predictions(path: str | Path, gold: Sequence[Conversation]) -> list[Conversation]:
    """The file's predictions, on the turns of the gold conversations that they belong to.

    A SemEval-style file is read for its pairs alone: submissions often copy the gold
    `conversation`, labels and all. Conversations that the gold data lacks are ignored.
    """
    with plain_errors():
        file = existing(path)
        document = (_csv_records if file.suffix.lower() == ".csv" else read_document)(file)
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


def _csv_records(path: Path) -> list[dict[str, Any]]:
    """The emotions and causes in a file from `predict --format csv`, laid out as in its JSON."""
    text = read_text(path)
    reader = csv.DictReader(
        io.StringIO(text), delimiter=find_layout(text)[0], skipinitialspace=True
    )
    records: dict[tuple[str, str], dict[str, Any]] = {}
    try:
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
        if lacking := [name for name in CSV_COLUMNS if name not in reader.fieldnames]:
            raise M3hgError(
                f"{path}: its first line names no `{lacking[0]}` column. Give a header, then a row "
                "for each turn, as `m3hg predict --format csv` does."
            )
        rows = [Row(f"{path}, line {reader.line_num}", values) for values in reader]
    except csv.Error as error:
        raise M3hgError(f"{path}, line {reader.line_num}: {error}. Save it again.") from None
    for row in (row for row in rows if row.text("turn").strip()):
        corpus, id_ = (GUARD.sub("", row.text(name)) for name in ("corpus", "conversation"))
        empty = {"id": id_, "corpus": corpus, "utterances": [], "triplets": []}
        record = records.setdefault((corpus, id_), empty)
        turn, emotion = row.text("turn"), row.parse("emotion", cells.emotion)
        record["utterances"].append({"turn": turn, "emotion": emotion})
        record["triplets"] += [
            {"emotion_turn": turn, "cause_turn": cause, "emotion": emotion}
            for cause in row.parse("causes", cells.causes)
        ]
    return list(records.values())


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
