"""Faults in the transcript: anyone flags a turn and proposes a correction, and the lead decides."""

from dataclasses import dataclass, replace

from pydantic import BaseModel, Field, FiniteFloat

from m3hg.annotate.clips import check_times
from m3hg.annotate.labels import SKIPPED, Label
from m3hg.annotate.project import Project
from m3hg.annotate.refusals import Conflict, Refusal
from m3hg.annotate.rewording import reword
from m3hg.conversation import Utterance


class Proposal(BaseModel, extra="forbid", str_strip_whitespace=True):
    """What should change. None leaves a field as it is. Times are seconds of the media file."""

    text: str | None = None
    speaker: str | None = None
    start: FiniteFloat | None = Field(default=None, ge=0)
    end: FiniteFloat | None = Field(default=None, ge=0)
    note: str = ""

    def applied_to(self, utterance: Utterance) -> Utterance:
        """The corrected turn. A correction that would break it is refused."""
        if self.text == "":
            raise Refusal(
                "A turn needs text. If nothing is said, skip the turn.",
                "语句不能为空。如果没有人说话，请跳过该句。",
            )
        turn = replace(utterance, **self.model_dump(include={"text", "speaker"}, exclude_none=True))
        if turn.clip and (times := self.model_dump(include={"start", "end"}, exclude_none=True)):
            old, turn.clip = turn.clip, replace(turn.clip, **times)
            turn.clip = replace(turn.clip, start=turn.clip.start or 0.0)
            check_times(turn.clip)
            if turn.start is not None:  # the transcript's own clock may be offset from the file's
                offset = turn.start - (old.start or 0.0)
                turn.start = offset + (turn.clip.start or 0.0)
                turn.end = turn.clip.end and offset + turn.clip.end
        return turn


@dataclass(frozen=True)
class Flag:
    """One person's latest word on one turn."""

    number: int
    conversation: int
    turn: int
    person: str
    proposal: Proposal
    state: str


def raise_flag(project: Project, number: int, turn: int, name: str, proposal: Proposal) -> None:
    """Put a turn before the lead, in place of this person's earlier flag on it."""
    proposal.applied_to(project.conversation(number).utterances[turn - 1])
    body = proposal.model_dump_json()
    project.insert("flags", conversation=number, turn=turn, person=name, body=body)


def open_flags(project: Project) -> list[Flag]:
    """The flags that wait for the lead, with those on one turn together."""
    return _flags(project, "state = 'open'")


def own_flags(project: Project, number: int, name: str) -> dict[int, Flag]:
    """Someone's flags in a conversation, by turn."""
    return {f.turn: f for f in _flags(project, "conversation = ? AND person = ?", number, name)}


def settle(project: Project, number: int, correction: Proposal | None) -> None:
    """Accept a flag with `correction`, which the lead may have edited, or decline it with None."""
    flag = _still_open(project, number)
    if correction:  # tried first, as reading the recording must not hold up others' saves
        correction.applied_to(project.conversation(flag.conversation).utterances[flag.turn - 1])
    with project.transaction():
        _still_open(project, number)
        state = "accepted" if correction else "declined"
        project.sql("UPDATE flags SET state = ? WHERE number = ?", state, number)
        if correction:
            _correct(project, flag.conversation, flag.turn, correction)


def _correct(project: Project, number: int, turn: int, correction: Proposal) -> None:
    old = project.conversation(number).utterances[turn - 1]
    new = correction.applied_to(old)
    if new == old:
        return
    project.change_turn(number, new)
    if new.text != old.text:
        reword(project, number, turn, old.text, new.text)
    for flag in _flags(project, "conversation = ? AND turn = ? AND state = 'open'", number, turn):
        wanted = flag.proposal.model_dump(exclude={"note"}, exclude_none=True)
        if wanted and wanted.items() <= correction.model_dump().items():
            project.sql("UPDATE flags SET state = 'accepted' WHERE number = ?", flag.number)
    if number in project.numbers():
        _return_to_skippers(project, number, turn)


def _return_to_skippers(project: Project, number: int, turn: int) -> None:
    for name in (*project.panel(number), project.adjudicator()):
        if project.labels(number, name).get(turn, Label()).emotion == SKIPPED:
            project.sql(
                "UPDATE labels SET body = '{}', revision = revision + 1 "
                "WHERE conversation = ? AND person = ? AND turn = ?",
                *(number, name, turn),
            )
            project.set_finished(number, name, False, project.note(number, name) or "")


def _still_open(project: Project, number: int) -> Flag:
    if flags := _flags(project, "number = ? AND state = 'open'", number):
        return flags[0]
    raise Conflict(
        "This flag has been changed or settled meanwhile. Reload the page.",
        "这条反馈已被修改或处理，请刷新页面。",
    )


def _flags(project: Project, condition: str, *values: object) -> list[Flag]:
    rows = project.sql(
        "SELECT number, conversation, turn, person, body, state FROM flags "
        f"WHERE {condition} ORDER BY conversation, turn, number",
        *values,
    )
    return [
        Flag(number, conversation, turn, person, Proposal.model_validate_json(body), state)
        for number, conversation, turn, person, body, state in rows
    ]
