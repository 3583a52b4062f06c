"""Search coarsely, centre, resize, and judge the match by its lead over the surroundings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, BoxLike, checked_box
from lockon.clock import DEFAULT_FPS, newest_share
from lockon.errors import UsageError
from lockon.frame import Frame, FrameLike, as_frame
from lockon.result import Result
from lockon.settings import check_numbers
from lockon.trackers.base import HOLD, TRUST, Match, Tracker
from lockon.trackers.covariance.parts import CELL, PartGrid, PartModel, as_grey, is_grey, part_covariances

_COARSE_STRIDE = CELL // 2  # resampled pixels; half a part cannot step over the target
# Bounds on the target's usual lead, as a share of its surroundings' distance. A spell of perfect matches must not make
# the first change of pose look like a loss, nor a spell of poor ones let the background pass for the target.
_LEAST_LEAD, _MOST_LEAD = 0.4, 0.6
_FEATURELESS = 0.05  # a lead in distance that noise alone can give


@dataclass(frozen=True)
class CovarianceSettings:
    parts: int = 24  # one covariance for the whole box barely tells one place or size from the next
    context: float = 1.25  # the grid's size over the box's, so that the outline is seen
    ridge: float = 10.0  # grey levels squared; variation below this is taken for noise
    reach: int = 6  # half parts searched each way
    travel_cost: float = 0.1  # share added to the distance at the edge of the search, to favour the expected place
    scale_step: float = 1.06  # ratio between the sizes tried
    scale_gain: float = 0.75  # share of a measured change of size that is taken
    aspect_gain: float = 0.05  # the same for shape, which is noisier
    learn_every: float = 0.1  # seconds between the views kept
    memory: float = 2.0  # seconds of views in the mean
    first_share: float = 0.2  # weight kept by the first view, against drift
    level_memory: float = 0.7  # seconds over which the usual distances are averaged
    hold_lead: float = 0.45  # share of its usual lead over the surroundings that a match needs to be held
    trust_lead: float = 0.62  # and to be learned from; the best place in plain background seldom has as much

    def __post_init__(self) -> None:
        check_numbers(self, positive="parts context ridge reach scale_step memory level_memory", shares="first_share")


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
        self._model.usual = self._levels(*checked[-1], self._model)
        return result

    def _start(self, frame: Frame, box: Box) -> None:
        self._grid = PartGrid(box, self.settings.parts, self.settings.context)
        self._in_place = self._grid.shifts(0, 1)
        self._fine = self._grid.shifts(1, 1)
        self._sparse = self._grid.shifts(max(self.settings.reach // 2, 1), CELL)
        self._coarse = self._grid.shifts(self.settings.reach, _COARSE_STRIDE)
        travel = np.hypot(*np.meshgrid(self._coarse.steps, self._coarse.steps)) / self._coarse.steps[-1]
        self._travel_penalty = 1 + self.settings.travel_cost * travel**2
        self._model = self._model_of([self._grid.window(frame, box, self._in_place)])
        self._night_model: PartModel | None = None
        self._unlearned_for = 0.0
        self._model.usual = self._levels(frame, box, self._model)

    def _locate(self, frame: Frame, expected: Box) -> Match:
        window = self._grid.window(frame, expected, self._coarse)
        model = self._model_for(window)
        distances = model.distances(window, self._coarse)
        box = self._moved(expected, distances * self._travel_penalty, _COARSE_STRIDE)
        box, _ = self._centred(frame, box, model)
        box = self._resized(frame, box, model)
        box, nearest = self._centred(frame, box, model)
        return Match(box, self._confidence(model, nearest, float(np.median(distances))))

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        self._unlearned_for += elapsed
        if self._unlearned_for + elapsed / 2 < self.settings.learn_every:
            return
        self._unlearned_for = 0.0
        window = self._grid.window(frame, match.box, self._in_place)
        model = self._model_for(window)
        levels = self._levels(frame, match.box, model)
        gain = newest_share(self.settings.learn_every, self.settings.level_memory)
        model.usual = levels if model.usual is None else model.usual + gain * (levels - model.usual)
        model.add(window, self._in_place, self.settings.first_share)
        self._night_model = None if model is self._model else model

    def _levels(self, frame: Frame, box: Box, model: PartModel) -> Array:
        """The distance at `box`, and the median one around it."""
        distances = model.distances(self._grid.window(frame, box, self._sparse), self._sparse)
        return np.array([distances.flat[distances.size // 2], np.median(distances)])

    def _model_for(self, window: Array) -> PartModel:
        """While a colour picture is grey, as from a camera in night mode, a grey copy of the model stands in."""
        if self._model.grey or not is_grey(window):
            return self._model
        return self._night_model or self._model.without_colour()

    def _model_of(self, windows: list[Array]) -> PartModel:
        ridge, grey = self.settings.ridge, all(map(is_grey, windows))
        views = [part_covariances(as_grey(window) if grey else window, self._in_place, ridge) for window in windows]
        covariances, tints = map(np.array, zip(*views, strict=True))
        memory = max(round(self.settings.memory / self.settings.learn_every), 1)
        return PartModel(covariances, tints.mean(axis=0), grey=grey, memory=memory, ridge=ridge)

    def _centred(self, frame: Frame, box: Box, model: PartModel) -> tuple[Box, float]:
        """`box` moved to the best place within a resampled pixel or so, and the distance there."""
        distances = model.distances(self._grid.window(frame, box, self._fine), self._fine)
        return self._moved(box, distances, 1), float(distances.min())

    def _resized(self, frame: Frame, box: Box, model: PartModel) -> Box:
        step = self.settings.scale_step
        factors = (1, 1), (1 / step, 1 / step), (step, step), (1 / step, step), (step, 1 / step)
        windows = (self._grid.window(frame, box.grown(*pair), self._in_place) for pair in factors)
        same, smaller, larger, taller, wider = (model.distances(window, self._in_place).item() for window in windows)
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

    def _confidence(self, model: PartModel, nearest: float, surroundings: float) -> float:
        """Distances have no absolute scale, so a match's lead over its surroundings is set against the usual lead."""
        usual_nearest, usual = (surroundings, surroundings) if model.usual is None else model.usual
        usual_lead = min(max(usual - usual_nearest, _LEAST_LEAD * usual), _MOST_LEAD * usual)
        lead = (min(surroundings, usual) - nearest) / max(usual_lead, _FEATURELESS)
        return float(np.interp(lead, (0, self.settings.hold_lead, self.settings.trust_lead, 1), (0, HOLD, TRUST, 1)))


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
