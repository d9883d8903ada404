"""The labelling that one person may see and do. The server adds only HTTP."""

from dataclasses import asdict
from typing import Any

from m3hg.annotate.clips import clip_view
from m3hg.annotate.flags import Proposal, own_flags, raise_flag
from m3hg.annotate.labels import Label
from m3hg.annotate.outcomes import Outcome, outcome_of
from m3hg.annotate.project import Person, Project
from m3hg.annotate.qualifying import standing_of
from m3hg.annotate.refusals import Conflict, NotYours, Refusal
from m3hg.annotate.rewording import edition_of, up_to_date
from m3hg.annotate.settings import EMOTION_KEYS
from m3hg.annotate.suggestions import seen_turns, show_suggestions
from m3hg.conversation import Clip
from m3hg.utils.files import digest

Json = dict[str, Any]

REACH = 30  # seconds around a turn in which an annotator may listen for its right times


class Desk:
    """One person's view of a project, for the length of one request."""

    def __init__(self, project: Project, person: Person) -> None:
        self.project, self.name, self.adjudicates = project, person.name, person.adjudicates
        self.standing = None if person.adjudicates else standing_of(project, person.name)
        self.qualifying = self.standing is not None and self.standing.state != "passed"

    def home(self) -> Json:
        """This person's conversations and progress. For the adjudicator, that is the queue."""
        cards = [self._card(number) for number in self._numbers()]
        return {
            "project": self.project.folder.name,
            "name": self.name,
            "adjudicates": self.adjudicates,
            "standing": self.standing and asdict(self.standing),
            "conversations": [card for card in cards if card["total"]],
        }

    def conversation(self, number: int) -> Json:
        """A conversation with this person's own labels and flags, and what is offered to them."""
        project = self.project
        with project.transaction():
            self._check_access(number)
            hidden = self.adjudicates or self.qualifying
            suggestions = {} if hidden else show_suggestions(project, number, self.name)
            seen, saved = seen_turns(project, number, self.name), self._saved(number)
            flags, outcome = own_flags(project, number, self.name), self._outcome(number)
            turns = []
            for u in project.conversation(number).utterances:
                turn: Json = {"speaker": u.speaker, "text": u.text, "clip": clip_view(u.clip)}
                turn |= {"label": Label(), "revision": 0} | saved.get(u.turn, {})
                turn |= {"suggestion": suggestions.get(u.turn), "seen": u.turn in seen}
                turn["flag"] = flags.get(u.turn)
                if outcome:
                    turn |= vars(outcome.verdicts[u.turn])
                    turn["votes"] = [(name, cast[u.turn]) for name, cast in outcome.votes.items()]
                turns.append(turn)
            return self._card(number) | {
                "owner": digest(project.option("id"), self.name),
                "edition": edition_of(project, number),
                "turns": turns,
                "settings": project.settings.model_dump() | {"emotion_keys": EMOTION_KEYS},
            }

    def clip(
        self, number: int, turn: int, start: float | None = None, end: float | None = None
    ) -> Clip:
        """A turn's media, or other seconds of the same file. No request ever names a path."""
        self._check_access(number, turn, to_listen=True)
        if not (own := self.project.conversation(number).utterances[turn - 1].clip):
            raise NotYours
        clip = Clip(
            own.path, own.start if start is None else start, own.end if end is None else end
        )
        early, late = (own.start or 0) - (clip.start or 0), own.end and (clip.end or 0) - own.end
        if max(early, late or 0) > REACH and not self.adjudicates:
            raise Refusal(
                f"You can listen up to {REACH} s from the turn. You can still propose these times.",
                f"只能试听该句前后 {REACH} 秒内的内容，但仍可提交这些时间。",
            )
        return clip

    def save(
        self, number: int, turn: int, label: Label, revision: int, edition: int | None = None
    ) -> int:
        """Put `label` in place of the given revision, durably, and return the new revision."""
        project = self.project
        with project.transaction():
            self._check_access(number, turn)
            if edition is not None:
                label = up_to_date(project, number, label, edition)
            saved = self._saved(number, turn).get(turn, {"label": Label(), "revision": 0})
            if saved["revision"] and label == saved["label"]:  # sent again: our answer was lost
                return saved["revision"]
            outcome = self._outcome(number)
            if self._is_finished(number, outcome):
                raise Conflict(
                    "The conversation was finished in another tab.", "对话已在另一个标签页中完成。"
                )
            if revision != saved["revision"]:
                raise Conflict(
                    "It was changed elsewhere first; that version is shown.",
                    "已先在别处修改，现显示该版本。",
                )
            texts = [utterance.text for utterance in project.conversation(number).utterances]
            votes = [cast[turn] for cast in outcome.votes.values()] if outcome else []
            label.check(texts, project.settings, [saved["label"], *votes])
            project.insert(
                "labels",
                conversation=number,
                person=self.name,
                turn=turn,
                body=label.model_dump_json(),
                revision=revision + 1,
                assisted=turn in seen_turns(project, number, self.name),
            )
            if outcome:  # a vote may have split since the adjudicator finished
                self.reopen(number)
        return revision + 1

    def flag(self, number: int, turn: int, proposal: Proposal) -> None:
        """Tell the lead that something is wrong with a turn."""
        self._check_access(number, turn)
        raise_flag(self.project, number, turn, self.name, proposal)

    def finish(self, number: int, note: str | None = None) -> int | None:
        """Hand a conversation in, having read `note`, so that it counts. Return the next to do."""
        with self.project.transaction():
            self._check_access(number)
            if self.project.note(number, self.name) not in (None, note):
                raise Conflict(
                    "Not finished: read the new note above the conversation first.",
                    "尚未完成：请先阅读对话上方的新留言。",
                )
            for turn, items in self._missing(number, self._outcome(number)).items():
                if items:
                    raise Conflict(
                        f"Turn {turn} still needs: {', '.join(items)}.",
                        f"第 {turn} 句还缺少：{'、'.join(items)}。",
                        turn=turn,
                        items=items,
                    )
            self.project.set_finished(number, self.name, True, None)
        numbers = sorted(self._numbers(), key=lambda other: other <= number)
        cards = map(self._card, numbers)
        return next((c["number"] for c in cards if c["total"] and not c["finished"]), None)

    def reopen(self, number: int) -> None:
        """Take a conversation back to change it. Until it is finished again, it does not count."""
        with self.project.transaction():
            self._check_access(number)
            if self.project.has_finished(number, self.name):
                self.project.set_finished(number, self.name, False, None)

    def _numbers(self) -> list[int]:
        if self.standing and self.standing.state == "failed":
            return []
        return self.project.assigned(self.name, qualifying=self.qualifying)

    def _check_access(self, number: int, turn: int = 1, *, to_listen: bool = False) -> None:
        project = self.project
        if self.adjudicates and to_listen:  # to judge a flag, at any stage
            allowed = number in project.column("SELECT number FROM conversations")
        else:
            allowed = number in self._numbers()
            allowed = allowed and (not self.adjudicates or all(project.panel(number).values()))
        if not allowed or not 1 <= turn <= len(project.conversation(number).utterances):
            raise NotYours

    def _outcome(self, number: int) -> Outcome | None:
        return outcome_of(self.project, number) if self.adjudicates else None

    def _is_finished(self, number: int, outcome: Outcome | None) -> bool:
        return outcome.adjudicated if outcome else self.project.has_finished(number, self.name)

    def _card(self, number: int) -> Json:
        conversation, outcome = self.project.conversation(number), self._outcome(number)
        missing = self._missing(number, outcome)
        return {
            "number": number,
            "id": str(conversation.id),
            "opening": "".join(u.text[:120] for u in conversation.utterances[:1]),
            "done": sum(not items for items in missing.values()),
            "total": len(missing),
            "finished": self._is_finished(number, outcome),
            "note": self.project.note(number, self.name),
        }

    def _missing(self, number: int, outcome: Outcome | None) -> dict[int, list[str]]:
        """What each turn that is this person's to label still needs."""
        settings, count = self.project.settings, len(self.project.conversation(number).utterances)
        turns = outcome.split_turns if outcome else range(1, count + 1)
        if self._is_finished(number, outcome):  # even if an item was added since
            return {turn: [] for turn in turns}
        if outcome:
            return {turn: outcome.verdicts[turn].pending for turn in turns}
        labels = self.project.labels(number, self.name)
        return {t: labels[t].missing(settings) if t in labels else ["emotion"] for t in turns}

    def _saved(self, number: int, turn: int | None = None) -> dict[int, Json]:
        """The stored label of one turn, or of all."""
        rows = self.project.sql(
            "SELECT turn, body, revision, assisted FROM labels "
            "WHERE conversation = ? AND person = ? AND turn = COALESCE(?, turn)",
            *(number, self.name, turn),
        )
        return {
            turn: {"label": Label.model_validate_json(body), "revision": revision, "assisted": mark}
            for turn, body, revision, mark in rows
        }
