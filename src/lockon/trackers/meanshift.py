"""Mean-shift tracking on a grid of parts, with the background discounted and with scale.

Each part has a histogram q of brightness, colour and edges. A box whose parts have histograms p, in surroundings whose
histogram is g, scores Σ √p (√q − β √g): its Bhattacharyya likeness to the target, less some of that to the background.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import DEFAULT_FPS
from lockon.features.colour import COLOUR, CUE_EDGES, GREY_BIN, part_histograms, pixel_bins, surround_histogram
from lockon.frame import Frame
from lockon.jit import kernel
from lockon.trackers.base import Match, Tracker

_MAX_ASPECT = 2.0  # of the resampled target, so that every part of a thin box still has pixels
_GREY_SHARE = 0.99  # of pixels without colour, from which a picture counts as grey
_CONVERGED = 0.15  # resampled pixels
_RING = np.exp(2j * np.pi * np.arange(8) / 8)


@dataclass(frozen=True)
class MeanShiftSettings:
    side: int = 32
    window: float = 2.5
    grid: int = 5
    reach: float = 0.9
    background: float = 0.3
    max_steps: int = 6
    hop: float = 0.3
    stillness: float = 0.05
    scale_step: float = 0.06
    scale_gain: float = 0.6
    aspect_gain: float = 0.2
    memory: float = 1.0
    anchor: float = 0.2
    chance: float = 0.4
    certain: float = 0.9


class _Pose(NamedTuple):
    """A box by its centre, in the pixels of a resampled window."""

    x: float
    y: float
    w: float
    h: float


class _Fit(NamedTuple):
    pose: _Pose
    score: float
    shift: tuple[float, float]  # the mean-shift step from here
    histograms: Array


class _View:
    """The binned surroundings of a box, at a fixed resolution."""

    def __init__(self, frame: Frame, box: Box, size: tuple[int, int], settings: MeanShiftSettings) -> None:
        left, top = (round(side * (settings.window - 1) / 2) for side in size)
        width, height = size[0] + 2 * left, size[1] + 2 * top
        self._settings = settings
        self._region = box.grown(width / size[0], height / size[1])
        self._pitch = box.w / size[0], box.h / size[1]
        self.bins = pixel_bins(frame.patch(self._region, width, height), np.s_[top:-top, left:-left])
        self.middle = _Pose(width / 2, height / 2, float(size[0]), float(size[1]))

    def parts(self, pose: _Pose) -> Array:
        return part_histograms(self.bins, *pose, self._settings.grid, float(self._settings.reach))

    def surround(self, pose: _Pose) -> Array:
        return surround_histogram(self.bins, *pose)

    def box(self, pose: _Pose) -> Box:
        across, down = self._pitch
        return Box.around(
            self._region.x + pose.x * across, self._region.y + pose.y * down, pose.w * across, pose.h * down
        )

    def fit(self, pose: _Pose, template: Array) -> _Fit:
        parts = self.parts(pose)
        score, dx, dy = _mean_shift(parts, template)
        return _Fit(pose, score, (dx, dy), parts[..., 0])


class MeanShiftTracker(Tracker):
    """Climbs to the box whose parts' histograms are most like the target's and least like the background's."""

    def __init__(self, *, fps: float = DEFAULT_FPS, settings: MeanShiftSettings | None = None) -> None:
        super().__init__(fps=fps)
        self.settings = settings or MeanShiftSettings()

    def _start(self, frame: Frame, box: Box) -> None:
        stretch = math.sqrt(min(max(box.w / box.h, 1 / _MAX_ASPECT), _MAX_ASPECT))
        self._size = round(self.settings.side * stretch), round(self.settings.side / stretch)
        self._first = self._recent = self._describe(frame, box)

    def _locate(self, frame: Frame, expected: Box) -> Match:
        view = _View(frame, expected, self._size, self.settings)
        model = self._recent + self.settings.anchor * (self._first - self._recent)
        surround = view.surround(view.middle)
        usable = np.ones(len(surround))
        usable[COLOUR] = not (_is_grey(self._recent) or (view.bins[..., 1] == GREY_BIN).mean() >= _GREY_SHARE)
        template = ((np.sqrt(model) - self.settings.background * np.sqrt(surround)) * usable).astype(np.float32)
        fit = self._find_centre(view, template)
        confidence = self._confidence(fit.histograms * usable, model * usable, view.surround(fit.pose) * usable)
        return Match(view.box(self._find_size(view, fit, template)), confidence)

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        rate = 1 - math.exp(-elapsed / self.settings.memory)
        self._recent = self._recent + rate * (self._describe(frame, match.box) - self._recent)

    def _describe(self, frame: Frame, box: Box) -> Array:
        view = _View(frame, box, self._size, self.settings)
        return view.parts(view.middle)[..., 0].copy()

    def _find_centre(self, view: _View, template: Array) -> _Fit:
        """Climb from the expected place and from the best of a ring around it, since small parts see only so far."""
        middle, settings = view.middle, self.settings

        def merit(fit: _Fit) -> float:
            distance = math.hypot(fit.pose.x - middle.x, fit.pose.y - middle.y) / settings.side
            return fit.score * (1 - settings.stillness * distance)

        hops = (settings.hop * settings.side * _RING).tolist()
        ring = [view.fit(middle._replace(x=middle.x + hop.real, y=middle.y + hop.imag), template) for hop in hops]
        starts = view.fit(middle, template), max(ring, key=merit)
        return max((self._climb(view, start, template) for start in starts), key=merit)

    def _climb(self, view: _View, fit: _Fit, template: Array) -> _Fit:
        """Mean shift. Its steps fall short, so they are lengthened while the score rises and cut when it falls."""
        gain = 3.0
        for _ in range(self.settings.max_steps):
            dx, dy = gain * fit.shift[0], gain * fit.shift[1]
            if math.hypot(dx, dy) < _CONVERGED:
                break
            moved = view.fit(fit.pose._replace(x=fit.pose.x + dx, y=fit.pose.y + dy), template)
            fit, gain = (moved, gain * 1.5) if moved.score > fit.score else (fit, gain / 3)
        return fit

    def _find_size(self, view: _View, fit: _Fit, template: Array) -> _Pose:
        """Move part of the way to the best size, and a smaller part of the way to the best shape."""
        pose, step = fit.pose, self.settings.scale_step

        def resized(size: float, shape: float) -> _Pose:
            return pose._replace(w=pose.w * math.exp(step * (size + shape)), h=pose.h * math.exp(step * (size - shape)))

        def best_along(size: float, shape: float) -> float:
            less, more = (view.fit(resized(sign * size, sign * shape), template).score for sign in (-1, 1))
            return _peak(less, fit.score, more)

        return resized(self.settings.scale_gain * best_along(1, 0), self.settings.aspect_gain * best_along(0, 1))

    def _confidence(self, seen: Array, model: Array, surround: Array) -> float:
        """Whether the box differs from its surroundings in the way that the target would: a cosine, rescaled.

        The Bhattacharyya coefficient itself will not do: it stays high on any background of similar colours.
        """
        found, wanted = np.sqrt(seen) - np.sqrt(surround), np.sqrt(model) - np.sqrt(surround)
        lengths = math.sqrt((found * found).sum() * (wanted * wanted).sum())
        cosine = (found * wanted).sum() / max(lengths, 1.0)
        return float((cosine - self.settings.chance) / (self.settings.certain - self.settings.chance))


