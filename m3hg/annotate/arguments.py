"""The arguments that the commands share, and how they become a project or conversations."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import m3hg
from m3hg.errors import M3hgError
from m3hg.utils.terminal import Terminal, parse_columns

if TYPE_CHECKING:
    from m3hg.annotate.project import Project
    from m3hg.conversation import Conversation
    from m3hg.monitor import Monitor

EXTRA = ("fastapi", "markdown_it", "pydantic", "statsmodels", "uvicorn")

Folder = Annotated[Path, Argument(metavar="DIR", help="The project's folder.")]
Source = Annotated[Path, Option("--from", help="A transcript, corpus, recording or folder.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that m3hg did not write.")]
Speakers = Annotated[
    int | None, Option(min=1, help="People in each bare recording.", show_default="estimated")
]
NOTICES = Terminal()


def require_extra() -> None:
    if missing := [name for name in EXTRA if not find_spec(name)]:
        raise M3hgError(
            f"The annotation tool needs {', '.join(missing)}. "
            f'Run: {sys.executable} -m pip install "m3hg[annotate]"'
        )


def split_names(listed: str) -> list[str]:
    return [name.strip() for name in listed.replace("，", ",").split(",") if name.strip()]


def open_project(folder: Path) -> Project:
    require_extra()
    from m3hg.annotate.project import Project

    return Project(folder)


def read_labelled(
    path: Path, media: Path | None = None, columns: list[str] | None = None, offset: float = 0.0
) -> list[Conversation]:
    from m3hg.datasets import read

    return read(path, media=media, columns=parse_columns(columns), offset=offset, monitor=NOTICES)


def read_source(
    path: Path,
    monitor: Monitor,
    speakers: int | None = None,
    media: Path | None = None,
    columns: list[str] | None = None,
    offset: float = 0.0,
) -> list[Conversation]:
    from m3hg.annotate.inputs import read_input

    def transcribe(recording: Path) -> Path:
        return m3hg.transcript_for(recording, speakers=speakers, monitor=monitor)

    options = {"columns": parse_columns(columns), "offset": offset, "monitor": monitor}
    return read_input(path, transcribe, media, **options)
