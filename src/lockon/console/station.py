"""The loop behind the live page: feed, session, camera and recording. It never waits for a viewer."""

import logging
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from lockon.box import BoxLike, checked_box
from lockon.console.feeds import Feed, SimulatedFeed
from lockon.console.recording import Recorded, Recording
from lockon.console.shot import Shot
from lockon.errors import LockonError, UsageError
from lockon.frame import Frame
from lockon.ptz.controller import Controller
from lockon.ptz.drive import Drive
from lockon.result import Result, State
from lockon.session import Session
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES

_log = logging.getLogger(__name__)


class Station:
    """A `Desk`, which runs while it is entered. Recordings go in `folder`."""

    page = "live.html"

    def __init__(self, feed: Feed, folder: Path, *, drive: Drive | None = None, tracker: str = DEFAULT_TRACKER) -> None:
        self.feed = feed
        self.folder = folder
        self.drive = drive
        self.shot: Shot | None = None
        self.recordings: list[Recorded] = []
        self.listeners: set[Callable[[], object]] = set()
        self.failure: str | None = None
        """Why tracking has ended for good, unless the video simply ran out."""
        self._tracker = tracker
        self._session = Session(tracker=tracker)
        self._controller = Controller()
        self._recording: Recording | None = None
        self._fault: str | None = None
        self._turn = threading.RLock()
        self._thread = threading.Thread(target=self._run, name="lockon-console", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.feed.close()
        self._thread.join()
        self._end_recording()  # one may have begun after the last frame

    def welcome(self) -> None:
        if isinstance(self.feed, SimulatedFeed):
            self.feed.watched.set()

    def file(self, name: str) -> Path | None:
        return self.folder / name if any(name in (each["video"], each["rows"]) for each in self.recordings) else None

    def reports(self) -> list[dict[str, Any]]:
        feed, camera = self.feed, None
        if drive := self.drive:
            fault = drive.fault or self._controller.fault
            camera = {"applied": drive.applied, "manual": drive.manual_active, "fault": fault}
        status = {
            "name": feed.name,
            "fault": self._fault or feed.fault,
            "camera": camera,
            "tracker": self._tracker,
            "trackers": TRACKER_NAMES,
            "recording": self._recording is not None,
            "recordings": list(self.recordings),
        }
        return [status]

    def select(self, choice: int | BoxLike) -> None:
        with self._turn:
            shot = self._current()
            if isinstance(choice, int):
                boxes = [candidate.box for candidate in shot.result.candidates if candidate.id == choice]
                if not boxes:
                    raise UsageError(f"candidate {choice} has gone: click another, or drag a box")
                box = boxes[0]
            else:
                choice = box = checked_box(choice, shot.frame.width, shot.frame.height)
            self._session.select(choice)
            self._controller.forget_target()
            self._show(shot.frame, Result(shot.result.frame, shot.result.time, State.TRACKING, box, 1.0))

    def release(self) -> None:
        with self._turn:
            shot = self._current()
            self._session.release()
            self._show(shot.frame, Result(shot.result.frame, shot.result.time, State.SEARCHING))

    def centre_on(self, x: float, y: float) -> None:
        with self._turn:
            self._controller.centre_on(x, y)

    def use_tracker(self, name: str) -> None:
        """The new tracker takes over the box, or the search for a lost target."""
        with self._turn:
            self._session.use_tracker(name)
            self._tracker = name

    def record(self, on: bool) -> None:
        with self._turn:
            if on and not self._recording:
                stem = self.folder / f"lockon-{datetime.now():%Y%m%d-%H%M%S}-{len(self.recordings) + 1}"
                self._recording = Recording(stem, self._current(), self.feed.fps, self.feed.pixel_aspect)
            elif not on and self._recording:
                recording, self._recording = self._recording, None
                self.recordings.append(recording.finish())

    def _current(self) -> Shot:
        if self.shot is None:
            raise UsageError("there is no picture yet")
        return self.shot

    def _run(self) -> None:
        try:
            for frame in self.feed.frames():
                with self._turn:
                    self._step(frame)
            self._fault = "the video has ended"
        except LockonError as error:
            self._fault = self.failure = str(error)
        except Exception as error:
            self._fault = self.failure = f"tracking failed with {type(error).__name__}: start lockon again"
            raise
        finally:
            if self.drive:
                self.drive.halt()
            self._end_recording()

    def _step(self, frame: Frame) -> None:
        result = self._session.update(frame)
        if drive := self.drive:
            if drive.manual_active:
                self._controller.cancel_centring()
            size = frame.width, frame.height
            drive.steer(self._controller.update(result, self._session.motion, size, drive.applied))
        self._show(frame, result)

    def _show(self, frame: Frame, result: Result) -> None:
        self.shot = Shot(frame, (result,), float(self.feed.pixel_aspect))
        for listener in tuple(self.listeners):
            listener()
        try:
            if self._recording:
                self._recording.add(self.shot)
        except (LockonError, OSError) as error:  # a full disk ends the recording, not the tracking
            _log.warning("the recording stopped: %s", error)
            self._end_recording()

    def _end_recording(self) -> None:
        try:
            self.record(False)
        except (LockonError, OSError) as error:
            _log.warning("the recording is incomplete: %s", error)
