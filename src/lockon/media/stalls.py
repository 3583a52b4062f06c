"""Giving up on an input whose read never returns, as on a network disk that has gone."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue

from lockon.errors import SourceError

PATIENCE = 30.0  # seconds; a sleeping disk wakes in less
_CHECKS = 10  # counted, and not timed, so that a process that was suspended is not taken for stalled


@contextmanager
def watched[Item](
    opening: Callable[[], AbstractContextManager[Iterable[Item]]], name: object, patience: float = PATIENCE
) -> Iterator[Iterator[Item]]:
    """The items of what `opening` gives, or an error once a read has been blocked for `patience` seconds.

    A blocked read cannot be interrupted, so reading has a thread of its own, which is then left behind. Ending the
    process instead would take a cluster's other work with it.
    """
    reader, opened = _Reader(name, patience), ExitStack()
    try:
        items = reader.call(lambda: iter(opened.enter_context(opening())))
        yield iter(partial(reader.call, lambda: next(items, None)), None)
    finally:
        reader.finish(opened.close)


class _Reader:
    def __init__(self, name: object, patience: float) -> None:
        self._name, self._patience = name, patience
        self._calls: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._idle = True
        self._thread = threading.Thread(target=self._serve, name="lockon-read", daemon=True, context=copy_context())
        self._thread.start()

    def call[Outcome](self, work: Callable[[], Outcome]) -> Outcome:
        future: Future[Outcome] = Future()
        self._idle = False
        self._calls.put(partial(_settle, future, work))
        quiet, effort = 0, None
        while not wait([future], self._patience / _CHECKS).done:
            before, effort = effort, self._effort()
            quiet = quiet + 1 if before in (None, effort) else 0
            if quiet == _CHECKS:
                raise SourceError(f"cannot read {self._name}: it gave no data for {self._patience:g} s")
        self._idle = True
        return future.result()

    def finish(self, closing: Callable[[], None]) -> None:
        """Closing waits its turn behind a blocked read, and the caller does not."""
        self._calls.put(closing)
        self._calls.put(None)
        self._thread.join(self._patience if self._idle else 0)

    def _serve(self) -> None:
        for call in iter(self._calls.get, None):
            call()

    def _effort(self) -> float:
        """The thread's CPU time, where the system tells it. It grows while data come, even if no frame does."""
        if self._thread.ident and hasattr(time, "pthread_getcpuclockid"):
            return time.clock_gettime(time.pthread_getcpuclockid(self._thread.ident))
        return 0.0


def _settle[Outcome](future: Future[Outcome], work: Callable[[], Outcome]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)
