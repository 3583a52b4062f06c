"""Whole clips in one call: a source of frames in, a result for each frame out."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import TypeAlias

import numpy as np

from lockon.box import BoxLike, checked_box
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import Frame, FrameLike
from lockon.media.marks import MarksLike, read_marks
from lockon.media.source import open_source, read_image
from lockon.media.span import Position, Span
from lockon.result import Result
from lockon.session import Session
from lockon.trackers import DEFAULT_TRACKER
from lockon.trackers.base import Tracker
from lockon.tracks.target import Target

SourceLike: TypeAlias = str | int | PathLike[str] | Iterable[FrameLike]
Step: TypeAlias = Callable[[Frame], Result]

_log = logging.getLogger(__name__)


def track(
    source: SourceLike,
    *,
    box: BoxLike | None = None,
    boxes: Sequence[BoxLike] = (),
    marks: MarksLike | None = None,
    tracker: str | Tracker = DEFAULT_TRACKER,
    target: Target | str | PathLike[str] | None = None,
    start: Position = 0,
    end: Position | None = None,
    fps: float = DEFAULT_FPS,
) -> Iterator[Result]:
    """Track `box` from frame `start`, or with no box lock on to whoever the camera follows.

    `source` is a video file, a folder of images, a stream URL, a camera index or any iterable of frames. A live source
    gives its newest frame each time. `start` and `end` are frame numbers or timedeltas, and `end` is exclusive.
    `fps` times frames that have no time of their own.
    `target` is a saved target, or its file, to look for in place of a box.
    `boxes` are several targets, with ids from 1. `marks` is a marks file, or rows of frame, id and box or `None`. With
    either, each frame gives one result for each target that has begun.
    """
    run = Run(box=box, boxes=boxes, marks=marks, tracker=tracker, target=target, fps=fps)
    return (result for _, results in run.over(_frames(source, start, end, fps)) for result in results)


def localize(
    source: SourceLike,
    *,
    patches: Sequence[tuple[int, int]] = (),
    background: str | PathLike[str] | FrameLike | None = None,
    published: bool = False,
    start: Position = 0,
    end: Position | None = None,
    fps: float = DEFAULT_FPS,
) -> Iterator[Result]:
    """Find every persistent target. Each result's `candidates` have an id, a box and a probability surface.

    `patches` are the widths and heights to describe; by default, small parts that suit any size. `background` shows
    the scene empty, for a still camera. `published` uses the paper's rule in place of ours. The rest is as for `track`.
    """
    step = localizing_step(patches=patches, background=background, published=published, fps=fps)
    return _run(step, _frames(source, start, end, fps))


def tracking_session(
    *, box: BoxLike | None, tracker: str | Tracker, fps: float, target: Target | str | PathLike[str] | None = None
) -> Session:
    session = Session(tracker=tracker, target=target, fps=fps)
    if box is not None:
        session.select(box)
    return session


class Run:
    """The session that `track` runs, and the marks that it has still to meet. For callers that also need the frames."""

    def __init__(
        self,
        *,
        box: BoxLike | None,
        boxes: Sequence[BoxLike],
        marks: MarksLike | None,
        tracker: str | Tracker,
        target: Target | str | PathLike[str] | None,
        fps: float,
    ) -> None:
        given = {"a box": box, "boxes": boxes if len(boxes) else None, "marks": marks, "a saved target": target}
        if len(names := [name for name, value in given.items() if value is not None]) > 1:
            raise UsageError(f"give {names[0]} or {names[1]}, not both")
        self.session = tracking_session(box=box, tracker=tracker, target=target, fps=fps)
        self._boxes = {id: checked_box(each) for id, each in enumerate(boxes, 1)}
        self._marks = None if marks is None else read_marks(marks)
        self.ids = {*self._boxes, *(id for each in (self._marks or {}).values() for id in each)}

    def over(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, tuple[Result, ...]]]:
        """Each frame with its results. Before the first mark there are none."""
        waiting, begun = dict(self._marks or {}), self._marks is None
        for place, frame in enumerate(frames):
            marks = waiting.pop(place if frame.index is None else frame.index, {} if place else self._boxes)
            if begun := begun or bool(marks):
                self.session.update(frame, marks=marks)
            yield frame, self.session.results
        if waiting and not begun:
            raise UsageError(f"no mark is on a frame that was read: the first is on frame {min(waiting)}")
        if waiting:
            _log.warning("marks on frames that were not read were left out, the first on frame %d", min(waiting))


def localizing_step(
    *,
    patches: Sequence[tuple[int, int]],
    background: str | PathLike[str] | FrameLike | None,
    published: bool,
    fps: float,
) -> Step:
    """What `localize` does to each frame."""
    from lockon.locking.localizer import Localizer  # tracking from a box never loads the learner

    empty_scene = read_image(background) if isinstance(background, str | PathLike) else background
    return Localizer(patches=patches, background=empty_scene, published=published, fps=fps).update


def _run(step: Step, frames: Iterable[Frame]) -> Iterator[Result]:
    for frame in frames:
        yield step(frame)


def _frames(source: SourceLike, start: Position, end: Position | None, fps: float) -> Iterable[Frame]:
    if isinstance(source, str | int | PathLike):
        return open_source(source, start=start, end=end, fps=fps)
    span = Span(start, end)
    one_picture = isinstance(source, np.ndarray) and source.ndim == 3 and source.shape[2] <= 4
    if one_picture or not isinstance(source, Iterable):
        found = "a single picture" if one_picture else type(source).__name__
        raise UsageError(f"a source is a path, a URL, a camera index or an iterable of frames, not {found}")
    frames = (
        frame if isinstance(frame, Frame) else Frame(frame, index=index, time=index / fps)
        for index, frame in enumerate(source)
    )
    timed = ((frame, index / fps if frame.time is None else frame.time) for index, frame in enumerate(frames))
    return (frame for _, frame, _ in span.select(timed))
