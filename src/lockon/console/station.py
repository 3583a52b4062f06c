"""The loop behind the live page: feed, director, camera and recording. It never waits for a viewer or the disk."""

import logging
import math
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lockon.box import Box, BoxLike, checked_box
from lockon.console.configuration import Configuration, Section
from lockon.console.desk import Desk
from lockon.console.feeds import Feed, SimulatedFeed
from lockon.console.recording import Recorder
from lockon.console.replay import SPACING, Replay
from lockon.console.shot import Shot
from lockon.editing.outlining import object_at, objects_in
from lockon.errors import LockonError, UsageError
from lockon.frame import Frame
from lockon.ptz.director import WHOLE_VIEW, Director
from lockon.ptz.drive import Drive
from lockon.result import Result
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES
from lockon.tracks.target import Target

_log = logging.getLogger(__name__)

_STALLED = 2.0  # seconds over one frame


class Station(Desk):
    """Recordings go in `folder`. A `demo` waits to be shown a follow."""

    page = "live.html"

    def __init__(
        self,
        feed: Feed,
        folder: Path,
        *,
        drive: Drive | None = None,
        tracker: str = DEFAULT_TRACKER,
        configuration: Configuration | None = None,
        target: Target | None = None,
        demo: bool = False,
    ) -> None:
        super().__init__(drive)
        self.feed, self.recorder = feed, Recorder(folder)
        self._configuration, self._demo = configuration or Configuration(), demo
        settings = self._configuration.settings
        self._director = Director(
            settings.framing.control(),
            settings.unattended.routine(),
            send_home=drive.go_home if drive else None,
            tracker=tracker,
            target=target,
            needs_follow=demo,
        )
        self._replay = Replay()
        self._fault: str | None = None
        self._camera_fault: str | None = None
        self._busy_since = math.inf
        self._turn = threading.RLock()

    def __exit__(self, *_: object) -> None:
        self.feed.close()
        self._thread.join()
        self.record(False)  # one may have begun after the last frame

    def welcome(self) -> None:
        if isinstance(self.feed, SimulatedFeed):
            self.feed.watched.set()

    def file(self, name: str) -> Path | None:
        return self.recorder.file(name)

    def reports(self) -> list[dict[str, Any]]:
        director, configuration, drive = self._director, self._configuration, self.drive
        stalled = "tracking has stalled" if time.monotonic() - self._busy_since > _STALLED else None
        camera = drive and {
            "applied": drive.applied,
            "manual": drive.manual_active,
            "following": director.following,
            "going_home": director.homing.under_way,
            "fault": drive.fault or director.homing.fault or director.controller.fault,
        }
        status = {
            "name": self.feed.name,
            "demo": self._demo,
            "fault": self._fault or self.feed.fault or stalled,
            "troubles": [each for each in (self.recorder.fault, configuration.fault) if each],
            "camera": camera,
            "tracker": director.tracker,
            "trackers": TRACKER_NAMES,
            "recording": self.recorder.running,
        }
        settings = configuration.settings.model_dump(include={"framing", "unattended"})
        kept = configuration.path and configuration.path.name
        return [status, {"settings": settings, "kept_in": kept}, {"recordings": self.recorder.recordings}]

    def select(self, choice: int | BoxLike, index: int | None = None) -> None:
        """A candidate, or a box in the frame with that `index`; by default, in the latest."""
        if isinstance(choice, int):
            self._act(lambda: self._director.select(choice))
        else:
            self._choose(index, lambda frame: checked_box(choice, frame.width, frame.height))

    def point_at(self, x: float, y: float, index: int | None = None, otherwise: Box | None = None) -> None:
        self._choose(index, lambda frame: object_at(frame, x, y) or otherwise)

    def select_next(self) -> None:
        """The one to the right of the target, or else the first from the left."""
        held = self._current().result.box

        def find(frame: Frame) -> Box | None:
            everybody, edge = objects_in(frame), held.x + 0.75 * held.w if held else 0
            return next(iter([box for box in everybody if box.centre[0] > edge] or everybody), None)

        self._choose(None, find)

    def release(self) -> None:
        self._act(self._director.release)

    def go_home(self) -> None:
        self._need_camera()
        self._act(self._director.go_home)

    def follow(self, on: bool) -> None:
        self._need_camera()
        self._director.following = on

    def centre_on(self, x: float, y: float) -> None:
        with self._turn:
            self._director.centre_on(x, y)

    def use_tracker(self, name: str) -> None:
        """The new tracker takes over the box, or the search for a lost target."""
        with self._turn:
            self._director.use_tracker(name)

    def configure(self, section: Section, values: dict[str, Any]) -> None:
        with self._turn:
            self._configuration.change(section, values)
            self._director.controller.settings = self._configuration.settings.framing.control()
            self._director.routine = self._configuration.settings.unattended.routine()

    def record(self, on: bool) -> None:
        if on:
            self.recorder.start(self._current(), self.feed.fps, self.feed.pixel_aspect)
        else:
            self.recorder.stop()

    def _current(self) -> Shot:
        if self.shot is None:
            raise UsageError("there is no picture yet")
        return self.shot

    def _need_camera(self) -> None:
        if not self.drive:
            raise UsageError("there is no camera to steer: start lockon with --ptz")

    def _act(self, action: Callable[[], Result]) -> None:
        with self._turn:
            self._show(self._current().frame, action())

    def _choose(self, index: int | None, find: Callable[[Frame], Box | None]) -> None:
        """A new session starts on the picture that the operator saw, and catches up while steering goes on."""
        frame = self._current().frame
        size = frame.width, frame.height
        if index is not None and index != frame.index:
            frame = self._replay.picture(index, size)
        if (box := find(frame)) is None:
            raise UsageError("nobody was found there: drag a box around them")
        session = self._director.new_session()
        session.select(box)
        result = session.update(frame)
        for _ in range(2):  # the second time, through those that came meanwhile
            for later in self._replay.after(result.time):
                result = session.update(self._replay.picture(later, size))
        with self._turn:
            if (frame := self._current().frame).index != result.frame:
                session.update(frame)
            self._show(frame, self._director.adopt(session))

    def _run(self) -> None:
        try:
            for frame in self.feed.frames():
                self._busy_since = time.monotonic()
                with self._turn:
                    self._step(frame)
                self._busy_since = math.inf
            self._fault = "the video has ended"
        except LockonError as error:
            self._fault = self.failure = str(error)
        except Exception as error:
            self._fault = self.failure = f"tracking failed with {type(error).__name__}: start lockon again"
            raise
        finally:
            if self.drive:
                self.drive.halt()
            self.record(False)

    def _step(self, frame: Frame) -> None:
        director, drive = self._director, self.drive
        result, command = director.update(frame, drive.applied, drive.by_hand) if drive else director.update(frame)
        if drive:
            drive.steer(command)
            if (fault := drive.fault or director.homing.fault) and fault != self._camera_fault:
                _log.warning("%s", fault)
            self._camera_fault = fault
        if (size := director.controller.settings.target_height) != self._configuration.settings.framing.shot_size:
            self._configuration.change("framing", {"shot_size": size})  # the operator has zoomed
        self._show(frame, result)

    def _show(self, frame: Frame, result: Result) -> None:
        home = self._director.homing.in_picture(WHOLE_VIEW, frame)
        shot = self.shot = Shot(
            frame, (result,), float(self.feed.pixel_aspect), home=home, on_encoded=self._replay.keep
        )
        self._tell_listeners()
        if self.listeners and result.time - self._replay.latest > 2 * SPACING:
            shot.packet()  # for the replay, since every page is slow
        self.recorder.add(shot)
