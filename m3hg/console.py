"""The terminal: notices and progress on stderr, and the options that commands share."""

import re
import time
from pathlib import Path
from types import TracebackType
from typing import Annotated

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeRemainingColumn
from rich.text import Text
from typer import Option

from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

LOG_SECONDS = 30  # between progress lines where stderr is a file

Media = Annotated[Path | None, Option(help="A folder of clips or recordings, or one recording.")]
Columns = Annotated[
    list[str] | None,
    Option("--columns", metavar="OURS=THEIRS", help="Name a column, as in text=Dialogue."),
]
Offset = Annotated[float, Option(help="Seconds to add to every timestamp.")]


def parse_columns(pairs: list[str] | None) -> dict[str, str] | None:
    columns = {}
    for pair in (part for text in pairs or [] for part in re.split(r",(?=\s*\w+=)", text)):
        ours, equals, theirs = pair.partition("=")
        if not equals:
            raise M3hgError(f"--columns {pair}: write OURS=THEIRS, as in text=Dialogue.")
        columns[ours.strip().lower()] = theirs.strip()
    return columns or None


def say(message: str, style: str = "", console: Console | None = None) -> None:
    """One message on stderr, unwrapped, with users' text kept as text."""
    from m3hg.report.text import printable

    lines = "\n".join(map(printable, message.split("\n")))
    (console or Console(stderr=True)).print(Text(lines, style), soft_wrap=True)


class Terminal(Monitor):
    """Bars with the time left or, where stderr is a file, a line now and then."""

    def __init__(self) -> None:
        self.console = Console(stderr=True)
        self.bars = Progress(
            "{task.description}",
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=self.console,
            speed_estimate_period=600,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
        )
        self.tasks: dict[str, TaskID] = {}
        self.logged = time.monotonic()

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        if self.bars.live.is_started:
            self.bars.stop()

    def notice(self, message: str) -> None:
        say(message, console=self.console)

    def progress(self, task: str, done: int, total: int) -> None:
        if task not in self.tasks:
            self.tasks[task] = self.bars.add_task(task, total=total, completed=done)
        self.bars.update(self.tasks[task], completed=done, total=total)
        if self.console.is_terminal:
            self.bars.start()
        elif time.monotonic() - self.logged > LOG_SECONDS:
            self.logged = time.monotonic()
            left = next(t for t in self.bars.tasks if t.id == self.tasks[task]).time_remaining
            self.notice(
                f"{task}: {done / total:.0%}" + (f", {left / 60:.1f} min left" if left else "")
            )
        if done >= total:
            self.bars.remove_task(self.tasks.pop(task))
