"""Whole clips in one call: a source of frames in, a result for each frame out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, cast

import numpy as np

from lockon.box import BoxLike, checked_box
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import Frame, FrameLike
from lockon.media.footage import Footage, FootageLike
from lockon.media.images import read_image
from lockon.media.marks import MarksLike, marks_within, read_marks, report_unread
from lockon.media.source import open_source
from lockon.media.span import Position, Span
from lockon.progress import Progress, silent
from lockon.result import Result
from lockon.session import Session
from lockon.settings import check_at_most_one
from lockon.trackers import DEFAULT_TRACKER
from lockon.trackers.base import Tracker
from lockon.tracks.target import Target

if TYPE_CHECKING:
    from lockon.editing.both_ways import BothWays

type SourceLike = str | int | PathLike[str] | Iterable[FrameLike]
type Step = Callable[[Frame], Result]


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
    both_ways: bool = False,
    progress: Progress = silent,
) -> Iterator[Result]:
    """Track `box` from frame `start`, or with no box lock on to whoever the camera follows.

    `source` is a video file, a folder of images, a stream URL, a camera index or any iterable of frames. A live source
    gives its newest frame each time. `start` and `end` are frame numbers or timedeltas, and `end` is exclusive.
    `fps` times frames that have no time of their own.
    `target` is a saved target, or its file, to look for in place of a box.
    `boxes` are several targets, with ids from 1. `marks` is a marks file, or rows of frame, id and box or `None`. With
    either, each frame gives one result for each target that has begun.
    `both_ways` also tracks backwards, in a file, a folder or a list of frames. Its results come in bursts, so it tells
    `progress` how far it is.
    """
    run = Run(box=box, boxes=boxes, marks=marks, tracker=tracker, target=target, fps=fps)
    if both_ways:
        span = Span(start, end)
        footage = Footage(cast("FootageLike", source), fps, progress)
        return _closing(footage, run.both_ways(footage, span, progress))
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
        check_at_most_one(given)
        self._box, self._tracker = None if box is None else checked_box(box), tracker
        self._session = tracking_session(box=self._box, tracker=tracker, target=target, fps=fps)
        self._learner: Session | BothWays = self._session
        self._boxes = {id: checked_box(each) for id, each in enumerate(boxes, 1)}
        self._marks = None if marks is None else read_marks(marks)
        self.ids = {*self._boxes, *(id for each in (self._marks or {}).values() for id in each)}

    @property
    def target(self) -> Target | None:
        """What has been learned so far."""
        return self._learner.target

    def over(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, tuple[Result, ...]]]:
        """Each frame with its results. Before the first mark there are none."""
        waiting, begun = dict(self._marks or {}), self._marks is None
        for place, frame in enumerate(frames):
            marks = waiting.pop(place if frame.index is None else frame.index, {} if place else self._boxes)
            if begun := begun or bool(marks):
                self._session.update(frame, marks=marks)
            yield frame, self._session.results
        report_unread(waiting, any_read=begun)

    def both_ways(self, footage: Footage, span: Span, progress: Progress) -> Iterator[tuple[Result, ...]]:
        """Each frame's results. Boxes apply to the span's first frame, and are tracked back from it to frame 0."""
        from lockon.editing.both_ways import BothWays  # it loads what a run from a box does not need

        frames, marks, size = footage.within(span), self._marks, (footage.width, footage.height)
        if self._box or self._boxes:
            marks = {frames.start: {0: checked_box(self._box, *size)} if self._box else dict(self._boxes)}
            frames = range(frames.stop)
        self._learner = run = BothWays(footage, frames, self._tracker, progress)
        if marks is None:
            return run.from_search(self._session)
        return (run.from_mark_without_id if self._box else run.from_marks)(marks_within(marks, frames, *size))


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


def _closing(footage: Footage, outcomes: Iterable[tuple[Result, ...]]) -> Iterator[Result]:
    with footage:
        for results in outcomes:
            yield from results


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
    return span.select(
        (frame, index, index / fps if frame.time is None else frame.time) for index, frame in enumerate(frames)
    )
