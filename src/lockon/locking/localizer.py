"""Every persistent target in a video, frame by frame, without locking on to any."""

from collections.abc import Sequence

from lockon.clock import DEFAULT_FPS, Clock
from lockon.errors import UsageError
from lockon.features.camera_motion import CameraMotion
from lockon.frame import FrameLike, as_frame
from lockon.locking.census import Census
from lockon.locking.finding import heat_map
from lockon.locking.patches import Size
from lockon.locking.published import PublishedRule
from lockon.result import Result, State


class Localizer:
    """`patches` are (width, height) in pixels, and `background` is a picture of the empty scene.

    `published` uses the paper's rule, which tends to learn one model for all who move.
    """

    def __init__(
        self,
        patches: Sequence[Size] = (),
        background: FrameLike | None = None,
        fps: float = DEFAULT_FPS,
        *,
        published: bool = False,
    ) -> None:
        self._patches = patches
        self._background = None if background is None else as_frame(background)
        self._rule = (PublishedRule if published else Census)(patches, self._background)
        self._clock = Clock(fps)
        self._camera = CameraMotion()

    def update(self, frame: FrameLike, time: float | None = None) -> Result:
        """The result's candidates are the targets, each with its own surface."""
        frame = as_frame(frame)
        if self._clock.index < 0:
            self._check_sizes(frame.width, frame.height)
        self._clock.tick(frame.time if time is None else time, frame.index)
        targets = self._rule.update(frame, self._camera.update(frame), self._clock.elapsed).targets
        return Result(
            self._clock.index, self._clock.time, State.SEARCHING, candidates=targets, surface=heat_map(targets)
        )

    def _check_sizes(self, width: int, height: int) -> None:
        for w, h in self._patches:
            if not (0 < w <= width and 0 < h <= height):
                raise UsageError(f"a {w}x{h} patch does not fit in the {width}x{height} frame")
        empty = self._background
        if empty is not None and (empty.width, empty.height) != (width, height):
            raise UsageError(f"the background is {empty.width}x{empty.height}, but the frames are {width}x{height}")
