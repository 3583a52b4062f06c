"""Where whole clips are worked on. Callers see only the standard `Executor`, so a cluster's can stand in."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from lockon.errors import LockonError, UsageError
from lockon.threads import available_cores, set_threads


@contextmanager
def local_executor(jobs: int | None = None) -> Iterator[Executor]:
    """Up to `jobs` worker processes of one thread each; by default, one for each core. Leaving drops queued work."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs must be at least 1, not {jobs}")
    # Spawned, since a forked child inherits the locks of OpenCV's and the decoder's threads without the threads.
    pool = ProcessPoolExecutor(jobs or available_cores(), multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BrokenExecutor:
        raise LockonError("a worker process died; if memory ran out, use fewer jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # for libraries that are not loaded yet
    set_threads(1)
