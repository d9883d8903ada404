"""Reading the conversations of a project, which may be recordings with no transcript yet."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets import find_recording, read
from m3hg.datasets.folders import transcripts_in, transcripts_of
from m3hg.datasets.media.files import MEDIA_SUFFIXES, media_under
from m3hg.datasets.reading import existing, plain_errors


def read_input(
    path: Path, transcribe: Callable[[Path], Path], media: Path | None = None, **options: Any
) -> list[Conversation]:
    """Read as `datasets.read` does. `transcribe` gives the transcript of a bare recording."""
    path = existing(path)
    with plain_errors():
        recordings = {} if media else _recordings(path)
    if not recordings:
        return read(path, media=media, **options)
    conversations = []
    for recording, name in recordings.items():
        source = transcribe(recording) if find_recording(recording) else recording
        for conversation in read(source, media=recording, **options):
            if conversation.file and conversation.id == conversation.file.stem:
                conversation.id = name
            conversations.append(conversation)
    return conversations


def _recordings(path: Path) -> dict[Path, str]:
    """The recordings to read one by one, each with the id that its conversation gets."""
    if not path.is_dir():
        return {path: path.stem} if find_recording(path) else {}
    worst_first = sorted(media_under(path), key=lambda f: -MEDIA_SUFFIXES.index(f.suffix.lower()))
    files = sorted({file.with_suffix(""): file for file in worst_first}.values())
    folders = Counter(file.parent for file in files)
    stems = {(file.parent, file.stem.partition(".")[0].casefold()) for file in files}
    above = {f for folder in folders for f in (folder, *folder.parents) if f.is_relative_to(path)}
    transcripts = [transcript for folder in above for transcript in transcripts_in(folder)]
    if any((t.parent, t.stem.partition(".")[0].casefold()) not in stems for t in transcripts):
        return {}  # a transcript of its own, whose clips these are
    if max(folders.values(), default=1) == 1 and all(map(transcripts_of, files)):
        return {}  # conversation folders
    places = {f: f.parent if folders[f.parent] == 1 else f.with_suffix("") for f in files}
    return {f: "/".join(place.relative_to(path).parts) or path.name for f, place in places.items()}
