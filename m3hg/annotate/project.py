"""A project folder: settings.toml, guidelines.md and one SQLite database."""

from __future__ import annotations

import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from m3hg.annotate.labels import Label
from m3hg.annotate.settings import read_settings
from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.errors import M3hgError

FORMAT_VERSION = 1
DATABASE, SETTINGS, GUIDELINES = "project.db", "settings.toml", "guidelines.md"

SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA journal_mode = WAL;
CREATE TABLE options (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE people (name TEXT PRIMARY KEY, secret TEXT UNIQUE NOT NULL, adjudicates NOT NULL);
CREATE TABLE conversations (number INTEGER PRIMARY KEY, qualifying NOT NULL, body TEXT NOT NULL);
CREATE TABLE assignments (
    conversation INTEGER, person TEXT, finished NOT NULL DEFAULT 0, note TEXT,
    PRIMARY KEY (conversation, person)
) WITHOUT ROWID;
CREATE TABLE labels (
    conversation INTEGER, person TEXT, turn INTEGER, body TEXT NOT NULL,
    revision INTEGER NOT NULL,
    assisted NOT NULL,  -- a model's suggestion was on show
    PRIMARY KEY (conversation, person, turn)
) WITHOUT ROWID;
-- Labels that nobody here made: a qualifying conversation's known ones, or else a model's.
CREATE TABLE imported (
    conversation INTEGER, turn INTEGER, body TEXT NOT NULL, PRIMARY KEY (conversation, turn)
) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class Person:
    """An annotator, or the adjudicator."""

    name: str
    secret: str
    adjudicates: bool

    def link(self, url: str) -> str:
        """Their secret link to the server at `url`."""
        return f"{url.rstrip('/')}/p/{self.secret}/"


class Project:
    """An open project, which threads may share. Conversations go by their number in it."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        path = self.folder / DATABASE
        if not path.is_file():
            raise M3hgError(f"{folder} is not an annotation project. Run `m3hg annotate init`.")
        self._lock = threading.RLock()
        self._conversations: dict[int, Conversation] = {}  # they never change
        try:
            self._database = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._database.execute("PRAGMA synchronous = FULL")  # on disk before we acknowledge
            [version] = self.column("PRAGMA user_version")
        except sqlite3.DatabaseError as error:
            raise M3hgError(
                f"{path} cannot be opened ({error}). Check its permissions, or restore a backup."
            ) from error
        if version > FORMAT_VERSION:
            raise M3hgError(f"{path} is of a newer format (version {version}). Upgrade m3hg.")
        if version < 1:
            raise M3hgError(f"{path} holds no annotation project. Restore it from a backup.")
        self.settings = read_settings(self.folder / SETTINGS)

    def __enter__(self) -> Project:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. Everything is saved already."""
        with self._lock:
            self._database.close()

    def sql(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def column(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its first column."""
        return [row[0] for row in self.sql(statement, *values)]

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """Make the statements inside see one state, and happen wholly or not at all."""
        with self._lock, self._database:
            self.sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def option(self, name: str) -> Any:
        """A stored option, or None."""
        return next(iter(self.column("SELECT value FROM options WHERE name = ?", name)), None)

    def set_option(self, name: str, value: float) -> None:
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
            raise M3hgError(f"{self.folder} has no annotator {name!r}, only {', '.join(names)}.")

    def add_person(self, name: str, *, adjudicates: bool = False) -> None:
        """Add someone, with a new secret."""
        if not name.strip():
            raise M3hgError("A person's name cannot be empty.")
        if name.casefold() in (person.name.casefold() for person in self.people()):
            raise M3hgError(
                f"The name {name!r} is given twice. Each person needs their own, and the "
                "adjudicator, who sees all votes, cannot also annotate."
            )
        self.sql("INSERT INTO people VALUES (?, ?, ?)", name, _new_secret(), adjudicates)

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
        turns = []
        for u in conversation.utterances:
            clip = u.clip and asdict(u.clip) | {"path": relative_path(u.clip.path, self.folder)}
            kept = {key: getattr(u, key) for key in ("speaker", "text", "name", "start", "end")}
            turns.append(kept | {"clip": clip})
        body = {key: getattr(conversation, key) for key in ("id", "series", "split")}
        return self.column(
            "INSERT INTO conversations (qualifying, body) VALUES (?, ?) RETURNING number",
            qualifying,
            json.dumps(body | {"turns": turns}, ensure_ascii=False),
        )[0]

    def conversation(self, number: int) -> Conversation:
        """A conversation, with no labels. It is shared: copy it before changing it."""
        if number not in self._conversations:
            [stored] = self.column("SELECT body FROM conversations WHERE number = ?", number)
            body = json.loads(stored)
            utterances = []
            for turn, record in enumerate(body.pop("turns"), 1):
                if clip := record.pop("clip"):
                    clip = Clip(**clip | {"path": os.path.normpath(self.folder / clip["path"])})
                utterances.append(Utterance(turn, clip=clip, **record))
            self._conversations[number] = Conversation(utterances=utterances, **body)
        return self._conversations[number]

    # Labels

    def assign(self, number: int, name: str) -> None:
        """Give a conversation to someone."""
        self.sql("INSERT INTO assignments (conversation, person) VALUES (?, ?)", number, name)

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
        """A turn for each label that was made with a suggestion on show."""
        return self.column("SELECT turn FROM labels WHERE conversation = ? AND assisted", number)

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
