"""Frames in real time: a live stream as it comes, a virtual camera or a file at the pace of its timestamps."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from lockon.errors import LockonError
from lockon.frame import Frame
from lockon.media.source import Source

_LONGEST_WAIT = 1.0  # seconds; a longer gap in a file's timestamps is not worth watching


class Feed(ABC):
    def __init__(self, name: str, fps: float) -> None:
        self.name = name
        self.fps = fps
        self.pixel_aspect = Fraction(1)
        self.jumped = False
        """Whether the latest frame does not follow from the one before."""

    @property
    def fault(self) -> str | None:
        return None

    @abstractmethod
    def frames(self) -> Iterator[Frame]: ...

    @abstractmethod
    def close(self) -> None:
        """Make `frames` end, from any thread."""


class LiveFeed(Feed):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name, source.fps)
        self._source = source

    @property
    def fault(self) -> str | None:
        return self._source.fault

    def frames(self) -> Iterator[Frame]:
        for frame in self._source:
            self.fps, self.pixel_aspect = self._source.fps, self._source.pixel_aspect
            yield frame

    def close(self) -> None:
        self._source.close()


class SimulatedFeed(Feed):
    """Waits for `watched`, so that the scene has not gone by when the page opens."""

    def __init__(self, name: str, fps: float, frames: Iterable[Frame]) -> None:
        super().__init__(name, fps)
        self._frames = frames
        self.watched = threading.Event()
        self._closed = False

    def frames(self) -> Iterator[Frame]:
        pace = _Pace()
        for frame in self._frames:
            time.sleep(pace.wait_for(frame))
            yield frame
            self.watched.wait()
            if self._closed:
                return

    def close(self) -> None:
        self._closed = True
        self.watched.set()


class Player(Feed):
    """A file, paused on its first frame. `reopen` gives the same source from a frame number on."""

    def __init__(self, source: Source, reopen: Callable[[int], Source]) -> None:
        super().__init__(source.name, source.fps)
        self.frame_count = source.frame_count or 1
        self.playing = self.ended = self._closed = False
        self._source, self._reopen = source, reopen
        self._changed = threading.Condition()
        self._wanted: int | None = None
        self._fault: str | None = None

    @property
    def fault(self) -> str | None:
        return self._fault

    def play(self, on: bool) -> None:
        with self._changed:
            if on and self.ended:
                self.seek(0)
            self.playing = on
            self._changed.notify_all()

    def seek(self, index: int) -> None:
        with self._changed:
            self._wanted, self.ended = min(index, self.frame_count - 1), False
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def frames(self) -> Iterator[Frame]:
        start: int | None = None
        while not self._closed:
            try:
                with self._source if start is None else self._reopen(start) as source:
                    yield from self._stretch(source)
            except LockonError as error:
                self._fault = str(error)
            with self._changed:
                if self._wanted is None:
                    self.playing, self.ended = False, True
                self._changed.wait_for(self._interrupted)
                start, self._wanted = self._wanted, None

    def _stretch(self, source: Source) -> Iterator[Frame]:
        """Frames up to the end or the next seek. The first is shown even when paused."""
        pace = _Pace()
        for count, frame in enumerate(source):
            with self._changed:
                self._changed.wait_for(self._interrupted, pace.wait_for(frame))
                if count:
                    self._changed.wait_for(lambda: self.playing or self._interrupted())
                if self._interrupted():
                    return
            self.jumped, self.pixel_aspect, self._fault = not count, source.pixel_aspect, None
            self.frame_count = max(self.frame_count, (frame.index or 0) + 1)  # a header may understate it
            yield frame

    def _interrupted(self) -> bool:
        return self._closed or self._wanted is not None


class _Pace:
    """Time that is lost, to a pause or a slow tracker, is not made up."""

    def __init__(self) -> None:
        self._due = self._frame_time = 0.0

    def wait_for(self, frame: Frame) -> float:
        """Seconds until `frame` is due."""
        now, frame_time = time.monotonic(), frame.time or 0.0
        self._due = max(self._due + min(frame_time - self._frame_time, _LONGEST_WAIT), now)
        self._frame_time = frame_time
        return self._due - now
