"""Whole clips in one call: a source of frames in, a result for each frame out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import TypeAlias

import numpy as np

from lockon.box import BoxLike
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import Frame, FrameLike
from lockon.media.source import open_source, read_image
from lockon.media.span import Position, Span
from lockon.recovery.target import Target
from lockon.result import Result
from lockon.session import Session
from lockon.trackers import DEFAULT_TRACKER
from lockon.trackers.base import Tracker

SourceLike: TypeAlias = str | int | PathLike[str] | Iterable[FrameLike]
Step: TypeAlias = Callable[[Frame], Result]


def track(
    source: SourceLike,
    *,
    box: BoxLike | None = None,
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
    """
    session = tracking_session(box=box, tracker=tracker, target=target, fps=fps)
    return _run(session.update, _frames(source, start, end, fps))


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
    """The session that `track` runs, for callers that also need the frames."""
    if box is not None and target is not None:
        raise UsageError("give a box or a saved target, not both")
    session = Session(tracker=tracker, target=target, fps=fps)
    if box is not None:
        session.select(box)
    return session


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
