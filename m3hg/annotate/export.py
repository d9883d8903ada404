"""Writing the decided labels as a corpus, and reporting what is not decided."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from m3hg.annotate.flags import open_flags
from m3hg.annotate.labels import SKIPPED
from m3hg.annotate.layouts import LAYOUTS, Decided, Json
from m3hg.annotate.outcomes import Outcome, outcome_of
from m3hg.annotate.project import Project
from m3hg.annotate.refusals import Refusal
from m3hg.conversation import Conversation, Span, Triplet
from m3hg.utils.outputs import Output

REPORT = "unresolved.json"


@dataclass(frozen=True)
class Export:
    """The files written, and what is in them and what is not."""

    files: list[Path]
    exported: int
    for_annotators: int
    for_adjudicator: int
    skipped_turns: int
    open_flags: int


def export_project(project: Project, out: str | Path, *, overwrite: bool = False) -> Export:
    """Write the corpus in three formats, and the report of what is left out.

    A conversation goes out whole or not at all: an undecided turn would train as neutral.
    With nothing decided, an earlier export's corpus is removed, as its labels no longer stand.
    """
    out = Path(out)
    template = project.output(out, overwrite)
    *corpus, report = (replace(template, path=out / name) for name in (*LAYOUTS, REPORT))
    for output in (*corpus, report):
        output.check()

    decided, unresolved, skipped = [], [], 0
    with project.transaction(writes=False):
        for number in project.numbers():
            outcome = outcome_of(project, number)
            if not outcome.resolved:
                unresolved.append(_unresolved(project.conversation(number), outcome))
                continue
            one = _decide(project, number, outcome)
            skipped += len(outcome.verdicts) - len(one.items)
            decided += [one] if one.items else []

    _write(report, unresolved)
    for output, layout in zip(corpus, LAYOUTS.values(), strict=True):
        if decided:
            _write(output, layout(decided, out.resolve()))
        else:
            output.path.unlink(missing_ok=True)
    waiting = sum(bool(record["waiting_for"]) for record in unresolved)
    split = len(unresolved) - waiting
    if not decided:
        raise Refusal(
            f"No conversation is decided yet, so none is exported: {waiting:,} wait for "
            f"annotators and {split:,} for the adjudicator. {REPORT} lists them.",
            f"还没有已确定的对话，因此没有导出：{waiting} 段等待标注员，{split} 段等待裁定。",
        )
    files = [output.path for output in (*corpus, report)]
    return Export(files, len(decided), waiting, split, skipped, len(open_flags(project)))


def _decide(project: Project, number: int, outcome: Outcome) -> Decided:
    """Turns that the adjudicator skipped are left out, and the rest are numbered afresh."""
    source, assisted = project.conversation(number), set(project.assisted_turns(number))
    kept = [turn for turn, verdict in outcome.verdicts.items() if verdict.label.emotion != SKIPPED]
    renumbered = {turn: new for new, turn in enumerate(kept, 1)}
    conversation = replace(source, utterances=[], triplets=[], causes_labelled=True)
    decided = Decided(conversation, {})
    for turn, new in renumbered.items():
        label, utterance = outcome.verdicts[turn].label, source.utterances[turn - 1]
        conversation.utterances.append(replace(utterance, turn=new, emotion=label.emotion))
        for cause in sorted(label.causes.keys() & renumbered.keys()):
            words, text = label.causes[cause], source.utterances[cause - 1].text
            span = Span(*words, text[slice(*words)]) if words else None
            conversation.triplets.append(
                Triplet(new, renumbered[cause], str(label.emotion), span=span)
            )
        decided.items[new] = _items(project, outcome, turn, turn in assisted)
    return decided


def _items(project: Project, outcome: Outcome, turn: int, assisted: bool) -> Json:
    verdict = outcome.verdicts[turn]
    voters = {name: labels[turn] for name, labels in outcome.votes.items()}
    if verdict.split:
        voters[project.adjudicator()] = verdict.label
    items: Json = dict(verdict.label.answers)
    for name in (item.name for item in project.settings.items if item.kind == "rating"):
        if any(name in vote.answers for vote in voters.values()):
            items[name] = [vote.answers.get(name) for vote in voters.values()]
    marks = {"adjudicated": verdict.split, "model_assisted": assisted}
    return items | {"annotator_name": list(voters)} | {mark: True for mark in marks if marks[mark]}


def _unresolved(conversation: Conversation, outcome: Outcome) -> Json:
    verdicts = outcome.verdicts
    pending = {turn: verdicts[turn].pending for turn in verdicts if verdicts[turn].pending}
    unfinished = {turn: verdicts[turn].split for turn in outcome.split_turns}
    split = [
        {"turn": turn, "no_majority_on": list(dict.fromkeys(i.partition(":")[0] for i in items))}
        for turn, items in (pending or unfinished).items()
    ]
    return {"id": conversation.id, "waiting_for": outcome.waiting_for, "split_turns": split}


def _write(output: Output, document: object) -> None:
    output.write(json.dumps(document, ensure_ascii=False, indent=1) + "\n")
