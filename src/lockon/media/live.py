"""The newest frame of a stream or a camera, across stalls and restarts."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from typing import Self

import cv2

from lockon.errors import SourceError
from lockon.frame import Frame
from lockon.media.feeds import READ_TIMEOUT, Feed, Picture
from lockon.media.logins import LoginError, login_pauses
from lockon.media.span import Position, Span

_log = logging.getLogger(__name__)

CONNECTING = "connecting"
_FIRST_PAUSE = 0.1  # seconds before reconnecting; doubles with each failure
_LONGEST_PAUSE = 1.0  # seconds; leaves most of the 5 s allowed for resuming to the wait for a key frame
_MAX_SKEW = 1.0  # seconds that the sender's clock may stray from ours before it counts as reset
_LEAST_STEP = 1e-3  # seconds between frames, so that no two rows show the same time
_WAKE_PERIOD = 0.2  # seconds; a signal handler's `close` can come just before a wait, which then misses it
_CLOSE_WAIT = 0.3  # seconds for the receiver to hang up; a stalled one does so later, by itself


class Timeline:
    """Seconds from the first picture: the sender's spacing where it is believable, otherwise that of arrival."""

    def __init__(self) -> None:
        self._origin: float | None = None
        self._offset = math.inf
        self._time = -_LEAST_STEP

    def place(self, stamp: float | None, arrival: float) -> float:
        if self._origin is None:
            self._origin = arrival
        seconds = arrival - self._origin
        if stamp is not None:
            if abs(stamp + self._offset - seconds) > _MAX_SKEW or stamp + self._offset < self._time - _LEAST_STEP:
                self._offset = seconds - stamp
            seconds = stamp + self._offset
        self._time = max(seconds, self._time + _LEAST_STEP)
        return self._time


class LiveSource:
    """A thread receives all the time and keeps one picture. `index` counts those received, so drops leave gaps."""

    live = True
    frame_count: int | None = None

    def __init__(
        self, feed: Feed, name: str, *, start: Position, end: Position | None, fps: float, patient: bool
    ) -> None:
        self.name, self.fps, self.pixel_aspect = name, fps, Fraction(1)
        self._feed, self._span, self._patient = feed, Span(start, end), patient
        self._span_ended = False
        self._timeline = Timeline()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._newest: tuple[Picture, int, float] | None = None
        self._received = 0
        self._arrival = 0.0
        self._fault: str | None = CONNECTING
        self._finished = False
        self._receiver = threading.Thread(target=self._receive, name="lockon-receive", daemon=True)
        self._receiver.start()
        if not patient:
            self._await_first_picture()

    @property
    def fault(self) -> str | None:
        if self._fault is None and time.monotonic() - self._arrival > READ_TIMEOUT:
            return "the video has stalled"
        return self._fault

    def __iter__(self) -> Iterator[Frame]:
        size = None
        with self:
            while (newest := self._take()) is not None:
                picture, index, seconds = newest
                rgb = picture.rgb()
                size = size or rgb.shape[1::-1]
                if rgb.shape[1::-1] != size:
                    rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
                yield Frame(rgb, index=index, time=seconds)

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            with self._changed:
                self._changed.notify_all()
            self._receiver.join(_CLOSE_WAIT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _await_first_picture(self) -> None:
        try:
            with self._changed:
                self._changed.wait_for(lambda: self._received or self._finished)
            if not self._received:
                raise SourceError(f"cannot open {self.name}: {self._fault}")
        except BaseException:
            self.close()
            raise

    def _take(self) -> tuple[Picture, int, float] | None:
        with self._changed:
            while not (self._newest or self._finished or self._closed.is_set()):
                self._changed.wait(_WAKE_PERIOD)
            newest, self._newest = self._newest, None
        if self._closed.is_set():
            return None
        if newest is None and not self._span_ended:
            raise SourceError(f"cannot read {self.name}: {self._fault}")
        return newest

    def _receive(self) -> None:
        pause, after_refusals = _FIRST_PAUSE, login_pauses()
        try:
            while (reason := self._follow_connection()) is not None:
                if self._fault is None:
                    _log.warning("lost %s: %s; reconnecting", self.name, reason)
                    pause, after_refusals = _FIRST_PAUSE, login_pauses()
                self._fault = str(reason)
                wait = next(after_refusals) if isinstance(reason, LoginError) else pause
                if not (self._patient or self._received) or self._closed.wait(wait):
                    return
                pause = min(2 * pause, _LONGEST_PAUSE)
        except Exception as error:  # its text and traceback could hold the URL
            self._fault = f"an unexpected {type(error).__name__}"
        finally:
            with self._changed:
                self._finished = True
                self._changed.notify_all()

    def _follow_connection(self) -> SourceError | None:
        """Why the connection ended, or `None` if no more frames are wanted."""
        reason = SourceError("the video ended")
        try:
            with closing(self._feed()) as pictures:
                for picture in pictures:
                    self._offer(picture)
                    if self._closed.is_set() or self._span_ended:
                        return None
        except SourceError as error:
            reason = error
        return None if self._closed.is_set() else reason

    def _offer(self, picture: Picture) -> None:
        if self._received and self._fault:
            _log.warning("%s is back", self.name)
        with self._changed:
            self._arrival, self._fault = time.monotonic(), None
            self.fps, self.pixel_aspect = picture.fps or self.fps, picture.pixel_aspect
            seconds = self._timeline.place(picture.stamp, self._arrival)
            beyond = self._span.has_ended(self._received, seconds)
            if self._span.has_begun(self._received, seconds) and not beyond:
                self._newest = picture, self._received, seconds
            self._received += 1
            self._span_ended = beyond or self._received == self._span.end
            self._changed.notify_all()
