"""Conversations that the lead adds from the page. Each upload is a folder under DIR/added."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from m3hg.annotate.creation import add_conversations
from m3hg.annotate.project import Project
from m3hg.annotate.refusals import Refusal
from m3hg.conversation import Conversation, media_files
from m3hg.datasets.formats import TRANSCRIPT_SUFFIXES
from m3hg.datasets.media.files import is_media, media_in
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

ADDED = "added"

Reader = Callable[[Path, Monitor], list[Conversation]]


class _Notes(Monitor):
    def __init__(self) -> None:
        self.lines: list[str] = []

    def notice(self, message: str) -> None:
        self.lines.append(message)


def place_for(project: Project, batch: str, name: str) -> Path:
    """Where an uploaded file goes. It is a transcript or a recording, and replaces nothing."""
    file = _folder(project, batch) / name
    is_plain = re.fullmatch(r"[^./\\\x00][^/\\\x00]*", name) and file.name == name
    if not is_plain or not (is_media(file) or file.suffix.lower() in TRANSCRIPT_SUFFIXES):
        _discard(project, _folder(project, batch))
        raise Refusal(
            f"{name} is not named like a transcript or a recording. Leave it out, or rename it.",
            f"{name} 不是文字稿或录音文件的名称。请去掉该文件或将其重命名。",
        )
    if file.exists():
        raise Refusal(f"{name} was uploaded twice.", f"{name} 重复上传了。")
    return file


def add_upload(
    project: Project, batch: str, annotators: list[str], read: Reader
) -> dict[str, object]:
    """Add the conversations of an upload. Name the recordings that none of them plays."""
    folder, notes = _folder(project, batch), _Notes()
    try:
        conversations = _read_upload(folder, read, notes)
        unused = set(media_in(folder)) - media_files(conversations)
        added = add_conversations(project, conversations, annotators, notes)
    finally:
        _discard(project, folder)
    return {
        "added": added,
        "known": len(conversations) - added,
        "unused": sorted(file.name for file in unused),
        "notices": [_without(folder, line) for line in notes.lines],
    }


def _read_upload(folder: Path, read: Reader, monitor: Monitor) -> list[Conversation]:
    transcripts = sorted(set(folder.glob("[!.]*")) - set(media_in(folder)))
    try:
        if len(transcripts) == 1:  # all the media is its own, whatever the names
            conversations = read(folder, monitor)
            if [conversation.id for conversation in conversations] == [folder.name]:
                conversations[0].id = transcripts[0].stem
        else:
            sources = transcripts or media_in(folder)
            conversations = [found for source in sources for found in read(source, monitor)]
    except M3hgError as error:
        reason = _without(folder, str(error))
        raise Refusal(reason, f"无法读取上传的文件：{reason}") from error
    if any(not path.resolve().is_relative_to(folder) for path in media_files(conversations)):
        raise Refusal(
            "The transcript names media in another folder. Keep only the files' names in it, "
            "and upload them with it.",
            "文字稿引用了其他文件夹中的媒体。请只保留文件名，并将媒体文件一并上传。",
        )
    return conversations


def _discard(project: Project, folder: Path) -> None:
    """Remove an upload, unless the project plays its recordings."""
    if not any(path.is_relative_to(folder) for path in project.media()):
        shutil.rmtree(folder, ignore_errors=True)


def _folder(project: Project, batch: str) -> Path:
    if not re.fullmatch(r"\d{1,20}", batch):
        raise Refusal("An upload goes by a number.", "上传批次须为数字。")
    return project.folder / ADDED / batch


def _without(folder: Path, message: str) -> str:
    return re.sub(rf"{re.escape(str(folder))}[/\\]?", "", message)
