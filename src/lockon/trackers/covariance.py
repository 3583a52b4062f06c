"""Covariance tracking (Porikli, Tuzel and Meer, 2006) on a grid of parts, with scale."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, BoxLike, checked_box
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import Frame, FrameLike, as_frame
from lockon.result import Result
from lockon.trackers.base import HOLD, TRUST, Match, Tracker
from lockon.trackers.part_covariances import CELL, PartGrid, PartModel, as_grey, is_grey, part_covariances

_COARSE_STRIDE = CELL // 2  # resampled pixels; half a part cannot step over the target


@dataclass(frozen=True)
class CovarianceSettings:
    parts: int = 16  # one covariance for the whole box barely tells one place or size from the next
    context: float = 1.15  # the grid's size over the box's, so that the outline is seen
    ridge: float = 10.0  # grey levels squared; variation below this is taken for noise
    reach: int = 5  # half parts searched each way
    travel_cost: float = 0.1  # share added to the distance at the edge of the search, to favour the expected place
    scale_step: float = 1.06  # ratio between the sizes tried
    scale_gain: float = 0.6  # share of a measured change of size that is taken
    aspect_gain: float = 0.2  # the same for shape, which is noisier
    learn_every: float = 0.1  # seconds between the views kept
    memory: float = 2.0  # seconds of views in the mean
    first_share: float = 0.2  # weight kept by the first view, against drift
    hold_contrast: float = 0.12  # share by which a match must be nearer than its surroundings to be held
    trust_contrast: float = 0.18  # and to be learned from
    full_contrast: float = 0.5  # and to have confidence 1


class CovarianceTracker(Tracker):
    """Finds the place and size whose part covariances are nearest to the model's in the affine-invariant metric."""

    def __init__(self, *, fps: float = DEFAULT_FPS, settings: CovarianceSettings | None = None) -> None:
        super().__init__(fps=fps)
        self.settings = settings or CovarianceSettings()

    def init_from_views(self, views: Iterable[tuple[FrameLike, BoxLike]], *, time: float | None = None) -> Result:
        """Like `init` on the last (frame, box), but the model is the intrinsic mean of them all."""
        framed = [(as_frame(frame), box) for frame, box in views]
        if not framed:
            raise UsageError("at least one view, a frame with a box, is needed")
        checked = [(frame, checked_box(box, frame.width, frame.height)) for frame, box in framed]
        result = self.init(*checked[-1], time=time)
        self._model = self._model_of([self._grid.window(frame, box, self._in_place) for frame, box in checked])
        return result

    def _start(self, frame: Frame, box: Box) -> None:
        self._grid = PartGrid(box, self.settings.parts, self.settings.context)
        self._in_place = self._grid.shifts(0, 1)
        self._fine = self._grid.shifts(1, 1)
        self._coarse = self._grid.shifts(self.settings.reach, _COARSE_STRIDE)
        travel = np.hypot(*np.meshgrid(self._coarse.xs, self._coarse.ys)) / self._coarse.xs[-1]
        self._travel_penalty = 1 + self.settings.travel_cost * travel**2
        self._model = self._model_of([self._grid.window(frame, box, self._in_place)])
        self._unlearned_for = 0.0

    def _locate(self, frame: Frame, expected: Box) -> Match:
        window = self._grid.window(frame, expected, self._coarse)
        grey = self._model.grey or is_grey(window)
        distances = self._model.distances(window, self._coarse, grey=grey)
        box = self._moved(expected, distances * self._travel_penalty, _COARSE_STRIDE)
        box, _ = self._centred(frame, box, grey)
        box = self._resized(frame, box, grey)
        box, nearest = self._centred(frame, box, grey)
        return Match(box, self._confidence(nearest, float(np.median(distances))))

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        self._unlearned_for += elapsed
        if self._unlearned_for + elapsed / 2 < self.settings.learn_every:
            return
        self._unlearned_for = 0.0
        window = self._grid.window(frame, match.box, self._in_place)
        window = as_grey(window) if self._model.grey else window
        self._model.add(part_covariances(window, self._in_place, self.settings.ridge), self.settings.first_share)

    def _model_of(self, windows: list[Array]) -> PartModel:
        ridge, grey = self.settings.ridge, all(map(is_grey, windows))
        views = [part_covariances(as_grey(window) if grey else window, self._in_place, ridge) for window in windows]
        memory = max(round(self.settings.memory / self.settings.learn_every), 1)
        return PartModel(np.array(views), grey=grey, memory=memory, ridge=ridge)

    def _centred(self, frame: Frame, box: Box, grey: bool) -> tuple[Box, float]:
        """`box` moved to the best place within a resampled pixel or so, and the distance there."""
        distances = self._model.distances(self._grid.window(frame, box, self._fine), self._fine, grey=grey)
        return self._moved(box, distances, 1), float(distances.min())

    def _resized(self, frame: Frame, box: Box, grey: bool) -> Box:
        step = self.settings.scale_step
        factors = (1, 1), (1 / step, 1 / step), (step, step), (1 / step, step), (step, 1 / step)
        windows = (self._grid.window(frame, box.grown(*pair), self._in_place) for pair in factors)
        same, smaller, larger, taller, wider = (
            self._model.distances(window, self._in_place, grey=grey).item() for window in windows
        )
        scale = step ** (self.settings.scale_gain * _lowest_point(smaller, same, larger))
        aspect = step ** (self.settings.aspect_gain * _lowest_point(taller, same, wider))
        return box.grown(scale * aspect, scale / aspect)

    def _moved(self, box: Box, distances: Array, stride: int) -> Box:
        """`box` moved to the lowest point of a square map of distances that is centred on it."""
        row, column = divmod(int(distances.argmin()), len(distances))
        across, down = self._grid.pixel(box)
        return box.shifted(
            _offset(distances[row], column) * stride * across, _offset(distances[:, column], row) * stride * down
        )

    def _confidence(self, nearest: float, surroundings: float) -> float:
        """Distances have no absolute scale, so a match is judged by how far it stands out from the places around."""
        settings = self.settings
        contrast = 1 - nearest / surroundings if surroundings > 0 else 0.0
        levels = 0.0, settings.hold_contrast, settings.trust_contrast, settings.full_contrast
        return float(np.interp(contrast, levels, (0.0, HOLD, TRUST, 1.0)))


def _offset(line: Array, lowest: int) -> float:
    """How far the minimum at index `lowest` lies from the middle of `line`, to a fraction of a step."""
    fraction = _lowest_point(*line[lowest - 1 : lowest + 2].tolist()) if 0 < lowest < len(line) - 1 else 0.0
    return lowest + fraction - len(line) // 2


def _lowest_point(before: float, middle: float, after: float) -> float:
    """Where in -1..1 the parabola through three evenly spaced values is lowest."""
    curvature = before - 2 * middle + after
    if curvature <= abs(before - after) / 2:
        return 0.0 if before == after else math.copysign(1, before - after)
    return (before - after) / (2 * curvature)
