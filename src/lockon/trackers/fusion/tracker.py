"""Predict, score, pick, fit, judge, learn. The filters draw on BACF, Staple and DSST."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lockon.appearance.box_fit import Exemplar, Fit, fit_box
from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.clock import DEFAULT_FPS, DUE, newest_share
from lockon.features.palette import Palette
from lockon.frame import Frame
from lockon.trackers.base import TRUST, Match, Tracker, network_of
from lockon.trackers.fusion.correlation import FINE, CorrelationFilter
from lockon.trackers.fusion.peaks import highest_peaks
from lockon.trackers.fusion.settings import FusionSettings
from lockon.trackers.fusion.size import STEP, SizeFilter
from lockon.trackers.fusion.window import CHANNELS, Window, observe
from lockon.weights import ConfidenceWeights, confidence_weights, probability, weighted_sum

_MAX_ASPECT = 5.0  # in the window; a thinner box is stretched
_FIRST_STEPS = 10  # enough for the filter to fit the first view
_FIRST_PEAK = 0.7  # the usual peak is at first taken to be this share of the one on the view that was learned
_LEAST_PEAK = 0.05  # of a featureless target, which is then never matched
_CORE = 0.8  # share of the box's width and height over which colour is scored
_PEAKS = 6
_UPRIGHT = 1.5  # height over width, from which a target may be somebody on foot
_SURPRISE_WEIGHT = 6.0  # surprise is the mean squared miss of the prediction, in sides
_HASTE = 20.0  # times as fast that the core follows the outline when the filter has no peak at all


class _Survey(NamedTuple):
    """A window's highest peaks, best first."""

    expected: Box
    blank: bool
    sample: Array
    colours: Array
    centres: Array  # in the frame
    scores: Array
    strengths: Array  # the filter's part of the score, over its usual one
    colour_scores: Array


class Correction(NamedTuple):
    before: Box
    proposed: Box
    cues: dict[str, float]


