"""The `init` and `update` that every toolkit has in some form, on top of a session."""

from lockon.box import Box, BoxLike
from lockon.errors import UsageError
from lockon.frame import FrameLike
from lockon.pipeline import tracking_session
from lockon.result import Result
from lockon.session import Session


class Follower:
    last_box: Box
    """Where the target was last seen, for toolkits that want a box in every frame."""

    def __init__(self, tracker: str, fps: float) -> None:
        Session(tracker=tracker, fps=fps)  # reports a wrong setting now, and not at the first frame
        self._tracker, self._fps = tracker, fps
        self._session: Session | None = None

    def init(self, frame: FrameLike, box: BoxLike) -> Result:
        """Start afresh: toolkits use one object for many clips."""
        if box is None:
            raise UsageError("init needs a box; to lock on without one, use lockon.Session")
        session = tracking_session(box=box, tracker=self._tracker, fps=self._fps)
        result = session.update(frame)
        self._session = session
        return self._noted(result)

    def update(self, frame: FrameLike) -> Result:
        if self._session is None:
            raise UsageError("call init with a frame and a box before update")
        return self._noted(self._session.update(frame))

    def _noted(self, result: Result) -> Result:
        if result.box is not None:
            self.last_box = result.box
        return result
