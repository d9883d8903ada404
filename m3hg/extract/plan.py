"""What a store should hold, as keys. An entry whose key is already known is not computed again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from m3hg.conversation import Clip, Conversation
from m3hg.errors import M3hgError
from m3hg.extract.sources import EncoderSource, Kind
from m3hg.store import Store
from m3hg.store.layout import NO_KEY, WORDS
from m3hg.utils.files import digest
from m3hg.utils.words import split_words

Entries = list[tuple[str, int]]


def text_entries(
    conversations: Sequence[Conversation], encoder: dict[str, Any], words: bool
) -> dict[str, Entries]:
    """A turn is read in its conversation, so any change to that redoes all of it."""
    keys = [digest(encoder, [(u.speaker, u.text) for u in c.utterances]) for c in conversations]
    columns = {"t": [(key, len(c.utterances)) for key, c in zip(keys, conversations, strict=True)]}
    if words:
        counts = (sum(len(split_words(u.text)) for u in c.utterances) for c in conversations)
        columns[WORDS] = list(zip(keys, counts, strict=True))
    return columns


def media_entries(
    conversations: Sequence[Conversation], modality: str, encoder: dict[str, Any], old: Store | None
) -> Entries:
    """A clip is known by its path, size, time of change and range.

    Features that the old store has are kept when their clip is out of reach, as on a rerun
    without --media or with the disk unplugged.
    """
    kept: dict[tuple[Any, ...], tuple[Clip | None, str]] = {}
    if old and old.provenance["encoders"].get(modality) == encoder:
        keys = iter(old.columns[modality].keys)
        kept = {
            (c.corpus, str(c.id), u.turn): (u.clip, next(keys))
            for c in old.conversations
            for u in c.utterances
        }
        texts = _texts(old.conversations)
        now = _texts(conversations)
        kept = {place: value for place, value in kept.items() if texts[place] == now.get(place)}
    entries = []
    imported = EncoderSource.of(encoder).kind in (Kind.IMPORTED, Kind.MEASURED)
    for conversation in conversations:
        for utterance in conversation.utterances:
            place = (conversation.corpus, str(conversation.id), utterance.turn)
            clip, key = kept.get(place, (None, NO_KEY))
            state = utterance.clip and file_state(Path(utterance.clip.path))
            known = key != NO_KEY and clip in (None, utterance.clip)
            if utterance.clip and (state or not known) and not imported:
                key = digest(encoder, asdict(utterance.clip), state)
            entries.append((key, 1))
    return entries


def file_state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def refuse_other_corpus(old: Store, conversations: Sequence[Conversation]) -> None:
    """A store follows its corpus through edits, but does not silently give up most of one."""
    whole = {c.texts for c in conversations}
    turns = {(c.corpus, str(c.id), u.text) for c in conversations for u in c.utterances}
    lost = Counter(
        c.corpus
        for c in old.conversations
        if c.texts not in whole
        and not any((c.corpus, str(c.id), u.text) in turns for u in c.utterances)
    )
    for corpus, size in Counter(c.corpus for c in old.conversations).items():
        if lost[corpus] > size / 2:
            raise M3hgError(
                f"{old.path}: it holds {lost[corpus]:,} other conversations, of {corpus!r}, which "
                "would be lost. Choose another --out, or add --overwrite to replace it."
            )


def _texts(conversations: Sequence[Conversation]) -> dict[tuple[Any, ...], str]:
    return {(c.corpus, str(c.id), u.turn): u.text for c in conversations for u in c.utterances}
