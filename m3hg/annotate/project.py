"""A project folder: settings.toml, guidelines.md and one SQLite database."""

import json
import os
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from m3hg.annotate.database import Database
from m3hg.annotate.labels import Label
from m3hg.annotate.refusals import Refusal
from m3hg.annotate.schema import upgrade
from m3hg.annotate.settings import read_settings
from m3hg.conversation import Clip, Conversation, Utterance, media_files
from m3hg.errors import M3hgError
from m3hg.utils.outputs import Output

DATABASE, SETTINGS, GUIDELINES = "project.db", "settings.toml", "guidelines.md"


@dataclass(frozen=True)
class Person:
    """An annotator, or the adjudicator, who also leads the team."""

    name: str
    secret: str
    adjudicates: bool

    def link(self, url: str) -> str:
        """Their secret link to the server at `url`."""
        return f"{url.rstrip('/')}/p/{self.secret}/"


class Project(Database):
    """An open project, which threads may share. Conversations go by their number in it."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        if not (self.folder / DATABASE).is_file():
            raise M3hgError(f"{folder} is not an annotation project. Run `m3hg annotate init`.")
        self.settings = read_settings(self.folder / SETTINGS)
        self._parsed: dict[int, tuple[str, Conversation]] = {}
        super().__init__(self.folder / DATABASE)
        try:
            upgrade(self, self.settings)
        except BaseException:
            self.close()
            raise

    def output(self, path: Path, overwrite: bool = False) -> Output:
        """A file that the user asked for. It never replaces the project's files or media."""
        own = [f"{DATABASE}-wal", f"{DATABASE}-shm", SETTINGS, GUIDELINES]
        inputs = [*(self.folder / name for name in own), *self.media()]
        return Output(path, [self.folder / DATABASE], overwrite, inputs)

    def option(self, name: str) -> Any:
        """A stored option, or None."""
        return next(iter(self.column("SELECT value FROM options WHERE name = ?", name)), None)

    def set_option(self, name: str, value: float | str) -> None:
        """Store an option. A running server follows it at once."""
        self.sql("REPLACE INTO options VALUES (?, ?)", name, value)

    # People

    def people(self) -> list[Person]:
        """The annotators, then the adjudicator."""
        rows = self.sql("SELECT name, secret, adjudicates FROM people ORDER BY adjudicates, rowid")
        return [Person(name, secret, bool(adjudicates)) for name, secret, adjudicates in rows]

    def annotators(self) -> list[str]:
        """The annotators' names."""
        return [person.name for person in self.people() if not person.adjudicates]

    def adjudicator(self) -> str:
        """The adjudicator's name."""
        return self.people()[-1].name

    def check_annotator(self, name: str) -> None:
        """Refuse a name that is no annotator's."""
        if name not in (names := self.annotators()):
            raise Refusal(
                f"The project has no annotator {name!r}, only {', '.join(names)}.",
                f"项目中没有标注员“{name}”，只有 {'、'.join(names)}。",
            )

    def add_person(self, name: str, *, adjudicates: bool = False) -> None:
        """Add someone, with a new secret."""
        if not name.strip():
            raise Refusal("A person's name cannot be empty.", "姓名不能为空。")
        if name.casefold() in (person.name.casefold() for person in self.people()):
            raise Refusal(
                f"The name {name!r} is given twice. Each person needs their own, and the "
                "adjudicator, who sees all votes, cannot also annotate.",
                f"姓名“{name}”重复了。每个人的姓名须各不相同，裁定人不能兼任标注员。",
            )
        self.sql("INSERT INTO people VALUES (?, ?, ?, 0)", name, _new_secret(), adjudicates)

    def renew_secret(self, name: str) -> None:
        """Give someone a new link. The old one stops working."""
        if name != self.adjudicator():
            self.check_annotator(name)
        self.sql("UPDATE people SET secret = ? WHERE name = ?", _new_secret(), name)

    # Conversations

    def numbers(self) -> list[int]:
        """The corpus's conversations, without the qualifying round."""
        return self.column("SELECT number FROM conversations WHERE NOT qualifying ORDER BY number")

    def add_conversation(self, conversation: Conversation, *, qualifying: bool = False) -> int:
        """Store a conversation without its labels, and return its number."""
        turns = [self._record(utterance) for utterance in conversation.utterances]
        body = {key: getattr(conversation, key) for key in ("id", "series", "split")}
        stored = json.dumps(body | {"turns": turns}, ensure_ascii=False)
        return self.insert("conversations", qualifying=qualifying, body=stored)

    def change_turn(self, number: int, utterance: Utterance) -> None:
        """Store a turn in place of the one with its number."""
        [stored] = self.column("SELECT body FROM conversations WHERE number = ?", number)
        body = json.loads(stored)
        body["turns"][utterance.turn - 1] = self._record(utterance)
        stored = json.dumps(body, ensure_ascii=False)
        self.sql("UPDATE conversations SET body = ? WHERE number = ?", stored, number)

    def conversation(self, number: int) -> Conversation:
        """A conversation, with no labels. It is shared: copy it before changing it."""
        [stored] = self.column("SELECT body FROM conversations WHERE number = ?", number)
        if number not in self._parsed or self._parsed[number][0] != stored:
            body = json.loads(stored)
            utterances = []
            for turn, record in enumerate(body.pop("turns"), 1):
                if clip := record.pop("clip"):
                    clip = Clip(**clip | {"path": os.path.normpath(self.folder / clip["path"])})
                utterances.append(Utterance(turn, clip=clip, **record))
            self._parsed[number] = stored, Conversation(utterances=utterances, **body)
        return self._parsed[number][1]

    def media(self) -> set[Path]:
        """Every file that a turn plays."""
        return media_files(map(self.conversation, self.column("SELECT number FROM conversations")))

    def _record(self, u: Utterance) -> dict[str, Any]:
        clip = u.clip and asdict(u.clip) | {"path": relative_path(u.clip.path, self.folder)}
        kept = {key: getattr(u, key) for key in ("speaker", "text", "name", "start", "end")}
        return kept | {"clip": clip}

    # Labels

    def assign(self, number: int, name: str) -> None:
        """Give a conversation to someone, unless they have it."""
        self.sql("INSERT OR IGNORE INTO assignments VALUES (?, ?, 0, NULL)", number, name)

    def assigned(self, name: str, *, qualifying: bool = False) -> list[int]:
        """Someone's conversations of the corpus, or of their qualifying round."""
        return self.column(
            "SELECT number FROM conversations JOIN assignments ON conversation = number "
            "WHERE person = ? AND qualifying = ? ORDER BY number",
            *(name, qualifying),
        )

    def set_finished(self, number: int, name: str, finished: bool, note: str | None) -> None:
        """Hand a conversation in or reopen it. A note, even if empty, shows it as sent back."""
        self.sql(
            "UPDATE assignments SET finished = ?, note = ? WHERE conversation = ? AND person = ?",
            *(finished, note, number, name),
        )

    def note(self, number: int, name: str) -> str | None:
        """What someone was asked to check, if a conversation was sent back to them."""
        query = "SELECT note FROM assignments WHERE conversation = ? AND person = ?"
        return self.column(query, number, name)[0]

    def panel(self, number: int) -> dict[str, bool]:
        """A conversation's annotators, and whether each has finished it."""
        rows = self.sql(
            "SELECT person, finished FROM assignments JOIN people ON person = name "
            "WHERE conversation = ? AND NOT adjudicates ORDER BY people.rowid",
            number,
        )
        return {name: bool(finished) for name, finished in rows}

    def has_finished(self, number: int, name: str) -> bool:
        """Whether someone has handed a conversation in."""
        query = "SELECT finished FROM assignments WHERE conversation = ? AND person = ?"
        return any(self.column(query, number, name))

    def labels(self, number: int, name: str) -> dict[int, Label]:
        """Someone's labels for a conversation, by turn."""
        query = "SELECT turn, body FROM labels WHERE conversation = ? AND person = ?"
        return _by_turn(self.sql(query, number, name))

    def votes(self, number: int) -> dict[str, dict[int, Label]]:
        """The labels of the annotators who have finished a conversation."""
        with self._lock:  # a save in between would reopen it
            panel = self.panel(number)
            return {name: self.labels(number, name) for name in panel if panel[name]}

    def assisted_turns(self, number: int) -> list[int]:
        """A turn for each vote that was made after seeing a model's suggestion."""
        return self.column(
            "SELECT turn FROM labels JOIN assignments USING (conversation, person) "
            "WHERE conversation = ? AND assisted AND finished",
            number,
        )

    def imported(self, number: int) -> dict[int, Label]:
        """A qualifying conversation's known labels, or any other's suggestions."""
        return _by_turn(self.sql("SELECT turn, body FROM imported WHERE conversation = ?", number))

    def set_imported(self, number: int, labels: dict[int, Label]) -> None:
        """Replace a conversation's known labels or suggestions."""
        self.sql("DELETE FROM imported WHERE conversation = ?", number)
        for turn, label in labels.items():
            self.sql("INSERT INTO imported VALUES (?, ?, ?)", number, turn, label.model_dump_json())


def source_of(conversation: Conversation) -> str:
    """A conversation's series. With none, it is its own source."""
    return conversation.series or str(conversation.id)


def relative_path(media: str, folder: Path) -> str:
    """The way to a media file from a resolved folder, so that the two can move together."""
    path = Path(media).parent.resolve() / Path(media).name
    with suppress(ValueError):  # on another Windows drive
        path = Path(os.path.relpath(path, folder))
    return path.as_posix()


def _by_turn(rows: list[tuple[int, str]]) -> dict[int, Label]:
    return {turn: Label.model_validate_json(body) for turn, body in rows}


def _new_secret() -> str:
    return secrets.token_hex(16)
