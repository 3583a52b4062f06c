"""Shows a recording's frames: any one on request, or one after another at their own pace."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Generator

from lockon.console.feeds import Pace
from lockon.errors import LockonError
from lockon.frame import Frame
from lockon.media.footage import Footage
from lockon.media.video_reader import Purpose

_IDLE, _BEHIND = 0.1, 0.01  # seconds between looks while paused, and while a frame is not ready
_RECENT = 32  # frames kept, so that a step back needs no decoding


class Player:
    """It opens paused. `show` gets each frame, and the current one again while nothing happens.

    Playing waits for a frame that is not `ready`.
    """

    def __init__(self, footage: Footage, show: Callable[[Frame], None], ready: Callable[[int], bool]) -> None:
        self._footage, self._show, self._ready = footage, show, ready
        self.playing = self._closed = False
        self.fault: str | None = None
        self.number = 0
        """Of the frame that is shown, or that is being sought."""
        self._changed = threading.Condition()
        self._recent: OrderedDict[int, Frame] = OrderedDict()
        self._room = min(_RECENT, footage.block)
        self._frames: Generator[Frame] | None = None
        self._next = 0  # that `_frames` will give
        self._stay = range(0)  # while it is read, a request outside this ends it

    @property
    def ended(self) -> bool:
        return self.number == len(self._footage) - 1

    def play(self, on: bool) -> None:
        with self._changed:
            self.number, self.playing = 0 if on and self.ended else self.number, on
            self._changed.notify_all()

    def seek(self, number: int) -> None:
        with self._changed:
            self.number = min(number, len(self._footage) - 1)
            self._changed.notify_all()

    def held(self, number: int) -> Frame | None:
        return self._recent.get(number)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def run(self) -> None:
        """Until it is closed."""
        pace, frame, shown = Pace(), None, -1
        while not self._closed:
            if (number := self.number) != shown:
                found = self._fetch(number, stepping_back=0 < shown - number <= self._room)
                if found is None and self.number != number:
                    continue
                frame, shown = found or frame, number
            if frame:
                self._show(frame)
            with self._changed:
                self.playing = self.playing and not self.ended
                advancing = self.playing and self.number == shown and self._ready(shown + 1)
                wait = _BEHIND if self.playing else _IDLE
                wait = pace.wait_for(float(self._footage.times[shown + 1])) if advancing else wait
                if self.number == shown and not self._closed:
                    self._changed.wait(wait)
                if advancing and self.playing and self.number == shown:
                    self.number += 1
        self._drop_frames()

    def _fetch(self, number: int, *, stepping_back: bool) -> Frame | None:
        """`None` if it cannot be read, or if a newer request has made it needless."""
        if frame := self._recent.get(number):
            return frame
        reader = self._footage.reader
        entry = reader.entry(number)
        if self._frames is None or not entry <= self._next <= number <= self._next + self._room:
            self._drop_frames()
            self._next = max(number - self._room + 1, entry) if stepping_back else number
            self._frames = reader.between(range(self._next, len(self._footage)), Purpose.SHOW, self._superseded)
        self._stay = range(self._next, number + self._room)
        try:
            for frame in self._frames:
                self._next = (frame.index or 0) + 1
                self._recent[self._next - 1] = frame
                if len(self._recent) > self._room:
                    self._recent.popitem(last=False)
                if self._next > number:
                    self.fault = None if frame.index == number else f"frame {number} cannot be read"
                    return self._recent.get(number)
        except LockonError as error:
            self.fault = str(error)
        self._drop_frames()
        return None

    def _superseded(self) -> bool:
        return self._closed or self.number not in self._stay

    def _drop_frames(self) -> None:
        if self._frames:
            self._frames.close()
        self._frames = None
