"""From a file's timestamps, which may be absent, shuffled or wrong, to the time of each frame."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

MAX_DISORDER = 1.0  # seconds by which damage can reorder frames; a longer step back is a restarted clock
_SOON = 1.5  # periods within which a frame plainly follows the one before
_LOOK_AHEAD = 17  # frames; encoders put at most 16 B-frames in a row


class Timing:
    """Seconds from the first frame. They never fall, and gain a period where timestamps are absent or restart."""

    def __init__(self, fps: float) -> None:
        self._period = 1 / fps
        self._origin: float | None = None
        self.first_stamp: float | None = None
        self.count = 0
        self.end = 0.0
        """When the latest frame is over."""
        self._time = -self._period

    def timed[Item](self, stamped: Iterable[tuple[Item, float | None]]) -> Iterator[tuple[Item, float]]:
        """Frames in the order in which they are shown, each with its time in place of its timestamp."""
        return ((item, self._next(stamp)) for item, stamp in _mended(iter(stamped), self._period))

    def _next(self, stamp: float | None) -> float:
        self.first_stamp = self.first_stamp if self.count else stamp
        self.count += 1
        if stamp is None:
            self._time = self.end
        else:
            if self._origin is None or stamp - self._origin < self._time - MAX_DISORDER:
                self._origin = stamp - self.end
            self._time = max(stamp - self._origin, self._time)
        self.end = self._time + self._period
        return self._time


def _mended[Item](stamped: Iterator[tuple[Item, float | None]], period: float) -> Iterator[tuple[Item, float | None]]:
    """It reads ahead only after a surprise, since the frames that wait take memory."""
    ahead: deque[tuple[Item, float | None]] = deque()
    last = None
    while head := ahead.popleft() if ahead else next(stamped, None):
        item, stamp = head
        if stamp is not None and last is not None and not 0 <= stamp - last <= _SOON * period:
            ahead.extend(islice(stamped, _LOOK_AHEAD - len(ahead)))
            later = [each for _, each in ahead]
            # A lone timestamp is wrong if the next frames carry on from the last good one without it.
            if stamp < last:
                if later and later[0] is not None and later[0] > last:
                    stamp = (last + later[0]) / 2
            elif passed := [each for each in later if each is not None and last < each < stamp]:
                far = stamp - max(passed) > max(MAX_DISORDER, _SOON * period)
                if far or stamp in later or len(passed) == _LOOK_AHEAD:
                    stamp = (last + min(passed)) / 2
                else:  # stamped in the order of decoding, as in AVI
                    place = later.index(min(passed))
                    ahead[place], stamp = (ahead[place][0], stamp), min(passed)
        last = stamp
        yield item, stamp
