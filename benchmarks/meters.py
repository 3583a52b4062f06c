"""Time and memory within this process."""

import gc
import os
import time
from collections.abc import Callable
from pathlib import Path


def timed[Value](
    call: Callable[..., Value], *arguments: object, clock: Callable[[], float] = time.thread_time, **options: object
) -> tuple[Value, float]:
    """What the call returns, and the seconds that it took: by default, of this thread's CPU time."""
    began = clock()
    return call(*arguments, **options), clock() - began


def resident_mb() -> float:
    """This process's resident size once garbage is collected."""
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
