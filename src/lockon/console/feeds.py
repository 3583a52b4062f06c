"""Frames in real time: a live stream as it comes, and a virtual camera at the pace of its timestamps."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from fractions import Fraction

from lockon.frame import Frame
from lockon.media.live import CONNECTING
from lockon.media.source import Source

_LONGEST_WAIT = 1.0  # seconds; a longer gap in a recording's timestamps is not worth watching


class Feed(ABC):
    def __init__(self, name: str, fps: float, pixel_aspect: Fraction = Fraction(1)) -> None:
        self.name = name
        self.fps = fps
        self.pixel_aspect = pixel_aspect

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
        fault = self._source.fault
        return fault and (
            "connecting to the stream" if fault == CONNECTING else f"the stream is down: {fault}; trying again"
        )

    def frames(self) -> Iterator[Frame]:
        for frame in self._source:
            self.fps, self.pixel_aspect = self._source.fps, self._source.pixel_aspect
            yield frame

    def close(self) -> None:
        self._source.close()


class SimulatedFeed(Feed):
    """Waits for `watched`, so that the scene has not gone by when the page opens."""

    def __init__(self, name: str, fps: float, frames: Iterable[Frame], pixel_aspect: Fraction = Fraction(1)) -> None:
        super().__init__(name, fps, pixel_aspect)
        self._frames = frames
        self.watched = threading.Event()
        self._closed = False

    def frames(self) -> Iterator[Frame]:
        pace = Pace()
        for frame in self._frames:
            time.sleep(pace.wait_for(frame.time or 0.0))
            yield frame
            self.watched.wait()
            if self._closed:
                return

    def close(self) -> None:
        self._closed = True
        self.watched.set()


class Pace:
    """Time that is lost, to a pause or a slow tracker, is not made up."""

    def __init__(self) -> None:
        self._due = self._frame_time = 0.0

    def wait_for(self, frame_time: float) -> float:
        """Seconds until a frame is due."""
        now = time.monotonic()
        self._due = max(self._due + min(frame_time - self._frame_time, _LONGEST_WAIT), now)
        self._frame_time = frame_time
        return self._due - now
