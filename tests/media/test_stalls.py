import threading
import time
from contextlib import closing, nullcontext

import pytest

from lockon.errors import SourceError
from lockon.media.stalls import watched


def test_a_blocked_read_is_given_up_and_closed_when_it_returns():
    answered, closed = threading.Event(), threading.Event()

    def frames():
        try:
            yield 1
            yield answered.wait()
        finally:
            closed.set()

    with (
        pytest.raises(SourceError, match="disk: it gave no data"),
        watched(lambda: closing(frames()), "disk", 0.1) as it,
    ):
        list(it)
    answered.set()
    assert closed.wait(60)


@pytest.mark.skipif(not hasattr(time, "pthread_getcpuclockid"), reason="the system tells no thread's CPU time")
def test_neither_a_slow_read_nor_slow_tracking_is_cut_off():
    def frames():
        yield 1
        for _ in range(100):  # data trickle in, for longer than the patience
            time.sleep(0.01)
        yield 2

    with watched(lambda: nullcontext(frames()), "disk", 0.5) as items:
        first = next(items)
        time.sleep(0.6)
        assert [first, *items] == [1, 2]
