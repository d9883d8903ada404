"""ECF (Wang et al. 2023, github.com/NUSTM/MECPE): its text layout, splits and links to media.

A conversation is a line with its id and length, a line of pairs, and a line for each turn:

    18 2
    (2,1),(2,2)
    1 | Speaker | neutral | Words . | Friends_S1E4: 00:00:03.420 - 00:00:04.382

The map to MELD has the same layout, with a MELD clip in the last field. For ECF's JSON layout see
`mecad.py`.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from m3hg.conversation import Conversation, Utterance
from m3hg.datasets.corpora import download
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.mentions import Episode
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.text_files import read_text
from m3hg.datasets.transcripts.turns import build_conversation
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

_OPENING = re.compile(r"\d+ \d+ (?:\([\d(), ]+ )?1 \|")
_HEADING = re.compile(r"(\d{1,9})\s+(\d{1,9})")
_PAIR = re.compile(r"\((\d{1,9}), ?(\d{1,9})\)")
_TURN = re.compile(r"(\d{1,9})\s*\|([^|]*)\|([^|]*)\|(.*?)(?:\|([^|]*))?")
_TIMESTAMPS = re.compile(r"(\S+):\s(\S+)\s[-–—]\s(\S+)")
_TURN_NAME = re.compile(r"dia\d+utt\d+")
_LAST_ID = 1374
_FRIENDS = {"Chandler", "Joey", "Monica", "Phoebe", "Rachel", "Ross"}


def is_text_layout(text: str) -> bool:
    """Whether text opens as ECF's files do."""
    return _OPENING.match(" ".join(text[:20_000].split())) is not None


def parse(text: str, path: Path, options: ReadOptions) -> list[Conversation]:
    """Read the text layout."""
    return [build_conversation(rows, id_, options) for id_, rows in _blocks(text, path)]


def turn_name(conversation_id: int | str, turn: int) -> str:
    """What ECF calls a turn, and its clip."""
    return f"dia{conversation_id}utt{turn}"


def holds_ecf(conversations: list[Conversation]) -> bool:
    """Whether these are ECF's own conversations, and not others that are numbered from 1 too."""
    speakers = [u.speaker for conversation in conversations for u in conversation.utterances]
    return 2 * sum(speaker in _FRIENDS for speaker in speakers) > len(speakers) and all(
        str(c.id).isdecimal() and 1 <= int(c.id) <= _LAST_ID for c in conversations
    )


def split_of(conversation_id: int | str) -> str:
    """The split that ECF's makers put a conversation in."""
    return _held_out().get(str(conversation_id), "train")


def meld_names(turns: list[Utterance], near: list[Path], monitor: Monitor) -> dict[str, str]:
    """The MELD clip of each of ECF's turns that has one, by the published map."""
    return {
        row.values["name"]: row.values["source"]
        for _, row in _published_rows(turns, [download.MELD_MAP], near, monitor)
        if row.values["source"]
    }


def add_timestamps(turns: list[Utterance], near: list[Path], monitor: Monitor) -> None:
    """Give ECF's turns their episode and times, which only the text layout holds."""
    untimed = [u for u in turns if u.start is None]
    for u, row in _published_rows(untimed, download.ECF_TEXT, near, monitor):
        u.clip = Episode.named(row.text("episode"))
        u.start, u.end = row.parse("start", cells.seconds), row.parse("end", cells.seconds)


@cache
def _held_out() -> dict[str, str]:
    listed = json.loads(Path(__file__).with_name("ecf_splits.json").read_bytes())
    return {id_: split for split, ids in listed.items() for id_ in ids.split()}


def _published_rows(
    turns: list[Utterance], files: list[download.Published], near: list[Path], monitor: Monitor
) -> Iterator[tuple[Utterance, Row]]:
    """Each ECF turn with its row in the makers' files: the user's copies, else downloaded ones."""
    by_name = {u.name: u for u in turns if u.name and _TURN_NAME.fullmatch(u.name)}
    for file in files if by_name else []:
        copies = (folder / file.name for folder in near if (folder / file.name).is_file())
        path = next((c for c in copies if is_text_layout(read_text(c))), None)
        path = path or download.fetch(file, monitor)
        for _, rows in _blocks(read_text(path), path):
            for row in rows:
                u = by_name.get(row.values["name"])
                if u and u.speaker == row.values["speaker"]:
                    yield u, row


def _blocks(text: str, path: Path) -> Iterator[tuple[int, list[Row]]]:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    at = 0
    while at < len(lines):
        place = f"{path}, line {lines[at][0]}"
        if not (heading := _HEADING.fullmatch(lines[at][1])):
            raise M3hgError(f"{place}: expected a conversation's id and length, such as `18 13`.")
        id_, length = map(int, heading.groups())
        at += 1
        pairs = []
        if at < len(lines) and lines[at][1].startswith("("):
            pairs = [(int(e), int(c)) for e, c in _PAIR.findall(lines[at][1])]
            at += 1
        rows = [_row(line, f"{path}, line {n}", id_) for n, line in lines[at : at + length]]
        at += length
        if not rows or len(rows) < length or any(not 1 <= e <= length for e, _ in pairs):
            raise M3hgError(
                f"{place}: conversation {id_} has {len(rows)} turns, which its length or pairs "
                "contradict. Restore the missing turns."
            )
        for emotion_turn, cause_turn in pairs:
            rows[emotion_turn - 1].values["causes"].append(cause_turn)
        yield id_, rows


def _row(line: str, place: str, conversation_id: int) -> Row:
    if not (match := _TURN.fullmatch(line)):
        raise M3hgError(
            f"{place}: expected a turn. Write `1 | speaker | emotion | words | source`."
        )
    turn, speaker, emotion, text, source = (field.strip() for field in match.groups(""))
    values = {"speaker": speaker, "emotion": emotion, "text": text, "source": source, "causes": []}
    values["name"] = turn_name(conversation_id, int(turn))
    if timed := _TIMESTAMPS.fullmatch(source):
        values |= dict(zip(("episode", "start", "end"), timed.groups(), strict=True))
    return Row(place, values)
