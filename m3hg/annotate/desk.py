"""All that one person may see and do. The server adds only HTTP."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from m3hg.annotate.labels import Label
from m3hg.annotate.project import GUIDELINES, Person, Project
from m3hg.annotate.qualifying import round_numbers, standing_of
from m3hg.annotate.settings import EMOTION_KEYS
from m3hg.annotate.suggestions import shown_suggestions
from m3hg.annotate.voting import outcome_of
from m3hg.conversation import Clip
from m3hg.datasets.media.files import is_media
from m3hg.errors import M3hgError
from m3hg.utils.files import digest, write_text

Json = dict[str, Any]


class NotYours(M3hgError):
    """The thing asked for does not exist, or is not this person's. They are not told which."""

    def __init__(self) -> None:
        super().__init__("This is not part of your work.")


class Conflict(M3hgError):
    """The page is behind what is saved. `details` let it catch up."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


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
            "team": self._team() if self.adjudicates else [],
        }

    def conversation(self, number: int) -> Json:
        """A conversation with this person's own labels, and what is offered to them."""
        self._check_access(number)
        conversation, settings = self.project.conversation(number), self.project.settings
        outcome = outcome_of(self.project, number) if self.adjudicates else None
        suggestions = self._suggestions(number)
        saved = self._saved(number)
        turns = []
        for u in conversation.utterances:
            revision, label = saved.get(u.turn, (0, Label()))
            turn = {"speaker": u.speaker, "text": u.text, "label": label, "revision": revision}
            turn |= {"clip": _clip_view(u.clip), "suggestion": suggestions.get(u.turn)}
            if outcome and outcome.verdicts:
                verdict = outcome.verdicts[u.turn]
                turn["votes"] = [(name, labels[u.turn]) for name, labels in outcome.votes.items()]
                turn["split"] = verdict.split
                if not verdict.split:
                    turn |= {"label": verdict.label, "locked": True}
                elif not revision:  # start from what the majority did agree on
                    turn["label"] = verdict.label
            turns.append(turn)
        return self._card(number) | {
            "turns": turns,
            "settings": settings.model_dump() | {"emotion_keys": EMOTION_KEYS},
        }

    def media(self, number: int, turn: int) -> Path:
        """A turn's media file. No request ever names a path."""
        self._check_access(number, turn)
        clip = self.project.conversation(number).utterances[turn - 1].clip
        # A transcript can name any file as a clip, or a link to one.
        if not (clip and Path(clip.path).is_file() and is_media(Path(clip.path).resolve())):
            raise NotYours
        return Path(clip.path)

    def save(self, number: int, turn: int, label: Label, revision: int) -> int:
        """Put `label` in place of the given revision, durably, and return the new revision."""
        project = self.project
        with project.transaction():
            self._check_access(number, turn)
            current, saved = self._saved(number, turn).get(turn, (0, Label()))
            if current and label == saved:  # sent again because our answer was lost
                return current
            if revision != current:
                raise Conflict("This turn was changed in another tab.", turn=turn)
            texts = [utterance.text for utterance in project.conversation(number).utterances]
            label.check(texts, project.settings, saved)
            assisted = turn in self._suggestions(number)
            project.sql(
                "INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = "
                "excluded.body, revision = excluded.revision, assisted = assisted OR ?",
                *(number, self.name, turn, label.model_dump_json(), current + 1),
                *(assisted, assisted),
            )
            self._set_finished(number, False)
        return current + 1

    def finish(self, number: int) -> int | None:
        """Hand a conversation in, so that its labels count. Return the next one to do."""
        with self.project.transaction():
            self._check_access(number)
            to_label = self._turns_to_label(number)
            if missing := sorted(set(to_label) - self._complete_turns(number)):
                raise Conflict(f"Turn {missing[0]} is not fully labelled.", turn=missing[0])
            self._set_finished(number, True)
        numbers = sorted(self._numbers(), key=lambda other: other <= number)
        cards = map(self._card, numbers)
        return next((c["number"] for c in cards if c["total"] and not c["finished"]), None)

    def guidelines(self) -> Json:
        """The guidelines, as Markdown and as HTML in which any markup of theirs is only text."""
        path = self.project.folder / GUIDELINES
        text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
        html = MarkdownIt("js-default").render(text)
        return {"text": text, "html": html, "version": digest(text), "editable": self.adjudicates}

    def save_guidelines(self, text: str, version: str) -> Json:
        """Replace the given version of the guidelines. Only the adjudicator may."""
        if not self.adjudicates:
            raise NotYours
        with self.project.transaction():
            if self.guidelines()["version"] not in (version, digest(text)):
                raise Conflict("The guidelines were changed elsewhere.")
            write_text(self.project.folder / GUIDELINES, text)
        return self.guidelines()

    def _numbers(self) -> list[int]:
        if self.standing and self.qualifying:
            return round_numbers(self.project) if self.standing.state == "open" else []
        return self.project.column(
            "SELECT number FROM conversations JOIN assignments ON conversation = number "
            "WHERE person = ? AND NOT qualifying ORDER BY number",
            self.name,
        )

    def _check_access(self, number: int, turn: int = 1) -> None:
        if (
            number not in self._numbers()
            or not 1 <= turn <= len(self.project.conversation(number).utterances)
            or (self.adjudicates and not all(self.project.panel(number).values()))
        ):
            raise NotYours

    def _card(self, number: int) -> Json:
        conversation = self.project.conversation(number)
        [(finished, note)] = self.project.sql(
            "SELECT finished, note FROM assignments WHERE conversation = ? AND person = ?",
            *(number, self.name),
        )
        to_label = self._turns_to_label(number)
        done = len(self._complete_turns(number).intersection(to_label))
        return {
            "number": number,
            "id": str(conversation.id),
            "opening": "".join(u.text[:120] for u in conversation.utterances[:1]),
            "done": done,
            "total": len(to_label),
            # New votes can split a turn after the adjudicator has finished.
            "finished": bool(finished) and (done == len(to_label) or not self.adjudicates),
            "note": note,
        }

    def _team(self) -> list[Json]:
        rows = self.project.sql(
            "SELECT person, SUM(finished), COUNT(*) FROM assignments JOIN conversations "
            "ON conversation = number WHERE NOT qualifying AND person != ? GROUP BY person",
            self.name,
        )
        return [{"name": name, "done": done, "total": total} for name, done, total in rows]

    def _turns_to_label(self, number: int) -> list[int]:
        if self.adjudicates:
            return outcome_of(self.project, number).split_turns
        return [utterance.turn for utterance in self.project.conversation(number).utterances]

    def _complete_turns(self, number: int) -> set[int]:
        labels = self.project.labels(number, self.name)
        return {turn for turn, label in labels.items() if label.is_complete(self.project.settings)}

    def _suggestions(self, number: int) -> dict[int, Label]:
        hidden = self.adjudicates or self.qualifying
        return {} if hidden else shown_suggestions(self.project, number)

    def _saved(self, number: int, turn: int | None = None) -> dict[int, tuple[int, Label]]:
        """Revision and label of one turn, or of all."""
        rows = self.project.sql(
            "SELECT turn, revision, body FROM labels "
            "WHERE conversation = ? AND person = ? AND turn = COALESCE(?, turn)",
            *(number, self.name, turn),
        )
        return {turn: (revision, Label.model_validate_json(body)) for turn, revision, body in rows}

    def _set_finished(self, number: int, finished: bool) -> None:
        self.project.sql(
            "UPDATE assignments SET finished = ?, note = IIF(?, NULL, note) "
            "WHERE conversation = ? AND person = ?",
            *(finished, finished, number, self.name),
        )


def _clip_view(clip: Clip | None) -> Json | None:
    # `file` lets the page keep a recording loaded from turn to turn, without learning its path.
    return {"file": digest(clip.path), "start": clip.start, "end": clip.end} if clip else None
