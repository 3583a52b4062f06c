"""Predict, score, pick, judge, learn."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import DEFAULT_FPS
from lockon.features.hog import CELL, CHANNELS, hog
from lockon.frame import Frame
from lockon.trackers.base import HOLD, Match, Tracker
from lockon.trackers.fusion.correlation import FINE, CorrelationFilter
from lockon.trackers.fusion.palette import Palette, colour_indices
from lockon.trackers.fusion.settings import FusionSettings
from lockon.trackers.fusion.size import SizeFilter

_MAX_ASPECT = 5.0


class _Sighting(NamedTuple):
    """What was worked out on the way to a match, kept so that learning need not repeat it."""

    sample: Array
    colours: Array
    offset: tuple[float, float]
    peak: float
    ladders: Array
    rungs: Array


class FusionTracker(Tracker):
    def __init__(self, *, fps: float = DEFAULT_FPS, settings: FusionSettings | None = None) -> None:
        super().__init__(fps=fps)
        self._settings = settings or FusionSettings()

    def _start(self, frame: Frame, box: Box) -> None:
        s = self._settings
        stretch = math.sqrt(min(max(box.h / box.w, 1 / _MAX_ASPECT), _MAX_ASPECT))
        side = s.cells / s.search
        self._extent = side / stretch, side * stretch
        self._filter = CorrelationFilter(
            s.cells, (s.support * side * stretch, s.support * side / stretch), s.sigma * side
        )
        self._palette = Palette(FINE * self._extent[0], FINE * self._extent[1])
        self._size = SizeFilter(stretch, s.size_step, s.size_context)
        middle = FINE * s.cells / 2
        self._palette.learn(self._observe(frame, box)[1], middle, middle, 1.0)
        sample = self._observe(frame, box)[0]
        for _ in range(10):
            self._filter.learn(sample, 1.0, s.floor)
        self._size.learn(self._size.sample(frame, box), np.zeros(2), 1.0)
        self._memories = [sample]
        self._turn = 0
        self._age = self._since_memory = 0.0
        self._usual = 0.7 * float(self._filter.response(sample).max())
        self._distances = ((np.arange(FINE * s.cells) - middle) / (FINE * side)).astype(np.float32) ** 2

    def _observe(self, frame: Frame, box: Box) -> tuple[Array, Array, Array]:
        s = self._settings
        patch = frame.patch(
            box.grown(s.cells / self._extent[0], s.cells / self._extent[1]), CELL * s.cells, CELL * s.cells
        )
        features = hog(patch, 4)
        half = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        colours = colour_indices(half)
        probabilities = self._palette.probabilities(colours)
        ycc = cv2.cvtColor(
            cv2.resize(half, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb
        ).astype(np.float32)
        mean, spread = cv2.meanStdDev(ycc)
        features[..., CHANNELS] = (ycc[..., 0] - np.float32(mean[0, 0])) * np.float32(
            0.4 * s.tone / (spread[0, 0] + 10)
        )
        features[..., CHANNELS + 1 : CHANNELS + 3] = (
            np.tanh((ycc[..., 1:] - mean[1:, 0].astype(np.float32)) / 16) * s.chroma
        )
        features[..., -1] = s.posterior * cv2.resize(probabilities, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._filter.sample(features), colours, probabilities

    def _locate(self, frame: Frame, expected: Box) -> Match:
        s = self._settings
        sample, colours, probabilities = self._observe(frame, expected)
        shape = self._filter.response(sample)
        inner = tuple(2 * round(0.4 * FINE * side) for side in self._extent)
        colour = cv2.blur(probabilities, inner)
        near = np.exp(-self._distances / np.float32(2 * s.reach**2))
        prior = 1 - s.prior + s.prior * np.outer(near, near)
        scores = (shape / self._usual + s.colour / 0.3 * colour) * prior
        row, column = divmod(int(scores.argmax()), len(scores))
        down, across = (
            (_summit(line, at) - len(scores) / 2) / FINE
            for line, at in ((scores[:, column], row), (scores[row], column))
        )
        box = expected.shifted(across * expected.w / self._extent[0], down * expected.h / self._extent[1])
        peak = float(shape[row, column])
        confidence = min(max((peak / self._usual - s.low) / (s.high - s.low), 0.0), 1.0)
        self.dbg = peak, self._usual, float(colour[row, column]), scores
        if confidence < HOLD:
            return Match(box, confidence)
        ladders = self._size.sample(frame, box)
        rungs = self._size.measure(ladders) * (s.scale_gain, s.aspect_gain)
        box = box.grown(s.size_step ** (rungs[0] + rungs[1]), s.size_step ** (rungs[0] - rungs[1]))
        self._sighting = _Sighting(sample, colours, (down, across), peak, ladders, rungs)
        return Match(box, confidence)

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        s, seen = self._settings, self._sighting
        self._age += elapsed
        self._since_memory += elapsed
        sample = self._filter.centred(seen.sample, *seen.offset)
        rate = min(s.rate * (elapsed * 30) ** s.frame_power, 1.0)
        if s.rehearsal:
            self._turn += 1
            self._filter.learn(self._memories[self._turn % len(self._memories)], rate * s.rehearsal, s.floor)
        for _ in range(s.steps):
            self._filter.learn(sample, rate, s.floor)
        if self._since_memory > s.memory_spacing:
            self._since_memory = 0.0
            self._memories = [self._memories[0], *self._memories[1:][1 - s.memories :], sample]
        y, x = (FINE * (s.cells / 2 + offset) for offset in seen.offset)
        self._palette.learn(seen.colours, x, y, 1 - math.exp(-elapsed / s.colour_memory))
        self._size.learn(seen.ladders, seen.rungs, 1 - math.exp(-elapsed / s.size_memory))
        self._usual += (seen.peak - self._usual) * max(
            1 - math.exp(-elapsed / s.usual_memory), 1 / (2 + self._age / elapsed)
        )


def _summit(line: Array, at: int) -> float:
    """The top of the parabola through a maximum and its neighbours."""
    if not 0 < at < len(line) - 1:
        return at
    before, top, after = line[at - 1 : at + 2].tolist()
    return float(at + (after - before) / (2 * (2 * top - before - after) + 1e-9))
