"""Where whole clips are worked on. Callers see only the standard `Executor`, be it local or a cluster's."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection

from lockon.errors import LockonError, UsageError, require_extra
from lockon.threads import available_cores, set_threads

WORKER_DIED = "a worker process died; if memory ran out, use fewer jobs"
_CONNECT_TIMEOUT = 10.0  # seconds
# Spawned, since a forked child inherits the locks of OpenCV's and the decoder's threads without the threads.
_PROCESSES = multiprocessing.get_context("spawn")
_log = logging.getLogger(__name__)


@contextmanager
def local_executor(jobs: int | None = None) -> Iterator[Executor]:
    """Up to `jobs` worker processes of one thread each; by default, one for each core.

    A worker that dies fails only the call that it was running. Leaving drops queued work, and leaving by an exception
    also ends the work in progress.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs must be at least 1, not {jobs}")
    lifeline, held_end = _PROCESSES.Pipe(duplex=False)
    with lifeline, held_end:
        workers = _SeparateWorkers(jobs or available_cores(), lifeline)
        try:
            yield workers
        except BaseException as error:
            held_end.close()
            if isinstance(error, BrokenExecutor):
                raise LockonError(WORKER_DIED) from None
            raise
        finally:
            workers.shutdown(cancel_futures=True)


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """The workers of the Dask scheduler at `address`. Leaving drops queued work, and leaves the cluster running."""
    require_extra("cluster", "distributed")
    from distributed import Client

    if not address.strip():  # Dask would take a scheduler from its own settings, or start one
        raise UsageError("the scheduler's address is empty")
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"{address!r} is not a scheduler's address: {error}") from None
    except OSError:
        raise LockonError(f"no Dask scheduler answers at {address}") from None
    try:
        if not client.nthreads():
            _log.warning("the scheduler has no workers yet; waiting for one")
        yield client.get_executor(pure=False)  # a call writes files, so an equal earlier one cannot stand in
    finally:
        client.close()


def died_on_cluster[Outcome](future: Future[Outcome]) -> bool:
    """Whether Dask gave up on a call because of dying workers. It goes by name, since Dask is optional."""
    return not future.cancelled() and type(future.exception()).__name__ == "KilledWorker"


class _SeparateWorkers(Executor):
    """A process pool breaks as a whole, so each worker has a pool to itself, and a thread that feeds it.

    Loky's breaks as a whole too, and Pebble's does when a worker dies while none is busy. None of the three ends its
    workers when their parent is killed.
    """

    def __init__(self, count: int, lifeline: Connection) -> None:
        self._feeders = ThreadPoolExecutor(count, thread_name_prefix="lockon-feed")
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._lifeline = lifeline

    def submit[**Arguments, Outcome](
        self, work: Callable[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Outcome]:
        def feed() -> Outcome:
            return self._working_pool().submit(work, *args, **kwargs).result()

        return self._feeders.submit(feed)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._feeders.shutdown(wait, cancel_futures=cancel_futures)
        for pool in self._pools.values():
            pool.shutdown(wait)

    def _working_pool(self) -> ProcessPoolExecutor:
        feeder = threading.get_ident()
        if pool := self._pools.get(feeder):
            try:
                pool.submit(os.getpid).result()  # the worker may have died in its last call, or since
                return pool
            except BrokenExecutor:
                pool.shutdown()
        self._pools[feeder] = ProcessPoolExecutor(1, _PROCESSES, _start_worker, (self._lifeline,))
        return self._pools[feeder]


def _start_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, so that it is not taken for a crash
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    logging.getLogger("lockon.appearance.network").disabled = True  # the parent warns of a missing backbone
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # for libraries that are not loaded yet
    set_threads(1)


def _exit_when_cut(lifeline: Connection) -> None:
    """The other end closes when the parent gives up, and also when it is killed."""
    lifeline.poll(None)
    os._exit(1)
