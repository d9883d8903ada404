"""Keeping torch's threads quick on cores that other programs use too. Imports no torch.

Between operations, OpenMP's threads spin for milliseconds. On shared cores they spin away the time
that their partners need, and a job takes ten times as long. With short spins it only slows in
proportion. The number of threads is left alone, so that results do not depend on the load.
"""

import ctypes
import os
import sys
import threading
from functools import cache

SHORT_SPINS = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "1000"}  # the second is GNU's own


def shorten_spins() -> None:
    """Before torch loads, which is when OpenMP reads its settings. The user's own come first."""
    if not SHORT_SPINS.keys() & os.environ.keys():
        os.environ.update(SHORT_SPINS)


@cache
def shorten_spins_late(threads: int) -> None:
    """The same for a program that has already loaded torch, which runs `threads` threads.

    GNU OpenMP also spins briefly whenever it has more threads than there are CPUs (see
    GOMP_SPINCOUNT in its manual), so this starts the few that it takes, and leaves them asleep.
    """
    if sys.platform != "linux" or threads == 1 or SHORT_SPINS.keys() & os.environ.keys():
        return
    try:
        openmp = ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD)
    except OSError:  # this torch has another OpenMP
        return
    team = max(2, len(os.sched_getaffinity(0)) - threads + 2)

    def hold_team() -> None:
        openmp.GOMP_parallel(openmp.omp_get_thread_num, None, team, 0)
        threading.Event().wait()  # a team lasts as long as the thread that started it

    threading.Thread(target=hold_team, name="m3hg-short-spins", daemon=True).start()
