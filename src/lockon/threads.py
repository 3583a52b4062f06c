"""How many threads lockon may use. Results never depend on the number."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from lockon.errors import UsageError

# Libraries read these as they load, and SciPy's BLAS loads only when a kernel first multiplies matrices.
_LIMIT_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_limit: int | None = None


def available_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    return _limit or available_cores()


def set_threads(count: int | None) -> None:
    """Limit lockon, OpenCV and BLAS to `count` threads in this process. `None` allows one for each core."""
    import cv2
    from threadpoolctl import threadpool_limits

    if count is not None and count < 1:
        raise UsageError(f"the number of threads must be at least 1, not {count}")
    global _limit
    _limit = count
    os.environ.update(dict.fromkeys(_LIMIT_VARIABLES, str(thread_count())))
    cv2.setNumThreads(thread_count())
    threadpool_limits(thread_count())


def thread_map[Item, Outcome](work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`work` on each item, in order, spread over the allowed threads. It pays only if `work` releases the GIL."""
    workers = min(thread_count(), len(items))
    if workers < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
