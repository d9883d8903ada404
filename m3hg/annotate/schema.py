"""The tables of project.db. A new project starts at format 1 and is upgraded like any other."""

from m3hg.annotate.database import Database
from m3hg.annotate.labels import Label
from m3hg.annotate.settings import Settings
from m3hg.annotate.voting import decide
from m3hg.errors import M3hgError

FORMAT_VERSION = 2

FORMAT_1 = """
PRAGMA user_version = 1;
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
    assisted NOT NULL,  -- made after seeing a model's suggestion
    PRIMARY KEY (conversation, person, turn)
) WITHOUT ROWID;
-- Labels that nobody here made: a qualifying conversation's known ones, or else a model's.
CREATE TABLE imported (
    conversation INTEGER, turn INTEGER, body TEXT NOT NULL, PRIMARY KEY (conversation, turn)
) WITHOUT ROWID;
"""

FORMAT_2 = """
-- Someone whose work was handed on gets no new conversations unless they are named.
ALTER TABLE people ADD COLUMN has_left NOT NULL DEFAULT 0;
CREATE TABLE flags (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER, turn INTEGER, person TEXT, body TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'open',  -- or accepted, or declined
    UNIQUE (conversation, turn, person)
);
CREATE TABLE rewordings (
    edition INTEGER PRIMARY KEY, conversation INTEGER, turn INTEGER, old TEXT, new TEXT
);
CREATE TABLE seen_suggestions (
    conversation INTEGER, person TEXT, turn INTEGER, PRIMARY KEY (conversation, person, turn)
) WITHOUT ROWID;
INSERT INTO seen_suggestions SELECT conversation, person, turn FROM labels WHERE assisted;
-- The current qualifying round. Those who passed an earlier one keep theirs.
CREATE TABLE round (conversation INTEGER PRIMARY KEY);
INSERT INTO round SELECT DISTINCT number FROM conversations
    JOIN assignments ON conversation = number WHERE qualifying;
-- Tells this project's unsent labels from another's in a browser's storage.
INSERT INTO options VALUES ('id', hex(randomblob(8)));
PRAGMA user_version = 2
"""


def upgrade(database: Database, settings: Settings) -> None:
    """Bring a database to the current format, wholly or not at all."""
    with database.opening():
        if _version(database) < FORMAT_VERSION:
            with database.transaction():
                if _version(database) == 1:  # unless another process was quicker
                    for statement in FORMAT_2.split(";"):
                        database.sql(statement)
                    _tie_decisions_to_votes(database, settings)


def _version(database: Database) -> int:
    [version] = database.column("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise M3hgError(f"{database.path} is of a newer format (version {version}). Upgrade m3hg.")
    if version < 1:
        raise M3hgError(f"{database.path} holds no annotation project. Restore it from a backup.")
    return version


def _tie_decisions_to_votes(database: Database, settings: Settings) -> None:
    """Format 1 did not record what a decision was about. Doubtful ones go back to the queue."""
    for *key, body in database.sql(
        "SELECT conversation, turn, person, body FROM labels JOIN people ON person = name "
        "WHERE adjudicates"
    ):
        panel = database.sql(
            "SELECT finished, body FROM assignments JOIN people ON assignments.person = name "
            "LEFT JOIN labels ON labels.conversation = ?1 AND labels.person = name AND turn = ?2 "
            "WHERE assignments.conversation = ?1 AND NOT adjudicates",
            *key[:2],
        )
        if all(finished for finished, _ in panel):
            decision = Label.model_validate_json(body)
            votes = [Label.model_validate_json(vote) for _, vote in panel]
            decision.decided = _items_decided(decision, votes, settings)
            database.sql(
                "UPDATE labels SET body = ? WHERE conversation = ? AND turn = ? AND person = ?",
                *(decision.model_dump_json(), *key),
            )


def _items_decided(decision: Label, votes: list[Label], settings: Settings) -> dict[str, str]:
    verdict = decide(votes, settings)
    majority, items = verdict.majority, verdict.open
    overrules = ("emotion" not in items and decision.emotion != majority.emotion) or (
        "causes" not in items and decision.causes.keys() != majority.causes.keys()
    )
    if overrules or not decision.emotion:
        return {}
    # An untouched form has no cause. That was hardly meant if every emotional vote has one.
    if decision.emotional and not decision.causes and all(v.causes for v in votes if v.emotional):
        return {item: basis for item, basis in items.items() if item == "emotion"}
    return items
