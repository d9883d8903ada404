"""Recognising the columns of a table, or the keys of a record, by their common names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from m3hg.datasets.transcripts import cells
from m3hg.errors import M3hgError

Columns = Mapping[str, str]  # our name -> the user's column, or "" to ignore ours


def _times(*names: str) -> str:
    units = ("", "s", "sec", "secs", "seconds", "hhmmss", "mmss", "ms", "milliseconds")
    return " ".join(name + time + unit for name in names for time in ("", "time") for unit in units)


# Folded names, best first: a table with both `speaker` and `name` is read by `speaker`.
_ALIASES = {
    "text": "text utterance content message messagetext utterancetext sentence body transcript "
    "transcription dialogue dialog speech line words value 文本 内容 台词 话语",
    "speaker": "speaker speakername character name author sender from who person participant "
    "username user actor role speakerid speakerlabel 说话人 发言人 角色 姓名",
    "conversation": "conversation conversationid dialogueid dialogid convid chatid sessionid "
    "threadid ticketid callid meetingid chat session thread ticket 对话 对话编号",
    "turn": "turn turnid turnnumber turnno turnindex utteranceid 轮次",
    "start": _times("start", "begin") + " onset 开始 开始时间",
    "end": _times("end", "stop") + " 结束 结束时间",
    "clip": "clip clipname clipfile clippath audiofile audiopath videofile videopath mediafile "
    "audio video media",
    "recording": "recording",
    "emotion": "emotion emotionlabel 情绪 情感",
    "causes": "causes cause causeturns causeturn expandedemotioncauseevidence 原因",
    "split": "split",
    "series": "series tvseries",
    "season": "season",
    "episode": "episode",
}
FIELDS = tuple(_ALIASES)
_RANKED = {field: aliases.split() for field, aliases in _ALIASES.items()}


class NoTranscriptError(M3hgError):
    """The file is readable, but is something other than a transcript."""


class Header:
    """Where each of our fields is among a table's column names."""

    def __init__(self, names: Sequence[object], columns: Columns | None = None) -> None:
        self.names = [cells.as_text(name).strip() for name in names]
        self._keys = [cells.folded(name) or name for name in self.names]
        self._chosen = _checked(columns or {})
        self.positions: dict[str, int] = {}
        free = set(self._keys) - set(self._chosen.values())
        for field, aliases in _RANKED.items():
            if field in self._chosen:
                key = self._chosen[field]
            else:
                key = next((alias for alias in aliases if alias in free), "")
            if key and key in self._keys:
                self.positions[field] = self._keys.index(key)
        self._in_milliseconds = [
            field
            for field in ("start", "end")
            if field in self.positions
            and self._keys[self.positions[field]].endswith(("ms", "milliseconds"))
        ]

    def check(self, place: str, *, optional_keys: bool = False) -> None:
        """Refuse a header that lacks the text or a chosen column, or that names one twice."""
        found = ", ".join(cells.quoted(name) for name in self.names[:12] if name) or "none"
        for field, key in self._chosen.items():
            if key and field not in self.positions and (field == "text" or not optional_keys):
                raise NoTranscriptError(
                    f"{place}: there is no column {key!r} to read as {field}. Name one of {found}."
                )
        if "text" not in self.positions:
            raise NoTranscriptError(
                f"{place}: there is no `text` column (found {found}). "
                "Name the columns `speaker` and `text`, or pass --columns text=NAME."
            )
        for position in self.positions.values():
            if self._keys.count(self._keys[position]) > 1:
                raise M3hgError(
                    f"{place}: two columns are named {self.names[position]!r}. Rename one."
                )

    def pick(self, row: Sequence[Any]) -> dict[str, Any]:
        """A row's cells under our names."""
        values: dict[str, Any] = {
            field: row[at] if at < len(row) else None for field, at in self.positions.items()
        }
        for field in self._in_milliseconds:
            if cells.as_text(values[field]).strip().replace(".", "", 1).isdecimal():
                values[field] = float(values[field]) / 1000
        return values

    @property
    def is_meld(self) -> bool:
        """Whether turns are numbered as in MELD, whose clips are named by those numbers."""
        return {"dialogueid", "utteranceid"} <= set(self._keys)


def _checked(columns: Columns) -> dict[str, str]:
    chosen = {cells.folded(ours): theirs for ours, theirs in columns.items()}
    if unknown := sorted(set(chosen) - set(FIELDS)):
        raise M3hgError(
            f"--columns: {unknown[0]!r} is not a field. "
            f"Write FIELD=COLUMN, where FIELD is one of {', '.join(FIELDS)}."
        )
    return {field: cells.folded(name) or cells.as_text(name) for field, name in chosen.items()}
