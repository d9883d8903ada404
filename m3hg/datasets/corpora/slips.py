"""Slips in a published corpus. It is not the user's to mend, so they are counted and dropped."""

from collections import Counter
from pathlib import Path

from m3hg.conversation import NEUTRAL
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.rows import Row
from m3hg.monitor import Monitor


class Slips(Counter[str]):
    """How many slips of each kind a file has."""

    def drop_from(self, rows: list[Row]) -> None:
        """Remove from one conversation's rows the labels that would have it refused."""
        numbers = [cells.identifier(row.values.get("turn")) for row in rows]
        if "" in numbers or len(set(numbers)) < len(rows):
            self["faulty numbering of turns"] += 1
            numbers = list(range(1, len(rows) + 1))
        for number, row in zip(numbers, rows, strict=True):
            row.values |= {"turn": number, "emotion": self._emotion(row)}
            causes = cells.causes(row.values.get("causes"))
            if causes and row.values["emotion"] in (None, NEUTRAL):
                self["cause of a turn with no emotion"] += len(causes)
                causes = []
            row.values["causes"] = [cause for cause in causes if cause in numbers]
            self["cause outside its conversation"] += len(causes) - len(row.values["causes"])
            if isinstance(row.values.get("cause_type"), list | dict):
                self["cause type that is not one name"] += 1
                row.values["cause_type"] = None

    def report(self, path: Path, monitor: Monitor) -> None:
        if self.total():
            kinds = ", ".join(f"{kind} ({count})" for kind, count in self.items() if count)
            monitor.notice(f"{path}: slips in the labels were dropped: {kinds}.")

    def _emotion(self, row: Row) -> str | None:
        try:
            return cells.emotion(row.values.get("emotion"))
        except ValueError:
            self["unknown emotion"] += 1
            return None
