"""Tracking by learning (Shi, Fan and Liu): detect a deformable template near its last place, and relearn it."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.clock import DEFAULT_FPS
from lockon.features.gabor import Dictionary
from lockon.features.palette import Palette, colour_indices
from lockon.frame import Frame
from lockon.models.active_basis.matching import features_at, pool, score_map, sketch_of, trace
from lockon.models.active_basis.shared_sketch import SketchSettings, shared_sketch
from lockon.models.active_basis.svm import LinearSVM, fit_linear
from lockon.settings import check_numbers
from lockon.trackers.base import HOLD, TRUST, Match, Tracker

_MAX_ASPECT = 4.0  # of the lattice; a thinner box is stretched, so that elements fit across it
_RIM = 4  # lattice pixels searched at the other scales, around the best place at this one
_NEGATIVE_OVERLAP = 0.45  # a box that overlaps the target by less is a negative
_NEGATIVE_STRIDE = 6  # lattice pixels between negatives
_HARD_NEGATIVES = 40  # taken from each view: those that the last SVM liked most
_EVEN_SIMILARITY = 0.33  # correlation with the nearest view that, on the SVM's boundary, is as likely clutter as target
_MARGIN_WEIGHT, _SIMILARITY_WEIGHT = 0.25, 1.3  # confidence gained for each unit of either
_CHANCE_COLOUR_SCORE = 0.05
_COLOUR_RATE = 0.06  # weight of each new view's colours
_CLUTTER = 0.36  # on the scale of the evidence, what the ground behind a vanished target can keep up
_HELD_AGAIN, _TRUSTED_AGAIN = 0.45, 0.65  # the confidences needed after a frame of doubt
_CONTRAST_LEFT = (0.3, 0.6)  # shares of the usual contrast at which none and all of the confidence is kept
_REFERENCE_SAMPLES = 400  # the cost is meant for this many, so that a fit to fewer is no softer
_MIN_CURVATURE = 0.2  # in margin, so that three nearly equal scores do not resize the box
_PEAK_SOFTNESS = 0.1  # in margin
_JITTER = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])  # shifts at which each view is a positive


@dataclass(frozen=True)
class ActiveBasisSettings:
    dictionary: Dictionary = field(default_factory=Dictionary)
    sketch: SketchSettings = field(default_factory=SketchSettings)
    side: int = 46
    """The target is resampled to about this many pixels square: room for 70 elements, whatever its true size."""
    context: float = 1.1
    """The lattice is this much larger than the box, so that the outline is inside it."""
    reach: int = 21
    """Lattice pixels searched each way from the prediction."""
    scale_step: float = 1.08
    """The ratio between neighbouring scales."""
    scale_gain: float = 0.8
    """Share of a measured change of scale that is taken at once."""
    colour: float = 3.5
    """SVM margin gained by a box that is all of the target's colours. 0 tracks by edges alone, as published."""
    travel_cost: float = 0.5
    """SVM margin lost at the edge of the search, so that a look-alike further away does not win a tie."""
    cost: float = 0.002
    """The SVM's C: small, since there are few views for 70 features."""
    view_spacing: float = 0.16
    """Seconds between stored views."""
    views: int = 6
    """Recent views kept, beside the first."""
    first_weight: float = 2.0
    """How many recent views the first one counts for, which limits drift."""
    relearn_every: float = 0.32
    """Seconds of confident tracking between fits of the basis and the SVM; infinity keeps the first."""

    def __post_init__(self) -> None:
        check_numbers(self, positive="side context reach scale_step cost views", endless="relearn_every")


class _View(NamedTuple):
    """The target's surroundings in one frame, centred on it."""

    inside: Array  # responses on the lattice
    pooled: Array  # MAX1 over the lattice and the reach around it
    layout: Array
    contrast: float


