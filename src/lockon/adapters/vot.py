"""A tracker for vot-toolkit's `python` protocol. It imports nothing from the toolkit."""

from lockon.adapters.follower import Follower
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import FrameLike
from lockon.media.images import read_image
from lockon.result import Result
from lockon.trackers import DEFAULT_TRACKER

type Status = tuple[tuple[float, ...], dict[str, float]]


class VotTracker:
    """Each object has a session of its own, and while lost keeps its last box, with confidence 0.

    Settings come from `trackers.ini`, and so as text.
    """

    multiobject = True

    def __init__(self, *, tracker: str = DEFAULT_TRACKER, fps: float | str = DEFAULT_FPS) -> None:
        self._tracker, self._fps = tracker, float(fps)
        self._followers: list[Follower] = []

    def init(self, path: str, new: list[Status] | Status) -> list[Status]:
        self._followers = []
        return self.update(path, new if isinstance(new, list) else [new])

    def update(self, path: str, new: list[Status]) -> list[Status]:
        """`new` holds the objects that first appear in this frame."""
        frame = _read(path)
        results = [follower.update(frame) for follower in self._followers]
        for region, _ in new:
            if not isinstance(region, tuple):
                raise UsageError("lockon starts from a rectangle: put `convert = rectangle` in trackers.ini")
            self._followers.append(Follower(self._tracker, self._fps))
            results.append(self._followers[-1].init(frame, region))
        return list(map(_status, self._followers, results, strict=True))


def _status(follower: Follower, result: Result) -> Status:
    return tuple(follower.last_box), {"confidence": 0.0 if result.box is None else float(result.confidence)}


def _read(path: str) -> FrameLike:
    if isinstance(path, dict):
        raise UsageError(f"lockon tracks in one channel, and this sequence has {', '.join(path)}")
    return read_image(path)