class FusionTracker(Tracker):
    def __init__(self, *, fps: float = DEFAULT_FPS, settings: FusionSettings | None = None) -> None:
        super().__init__(fps=fps)
        self._settings = settings or FusionSettings()
        self.uses_network = self._settings.network
        self._surveyed: _Survey | None = None  # kept so that learning need not repeat it
        self.correction: Correction | None = None
        """What the head proposed in the latest frame, if it was asked."""
        self._measured: tuple[Array, Array, float] | None = None

    def start(self, frame: Frame, box: Box) -> Match:
        match = super().start(frame, box)
        self._exemplars: tuple[Exemplar, ...] = ()
        self._head_cues: dict[str, float] = {}
        self._since_exemplar = 0.0
        if network := network_of(self):
            match = match._replace(fit=(fit := fit_box(network, frame, box)))
            self._exemplars = (fit.exemplar(box),) * 2
        return match

    def resume(self, frame: Frame, match: Match) -> None:
        """The head keeps its views. The filter starts afresh if it does not know the target."""
        self._doubted_for = 0.0
        if match.cues and match.cues["strength"] < self._settings.weak:
            self._start(frame, match.box)
        self._begin()

    def _begin(self) -> None:
        self._outline, self._surprise = np.zeros(4), self._settings.reach**2
        self._growth = 0.0  # of the logarithm of the box's side, in a second
        self._settled, self._since_size, self._since_fit = False, 0.0, self._settings.usual_memory

    def _start(self, frame: Frame, box: Box) -> None:
        settings = self._settings
        stretch = math.sqrt(min(max(box.h / box.w, 1 / _MAX_ASPECT), _MAX_ASPECT))
        side = settings.cells / settings.search
        self._columns, self._rows = side / stretch, side * stretch
        self._palette = Palette(FINE * self._columns, FINE * self._rows)
        middle = FINE * settings.cells / 2
        self._palette.learn(self._observe(frame, box).colours, middle, middle, 1.0)
        self._filter = CorrelationFilter(settings.cells, CHANNELS, self._rows, self._columns)
        first_view = self._filter.sample(self._observe(frame, box).features)
        for _ in range(_FIRST_STEPS):
            self._filter.learn(first_view, 1.0)
        self._first_aspect = box.w / box.h
        self._size = None if network_of(self) else SizeFilter(frame, box, stretch)  # they add nothing to the head
        self._begin()
        self._lessons = 0
        self._usual_peak = max(_FIRST_PEAK * float(self._filter.response(first_view).max()), _LEAST_PEAK)

    def _locate(self, frame: Frame, expected: Box) -> Match:
        survey = self._survey(frame, expected)
        if survey.blank:
            return Match(expected, 0.0)
        box, cues = self._pick(survey, self._settings.reach**2)
        fit = self._fit(frame, box)
        return self._judged(fit.box if fit else box, cues | (fit.cues if fit else {}), fit, held=False)

    def _follow(self, frame: Frame, expected: Box, motion: Array, elapsed: float) -> Match:
        """The filter keeps a box of its own, the core, so that it holds on while the head's outline is misled."""
        settings, self._measured, self.correction = self._settings, None, None
        self._surveyed = survey = self._survey(frame, _core_of(expected, self._outline))
        if survey.blank:
            return Match(expected, 0.0)
        self._core, cues = self._pick(survey, self._surprise)
        self._since_fit, self._since_size = self._since_fit + elapsed, self._since_size + elapsed
        weak, calm = cues["strength"] < settings.weak, self._settled and cues["strength"] > settings.strong
        spacing = DUE * settings.spacing * math.sqrt(self.company)
        if self._since_size > spacing and not weak:
            self._resize(frame)
        due = self._since_fit > spacing * (0.5 if weak else settings.rest if calm else 1)
        fit = self._refit(frame, cues) if due else None
        match = self._judged(
            _outlined(self._core, self._outline), cues | self._head_cues, fit, held=not self._doubted_for
        )
        if match.confidence >= TRUST:
            miss = math.dist(match.box.centre, expected.centre) / expected.side
            self._surprise += (miss**2 - self._surprise) * newest_share(elapsed, settings.usual_memory)
        return self._vetted(frame, match)

    def _refit(self, frame: Frame, cues: dict[str, float]) -> Fit | None:
        """Correct the outline, and draw the core after it: at once, where the filter is at a loss."""
        before = _outlined(self._core, self._outline)
        if fit := self._fit(frame, before):
            box = self._corrected(before, fit, cues | fit.cues)
            growth = math.log(box.side / before.side) / self._since_fit + self._settings.momentum * self._growth
            self._growth += (growth - self._growth) * newest_share(self._since_fit, self._settings.size_memory)
            haste = 1 + _HASTE * (1 - cues["strength"]) ** 2
            pull = newest_share(self._since_fit * haste, self._settings.usual_memory)
            self._core = _outlined(self._core, pull * _outline_of(box, self._core))
            self._outline, self._head_cues = _outline_of(box, self._core), fit.cues
            self._since_fit, self._settled = 0.0, bool(iou(before, box) > self._settings.settled)
        return fit

    def _observe(self, frame: Frame, box: Box) -> Window:
        cells = self._settings.cells
        area = box.grown(cells / self._columns, cells / self._rows)
        return observe(frame, area, cells, self._palette, self._settings.colour_channel)

    def _survey(self, frame: Frame, expected: Box) -> _Survey:
        window = self._observe(frame, expected)
        sample = self._filter.sample(window.features)
        shape = self._filter.response(sample) / np.float32(self._usual_peak)
        width, height = (2 * round(_CORE * FINE * side / 2) for side in (self._columns, self._rows))
        colour = cv2.blur(window.probabilities, (width, height))
        scores = shape + np.float32(self._settings.colour_score) * colour
        cells, points = highest_peaks(scores, _PEAKS)
        offsets, at = (points - len(scores) / 2) / FINE, tuple(cells.T)
        centres = offsets[:, ::-1] * (expected.w / self._columns, expected.h / self._rows) + expected.centre
        return _Survey(expected, window.blank, sample, window.colours, centres, scores[at], shape[at], colour[at])

    def _pick(self, survey: _Survey, surprise: float) -> tuple[Box, dict[str, float]]:
        """The peak that best fits both the target's looks and its course, which is what settles a crossing."""
        settings, expected = self._settings, survey.expected
        variance = settings.reach**2 + _SURPRISE_WEIGHT * surprise
        near = np.exp(np.square(survey.centres - expected.centre).sum(axis=1) / (-2 * variance * expected.area))
        peak = int((survey.scores * (1 - settings.prior + settings.prior * near)).argmax())
        strength, scores = float(survey.strengths[peak]), survey.scores.tolist()
        cues = {
            "strength": min(strength, 1.0),
            "peak": strength * self._usual_peak,
            "lead": min(scores.pop(peak) - max(scores, default=0.0), 1.0),
            "colour": float(survey.colour_scores[peak]),
        }
        x, y = survey.centres[peak].tolist()
        return Box.around(x, y, expected.w, expected.h), cues

    def _fit(self, frame: Frame, box: Box) -> Fit | None:
        network = network_of(self)
        return fit_box(network, frame, box, *self._exemplars) if network else None

    def _corrected(self, box: Box, fit: Fit, cues: dict[str, float]) -> Box:
        """Part of the way to the head's box. It knows a change of pose, but can take two who cross for one."""
        wider, taller = math.log(fit.box.w / box.w), math.log(fit.box.h / box.h)
        off_shape, errors = math.log(box.w / box.h / self._first_aspect), fit.errors.tolist()
        cues = cues | {
            "bias": 1.0,
            "error": math.log(sum(errors)),
            "lopsided": math.log(max(errors) / min(errors)),
            "shrinks": max(-wider, 0) + max(-taller, 0),
            "widens": max(wider - taller, 0),
            "reshapes": abs(off_shape + wider - taller) - abs(off_shape),
            "upright": math.log(box.h / box.w),
        }
        self.correction = Correction(box, fit.box, cues)
        # The weights are fitted to each frame's overlap, and so do not know that a swap of two walkers lasts.
        caution = self._settings.caution * min(max(1 / self._first_aspect - _UPRIGHT, 0), 1) * (max(wider, taller) > 0)
        share = float(probability(self._weights.correction.odds(cues) - caution))
        return Box(*(old + share * (new - old) for old, new in zip(box, fit.box, strict=True)))

    @property
    def _weights(self) -> ConfidenceWeights:
        return self._settings.weights or confidence_weights(network=bool(self._exemplars))

    def _judged(self, box: Box, cues: dict[str, float], fit: Fit | None, *, held: bool) -> Match:
        odds = weighted_sum(cues | {"bias": 1.0, "held": float(held)}, self._weights.match)
        return Match(box, float(probability(odds)), None, cues, fit)

    def _resize(self, frame: Frame) -> None:
        settings, core = self._settings, self._core
        # The head leans towards the box that it is given, so without momentum it would lag behind a zoom.
        scale, aspect = math.exp(settings.momentum * self._growth * min(self._since_size, 1)), 1.0
        if self._size:
            pyramids = self._size.sample(frame, core)
            levels = self._size.measure(pyramids) * (settings.scale_gain, settings.aspect_gain)
            (scale, aspect), self._measured = (STEP**levels).tolist(), (pyramids, levels, self._since_size)
        shape = math.exp(self._outline[3] - self._outline[2]) * core.h / core.w
        aspect *= (self._first_aspect * shape) ** (newest_share(self._since_size, settings.aspect_memory) / 2)
        self._core, self._since_size = core.grown(scale * aspect, scale / aspect), 0.0

    def _believes(self, match: Match) -> bool:
        return match.cues is not None and match.cues["strength"] > self._settings.weak

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        assert self._surveyed is not None and match.cues  # `_follow` leaves both
        settings, survey = self._settings, self._surveyed
        self._lessons += 1
        shift = np.subtract(self._core.centre, survey.expected.centre) / survey.expected[2:]
        across, down = (shift * (self._columns, self._rows)).tolist()
        self._filter.learn(self._filter.centred(survey.sample, down, across), min(settings.rate * elapsed**0.5, 1.0))
        x, y = FINE * (settings.cells / 2 + across), FINE * (settings.cells / 2 + down)
        self._palette.learn(survey.colours, x, y, newest_share(elapsed, settings.colour_memory))
        if self._size and self._measured:
            pyramids, levels, since = self._measured
            self._size.learn(pyramids, levels, newest_share(min(since, 1), settings.size_memory))
        share = max(newest_share(elapsed, settings.usual_memory), 1 / (1 + self._lessons))
        self._usual_peak = max(self._usual_peak + (match.cues["peak"] - self._usual_peak) * share, _LEAST_PEAK)
        self._since_exemplar += elapsed
        if match.fit and self._since_exemplar > DUE * settings.recent_spacing and match.confidence >= TRUST:
            self._exemplars, self._since_exemplar = (self._exemplars[0], match.fit.exemplar(match.box)), 0.0


def _outline_of(box: Box, core: Box) -> Array:
    """A box in terms of the filter's: its centre's offset in widths and heights, and the logarithms of its size."""
    return np.concatenate([np.subtract(box.centre, core.centre) / core[2:], np.log(np.divide(box[2:], core[2:]))])


def _outlined(core: Box, outline: Array) -> Box:
    across, down, wider, taller = outline.tolist()
    return core.shifted(across * core.w, down * core.h).grown(math.exp(wider), math.exp(taller))


def _core_of(box: Box, outline: Array) -> Box:
    across, down, wider, taller = outline.tolist()
    core = box.grown(math.exp(-wider), math.exp(-taller))
    return core.shifted(-across * core.w, -down * core.h)
