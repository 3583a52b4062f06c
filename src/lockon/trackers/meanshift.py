"""Mean-shift tracking on a grid of parts, with the background discounted and with scale.

Each part has a histogram q of brightness, colour and edges. A box whose parts have histograms p, in surroundings whose
histogram is g, scores Σ √p (√q − β √g): its Bhattacharyya similarity to the target, less some to the background.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import DEFAULT_FPS, newest_share
from lockon.errors import UsageError
from lockon.features.colour import COLOUR, GREY_BIN, part_histograms, pixel_bins, surround_histogram
from lockon.frame import Frame
from lockon.jit import kernel
from lockon.settings import check_numbers
from lockon.trackers.base import TRUST, Match, Tracker

_MAX_ASPECT = 2.0  # of the resampled target, so that every part of a thin box still has pixels
_GREY_SHARE = 0.99  # of pixels without colour, from which a picture counts as grey
_CONVERGED = 0.15  # resampled pixels
_RARE = 0.1  # a floor under √p, so that one stray pixel at a part's rim cannot steer the step
_STRIDE, _LENGTHEN = 3.0, 1.5  # a first step's multiple of the plain mean shift, and its growth after a gain
_RING = np.exp(2j * np.pi * np.arange(8) / 8)


@dataclass(frozen=True)
class MeanShiftSettings:
    """Sizes and distances are in sides of the box unless a unit is given."""

    side: int = 32  # pixels to which the box is resampled; cost grows with its square
    window: float = 3.0  # the region searched; what lies outside the box is the background
    grid: int = 5  # parts across and down; 1 is the classic tracker, which has little sense of size
    reach: float = 0.9  # a part's radius in grid cells; overlap keeps the score smooth
    background: float = 0.25  # β; less lets the box swell, more shrinks it to the most distinctive piece
    max_steps: int = 6  # of mean shift from each start
    hop: float = 0.3  # to the ring of extra starts, about as far as a part can see
    leap: float = 0.8  # to a second ring, tried when the first finds nothing to trust
    stillness: float = 0.1  # share of the score given up for each side moved, which settles ties with look-alikes
    scale_step: float = 0.06  # share by which trial sizes differ
    scale_gain: float = 0.8  # share of the way to the best size that is taken in one frame
    aspect_gain: float = 0.2  # the same for shape, which changes more slowly
    stiffness: float = 0.1  # share of the way back to the first shape at each resize, or thin boxes creep wider
    memory: float = 1.0  # seconds over which the model follows the target's look
    anchor: float = 0.35  # share of the model that stays as first seen, against drift
    chance: float = 0.4  # the cosine that background typically reaches: confidence 0
    certain: float = 0.87  # the cosine that the target typically reaches: confidence 1

    def __post_init__(self) -> None:
        check_numbers(self)
        rules = {
            "grid must be from 1 to a quarter of side": 1 <= self.grid <= self.side / 4,
            "window must be at least 1.5": self.window >= 1.5,
            "reach and memory must be positive": self.reach > 0 and self.memory > 0,
            "anchor must be from 0 to 1": 0 <= self.anchor <= 1,
            "chance must be less than certain": self.chance < self.certain,
        }
        for rule, holds in rules.items():
            if not holds:
                raise UsageError(f"mean-shift settings: {rule}")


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
        self.has_colour = bool((self.bins[..., 1] == GREY_BIN).mean() < _GREY_SHARE)
        self.middle = _Pose(width / 2, height / 2, float(size[0]), float(size[1]))

    def parts(self, pose: _Pose) -> Array:
        return part_histograms(self.bins, *pose, self._settings.grid, float(self._settings.reach))

    def describe(self) -> Array:
        """The histograms of the box itself: (parts, bins)."""
        return self.parts(self.middle)[..., 0].copy()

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
        view = _View(frame, box, self._size, self.settings)
        self._first, self._recent = view.describe(), view.describe()
        self._knows_colour = view.has_colour
        self._first_aspect = box.w / box.h

    def _locate(self, frame: Frame, expected: Box) -> Match:
        view = _View(frame, expected, self._size, self.settings)
        model = self._recent + self.settings.anchor * (self._first - self._recent)
        surround = view.surround(view.middle)
        usable = np.ones(len(surround))
        usable[COLOUR] = self._knows_colour and view.has_colour
        template = ((np.sqrt(model) - self.settings.background * np.sqrt(surround)) * usable).astype(np.float32)

        def confidence_in(fit: _Fit) -> float:
            return self._confidence(fit.histograms * usable, model * usable, view.surround(fit.pose) * usable)

        fit = self._hop(view, template, self._climb(view, view.fit(view.middle, template), template), self.settings.hop)
        confidence = confidence_in(fit)
        if confidence < TRUST:
            fit = self._hop(view, template, fit, self.settings.leap)
            confidence = confidence_in(fit)
        return Match(view.box(self._find_size(view, fit, template, confidence)), confidence)

    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        view = _View(frame, match.box, self._size, self.settings)
        seen = view.describe()
        if not view.has_colour:
            seen[:, COLOUR] = self._recent[:, COLOUR]  # kept for when colour comes back
        elif not self._knows_colour:
            self._first[:, COLOUR] = self._recent[:, COLOUR] = seen[:, COLOUR]
            self._knows_colour = True
        self._recent += newest_share(elapsed, self.settings.memory) * (seen - self._recent)

    def _hop(self, view: _View, template: Array, best: _Fit, radius: float) -> _Fit:
        """The better of `best` and a climb from the best start on a ring around the expected place."""
        middle, settings = view.middle, self.settings

        def merit(fit: _Fit) -> float:
            distance = math.hypot(fit.pose.x - middle.x, fit.pose.y - middle.y) / settings.side
            return fit.score * (1 - settings.stillness * distance)

        hops = (radius * settings.side * _RING).tolist()
        ring = [view.fit(middle._replace(x=middle.x + hop.real, y=middle.y + hop.imag), template) for hop in hops]
        return max(best, self._climb(view, max(ring, key=merit), template), key=merit)

    def _climb(self, view: _View, fit: _Fit, template: Array) -> _Fit:
        """Mean shift. Its steps fall short, so they are lengthened while the score rises and cut when it falls."""
        gain = _STRIDE
        for _ in range(self.settings.max_steps):
            dx, dy = gain * fit.shift[0], gain * fit.shift[1]
            if math.hypot(dx, dy) < _CONVERGED:
                break
            moved = view.fit(fit.pose._replace(x=fit.pose.x + dx, y=fit.pose.y + dy), template)
            fit, gain = (moved, gain * _LENGTHEN) if moved.score > fit.score else (fit, gain / _STRIDE)
        return fit

    def _find_size(self, view: _View, fit: _Fit, template: Array, confidence: float) -> _Pose:
        """Move part of the way to the best size, and a smaller part to the best shape: less when in doubt."""
        pose, step = fit.pose, self.settings.scale_step

        def resized(size: float, shape: float) -> _Pose:
            return pose._replace(w=pose.w * math.exp(step * (size + shape)), h=pose.h * math.exp(step * (size - shape)))

        def best_along(size: float, shape: float) -> float:
            less, more = (view.fit(resized(sign * size, sign * shape), template).score for sign in (-1, 1))
            return _peak(less, fit.score, more)

        size, shape = self.settings.scale_gain * best_along(1, 0), self.settings.aspect_gain * best_along(0, 1)
        box = view.box(pose)
        shape -= self.settings.stiffness * math.log(box.w / box.h / self._first_aspect) / (2 * step)
        return resized(confidence * size, confidence * shape)

    def _confidence(self, seen: Array, model: Array, surround: Array) -> float:
        """Whether the box differs from its surroundings in the way that the target would: a cosine, rescaled.

        The Bhattacharyya coefficient itself will not do: it stays high on any background of similar colours.
        """
        found, wanted = np.sqrt(seen) - np.sqrt(surround), np.sqrt(model) - np.sqrt(surround)
        lengths = math.sqrt((found * found).sum() * (wanted * wanted).sum())
        cosine = (found * wanted).sum() / max(lengths, 1.0)  # a box just like its surroundings scores 0, not 0/0
        return float(np.interp(cosine, (self.settings.chance, self.settings.certain), (0, 1)))


def _peak(before: float, here: float, after: float) -> float:
    """Where, from −1 to 1, the parabola through three scores is highest."""
    slope, bend = (after - before) / 2, 2 * here - before - after
    return slope / max(bend, abs(slope), 1e-9)


@kernel
def _mean_shift(parts: Array, template: Array) -> tuple[float, float, float]:
    """The score Σ √p · template, and the step to the mean of the pixels, each weighted by template / √p."""
    score = dx = dy = total_weight = 0.0
    for part in range(len(parts)):
        for found in range(parts.shape[1]):
            share = parts[part, found, 0]
            if share > 0 and template[part, found] != 0:
                root = math.sqrt(share)
                weight = template[part, found] / max(root, _RARE)
                score += root * template[part, found]
                dx += weight * parts[part, found, 2]
                dy += weight * parts[part, found, 3]
                total_weight += abs(weight) * parts[part, found, 1]
    return score, dx / max(total_weight, 1e-9), dy / max(total_weight, 1e-9)
