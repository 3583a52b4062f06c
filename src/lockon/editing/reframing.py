"""A wide video in, and a steady crop that follows the subject out."""

import logging
import math
from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np

from lockon.box import BoxLike, checked_box
from lockon.clock import DEFAULT_FPS
from lockon.editing.both_ways import BothWays
from lockon.editing.camera_work import Operator, Reframing
from lockon.editing.legs import UNTRACKED
from lockon.editing.rendering import open_renderer
from lockon.editing.spotting import Spotter
from lockon.errors import UsageError
from lockon.media.footage import Footage, FootageLike
from lockon.media.marks import Marks, MarksLike, marks_within, read_marks
from lockon.media.outputs import check_outputs, check_writable, paths_among
from lockon.media.row_reader import RowsLike, read_rows
from lockon.media.span import Position, Span
from lockon.media.video_writer import PRESETS, container_for
from lockon.progress import Progress, silent
from lockon.result import Result
from lockon.settings import check_at_most_one
from lockon.trackers import DEFAULT_TRACKER

DEFAULT_ASPECT = "9:16"
_LEAST_SIDE = 16  # pixels

_log = logging.getLogger(__name__)


def reframe(
    source: FootageLike | Footage,
    out: str | PathLike[str],
    *,
    aspect: str | float = DEFAULT_ASPECT,
    zoom: float = 1.0,
    box: BoxLike | None = None,
    marks: MarksLike | None = None,
    rows: RowsLike | None = None,
    id: int | None = None,
    preset: str = "medium",
    start: Position = 0,
    end: Position | None = None,
    fps: float = DEFAULT_FPS,
    progress: Progress = silent,
) -> Reframing:
    """Write a crop of `source` that follows its subject, with the sound.

    `aspect` is the crop's width over its height, or text such as "9:16". The crop is the largest that fits, over
    `zoom`. The subject is in `box` at frame `start`, or in `marks` or `rows`, where `id` chooses among several (the
    lowest by default). With none of them it is whoever the camera follows. `preset` is x264's.
    """
    check_at_most_one({"a box": box, "marks": marks, "rows": rows})
    if id is not None and marks is None and rows is None:
        raise UsageError("an id chooses among the targets of marks or rows, and there are neither")
    if preset not in PRESETS:
        raise UsageError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    path, span, ratio = Path(out), Span(start, end), _ratio(aspect)
    container_for(path.suffix.lower())
    check_outputs([path], paths_among(source, marks, rows))
    check_writable(path)
    with Footage.of(source, fps, progress) as footage:
        frames, size = footage.within(span), crop_size(footage, ratio, zoom)
        first_box = None if box is None else checked_box(box, footage.width, footage.height)
        seen = np.tile(UNTRACKED, (len(footage), 1))
        rows = rows if marks is None else _tracked(footage, read_marks(marks), id, progress)
        if rows is not None:
            table = read_rows(rows, footage)
            own = table.of(_chosen(id, table.targets))
            seen[own.frames] = np.column_stack([own.boxes, own.confidences])
        operator = Operator(footage, frames, size, seen, progress)
        with open_renderer(footage, frames.start, path, size, preset) as renderer:
            operator.run(
                renderer,
                lambda first: Spotter(renderer.recall, first, seen, first_box) if rows is None else None,
                each_shot=box is None,
            )
    if np.isnan(seen[frames.start : frames.stop]).all():
        _log.warning("the subject was never seen, so the crop stays in the middle")
    return operator.reframing


def crop_size(footage: Footage, ratio: float, zoom: float) -> tuple[int, int]:
    """Even, as the encoder needs, and in stored pixels, which may not be square."""
    if not 1 <= zoom < math.inf:
        raise UsageError(f"zoom must be 1 or more, not {zoom:g}")
    stored = ratio / footage.pixel_aspect
    tall = min(footage.height, footage.width / stored) / zoom
    width, height = (
        2 * min(round(side / 2), most // 2) for side, most in ((tall * stored, footage.width), (tall, footage.height))
    )
    if min(width, height) < _LEAST_SIDE:
        raise UsageError(f"the crop would be {width}x{height} pixels, and must be at least {_LEAST_SIDE} each way")
    return width, height


def _ratio(aspect: str | float) -> float:
    try:
        width, _, height = str(aspect).lower().replace("x", ":").replace("/", ":").partition(":")
        if 0 < (ratio := float(width) / float(height or 1)) < math.inf and float(width) > 0:
            return ratio
    except ValueError, ZeroDivisionError:
        pass
    raise UsageError(f"an aspect is a width and a height, such as 9:16, not {aspect!r}")


def _chosen(id: int | None, ids: list[int]) -> int:
    if id is not None and id not in ids:
        raise UsageError(f"there is no target {id} with a box; there is {', '.join(map(str, ids))}")
    return ids[0] if id is None else id


def _tracked(footage: Footage, marks: Marks, id: int | None, progress: Progress) -> Iterator[Result]:
    """The rows that `track` gives both ways, for one of the targets."""
    id, frames = _chosen(id, sorted({each for frame in marks.values() for each in frame})), range(len(footage))
    own = {frame: {id: each[id]} for frame, each in marks.items() if id in each}
    run = BothWays(footage, frames, DEFAULT_TRACKER, progress)
    return chain.from_iterable(run.from_marks(marks_within(own, frames, footage.width, footage.height)))
