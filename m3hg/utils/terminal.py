"""The terminal: notices and progress on stderr, and the options that commands share."""

import os
import re
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Annotated, Any, NoReturn

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeRemainingColumn
from rich.text import Text
from typer import Option

from m3hg.errors import M3hgError
from m3hg.monitor import Monitor
from m3hg.utils.printable import printable

LOG_SECONDS = 30  # between progress lines where stderr is a file
INTERRUPTED = 128 + signal.SIGINT  # the exit code

Media = Annotated[Path | None, Option(help="A folder of clips or recordings, or one recording.")]
Columns = Annotated[
    list[str] | None,
    Option("--columns", metavar="OURS=THEIRS", help="Name a column, as in text=Dialogue."),
]
Offset = Annotated[float, Option(help="Seconds to add to every timestamp.")]


def _parse_gpus(text: str) -> list[int] | str:
    if text.lower() == "cpu":
        return "cpu"
    if not re.fullmatch(r"\d+(, ?\d+)*", text):
        raise M3hgError(f"--gpu {text}: give GPU numbers, such as 0 or 0,1, or give cpu.")
    return [int(part) for part in text.split(",")]


def _parse_gpu(text: str) -> int | str:
    if text.lower() != "cpu" and not text.isdecimal():
        raise M3hgError(f"--gpu {text}: give one GPU's number, such as 0, or give cpu.")
    return int(text) if text.isdecimal() else "cpu"


Gpu = Annotated[
    Any, Option(parser=_parse_gpu, metavar="N|cpu", help="Default: the first GPU that works.")
]
Gpus = Annotated[
    Any, Option("--gpu", parser=_parse_gpus, metavar="0[,1]|cpu", help="GPUs, a worker each.")
]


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
    lines = "\n".join(map(printable, message.split("\n")))
    (console or Console(stderr=True)).print(Text(lines, style), soft_wrap=True)


@contextmanager
def stopping_at_ctrl_c() -> Iterator[None]:
    """Make Ctrl-C end the command quietly, wherever it lands.

    An import may swallow KeyboardInterrupt or abort on it, and a finaliser, of which h5py runs
    thousands, prints it and goes on. There we leave at once, which every writer survives.
    """
    pressed = False

    def leave() -> NoReturn:
        Console(stderr=True).show_cursor()
        os._exit(INTERRUPTED)

    def interrupt(_: int, frame: FrameType | None) -> None:
        nonlocal pressed
        callers = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
        if pressed or any(name.startswith("<frozen importlib") for name in callers):
            leave()
        pressed = True
        raise KeyboardInterrupt

    def unraisable(details: Any) -> None:
        leave() if pressed else usual_hook(details)

    usual_handler, usual_hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
    if usual_handler != signal.SIG_IGN:  # as it is for a script's background job
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = unraisable
    try:
        yield
    finally:
        if pressed:  # whatever a library made of it
            sys.exit(INTERRUPTED)
        signal.signal(signal.SIGINT, usual_handler)
        sys.unraisablehook = usual_hook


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

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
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