class ActiveBasisTracker(Tracker):
    def __init__(self, *, fps: float = DEFAULT_FPS, settings: ActiveBasisSettings | None = None) -> None:
        super().__init__(fps=fps)
        self._settings = settings or ActiveBasisSettings()

    def _start(self, frame: Frame, box: Box) -> None:
        stretch = math.sqrt(min(max(box.h / box.w, 1 / _MAX_ASPECT), _MAX_ASPECT))
        side = self._settings.side * self._settings.context
        self._shape = round(side * stretch), round(side / stretch)
        self._palette = Palette(self._shape[1] / self._settings.context, self._shape[0] / self._settings.context)
        self._first = self._view(frame, box, 1.0)
        self._recent: deque[_View] = deque(maxlen=self._settings.views)
        self._since_view = self._since_fit = 0.0
        self._frames = 0
        self._elements = np.zeros((0, 3), np.int64)
        self._svm = LinearSVM(np.zeros(0), 0.0)
        self._relearn()

    def _follow(self, frame: Frame, expected: Box, motion: Array, elapsed: float) -> Match:
        """Once in doubt, it takes more to hold or to trust: given a few frames, some clutter scrapes past either."""
        self._frames += 1
        match = super()._follow(frame, expected, motion, elapsed)
        if not self._doubted_for:
            return match
        confidence = np.interp(match.confidence, (0, _HELD_AGAIN, _TRUSTED_AGAIN, 1), (0, HOLD, TRUST, 1))
        return match._replace(confidence=float(confidence))

    def _locate(self, frame: Frame, expected: Box) -> Match:
        if not len(self._elements):
            return Match(expected, 0.0)
        reach = self._settings.reach
        responses, patch = self._responses(frame, expected, reach)
        pooled = pool(responses, self._settings.sketch.perturbation)
        scores = score_map(pooled, self._elements, self._svm.weights, self._shape)
        distances = np.linspace(-1, 1, len(scores)) ** 2
        colour_scores = self._colour_scores(patch)
        travel = self._settings.travel_cost * np.add.outer(distances, distances)
        row, column, corner = _peak(scores + self._settings.colour * colour_scores - travel)
        step_x, step_y = self._step(expected)
        box = expected.shifted((column - reach) * step_x, (row - reach) * step_y)
        moved, strengths = trace(responses, self._elements, corner, self._settings.sketch.perturbation)
        sketch = sketch_of(moved, strengths, self._settings.dictionary, self._shape, box.grown(self._settings.context))
        margin = float(scores[corner])
        confidence = self._confidence(
            margin + self._svm.bias + self._settings.colour * self._colour_lead(colour_scores, corner),
            _layout(pooled, corner, self._shape),
        )
        confidence *= self._contrast_left(frame, box)
        if confidence >= HOLD and self._frames % 2:  # size changes slowly, and trying it doubles the cost
            box = box.grown(self._rescaling(frame, box, margin))
        return Match(box, confidence, sketch)

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        self._since_view += elapsed
        self._since_fit += elapsed
        if self._since_view >= self._settings.view_spacing:
            self._recent.append(self._view(frame, match.box, _COLOUR_RATE))
            self._since_view = 0.0
            if self._since_fit >= self._settings.relearn_every:
                self._relearn()
                self._since_fit = 0.0

    def _colour_scores(self, patch: Array) -> Array:
        """For each corner of the search, the share of the box that has the target's colours."""
        rows, columns = (round(side / self._settings.context) for side in self._shape)
        shares = cv2.blur(self._palette.probabilities(colour_indices(patch)), (columns, rows))
        top, left, size = self._shape[0] // 2, self._shape[1] // 2, 2 * self._settings.reach + 1
        return shares[top : top + size, left : left + size]

    def _colour_lead(self, colour_scores: Array, corner: tuple[int, int]) -> float:
        """By how much colour favours this corner over the whole search, beyond what chance gives."""
        return max(float(colour_scores[corner] - colour_scores.mean()) - _CHANCE_COLOUR_SCORE, 0.0)

    def _confidence(self, margin: float, layout: Array) -> float:
        """The SVM only asks for edges where the target has them, as clutter does; so all edges must agree too."""
        similarity = max(float((view.layout * layout).sum()) for view in (self._first, *self._recent))
        evidence = _MARGIN_WEIGHT * margin + _SIMILARITY_WEIGHT * (similarity - _EVEN_SIMILARITY)
        return float(np.interp(0.5 + evidence, (0, _CLUTTER, TRUST, 1), (0, HOLD, TRUST, 1)))

    def _contrast_left(self, frame: Frame, box: Box) -> float:
        """Normalisation makes the grain of bare ground look like edges. This falls to 0 as the contrast goes."""
        usual = float(np.median([view.contrast for view in self._recent or [self._first]]))
        return float(np.interp(_contrast(frame, box) / usual, _CONTRAST_LEFT, (0, 1)))

    def _rescaling(self, frame: Frame, box: Box, margin: float) -> float:
        """The factor by which to resize, from the best scores at the two neighbouring scales."""
        step = self._settings.scale_step
        smaller, larger = (self._best_score(frame, box.grown(f)) for f in (1 / step, step))
        curvature = max(2 * margin - smaller - larger, abs(larger - smaller) / 2, _MIN_CURVATURE)
        return float(step ** (self._settings.scale_gain * (larger - smaller) / (2 * curvature)))

    def _relearn(self) -> None:
        """A new basis changes what every feature means, so the SVM is fitted again from the stored views."""
        views = [self._first, *self._recent]
        reach = self._settings.reach
        corners = _negative_corners(self._shape, reach, self._settings.context)
        if self._recent:
            margins = (self._svm.margins(features_at(view.pooled, self._elements, corners)) for view in views)
            negatives = [corners[np.argsort(-each, kind="stable")[:_HARD_NEGATIVES]] for each in margins]
        else:
            negatives = [corners]
        pictures = np.array([view.inside for view in views])
        elements = shared_sketch(pictures, self._settings.dictionary, self._settings.sketch).elements
        if not len(elements):
            return
        places = [np.vstack([_JITTER + reach, chosen]) for chosen in negatives]
        features = np.vstack([features_at(view.pooled, elements, at) for view, at in zip(views, places, strict=True)])
        labels = np.concatenate([np.arange(len(at)) < len(_JITTER) for at in places])
        weights = np.ones(len(labels))
        weights[: len(places[0])] = self._settings.first_weight
        self._elements = elements
        cost = self._settings.cost * _REFERENCE_SAMPLES / len(labels)
        self._svm = fit_linear(features, labels, cost=cost, sample_weights=weights)

    def _view(self, frame: Frame, box: Box, rate: float) -> _View:
        reach = self._settings.reach
        responses, patch = self._responses(frame, box, reach)
        self._palette.learn(colour_indices(patch), patch.shape[1] / 2, patch.shape[0] / 2, rate)
        inside = responses[:, reach:-reach, reach:-reach].copy()
        pooled = pool(responses, self._settings.sketch.perturbation)
        return _View(inside, pooled, _layout(pooled, (reach, reach), self._shape), _contrast(frame, box))

    def _best_score(self, frame: Frame, box: Box) -> float:
        pooled = pool(self._responses(frame, box, _RIM)[0], self._settings.sketch.perturbation)
        return float(score_map(pooled, self._elements, self._svm.weights, self._shape).max())

    def _step(self, box: Box) -> tuple[float, float]:
        """Pixels of the frame for each pixel of the lattice, across and down."""
        return self._settings.context * box.w / self._shape[1], self._settings.context * box.h / self._shape[0]

    def _responses(self, frame: Frame, box: Box, rim: int) -> tuple[Array, Array]:
        """Gabor responses on the lattice laid over `box`, and `rim` pixels around it; and those pixels."""
        (step_x, step_y), height, width = self._step(box), self._shape[0] + 2 * rim, self._shape[1] + 2 * rim
        window = Box.around(*box.centre, width * step_x, height * step_y)
        patch = frame.patch(window, width, height)
        responses = self._settings.dictionary.responses(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY))
        # A replicated border is all streaks, which look like edges.
        left, right = (max(round((x - window.x) / step_x), 0) for x in (0, frame.width))
        top, bottom = (max(round((y - window.y) / step_y), 0) for y in (0, frame.height))
        responses[:, :top] = responses[:, bottom:] = responses[:, :, :left] = responses[:, :, right:] = 0
        return responses, patch


