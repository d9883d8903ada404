"""Recognising the columns of a table, or the keys of a record, by their common names."""

from collections.abc import Sequence
from typing import Any

from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.options import Columns
from m3hg.datasets.transcripts.rows import Row
from m3hg.errors import M3hgError


def _times(*names: str) -> str:
    units = ("", "s", "sec", "secs", "seconds", "hhmmss", "mmss", "ms", "milliseconds")
    return " ".join(name + time + unit for name in names for time in ("", "time") for unit in units)


def _ids(*names: str) -> str:
    endings = ("id", "number", "no", "num", "nr", "ref", "reference", "key", "sid", "uuid")
    return " ".join(name + ending for name in names for ending in endings)


# Folded names, best first: a table with both `speaker` and `name` is read by `speaker`.
_ALIASES = {
    "text": "text utterance content message messagetext utterancetext sentence body transcript "
    "transcription dialogue dialog speech line words value plainbody messagebody messagecontent "
    "textbody bodytext commentbody commenttext comment chattranscript transcripttext chatlog "
    "contents msg strcontent 文本 内容 台词 话语 消息内容 聊天内容 消息 聊天记录",
    "speaker": "speaker speakername character sendername authorname fromname name author sender "
    "from who person participant username user actor role speakerid speakerlabel displayname "
    "participantname sentby createdby commentauthor authorrole authortype sendertype "
    "participantrole participanttype nickname participantid authorid senderid "
    "说话人 发言人 角色 姓名 发送人 发送者 昵称",
    "conversation": "conversation "
    + _ids("conversation", "dialogue", "dialog", "conv", "chat", "session", "thread", "ticket")
    + " "
    + _ids("call", "meeting", "case", "interaction", "incident", "issue", "transcript")
    + " chat session chatsession thread ticket case 对话 对话编号 会话id 会话编号 工单号 工单编号",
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
        self._headings = _distinct(self.names)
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
        self._heading_of = {field: self._headings[at] for field, at in self.positions.items()}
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

    def row(self, place: str, written: Sequence[Any]) -> Row:
        """The row with these cells. Those that are missing at its end are blank."""
        padded = [*written, *[None] * (len(self.names) - len(written))]
        values: dict[str, Any] = {field: padded[at] for field, at in self.positions.items()}
        for field in self._in_milliseconds:
            is_number = cells.as_text(values[field]).strip().replace(".", "", 1).isdecimal()
            if is_number and not cells.is_moment(values[field]):
                values[field] = float(values[field]) / 1000
        record = {
            heading: cell
            for heading, name, cell in zip(self._headings, self.names, padded, strict=False)
            if name or cells.as_text(cell)
        }
        return Row(place, values, record, self._heading_of)

    @property
    def is_meld(self) -> bool:
        """Whether turns are numbered as in MELD, whose clips are named by those numbers."""
        return {"dialogueid", "utteranceid"} <= set(self._keys)


def _distinct(names: list[str]) -> list[str]:
    """The names, with its place added to each that is blank or was used before."""
    first = {name: at for at, name in reversed(list(enumerate(names)))}
    return [
        name if name and first[name] == at else f"{name or 'column'} {at + 1}"
        for at, name in enumerate(names)
    ]


def _checked(columns: Columns) -> dict[str, str]:
    chosen = {cells.folded(ours): theirs for ours, theirs in columns.items()}
    if unknown := sorted(set(chosen) - set(FIELDS)):
        raise M3hgError(
            f"--columns: {unknown[0]!r} is not a field. "
            f"Write FIELD=COLUMN, where FIELD is one of {', '.join(FIELDS)}."
        )
    return {field: cells.folded(name) or cells.as_text(name) for field, name in chosen.items()}
