import os
import signal
from concurrent.futures import Future

import numpy as np
import pytest

from m3hg.errors import M3hgError
from m3hg.extract import run as extraction
from m3hg.extract.run import Request, extract
from m3hg.inference.choosing import warm_start
from m3hg.monitor import Monitor
from m3hg.store import Store
from m3hg.utils import workers


@pytest.fixture
def redo(store, model, tmp_path, monkeypatch):
    """Extract the store's text again in small shards, and check that it comes out the same."""
    monkeypatch.setattr(extraction, "SHARD_CHARACTERS", 400)

    def redo(monitor, **where):
        request = Request(warm_start=warm_start(model), **where)
        with (
            Store(store) as local,
            Store(extract(local.conversations, tmp_path / "s.h5", request, monitor)) as spread,
        ):
            assert spread.provenance["encoders"] == local.provenance["encoders"]
            for name, matrix in local.features.values.items():
                np.testing.assert_allclose(spread.features.values[name], matrix, atol=4e-3)

    return redo


def test_a_task_that_kills_every_worker_ends_in_one_message():
    distributed = pytest.importorskip("distributed")
    killed = Future()
    killed.set_exception(distributed.KilledWorker("task", None, 3))
    with pytest.raises(M3hgError, match="A worker was killed"):
        workers._result(killed)


def test_a_worker_for_each_device_gives_the_same_store(redo):
    redo(Monitor(), devices=["cpu", "cpu"])


def test_a_dask_cluster_gives_the_same_store_though_a_worker_is_killed(redo):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        victims = [next(iter(cluster.workers.values())).pid]

        class Killer(Monitor):
            def progress(self, task, done, total):
                if 0 < done < total and victims:
                    os.kill(victims.pop(), signal.SIGKILL)

        redo(Killer(), scheduler=cluster.scheduler_address)
    assert not victims
