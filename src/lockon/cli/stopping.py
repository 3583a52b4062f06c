"""What Ctrl-C, SIGTERM and a closed terminal do to a run."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lockon.cli.report import say
from lockon.signals import ENDING

if TYPE_CHECKING:
    from lockon.frame import Frame
    from lockon.media.source import Source

_ALWAYS_HEEDED = (signal.SIGINT, signal.SIGTERM)  # a shell starts its background jobs with SIGINT ignored


@contextmanager
def handling_endings(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """`handler` takes the signals that end a program. One that `nohup` has set aside stays ignored."""
    heeded = [number for number in ENDING if signal.getsignal(number) != signal.SIG_IGN or number in _ALWAYS_HEEDED]
    earlier = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, usual in earlier.items():
            signal.signal(number, usual)


@contextmanager
def stoppable(source: Source) -> Iterator[Iterator[Frame]]:
    """The source's frames. A signal takes effect between two of them, so that all outputs end on the same one.

    It is the normal end of a live source, and interrupts a recorded one. A second signal interrupts at once.
    """
    asked = False
    finished: int | None = None

    def stop(*_: object) -> None:
        nonlocal asked
        if asked:
            raise KeyboardInterrupt
        asked = True
        if source.live:
            source.close()

    def frames() -> Iterator[Frame]:
        nonlocal finished
        for frame in source:
            if asked and not source.live:
                raise KeyboardInterrupt
            yield frame
            finished = frame.index

    try:
        with handling_endings(stop):
            yield frames()
    except BaseException as error:
        if finished is not None and not isinstance(error, BrokenPipeError):
            say(f"lockon: warning: the run is partial: it stopped after frame {finished}")
        raise