def _layout(pooled: Array, corner: tuple[int, int], shape: tuple[int, int]) -> Array:
    """Which orientations prevail where on the lattice, coarsely, as a unit vector."""
    inside = pooled[::2, corner[0] + 3 : corner[0] + shape[0] - 3 : 2, corner[1] + 3 : corner[1] + shape[1] - 3 : 2]
    centred = inside - inside.mean(axis=(1, 2), keepdims=True)
    return np.asarray(centred / (np.sqrt(np.square(centred).sum()) + 1))


def _contrast(frame: Frame, box: Box) -> float:
    return float(frame.patch(box, 16, 16).mean(axis=2).std()) + 1


def _negative_corners(shape: tuple[int, int], reach: int, context: float) -> Array:
    steps = np.linspace(0, 2 * reach, 2 * reach // _NEGATIVE_STRIDE * 2 + 1).round().astype(int)
    corners = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    size = np.divide(shape, context)
    overlap = iou(np.column_stack([corners, np.broadcast_to(size, corners.shape)]), (reach, reach, *size))
    return np.asarray(corners[overlap < _NEGATIVE_OVERLAP])


def _peak(scores: Array) -> tuple[float, float, tuple[int, int]]:
    """The centre of the highest peak, whose top is flat because elements may move, and its highest cell."""
    smooth = cv2.GaussianBlur(scores, (5, 5), 1.0)
    row, column = (int(index) for index in np.unravel_index(smooth.argmax(), smooth.shape))
    top, left = max(row - 3, 0), max(column - 3, 0)
    weights = np.exp((smooth[top : row + 4, left : column + 4] - smooth[row, column]) / _PEAK_SOFTNESS)
    moments = cv2.moments(weights)
    return top + moments["m01"] / moments["m00"], left + moments["m10"] / moments["m00"], (row, column)
