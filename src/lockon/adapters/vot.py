"""A tracker for vot-toolkit's `python` protocol. It imports nothing from the toolkit."""

from pathlib import Path
from typing import TypeAlias

from lockon.adapters.follower import Follower
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import FrameLike
from lockon.media.images import read_image
from lockon.result import Result
from lockon.trackers import DEFAULT_TRACKER

Status: TypeAlias = tuple[tuple[float, ...], dict[str, float]]


class VotTracker:
    """Settings come from `trackers.ini`, and so as text. A lost target keeps its last box, with confidence 0."""

    def __init__(self, *, tracker: str = DEFAULT_TRACKER, fps: float | str = DEFAULT_FPS) -> None:
        self._follower = Follower(tracker, float(fps))

    def init(self, path: str, status: Status) -> Status:
        region, _ = status
        if not isinstance(region, tuple):
            raise UsageError("lockon starts from a rectangle: put `convert = rectangle` in trackers.ini")
        return self._status(self._follower.init(_read(path), region))

    def update(self, path: str) -> Status:
        return self._status(self._follower.update(_read(path)))

    def _status(self, result: Result) -> Status:
        confidence = 0.0 if result.box is None else float(result.confidence)
        return tuple(self._follower.last_box), {"confidence": confidence}


def _read(path: str) -> FrameLike:
    if isinstance(path, dict):
        raise UsageError(f"lockon tracks in one channel, and this sequence has {', '.join(path)}")
    return read_image(Path(path))
