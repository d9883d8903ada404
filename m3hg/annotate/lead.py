"""What the lead's page shows: each person's progress, the open flags and the agreement."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from m3hg.annotate.agreement import Kappa, Scores, measure_agreement
from m3hg.annotate.clips import clip_view
from m3hg.annotate.flags import Flag, open_flags
from m3hg.annotate.project import Project, source_of
from m3hg.annotate.qualifying import standing_of
from m3hg.annotate.team import available

Json = dict[str, Any]


def overview(project: Project) -> Json:
    """The team, the flags, and the names that the page's forms offer."""
    conversations = {number: project.conversation(number) for number in project.numbers()}
    lengths = {number: len(c.utterances) for number, c in conversations.items()}
    return {
        "team": [_member(project, name, lengths) for name in project.annotators()],
        "available": available(project),
        "flags": [_flag_view(project, flag) for flag in open_flags(project)],
        "sources": list(dict.fromkeys(map(source_of, conversations.values()))),
        "items": project.settings.voted_names,
        "size": len(conversations),
        "labelled": sum(all(project.panel(number).values()) for number in conversations),
    }


def agreement_view(project: Project, item: str) -> Json:
    """Agreement on one item. Lists keep their order, as JavaScript's objects do not."""
    measured = measure_agreement(project, item)
    cohen = measured.overall.cohen
    return {
        "fleiss": _kappa_view(measured.overall.fleiss),
        "names": list(cohen),
        "cohen": [[row.get(o) and _kappa_view(row[o]) for o in cohen] for row in cohen.values()],
        "sources": [_source_view(name, scores) for name, scores in measured.sources.items()],
        "assisted": measured.assisted_labels,
    }


def _member(project: Project, name: str, lengths: dict[int, int]) -> Json:
    rows = project.sql(
        "SELECT number, finished, note IS NOT NULL FROM assignments "
        "JOIN conversations ON conversation = number WHERE person = ? AND NOT qualifying",
        name,
    )
    counts: Counter[str] = Counter()
    for number, finished, sent_back in rows:
        length = lengths.get(number, 0)  # none for one that is being added just now
        labels = [] if finished else project.labels(number, name).values()
        done = length if finished else sum(label.emotion is not None for label in labels)
        counts.update(finished=finished, sent_back=sent_back, done=done, total=length)
    standing = standing_of(project, name)
    figures = {key: counts[key] for key in ("finished", "sent_back", "done", "total")}
    return {
        "name": name,
        "assigned": len(rows),
        "standing": standing and asdict(standing),
    } | figures


def _flag_view(project: Project, flag: Flag) -> Json:
    conversation = project.conversation(flag.conversation)
    u = conversation.utterances[flag.turn - 1]
    now = {"speaker": u.speaker, "text": u.text, "clip": clip_view(u.clip)}
    return vars(flag) | {"id": str(conversation.id), "now": now}


def _source_view(name: str, scores: Scores) -> Json:
    return {"name": name, "fleiss": _kappa_view(scores.fleiss), "pair": scores.weakest_pair}


def _kappa_view(kappa: Kappa) -> Json:
    return {"text": str(kappa), "turns": kappa.turns, "weak": kappa.weak, "colour": kappa.colour}
