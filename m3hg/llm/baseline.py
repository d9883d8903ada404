"""Asking about every turn, and keeping what has been paid for."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from m3hg.conversation import Conversation, Triplet, media_files, source_files
from m3hg.errors import M3hgError
from m3hg.llm.client import Client
from m3hg.llm.prompt import INSTRUCTION, demonstrations, parse_reply, question
from m3hg.monitor import SILENT, Monitor
from m3hg.report.records import to_json
from m3hg.report.text import shorten
from m3hg.utils.files import digest
from m3hg.utils.outputs import Output

JOURNAL_VERSION = 1


@dataclass(frozen=True)
class Unparsable:
    """A reply that gave no emotion and causes. Its turn is left with no label."""

    conversation: int | str
    turn: int
    reply: str


@dataclass
class Result:
    """The predictions of a run, and how it went."""

    conversations: list[Conversation]
    unparsable: list[Unparsable]
    asked: int  # turns asked about in this run; the journal held the others


def predict(
    conversations: Sequence[Conversation],
    examples: Sequence[Conversation],
    out: str | Path,
    *,
    endpoint: str,
    model: str,
    shots: int = 5,
    seed: int = 0,
    temperature: float | None = None,
    workers: int = 4,
    requests_per_minute: float | None = None,
    overwrite: bool = False,
    monitor: Monitor = SILENT,
) -> Result:
    """Label every turn with `model`, and write the predictions to `out` as JSON.

    With no `temperature`, none is sent, as reasoning models refuse one.
    """
    if shots < 0 or workers < 1 or (requests_per_minute is not None and requests_per_minute <= 0):
        raise M3hgError("Give 0 or more shots, 1 or more workers and a positive request rate.")
    inputs = source_files(examples) | media_files([*conversations, *examples])
    output = Output(Path(out), source_files(conversations), overwrite, also_read=inputs)
    output.check()
    targets = [conversation.without_labels() for conversation in conversations]
    client = Client(endpoint, requests_per_minute, monitor)
    lead = [{"role": "system", "content": INSTRUCTION}]
    lead += demonstrations(examples, targets, shots, seed)
    sampling = {} if temperature is None else {"temperature": float(temperature)}
    setting = digest(client.url, model, sampling.get("temperature"), lead)
    journal = _Journal(Path(f"{out}.replies.jsonl"))

    def key_of(conversation: Conversation, turn: int) -> str:
        return digest(setting, question(conversation, turn))

    def ask(key: str, conversation: Conversation, turn: int) -> None:
        messages = [*lead, {"role": "user", "content": question(conversation, turn)}]
        try:
            reply = client.complete({"model": model, **sampling, "messages": messages})
        except M3hgError:
            client.stopped.set()  # before this worker takes the next turn
            raise
        if reply is not None:
            journal.add(key, conversation.id, turn, reply)

    turns = {key_of(c, u.turn): (c, u.turn) for c in targets for u in c.utterances}
    pending = [key for key in turns if key not in journal.replies]
    monitor.notice(
        f"Asking {model} at {client.host} about {len(pending):,} of {len(turns):,} turns."
    )
    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(ask, key, *turns[key]) for key in pending]
            for done, future in enumerate(as_completed(futures), len(turns) - len(pending) + 1):
                future.result()
                monitor.progress("Asking the model", done, len(turns))
        finally:
            client.stopped.set()
            pool.shutdown(cancel_futures=True)

    result = Result([], [], len(pending))
    for target in targets:
        replies = [journal.replies[key_of(target, u.turn)] for u in target.utterances]
        result.conversations.append(_labelled(target, replies, result.unparsable))
    output.write(to_json(result.conversations))
    if result.unparsable:
        first = result.unparsable[0]
        monitor.notice(
            f"Replies that could not be parsed: {len(result.unparsable):,}, such as "
            f"{shorten(first.reply)!r} for turn {first.turn} of conversation "
            f"{first.conversation!r}. Their turns have no label. {journal.path} has every reply."
        )
    return result


def _labelled(
    target: Conversation, replies: Sequence[str], unparsable: list[Unparsable]
) -> Conversation:
    utterances, triplets = [], []
    for utterance, reply in zip(target.utterances, replies, strict=True):
        if answer := parse_reply(reply, len(replies)):
            emotion, causes = answer
            utterances.append(replace(utterance, emotion=emotion))
            triplets += [Triplet(utterance.turn, cause, emotion) for cause in causes]
        else:
            utterances.append(utterance)
            unparsable.append(Unparsable(target.id, utterance.turn, reply))
    return replace(target, utterances=utterances, triplets=triplets, causes_labelled=True)


class _Journal:
    """Replies by the digest of their request, a line of JSON each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.replies: dict[str, str] = {}
        self._lock = threading.Lock()
        try:  # now, so that no reply is paid for that cannot be kept
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                lines = file.readlines()
                if lines and not lines[-1].endswith(b"\n"):
                    file.write(b"\n")
        except OSError as error:
            raise M3hgError(f"{path}: {error.strerror}. Name another output file.") from None
        for line in lines:
            try:
                entry = json.loads(line)
                if entry["version"] > JOURNAL_VERSION:
                    raise M3hgError(f"{path} is from a newer m3hg. Upgrade, or name another file.")
                self.replies[entry["key"]] = entry["reply"]
            except ValueError, KeyError, TypeError:
                continue  # cut short by a kill: that turn is asked about again

    def add(self, key: str, conversation: int | str, turn: int, reply: str) -> None:
        entry = {"conversation": conversation, "turn": turn, "reply": reply, "key": key}
        with self._lock, self.path.open("a", encoding="ascii") as file:
            file.write(json.dumps(entry | {"version": JOURNAL_VERSION}) + "\n")
            self.replies[key] = reply
