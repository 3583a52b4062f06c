"""A recording with its marks, and a track that follows them in the background."""

import threading
from contextlib import ExitStack, closing
from itertools import chain, zip_longest
from os import PathLike
from pathlib import Path
from typing import Self

from lockon.box import Box, BoxLike, checked_box
from lockon.clock import DEFAULT_FPS
from lockon.editing.legs import BACKWARDS, FORWARDS, Leg, sweep
from lockon.editing.marks_file import Entries, MarksFile
from lockon.editing.outlining import object_at
from lockon.editing.plan import Legs, Plan
from lockon.editing.subject import first_sighting
from lockon.errors import LockonError, UsageError
from lockon.frame import Frame
from lockon.media.footage import Footage, FootageLike
from lockon.media.marks import Marks, marks_within, read_marks
from lockon.media.outputs import check_outputs, paths_among
from lockon.progress import Progress, silent
from lockon.result import Result
from lockon.session import Session
from lockon.trackers import DEFAULT_TRACKER, create_tracker

_AHEAD = 10.0  # seconds beyond the frame in view that are tracked unasked
_SPARE_LEGS = 40  # kept after their marks have gone, so that an undo costs nothing
_PATIENCE = 0.1  # seconds between reports of progress


class Editor:
    """`marks` is a marks file, which need not exist yet. Its results are those of `track` with it, both ways.

    Use it in a `with` block. Any thread may call it.
    """

    def __init__(
        self,
        source: FootageLike | Footage,
        marks: str | PathLike[str],
        *,
        tracker: str = DEFAULT_TRACKER,
        fps: float = DEFAULT_FPS,
    ) -> None:
        check_outputs([Path(marks)], paths_among(source))
        create_tracker(tracker)
        self.file, self.tracker = MarksFile(Path(marks)), tracker
        self._opened = ExitStack()
        self.footage = self._opened.enter_context(Footage.of(source, fps, silent))
        self.fault: str | None = None
        """Why tracking has stopped, until the next change."""
        self._legs: Legs = {}
        self._changed = threading.Condition()
        self._in_view = self._reach = 0
        self._closed = False
        self._work: list[dict[Leg, int]] = []
        self._adopt(self.file.read())
        self._thread = threading.Thread(target=self._track, name="lockon-editor", daemon=True)
        self._thread.start()

    def mark(self, frame: int, box: BoxLike | None, id: int = 1) -> None:
        """Start or correct a target. With `None` it is absent until its next mark."""
        new = read_marks([(frame, id, box)])
        self._check(frame)
        marks_within(new, range(len(self.footage)), self.footage.width, self.footage.height)
        checked = None if box is None else checked_box([round(value, 1) for value in new[frame][id] or ()])
        self._change({(frame, id)}, {(frame, id): checked})

    def click(self, frame: int | Frame, x: float, y: float, id: int = 1) -> Box:
        """Mark the object at a point. A frame that is at hand saves decoding it."""
        frame = frame if isinstance(frame, Frame) else self.footage.frame(self._check(frame))
        number, marks = frame.index or 0, self.plan.marks
        known = [result.box for result in self.at(number) if result.id == id]
        known += [marks[each].get(id) for each in sorted(marks, key=lambda each: abs(each - number))]
        if (box := object_at(frame, x, y, next(filter(None, known), None))) is None:
            raise UsageError("no object can be made out there, so it needs a box")
        self.mark(number, box, id)
        return box

    def find_subject(self, start: int = 0, id: int = 1, progress: Progress = silent) -> int:
        """Mark whoever the camera follows from `start` on. Returns the frame of the lock."""
        frames = range(self._check(start), len(self.footage))
        found, hindsight = first_sighting(self.footage, frames, Session(), progress)
        if found is None:
            raise LockonError(f"nothing was locked, because {hindsight.nearest and hindsight.nearest.reason}")
        self.mark(*found, id)
        return found.frame

    def unmark(self, frame: int | None, id: int = 1) -> None:
        """Remove one mark, or with no frame all of a target's."""
        self._change({(each, id) for each in (self.plan.marks if frame is None else [frame])}, {})

    def undo(self) -> tuple[int, int]:
        """Returns the frame and the id that were changed back."""
        with self._changed:
            marks, place = self.file.undo()
            self._adopt(marks)
            return place

    def use_tracker(self, name: str) -> None:
        create_tracker(name)
        with self._changed:
            if name != self.tracker:
                self.tracker, self._legs = name, {}
                self._adopt(self.plan.marks)

    def look_at(self, frame: int) -> None:
        """Frames near this one are tracked first."""
        with self._changed:
            self._in_view = frame
            if frame + _AHEAD * self.footage.fps / 2 > self._reach:
                self._reach = frame + round(_AHEAD * self.footage.fps)
            self._choose_work()

    def track_to_end(self) -> None:
        with self._changed:
            self._reach = len(self.footage)
            self._choose_work()

    def remaining(self) -> tuple[int, int]:
        """Frames of tracking that have been asked for and are still to do, and that the whole video still needs."""
        lengths = [(leg.done, self._asked(leg, length), length) for leg, length in self._wanted.items()]
        return sum(max(asked - done, 0) for done, asked, _ in lengths), sum(max(n - done, 0) for done, _, n in lengths)

    def at(self, frame: int) -> tuple[Result, ...]:
        """Of the targets that have been tracked there so far. They may change until nothing remains."""
        return next(self.plan.results(range(self._check(frame), frame + 1)))

    def results(self, progress: Progress = silent) -> list[Result]:
        """Waits until the whole video is tracked."""
        self.track_to_end()
        total = 0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self._work, _PATIENCE)
                if self.fault or self._closed or not self.plan.ids:
                    raise LockonError(self.fault or ("the editor is closed" if self._closed else "there are no marks"))
                if not (left := self.remaining()[1]):
                    return list(chain.from_iterable(self.plan.results(self.plan.frames)))
            progress("tracking", (total := max(total, left)) - left, total)

    def close(self) -> None:
        with self._changed:
            self._closed, self._work = True, []
            self._changed.notify_all()
        self._thread.join()
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, frame: int) -> int:
        if frame not in range(len(self.footage)):
            raise UsageError(f"there is no frame {frame}: the last is {len(self.footage) - 1}")
        return frame

    def _change(self, places: set[tuple[int, int]], new: Entries) -> None:
        with self._changed:
            self._adopt(self.file.change(places, new))
            for frame, _ in new:
                self.look_at(frame)

    def _adopt(self, marks: Marks) -> None:
        footage, frames = self.footage, range(len(self.footage))
        marks = marks_within(marks, frames, footage.width, footage.height)
        with self._changed:
            self.plan = Plan(marks, frames, footage.times, self.tracker, self._legs)
            self._wanted = self.plan.wanted(FORWARDS) | self.plan.wanted(BACKWARDS)
            spare = [key for key, leg in self._legs.items() if leg not in self._wanted]
            for key in spare[:-_SPARE_LEGS]:
                del self._legs[key]
            self.fault, self._reach = None, max(self._reach, max(marks, default=0) + round(_AHEAD * footage.fps))
            self._choose_work()

    def _asked(self, leg: Leg, length: int) -> int:
        return min(length, self._reach + 1 - leg.frame) if leg.step == FORWARDS else length

    def _choose_work(self) -> None:
        """In each direction, the unfinished legs that come nearest to the frame in view."""
        work = []
        for step in () if self.fault or self._closed else (FORWARDS, BACKWARDS):
            asked = {leg: self._asked(leg, length) for leg, length in self._wanted.items() if leg.step == step}
            ways = {leg: step * (self._in_view - leg.frame) for leg, length in asked.items() if leg.done < length}
            distances = {leg: max(-way, way + 1 - asked[leg], 0) for leg, way in ways.items()}
            least = min(distances.values(), default=0)
            work.append({leg: asked[leg] for leg, distance in distances.items() if distance == least})
        if (work := [each for each in work if each]) != self._work:
            self._work = work
            self._changed.notify_all()

    def _track(self) -> None:
        while True:
            with self._changed:
                self._choose_work()
                self._changed.wait_for(lambda: self._work or self._closed)
                if self._closed:
                    return
                work = self._work
            try:
                self._do(work)
            except Exception as error:
                known = isinstance(error, LockonError)
                self.fault = str(error) if known else f"tracking failed with {type(error).__name__}: {error}"

    def _do(self, work: list[dict[Leg, int]]) -> None:
        """A frame in each direction by turns, until the work is done or other work is wanted."""
        sweeps = [sweep(self.footage, each, self._pause, lambda: self._work is not work) for each in work]
        with closing(sweeps[0]), closing(sweeps[-1]):
            for _ in zip_longest(*sweeps):
                pass

    def _pause(self, leg: Leg) -> None:
        if leg.done >= self._wanted.get(leg, 0):
            leg.session = None
