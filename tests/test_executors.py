import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor

import cv2
import psutil
import pytest

from lockon.errors import LockonError
from lockon.executors import local_executor
from lockon.threads import thread_count


def test_workers_are_other_processes_with_one_thread():
    with local_executor(1) as executor:
        process, *threads = (executor.submit(ask).result() for ask in (os.getpid, thread_count, cv2.getNumThreads))
    assert process != os.getpid()
    assert threads == [1, 1]


def test_a_worker_that_dies_is_reported():
    with pytest.raises(LockonError, match="worker process died"), local_executor(1) as executor:
        executor.submit(os._exit, 1).result()


def test_a_worker_that_dies_fails_only_its_own_call():
    with local_executor(2) as executor:
        beside, dying, queued = executor.submit(time.sleep, 1), executor.submit(os._exit, 1), executor.submit(abs, -2)
        assert isinstance(dying.exception(), BrokenExecutor)
        assert (beside.result(), queued.result()) == (None, 2)


def test_a_worker_that_dies_while_idle_fails_nothing():
    with local_executor(1) as executor:
        psutil.Process(first := executor.submit(os.getpid).result()).kill()
        assert executor.submit(os.getpid).result() != first


ABANDON = """
import os, time
from lockon.executors import local_executor

with local_executor(1) as executor:
    executor.submit(os.getpid).result()
    executor.submit(time.sleep, 90)
    os.kill(os.getpid(), 9)
"""


def test_a_killed_parent_leaves_no_worker():
    # A worker would hold the pipes open.
    assert subprocess.run([sys.executable, "-c", ABANDON], capture_output=True, timeout=60).returncode == -9
