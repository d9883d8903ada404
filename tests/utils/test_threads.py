import os
import subprocess
import sys

import pytest

from m3hg.utils import threads
from m3hg.utils.workers import cpu_count

# Prints the CPU seconds that torch's other thread uses while there is next to nothing to do.
IDLING = """
import time, torch
from m3hg.utils.hardware import choose_device
torch.set_num_threads(2)
choose_device("cpu")
numbers = torch.ones(70_000)
others = time.process_time() - time.thread_time()
for _ in range(100):
    numbers.add_(1)
    time.sleep(0.005)
print(time.process_time() - time.thread_time() - others)
"""


def test_the_users_own_setting_is_kept(monkeypatch):
    monkeypatch.setattr(os, "environ", {"OMP_WAIT_POLICY": "ACTIVE"})
    threads.shorten_spins()
    assert os.environ == {"OMP_WAIT_POLICY": "ACTIVE"}
    os.environ.clear()
    threads.shorten_spins()
    assert os.environ == threads.SHORT_SPINS


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or cpu_count() < 2, reason="needs GNU OpenMP, 2 cores")
def test_threads_do_not_spin_though_torch_was_imported_first():
    def spent(**settings):
        plain = {k: v for k, v in os.environ.items() if k not in threads.SHORT_SPINS}
        return float(subprocess.check_output([sys.executable, "-c", IDLING], env=plain | settings))

    assert spent() < spent(GOMP_SPINCOUNT="300000") / 5  # which is OpenMP's default
