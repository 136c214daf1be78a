"""A worker that dies or meets a bug fails its own source and no other."""

import multiprocessing
import os
import signal
import sys

import pytest

from mddb.ingest import inputs
from mddb.loading.ingesting import ingest
from tests.loading.ports import latencies

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only forked workers see a patch")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "gcc/three died (Killed)"),
        (lambda: os._exit(3), "gcc/three died (exit status 3)"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: bytes(2**62), "needs more memory"),
    ],
)
def test_one_source_fails(database, tree, monkeypatch, jobs, mishap, message):
    read = inputs.read
    monkeypatch.setattr(
        inputs,
        "read",
        lambda job, *rest: mishap() if job.name == "gcc/three" else read(job, *rest),
    )
    _, three, _ = ingest(database, [tree], jobs=jobs)
    assert message in str(three.error)
    assert latencies(database) == {"gcc/one": 1, "gcc/two": 2}
    assert multiprocessing.active_children() == []


def test_workers_stop_when_the_caller_is_interrupted(database, tree):
    def interrupt(result, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(database, [tree], jobs=2, progress=interrupt)
    assert multiprocessing.active_children() == []
    assert len(latencies(database)) == 1
