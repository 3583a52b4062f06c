"""How many threads lockon may use. Results never depend on the number."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from lockon.errors import UsageError

# Libraries read these as they load, and SciPy's BLAS loads only when it is first needed.
_LIMIT_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_limit: int | None = None
_lifting = ExitStack()  # undoes the limit that is in force


def available_cores() -> int:
    """The cores that this process may run on."""
    return os.process_cpu_count() or 1


def thread_count() -> int:
    """The limit that was set, or else the user's own OMP_NUM_THREADS, or else one for each core."""
    asked = os.environ.get("OMP_NUM_THREADS", "").strip()
    return _limit or (asked.isdecimal() and int(asked)) or available_cores()


def set_threads(count: int | None) -> None:
    """Limit lockon, OpenCV and BLAS to `count` threads in this process. `None` leaves it to the environment again."""
    import cv2

    if count is not None and count < 1:
        raise UsageError(f"the number of threads must be at least 1, not {count}")
    global _limit
    _limit = count
    _lifting.close()
    if count:
        from threadpoolctl import threadpool_limits

        for name in _LIMIT_VARIABLES:
            if name in os.environ:
                _lifting.callback(os.environ.__setitem__, name, os.environ[name])
            else:
                _lifting.callback(os.environ.pop, name, None)
            os.environ[name] = str(count)
        _lifting.enter_context(threadpool_limits(count))
    cv2.setNumThreads(thread_count())


def thread_map[Item, Outcome](work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`work` on each item, in order, spread over the allowed threads. It pays only if `work` releases the GIL."""
    workers = min(thread_count(), len(items))
    if workers < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
