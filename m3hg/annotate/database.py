"""One SQLite connection, which threads may share. Statements must run on SQLite 3.26."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from m3hg.errors import M3hgError


class Database:
    """Each statement outside a transaction is on disk when it returns."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        with self.opening():
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self.sql("PRAGMA synchronous = FULL")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Blame the file for what SQLite refuses."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise M3hgError(
                f"{self.path} cannot be opened ({error}). "
                "Check its permissions, or restore a backup."
            ) from error

    def close(self) -> None:
        """Let go of the database. Everything is saved already."""
        with self._lock:
            self._connection.close()

    def sql(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self._lock:
            return self._connection.execute(statement, values).fetchall()

    def column(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its first column."""
        return [row[0] for row in self.sql(statement, *values)]

    def insert(self, table: str, **row: object) -> int:
        """Add a row, in place of any with the same key, and return its number."""
        marks = ", ".join("?" * len(row))
        with self._lock:
            self.sql(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())
            return self.column("SELECT last_insert_rowid()")[0]

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """Make the statements inside see one state, and happen wholly or not at all."""
        with self._lock:
            if self._connection.in_transaction:  # this thread's own, as it holds the lock
                yield
                return
            with self._connection:
                self.sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield
