"""A stand-in for OpenCV's trackers."""

import cv2

from lockon.adapters.follower import Follower
from lockon.arrays import Array
from lockon.box import BoxLike
from lockon.clock import DEFAULT_FPS
from lockon.frame import Frame
from lockon.trackers import DEFAULT_TRACKER


class OpenCVTracker:
    """Takes the place of `cv2.TrackerCSRT_create()`. Images are BGR, BGRA or grey; `fps` is the video's frame rate."""

    def __init__(self, *, tracker: str = DEFAULT_TRACKER, fps: float = DEFAULT_FPS) -> None:
        self._follower = Follower(tracker, fps)
        self.confidence = 0.0
        """The probability that the latest box is on the target."""

    def init(self, image: Array, boundingBox: BoxLike) -> None:
        """Start afresh from a box. The arguments have OpenCV's names, for callers that use keywords."""
        self.confidence = self._follower.init(_from_bgr(image), boundingBox).confidence

    def update(self, image: Array) -> tuple[bool, tuple[int, int, int, int]]:
        """`ok, (x, y, w, h)`. While the target is lost that is `False` and zeros: keep calling, and it may be found."""
        result = self._follower.update(_from_bgr(image))
        self.confidence = result.confidence
        return (False, (0, 0, 0, 0)) if result.box is None else (True, result.box.ints)

    def getTrackingScore(self) -> float:
        """`confidence`, as OpenCV's neural trackers name it."""
        return self.confidence


def _from_bgr(image: Array) -> Array:
    """Always a copy, since OpenCV code draws on its frames and decodes into them again."""
    return cv2.cvtColor(Frame(image).rgb, cv2.COLOR_BGR2RGB)
