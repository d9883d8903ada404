"""Writing the decided labels as a corpus, and reporting what is not decided."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from m3hg.annotate.project import Project, relative_path
from m3hg.annotate.voting import Outcome, outcome_of
from m3hg.conversation import SPLITS, Conversation, Span, Triplet, Utterance
from m3hg.datasets.corpora.pairs import PAIRS
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import write_text

CORPUS_FILES = ("transcript.json", "mecad.json", "semeval.json")
REPORT = "unresolved.json"
MECAD_EMOTIONS = {"joy": "Happy", "sadness": "Sad"}

Json = dict[str, Any]


@dataclass
class _Decided:
    """A conversation with its final labels, and for each turn the further items in MECAD's way."""

    conversation: Conversation
    items: dict[int, Json]


def export_project(project: Project, out: str | Path, monitor: Monitor = SILENT) -> list[Path]:
    """Write the corpus in three formats and the report of what is left out. Return the files.

    A conversation goes out whole or not at all: an undecided turn would train as neutral.
    """
    out = Path(out)
    files = [out / name for name in CORPUS_FILES]
    if not (out / REPORT).exists() and (taken := [file for file in files if file.exists()]):
        raise M3hgError(f"{taken[0]} is not from an earlier export. Choose another --out.")

    decided, unresolved = [], []
    with project.transaction(writes=False):
        for number in project.numbers():
            outcome = outcome_of(project, number)
            if outcome.resolved:
                decided.append(_decide(project, number, outcome))
            else:
                unresolved.append(_unresolved(project.conversation(number), outcome))

    _write(out / REPORT, unresolved)
    waiting = sum(bool(record["waiting_for"]) for record in unresolved)
    reasons = (
        f"{waiting:,} wait for annotators and {len(unresolved) - waiting:,} for the adjudicator. "
        f"{out / REPORT} lists them."
    )
    if not decided:
        raise M3hgError(f"No conversation is decided yet, so none is exported: {reasons}")
    for file, layout in zip(files, (_transcript, _mecad, _semeval), strict=True):
        _write(file, layout(decided, out.resolve()))

    monitor.notice(
        f"Exported {len(decided):,} of {len(decided) + len(unresolved):,} conversations."
    )
    if unresolved:
        monitor.notice(f"The rest are left out: {reasons}")
    return [*files, out / REPORT]


def _decide(project: Project, number: int, outcome: Outcome) -> _Decided:
    source = project.conversation(number)
    assisted = set(project.assisted_turns(number))
    ratings = [item.name for item in project.settings.items if item.kind == "rating"]
    decided = _Decided(replace(source, utterances=[], triplets=[], causes_labelled=True), {})
    for utterance in source.utterances:
        turn, verdict = utterance.turn, outcome.verdicts[utterance.turn]
        label = verdict.label
        decided.conversation.utterances.append(replace(utterance, emotion=label.emotion))
        for cause, words in sorted(label.causes.items()):
            span = Span(*words, source.utterances[cause - 1].text[slice(*words)]) if words else None
            decided.conversation.triplets.append(
                Triplet(turn, cause, str(label.emotion), span=span)
            )

        voters = {name: labels[turn] for name, labels in outcome.votes.items()}
        if verdict.adjudicated:
            voters[project.adjudicator()] = label
        items: Json = dict(label.answers)
        for name in ratings:
            if any(name in vote.answers for vote in voters.values()):
                items[name] = [vote.answers.get(name) for vote in voters.values()]
        flags = {"adjudicated": verdict.adjudicated, "model_assisted": turn in assisted}
        items |= {"annotator_name": list(voters)} | {flag: True for flag in flags if flags[flag]}
        decided.items[turn] = items
    return decided


def _unresolved(conversation: Conversation, outcome: Outcome) -> Json:
    split = [
        {"turn": turn, "no_majority_on": verdict.split}
        for turn, verdict in outcome.verdicts.items()
        if not verdict.resolved
    ]
    return {"id": conversation.id, "waiting_for": outcome.waiting_for, "split_turns": split}


def _transcript(decided: list[_Decided], out: Path) -> list[Json]:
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


def _mecad(decided: list[_Decided], out: Path) -> Json:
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


def _semeval(decided: list[_Decided], _: Path) -> list[Json]:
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


def _write(path: Path, document: object) -> None:
    try:
        write_text(path, json.dumps(document, ensure_ascii=False, indent=1) + "\n")
    except OSError as error:
        raise M3hgError(f"Cannot write {path} ({error.strerror}). Choose another --out.") from error
