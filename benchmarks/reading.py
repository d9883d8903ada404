"""Reading time against length: python -m benchmarks.reading"""

import tempfile
import time
from pathlib import Path

from m3hg.datasets import read

WORDS = "The kiln cracked overnight, so there are no pots."
# What opens the file, and a turn. Each kind stays within the limit of turns in its own way.
KINDS = {
    "whatsapp.txt": ("", "{day}/3/24, 19:02 - {name}: {words}\n"),
    "otter.txt": ("", "{name}  0:03\n{words}\n{words}\n{words}\n\n"),
    "script.txt": ("", "{name}: {words}\n{words}\n{words}\n{words}\n\n"),
    "captions.srt": ("", "1\n00:00:01,000 --> 00:00:02,000\n{name}: {words}\n{words}\n\n"),
    "tickets.csv": ("case_number,author,body\n", '{day},{name},"{words}"\n'),
}


def cpu_seconds(path: Path, lines: int) -> float:
    head, turn = KINDS[path.name]
    turns = (
        turn.format(day=1 + n // 5000, name=("Mira", "Kit")[n % 2], words=WORDS)
        for n in range(lines // turn.count("\n"))
    )
    path.write_text(head + "".join(turns))
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in KINDS:
            short, long = (cpu_seconds(Path(folder, name), lines) for lines in (25_000, 100_000))
            print(f"{name}: {short:.1f} CPU-s for 25,000 lines, {long:.1f} for 100,000")


if __name__ == "__main__":
    main()
