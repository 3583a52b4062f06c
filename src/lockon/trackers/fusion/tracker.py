"""Predict, score, pick, judge, learn."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import DEFAULT_FPS
from lockon.features.palette import Palette
from lockon.frame import Frame
from lockon.trackers.base import HOLD, TRUST, Match, Tracker
from lockon.trackers.fading import newest_share
from lockon.trackers.fusion.correlation import FINE, CorrelationFilter
from lockon.trackers.fusion.peaks import highest_peaks
from lockon.trackers.fusion.settings import FusionSettings
from lockon.trackers.fusion.size import STEP, SizeFilter
from lockon.trackers.fusion.window import CHANNELS, Window, observe

_MAX_ASPECT = 5.0  # in the window; a thinner box is stretched
_FIRST_STEPS = 10  # enough for the filter to fit the first view
_FIRST_PEAK = 0.7  # the usual peak is at first taken to be this share of the one on the view that was learned
_LEAST_PEAK = 0.05  # of a featureless target, which is then never matched
_FIRST_HUE = 0.6
_CORE = 0.8  # share of the box's width and height over which colour is scored
_PEAKS = 6
_SIZE_EVERY = 2  # frames between measurements of size, which changes slowly and costs as much as position
_MOST_HUE = 1.2  # of the usual
_HUE_WEIGHT = 0.3  # of the target's colours, beside its shape, in the confidence
# Surprise is the mean squared miss of the prediction, in sides.
_FIRST_SURPRISE = 0.1**2
_SURPRISE_MEMORY = 0.7  # seconds
_SURPRISE_WEIGHT = 6.0
_WIDENING = 0.2  # seconds of doubt after which the prediction's variance has doubled


class _Survey(NamedTuple):
    """A window's highest peaks, best first."""

    sample: Array
    colours: Array
    offsets: Array  # cells down and across from the middle
    centres: Array  # in the frame
    scores: Array
    strengths: Array  # the filter's part of the score, over its usual one
    hues: Array  # the colour's part


class _Measurement(NamedTuple):
    ladders: Array
    rungs: Array


class _Sighting(NamedTuple):
    """What was worked out on the way to a match, kept so that learning need not repeat it."""

    survey: _Survey
    peak: int
    measurement: _Measurement | None


class FusionTracker(Tracker):
    def __init__(self, *, fps: float = DEFAULT_FPS, settings: FusionSettings | None = None) -> None:
        super().__init__(fps=fps)
        self._settings = settings or FusionSettings()
        self._sighting: _Sighting | None = None

    def _start(self, frame: Frame, box: Box) -> None:
        settings = self._settings
        stretch = math.sqrt(min(max(box.h / box.w, 1 / _MAX_ASPECT), _MAX_ASPECT))
        self._columns, self._rows = (
            settings.cells / settings.search / stretch,
            settings.cells / settings.search * stretch,
        )
        self._palette = Palette(FINE * self._columns, FINE * self._rows)
        middle = FINE * settings.cells / 2
        self._palette.learn(self._observe(frame, box).colours, middle, middle, 1.0)
        self._filter = CorrelationFilter(settings.cells, CHANNELS, self._rows, self._columns)
        first_view = self._filter.sample(self._observe(frame, box).features)
        for _ in range(_FIRST_STEPS):
            self._filter.learn(first_view, 1.0)
        self._size, self._first_aspect = SizeFilter(frame, box, stretch), box.w / box.h
        self._lessons = 0
        self._usual_peak = max(_FIRST_PEAK * float(self._filter.response(first_view).max()), _LEAST_PEAK)
        self._usual_hue = _FIRST_HUE

    def _continue_from(self, frame: Frame, box: Box) -> None:
        super()._continue_from(frame, box)
        self._surprise, self._unsure_for, self._frames = _FIRST_SURPRISE, 0.0, 0

    def _locate(self, frame: Frame, expected: Box) -> Match:
        match = self._judge(self._survey(frame, expected), 0, expected)
        return self._resize(frame, match)[0] if match.confidence >= HOLD else match

    def _follow(self, frame: Frame, expected: Box, motion: Array, elapsed: float) -> Match:
        survey = self._survey(frame, expected)
        peak = self._pick(survey, expected)
        match, measurement = self._judge(survey, peak, expected), None
        self._frames += 1
        if match.confidence >= HOLD and self._frames % _SIZE_EVERY == 0:
            match, measurement = self._resize(frame, match)
        self._sighting = _Sighting(survey, peak, measurement)
        if match.confidence >= TRUST:
            miss = math.dist(match.box.centre, expected.centre) / expected.side
            self._surprise += (miss**2 - self._surprise) * newest_share(elapsed, _SURPRISE_MEMORY)
        self._unsure_for = 0.0 if match.confidence >= TRUST else self._unsure_for + elapsed
        return self._vetted(frame, match)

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
        return _Survey(sample, window.colours, offsets, centres, scores[at], shape[at], colour[at])

    def _pick(self, survey: _Survey, expected: Box) -> int:
        """The peak that best fits both the target's looks and its course, which is what settles a crossing."""
        settings = self._settings
        variance = (settings.reach**2 + _SURPRISE_WEIGHT * self._surprise) * (1 + (self._unsure_for / _WIDENING) ** 2)
        near = np.exp(np.square(survey.centres - expected.centre).sum(axis=1) / (-2 * variance * expected.area))
        return int((survey.scores * (1 - settings.prior + settings.prior * near)).argmax())

    def _judge(self, survey: _Survey, peak: int, expected: Box) -> Match:
        settings, (x, y) = self._settings, survey.centres[peak].tolist()
        hue = min(float(survey.hues[peak]) / self._usual_hue, _MOST_HUE)
        evidence = float(survey.strengths[peak]) + _HUE_WEIGHT * (hue - 1)
        confidence = (evidence - settings.absent) / (settings.present - settings.absent)
        return Match(Box.around(x, y, expected.w, expected.h), min(max(confidence, 0.0), 1.0))

    def _resize(self, frame: Frame, match: Match) -> tuple[Match, _Measurement]:
        settings, box = self._settings, match.box
        ladders = self._size.sample(frame, box)
        rungs = self._size.measure(ladders) * (settings.scale_gain, settings.aspect_gain)
        scale, aspect = (STEP**rungs).tolist()
        returning = newest_share(_SIZE_EVERY * self._clock.elapsed, settings.aspect_memory)
        aspect *= (self._first_aspect * box.h / box.w) ** (returning / 2)
        return match._replace(box=box.grown(scale * aspect, scale / aspect)), _Measurement(ladders, rungs)

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        assert self._sighting is not None  # a trusted match always leaves one
        settings, (survey, peak, measurement) = self._settings, self._sighting
        self._lessons += 1
        down, across = survey.offsets[peak].tolist()
        self._filter.learn(self._filter.centred(survey.sample, down, across), min(settings.rate * elapsed**0.5, 1.0))
        x, y = FINE * (settings.cells / 2 + across), FINE * (settings.cells / 2 + down)
        self._palette.learn(survey.colours, x, y, newest_share(elapsed, settings.colour_memory))
        if measurement:
            self._size.learn(*measurement, newest_share(_SIZE_EVERY * elapsed, settings.size_memory))
        share = max(newest_share(elapsed, settings.usual_memory), 1 / (1 + self._lessons))
        self._usual_peak = max(self._usual_peak * (1 + (float(survey.strengths[peak]) - 1) * share), _LEAST_PEAK)
        self._usual_hue = max(self._usual_hue + (float(survey.hues[peak]) - self._usual_hue) * share, _LEAST_PEAK)
