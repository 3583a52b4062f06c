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
from lockon.jit import kernel
from lockon.trackers.fusion.rivals import Rivals
from lockon.trackers.base import HOLD, TRUST, Match, Tracker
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
    hue: float
    clarity: float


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
        sample, _, probabilities = self._observe(frame, box)
        self._first_spread, self._first_clarity = self._palette.outline(probabilities, middle, middle)
        for _ in range(10):
            self._filter.learn(sample, 1.0, s.floor)
        self._size.learn(self._size.sample(frame, box), np.zeros(2), 1.0)
        self._memories = [sample]
        self._turn = 0
        self._age = self._since_memory = 0.0
        self._usual = s.first_usual * float(self._filter.response(sample).max())
        self._rivals, self._following = Rivals(), False
        self._surprise, self._unsure_for = s.first_surprise**2, 0.0
        self._usual_hue, self._clarity = 0.6, self._first_clarity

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

    def _follow(self, frame: Frame, expected: Box, motion: Array, elapsed: float) -> Match:
        self._rivals.predict(motion, elapsed)
        self._following, self._others = True, None
        match = self._look(frame, expected)
        self._following = False
        if self._others is not None:
            self._rivals.observe(*self._others, match.box, elapsed)
        s = self._settings
        if match.confidence >= TRUST:
            miss = math.dist(match.box.centre, expected.centre) / expected.side
            self._surprise += (miss**2 - self._surprise) * (1 - math.exp(-elapsed / s.surprise_memory))
            self._unsure_for = 0.0
        else:
            self._unsure_for += elapsed
        return match

    def _locate(self, frame: Frame, expected: Box) -> Match:
        s = self._settings
        sample, colours, probabilities = self._observe(frame, expected)
        shape = self._filter.response(sample) / np.float32(self._usual)
        inner = tuple(2 * round(0.4 * FINE * side) for side in self._extent)
        colour = cv2.blur(probabilities, inner)
        scores = shape + np.float32((s.colour + s.clear_colour * self._clarity) / 0.3) * colour
        cells, points = _peaks(scores, 6)
        offsets = (points - len(scores) / 2) / FINE
        centres = expected.centre + offsets[:, ::-1] * (expected.w / self._extent[0], expected.h / self._extent[1])
        heights, strengths = scores[cells[:, 0], cells[:, 1]], shape[cells[:, 0], cells[:, 1]]
        weights = own = near = np.ones(len(heights))
        if self._following:
            distances = np.square(centres - expected.centre).sum(axis=1) / expected.area
            near = np.exp(-distances / (2 * (s.reach**2 + s.surprise * self._surprise) * (1 + (self._unsure_for / s.spread) ** 2)))
            claims = s.rivalry / (1 + (self._surprise / s.calm**2) ** 2) * self._rivals.claims(centres, strengths, expected.side)
            own = np.minimum(2 * (near + s.stray) / (near + s.stray + claims), 1)
            weights = (1 - s.prior + s.prior * near) * own
        best = int((heights * weights).argmax())
        if self._following:
            self._others = np.delete(centres, best, axis=0), np.delete(strengths, best)
        box = Box.around(*centres[best], expected.w, expected.h)
        hue = float(colour[tuple(cells[best])])
        evidence = (strengths[best] + s.colour_trust * (min(hue / self._usual_hue, 1.2) - 1)) + s.clear_trust * self._clarity * max(min(hue / self._usual_hue, 1) - 0.5, 0)
        confidence = min(max((evidence - s.low) / (s.high - s.low), 0.0), 1.0)
        self.dbg = strengths[best], weights[best], hue / self._usual_hue, self._usual, centres, strengths, weights
        if confidence < HOLD:
            return Match(box, confidence)
        if own[best] < s.owned and self._unsure_for < s.wait_rival:
            return Match(expected, 0.4)
        ladders = self._size.sample(frame, box)
        measured = self._size.measure(ladders)
        rungs = measured * (s.scale_gain, s.aspect_gain) * confidence**s.size_doubt
        box = box.grown(s.size_step ** (rungs[0] + rungs[1]), s.size_step ** (rungs[0] - rungs[1]))
        spread, clarity = self._palette.outline(probabilities, points[best, 1], points[best, 0])
        box = box.grown(*np.exp(s.outline_gain * min(clarity, self._first_clarity + s.clarity_slack) * np.clip(spread - self._first_spread, -0.3, 0.3)))
        self._sighting = _Sighting(sample, colours, tuple(offsets[best]), float(strengths[best] * self._usual), ladders, rungs * s.own + measured * (1 - s.own), hue, clarity)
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
        self._usual_hue += (seen.hue + 0.01 - self._usual_hue) * max(1 - math.exp(-elapsed / s.usual_memory), elapsed / self._age)
        self._clarity += (seen.clarity - self._clarity) * (1 - math.exp(-elapsed / 0.5))
        self._size.learn(seen.ladders, seen.rungs, max(1 - math.exp(-elapsed / s.size_memory), s.size_warm / (2 + self._age / elapsed)))
        self._usual += (seen.peak - self._usual) * max(
            1 - math.exp(-elapsed / s.usual_memory), 1 / (2 + self._age / elapsed)
        )


@kernel
def _peaks(scores: Array, limit: int) -> tuple[Array, Array]:
    """The highest local maxima, as whole rows and columns, and refined by a parabola each way."""
    size = len(scores)
    found = [(-np.float32(-1e9), size // 2, size // 2)]
    for y in range(2, size - 2):
        for x in range(2, size - 2):
            top = scores[y, x]
            if top > scores[y, x - 1] and top >= scores[y, x + 1] and top >= scores[y - 2 : y + 3, x - 2 : x + 3].max():
                found.append((-top, y, x))
    found.sort()
    count = max(min(limit, len(found) - 1), 1)
    cells, points = np.empty((count, 2), np.int64), np.empty((count, 2))
    for i in range(count):
        _, y, x = found[i]
        cells[i, 0], cells[i, 1] = y, x
        points[i, 0] = y + _summit(scores[y - 1, x], scores[y, x], scores[y + 1, x])
        points[i, 1] = x + _summit(scores[y, x - 1], scores[y, x], scores[y, x + 1])
    return cells, points


@kernel
def _summit(before: float, top: float, after: float) -> float:
    return min(max((after - before) / (2 * (2 * top - before - after) + 1e-9), -1.0), 1.0)
