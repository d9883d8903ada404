"""Overlapping windows, which keep the cost of a long sequence linear."""

from typing import NamedTuple


class Window(NamedTuple):
    """Positions that are read together, and those among them that it answers for."""

    seen: range
    owned: range


def overlapping_windows(length: int, size: int, margin: int) -> list[Window]:
    """Cover `range(length)` with windows of at most `size`.

    Each position is owned once, with `margin` positions of context on both sides where the
    sequence has them.
    """
    windows = []
    done = 0
    while done < length:
        start = max(0, min(done - margin, length - size))
        stop = min(length, start + size)
        owned = range(done, stop if stop == length else stop - margin)
        windows.append(Window(range(start, stop), owned))
        done = owned.stop
    return windows
