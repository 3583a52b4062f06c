"""Frame numbers and times, for callers who may give neither; and work that goes by the second, at any frame rate."""

import math

from lockon.errors import UsageError

DEFAULT_FPS = 30.0
DUE = 0.9  # share of a spacing after which the next sample is taken, so that jitter in the times does not skip a frame


class Clock:
    """Counts frames, and measures the seconds between them."""

    def __init__(self, fps: float = DEFAULT_FPS) -> None:
        if not (math.isfinite(fps) and fps > 0):
            raise UsageError(f"fps must be a positive number, not {fps}")
        self._period = 1 / fps
        self.restart()

    def restart(self) -> None:
        self.index = -1
        self.time = -self._period
        self.elapsed = 1 / DEFAULT_FPS  # nothing precedes the first frame, so `fps` must not matter to it

    def tick(self, time: float | None = None, index: int | None = None) -> None:
        """Move to the next frame. `elapsed` stays positive when timestamps repeat or jump back."""
        if time is None:
            time = self.time + self._period
        elif not math.isfinite(time):
            raise UsageError(f"a frame's time must be a finite number of seconds, not {time}")
        if self.index >= 0 and time > self.time:
            # Whole microseconds, so that times that are summed and times that are divided track alike.
            self.elapsed = max(round(time - self.time, 6), 1e-6)
        self.time = float(time)
        self.index = self.index + 1 if index is None else index


def newest_share(elapsed: float, memory: float) -> float:
    """The weight of the last `elapsed` seconds in a running mean over `memory` seconds."""
    return 1 - math.exp(-elapsed / memory)
