"""The one state machine behind every front end: searching, then each target tracking or lost."""

import copy
from collections.abc import Callable, Mapping
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, cast

import numpy as np

from lockon.appearance.view import Objects
from lockon.arrays import Array
from lockon.box import Box, BoxLike, checked_box, iou
from lockon.clock import DEFAULT_FPS, Clock
from lockon.errors import UsageError
from lockon.features.camera_motion import CameraMotion
from lockon.frame import Frame, FrameLike, as_frame
from lockon.result import Candidate, Result, State
from lockon.trackers import DEFAULT_TRACKER, create_tracker
from lockon.trackers.base import Tracker
from lockon.tracks.detections import Detections, checked_detections
from lockon.tracks.following import Following
from lockon.tracks.selected import ELSEWHERE, SelectedTrack
from lockon.tracks.settings import TrackingSettings
from lockon.tracks.target import Target

if TYPE_CHECKING:
    from lockon.locking.finding import Rule

_ONLY = -1  # the key of a target that has no id
_MAY_BE_THE_SAME = 0.25  # probability from looks alone; that somebody points at it says much more


class Session:
    """Give it each frame in turn: it locks on to whoever the camera follows, and tracks them.

    `tracker` is a name or a tracker. `fps` sets the time between frames that come without one.
    `target` is a target learned earlier, or its file: the session starts `lost` and looks for it.
    `rule` makes the rule that decides when to lock, for comparing others with the default.
    """

    _first_marks: dict[int, BoxLike | None]

    def __init__(
        self,
        *,
        tracker: str | Tracker = DEFAULT_TRACKER,
        target: Target | str | PathLike[str] | None = None,
        fps: float = DEFAULT_FPS,
        rule: "Callable[[], Rule] | None" = None,  # noqa: UP037 (inspect.signature would look for Rule)
        tracking: TrackingSettings | None = None,
    ) -> None:
        self._new_search, self._settings, self._fps = rule or _default_search, tracking or TrackingSettings(), fps
        self._clock, self._camera = Clock(fps), CameraMotion()
        self.motion: Array = np.eye(3)
        """The camera's 3×3 transform from the previous frame to the latest."""
        self.results: tuple[Result, ...] = ()
        """For the latest frame: one for each target in order of id, or else the one of the search."""
        self._frame: Frame | None = None
        self.release()
        self.use_tracker(tracker)
        if target is not None:
            self.following.selected[_ONLY] = SelectedTrack(_own_target(target), self._new_tracker(), self._settings)

    @property
    def target(self) -> Target | None:
        """What has been learned so far of the target, or of the first of several; `None` while searching."""
        selected = self.following.selected
        return selected[min(selected)].target if selected else None

    def update(
        self,
        frame: FrameLike,
        time: float | None = None,
        *,
        detections: Detections | None = None,
        marks: Mapping[int, BoxLike | None] | None = None,
    ) -> Result:
        """Take the next frame, at `time` seconds. Returns the first of `results`.

        `detections` are your own detector's rows of x, y, w, h and an optional score. A lock is then one of them.
        `marks` say where targets are in this frame, by id: each starts or corrects one, and `None` says it is absent.
        """
        given = None if detections is None else checked_detections(detections)
        frame = as_frame(frame)
        wanted = {**self._first_marks, **{_checked_id(id): box for id, box in (marks or {}).items()}}
        boxes = {id: _checked_mark(box, id, frame) for id, box in wanted.items()}
        self._frame, self._first_marks = frame, {}
        self._clock.tick(frame.time if time is None else time, frame.index)
        self.motion = self._camera.update(frame)
        for id, box in boxes.items():
            self._mark(frame, id, box)
        if self.following.selected or self._absent:
            self.following.update(frame, self.motion, self._clock.elapsed, set(boxes))
            ids = sorted({*self.following.selected, *self._absent})
            self.results = tuple(self._result(id, None if id == _ONLY else wanted.get(id)) for id in ids)
        else:
            self.results = (self._keep_searching(frame, given),)
        return self.results[0]

    def select(self, choice: int | BoxLike, *, id: int | None = None) -> None:
        """Track a candidate, by its number, or a box in the latest frame (in the first, if there has been none).

        With an `id`, that target is started or corrected, and any others go on. With none it becomes the only target,
        and what was learned is kept if it is the same one as before.
        """
        key = _ONLY if id is None else _checked_id(id)
        candidate = self._candidate(int(choice)) if isinstance(choice, Integral | int) else None
        box = candidate.box if candidate else cast("BoxLike", choice)
        if self._frame is None:
            self._first_marks = {**({} if id is None else self._first_marks), key: checked_box(box)}
        else:
            self._mark(self._frame, key, checked_box(box, self._frame.width, self._frame.height), candidate)

    def release(self, id: int | None = None) -> None:
        """Forget the target with this id, or all of them. With none left, search afresh."""
        if id is None:
            self.following, self._search = Following(self._settings), cast("Rule | None", None)
            self._first_marks = {}
            self._absent: set[int] = set()  # marked so before they were ever seen
            self._candidates: tuple[Candidate, ...] = ()
        else:
            self.following.selected.pop(id, None)
            self._first_marks.pop(id, None)
            self._absent.discard(id)

    def use_tracker(self, tracker: str | Tracker) -> None:
        """Change the box tracker, and keep what has been learned of each target."""
        self._tracker = create_tracker(tracker, fps=self._fps) if isinstance(tracker, str) else tracker
        for track in self.following.selected.values():
            track.use_tracker(self._frame, self._new_tracker())

    def _new_tracker(self) -> Tracker:
        """The first target gets the caller's own tracker, and each other one a copy."""
        busy = any(track.tracker is self._tracker for track in self.following.selected.values())
        return copy.deepcopy(self._tracker) if busy else self._tracker

    def _mark(self, frame: Frame, id: int, box: Box | None, candidate: Candidate | None = None) -> None:
        selected = self.following.selected
        if box is None:
            if id in selected:
                selected[id].withdraw()
            else:
                self._absent.add(id)
            return
        if id == _ONLY and not (set(selected) == {_ONLY} and _is_same(selected[_ONLY], frame, box)):
            selected.clear()
            self._absent.clear()
        self._absent.discard(id)
        if id in selected:
            selected[id].correct(frame, box)
        else:
            selected[id] = SelectedTrack.first_seen(frame, box, self._new_tracker(), self._settings)
            selection = self._search.selection(candidate.id) if candidate and self._search else None
            self.following.welcome(frame, selected[id], selection)
        self._search, self._candidates = None, ()

    def _keep_searching(self, frame: Frame, given: Objects | None) -> Result:
        if self._search is None:
            self._search = self._new_search()
        finding = self._search.update(frame, self.motion, self._clock.elapsed, given)
        if lock := finding.lock:
            self._mark(frame, _ONLY, checked_box(lock.box, frame.width, frame.height), lock)
            self.following.selected[_ONLY].confidence = lock.probability
            return self._result(_ONLY)
        self._candidates = finding.candidates
        return Result(
            self._clock.index,
            self._clock.time,
            State.SEARCHING,
            candidates=finding.candidates,
            surface=finding.surface,
            reason=finding.reason,
            motion=self.motion,
        )

    def _result(self, id: int, mark: BoxLike | None = None) -> Result:
        """A `mark` is reported as it was given, even where it reaches out of the frame."""
        track = self.following.selected.get(id)
        box, confidence, sketch = (track.box, track.confidence, track.sketch) if track else (None, 0.0, None)
        return Result(
            self._clock.index,
            self._clock.time,
            State.LOST if box is None else State.TRACKING,
            box if mark is None else checked_box(mark),
            confidence,
            sketch=sketch,
            id=None if id == _ONLY else id,
            motion=self.motion,
        )

    def _candidate(self, wanted: int) -> Candidate:
        known = {candidate.id: candidate for candidate in self._candidates}
        if wanted not in known:
            raise UsageError(f"there is no candidate {wanted}; the latest frame has {sorted(known) or 'none'}")
        return known[wanted]


def _is_same(track: SelectedTrack, frame: Frame, box: Box) -> bool:
    return bool(track.box and iou(track.box, box) > ELSEWHERE) or track.recognises(frame, box) > _MAY_BE_THE_SAME


def _checked_id(id: object) -> int:
    if not isinstance(id, Integral) or int(id) < 0:
        raise UsageError(f"a target's id is a whole number, 0 or more, not {id!r}")
    return int(id)


def _checked_mark(box: BoxLike | None, id: int, frame: Frame) -> Box | None:
    try:
        return None if box is None else checked_box(box, frame.width, frame.height)
    except UsageError as error:
        where = "" if frame.index is None else f" in frame {frame.index}"
        raise (error if id == _ONLY else UsageError(f"id {id}{where}: {error}")) from None


def _own_target(given: Target | str | PathLike[str]) -> Target:
    if isinstance(given, Target):
        return copy.deepcopy(given)  # the session goes on learning, which must not change the caller's
    if not isinstance(given, str | PathLike):
        raise UsageError(f"a target is a lockon.Target or the path of a saved one, not {type(given).__name__}")
    return Target.load(given)


def _default_search() -> Rule:
    from lockon.locking.search import Search  # not needed, and so not loaded, when a box is given

    return Search()