def _is_grey(histograms: Array) -> bool:
    return bool(histograms[:, GREY_BIN].mean() >= _GREY_SHARE)


def _peak(before: float, here: float, after: float) -> float:
    """Where, from −1 to 1, the parabola through three scores is highest."""
    slope, bend = (after - before) / 2, 2 * here - before - after
    return slope / max(bend, abs(slope), 1e-9)


@kernel
def _mean_shift(parts: Array, template: Array) -> tuple[float, float, float]:
    """The score Σ √p · template, and the step to the mean of the pixels, each weighted by template / √p at its bin.

    Weights are taken relative to their part's mean, so that the pixel grid's own lopsidedness does not move the box.
    """
    score = dx = dy = mass = 0.0
    for part in range(len(parts)):
        likeness = count = offset_x = offset_y = 0.0
        for found in range(parts.shape[1]):
            share = parts[part, found, 0]
            if share > 0 and template[part, found] != 0:
                root = math.sqrt(share)
                weight = template[part, found] / max(root, 0.1)
                likeness += root * template[part, found]
                dx += weight * parts[part, found, 2]
                dy += weight * parts[part, found, 3]
                mass += abs(weight) * parts[part, found, 1]
        score += likeness
    return score, dx / max(mass, 1e-9), dy / max(mass, 1e-9)
