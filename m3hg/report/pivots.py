"""The two tables to pivot: a row for each turn, and a row for each cause."""

import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.errors import M3hgError
from m3hg.report import reasons
from m3hg.report.results import Results, own_columns
from m3hg.report.sheets import BYTE_ORDER_MARK, Cells, Workbook, csv_lines
from m3hg.report.text import cause_words, causes_by_turn

_TURN = ("conversation", "turn", "speaker", "text", "emotion")
_FIRST = {
    "turns": (*_TURN, "emotion_probability", "causes", "cause_probabilities", "cause_text"),
    "causes": (*_TURN, "cause_turn", "cause_speaker", "cause_text", "probability", "rank"),
}
_GOLD = ("gold_emotion", "gold_causes")
_LAST = ("certainty", "source_id", "start", "end", "arousal", "modalities", "corpus", "note")
_OURS = {*_FIRST["turns"], *_FIRST["causes"], *_GOLD, *_LAST}


class PivotTable:
    """`kind` is "turns" or "causes". A column that no input could fill is left out."""

    def __init__(self, kind: str, results: Results) -> None:
        self.kind = kind
        turns = list(results.turns())
        self.own = {n: f"{n} (input)" if n.lower() in _OURS else n for n in own_columns(turns)}
        needed = {
            "source_id": any(u.source_id is not None for u in turns),
            "start": any(u.start is not None for u in turns),
            "end": any(u.end is not None for u in turns),
            "arousal": any(u.clip or u.arousal is not None for u in turns),
            "corpus": results.several_corpora,
        }
        gold = _GOLD if kind == "turns" and any(results.golds) else ()
        chance = ("emotion_probability",) if kind == "causes" else ()
        last = (name for name in _LAST if needed.get(name, True))
        self.columns = [*_FIRST[kind], *gold, *self.own.values(), *chance, *last]

    def rows(self, answer: Conversation, gold: Conversation | None) -> Iterator[Cells]:
        about = {
            "conversation": answer.id,
            "corpus": answer.corpus,
            "modalities": "; ".join(answer.modality_names),
            "note": answer.problem and f"Not handled. {answer.problem}",
        }
        if answer.problem and (self.kind == "causes" or not answer.utterances):
            yield about | (self._own_cells(answer.utterances[0]) if answer.utterances else {})
            return
        causes, labelled = reasons.ranked_causes(answer), causes_by_turn(gold) if gold else {}
        for u in answer.utterances:
            own = causes.get(u.turn, [])
            if self.kind == "causes":
                for rank, triplet in enumerate(own, 1):
                    yield about | self._turn_cells(u) | _cause_cells(answer, triplet, rank)
                continue
            row = about | self._turn_cells(u) | _listed_causes(answer, own)
            if reasons.is_emotional(u) and not own:
                row["note"] = reasons.NO_CAUSE
            if gold:
                row["gold_emotion"] = gold.utterances[u.turn - 1].emotion
                row["gold_causes"] = _turn_list(labelled.get(u.turn, []))
            yield row

    def _own_cells(self, u: Utterance) -> dict[str, Any]:
        return {self.own[name]: value for name, value in (u.extra or {}).items()}

    def _turn_cells(self, u: Utterance) -> dict[str, Any]:
        certainty = "possible" if reasons.is_only_possible(u) else "likely"
        return self._own_cells(u) | {
            "turn": u.turn,
            "speaker": u.speaker,
            "text": u.text,
            "emotion": u.emotion,
            "emotion_probability": _rounded(u.emotion_probability),
            "certainty": certainty if reasons.is_emotional(u) else None,
            "source_id": u.source_number,
            "start": u.start,
            "end": u.end,
            "arousal": _rounded(u.arousal),
        }


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 3)


def _turn_list(triplets: Sequence[Triplet]) -> str:
    # A spreadsheet would make a number or a date of "2,3".
    return "; ".join(str(triplet.cause_turn) for triplet in triplets)


def _listed_causes(answer: Conversation, triplets: Sequence[Triplet]) -> dict[str, Any]:
    chances = (f"{t.probability:.3f}" for t in triplets if t.probability is not None)
    return {
        "causes": _turn_list(triplets),
        "cause_probabilities": "; ".join(chances),
        "cause_text": " | ".join(cause_words(answer, triplet) for triplet in triplets),
    }


def _cause_cells(answer: Conversation, triplet: Triplet, rank: int) -> dict[str, Any]:
    return {
        "emotion": triplet.emotion,
        "cause_turn": triplet.cause_turn,
        "cause_speaker": answer.utterances[triplet.cause_turn - 1].speaker,
        "cause_text": cause_words(answer, triplet),
        "probability": _rounded(triplet.probability),
        "rank": rank,
    }


def csv_pieces(results: Results, kind: str) -> Iterator[str]:
    table = PivotTable(kind, results)
    is_ascii = all(f"{c.id}{c.corpus}{c.problem}".isascii() for c in results.inputs) and all(
        f"{u.speaker}{u.text}{u.source_id}{u.extra}".isascii() for u in results.turns()
    )
    heading = ("" if is_ascii else BYTE_ORDER_MARK) + csv_lines([table.columns])
    for answer, gold in zip(results.answers, results.golds, strict=True):
        yield heading + csv_lines(map(row.get, table.columns) for row in table.rows(answer, gold))
        heading = ""  # it waits for the first answer, so that a model that fails prints nothing
    yield heading


def write_workbook(results: Results, file: IO[bytes]) -> None:
    """Both tables, a sheet each."""
    tables = {kind.title(): PivotTable(kind, results) for kind in _FIRST}
    book = Workbook({title: table.columns for title, table in tables.items()})
    for answer, gold in zip(results.answers, results.golds, strict=True):
        for title, table in tables.items():
            book.add(title, table.rows(answer, gold))
    book.save(file)


def to_dataframe(results: Results, kind: str) -> Any:
    """Text stays as it is, since no formula runs here."""
    if kind not in _FIRST:
        raise M3hgError(f"There is no table of {kind!r}. Choose 'turns' or 'causes'.")
    try:
        import pandas as pd
    except ImportError:
        raise M3hgError(f"This needs pandas. Run: {sys.executable} -m pip install pandas") from None
    table = PivotTable(kind, results)
    pairs = zip(results.answers, results.golds, strict=True)
    return pd.DataFrame([row for pair in pairs for row in table.rows(*pair)], columns=table.columns)
