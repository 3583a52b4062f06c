"""What moves by itself: differences from recent frames, once the camera's motion and exposure are removed."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.features.camera_motion import WORKING_AREA, to_indices
from lockon.features.overlay import Overlay
from lockon.features.silhouettes import silhouettes
from lockon.frame import Frame
from lockon.jit import kernel

_STRAY = 0.03  # share of a mover's pixels on each side that may be specks or a trail


@dataclass(frozen=True)
class MoverSettings:
    references: int = 5
    """Past frames that vote on each pixel. One is plain frame differencing, which also marks the place just left."""
    spacing: float = 0.2
    """Seconds between references: about the time a walker takes to move half their width."""
    majority: float = 0.7
    """Share of the references that a moving pixel must differ from."""
    contrast: int = 18
    """Least difference in grey levels, above sensor noise and compression."""
    whole: bool = True
    """Whether to turn the changed pixels into whole silhouettes by their colours."""
    min_area: int = 12
    """Reduced pixels in the smallest mover."""


@dataclass(frozen=True)
class Movement:
    """One frame's evidence, on a reduced copy of it."""

    picture: Array
    mask: Array
    """1 where something moves, else 0."""
    scale: float
    """Pixels of the picture for each pixel of the frame."""
    motion: Array
    """The camera's 3×3 transform since the previous frame, in pixels of the picture."""
    min_area: int

    @cached_property
    def blobs(self) -> tuple[Array, Array, Array]:
        """Moving regions: a label image (0 is still, region i is i + 1), their (n, 4) boxes and their areas."""
        joined = cv2.morphologyEx(self.mask, cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
        kept = stats[:, 4] >= self.min_area
        kept[0] = False
        renumbered = (np.cumsum(kept) * kept).astype(np.int32)
        return renumbered.take(np.asarray(labels, np.int32)), stats[kept, :4].astype(float), stats[kept, 4]

    def outline(self, blobs: list[int]) -> Box:
        """The box around some blobs, less the stray pixels on each side."""
        labels, boxes, _ = self.blobs
        left, top = boxes[blobs, :2].min(axis=0).astype(int)
        right, bottom = (boxes[blobs, :2] + boxes[blobs, 2:]).max(axis=0).astype(int)
        wanted = np.zeros(len(boxes) + 1, bool)
        wanted[np.add(blobs, 1)] = True
        marked = wanted.take(labels[top:bottom, left:right])
        (x, w), (y, h) = _span(marked.sum(axis=0)), _span(marked.sum(axis=1))
        return Box(float(left + x), float(top + y), w, h)


def _span(counts: Array) -> tuple[float, float]:
    """The start and length of the middle of a profile, stretched by what was trimmed."""
    totals = np.concatenate([[0], np.cumsum(counts)])
    start, end = np.interp((_STRAY * totals[-1], (1 - _STRAY) * totals[-1]), totals, np.arange(len(totals)))
    margin = 2 * _STRAY * (end - start) + 1
    return float(start - margin), float(end - start + 2 * margin)


@dataclass
class _Reference:
    picture: Array
    to_present: Array  # 3×3, in indices of the reduced copies
    age: float = 0.0


class Movers:
    """Feed it every frame. With a `background` picture of the empty scene, it compares with that alone."""

    def __init__(self, settings: MoverSettings | None = None, background: Frame | None = None) -> None:
        self._settings = settings or MoverSettings()
        self._references: deque[_Reference] = deque(maxlen=self._settings.references)
        self._overlay = Overlay()
        self._background = background
        self._newest: _Reference | None = None  # this frame, if it is to become a reference
        self._movement: Movement | None = None
        self._step = self._slid = np.eye(3)  # the camera's motion since the last frame, and since the last look

    def advance(self, frame: Frame, motion: Array, elapsed: float) -> None:
        """Take the next frame, which costs next to nothing."""
        picture = frame.reduced(WORKING_AREA)
        if self._newest:
            self._references.append(self._newest)
        if self._references and self._references[0].picture.shape != picture.shape:
            self._references.clear()
        self._step, self._movement, self._newest = to_indices(motion, frame, picture), None, None
        self._slid = self._step @ self._slid
        for reference in self._references:
            reference.to_present = self._step @ reference.to_present
            reference.age += elapsed
        if self._background is not None:
            if not self._references:
                empty = self._background.patch(self._background.bounds, picture.shape[1], picture.shape[0])
                self._references.append(_Reference(empty, np.eye(3)))
        elif not self._references or self._references[-1].age > 0.9 * self._settings.spacing:
            self._newest = _Reference(picture.copy(), np.eye(3))

    def look(self, frame: Frame) -> Movement:
        """What moves in the frame last given to `advance`."""
        if self._movement is None:
            picture = frame.reduced(WORKING_AREA)
            overlay, self._slid = self._overlay.update(picture, self._slid), np.eye(3)
            mask, displaced = self._differences(picture, overlay)
            if self._settings.whole and self._newest:
                # Keep the scene behind the movers, so that one who slows or stops still stands out.
                known = cv2.cvtColor(displaced, cv2.COLOR_RGB2GRAY).astype(bool)
                cv2.copyTo(displaced, mask & known, self._newest.picture)
            self._movement = Movement(
                picture, mask, picture.shape[1] / frame.width, self._step, self._settings.min_area
            )
        return self._movement

    def update(self, frame: Frame, motion: Array, elapsed: float) -> Movement:
        self.advance(frame, motion, elapsed)
        return self.look(frame)

    def _differences(self, picture: Array, overlay: Array) -> tuple[Array, Array]:
        height, width = picture.shape[:2]
        # A past pixel agrees if it lies within the range of its neighbours now, which forgives a pixel of misalignment.
        neighbours = np.ones((3, 3), np.uint8)
        darkest, brightest = cv2.erode(picture, neighbours), cv2.dilate(picture, neighbours)
        seen, changed = np.zeros((2, height, width), np.uint8)
        displaced = np.zeros((height, width, 3), np.uint8)
        for reference in self._references:
            # The fourth channel comes out 255 only where the reference shows the scene.
            opaque = cv2.merge([reference.picture, cv2.compare(overlay, np.zeros_like(overlay), cv2.CMP_EQ)])
            past = cv2.warpAffine(opaque, reference.to_present[:2], (width, height))
            gain = _exposure_gain(past, picture)
            _vote(past, gain, darkest, brightest, self._settings.contrast, seen, changed, displaced)
        mask = ((changed > self._settings.majority * seen.astype(np.float32)) & (overlay == 0)).view(np.uint8)
        return (silhouettes(mask, picture, displaced) if self._settings.whole else mask), displaced


@kernel
def _exposure_gain(past: Array, present: Array) -> float:
    """The median ratio of brightness now to brightness then, over a sparse lattice, from a histogram of ratios."""
    steps, counts = 128, np.zeros(256, np.int64)
    for y in range(0, past.shape[0], 5):
        for x in range(0, past.shape[1], 5):
            if past[y, x, 3] == 255:
                counts[min(int(steps * (present[y, x, 1] + 4.0) / (past[y, x, 1] + 4.0) + 0.5), 255)] += 1
    below, half = 0, counts.sum() / 2
    for ratio in range(256):
        below += counts[ratio]
        if below > half:
            return ratio / steps
    return 1.0


@kernel
def _vote(
    past: Array, gain: float, low: Array, high: Array, contrast: int, seen: Array, changed: Array, displaced: Array
) -> None:
    """Add one reference's votes, and note the colour that each changed pixel used to have."""
    fixed_gain = int(gain * 256)
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            if past[y, x, 3] != 255:
                continue
            worst = 0
            for channel in range(3):
                value = min((past[y, x, channel] * fixed_gain) >> 8, 255)
                worst = max(worst, low[y, x, channel] - value, value - high[y, x, channel])
            seen[y, x] += 1
            if worst > contrast:
                changed[y, x] += 1
                for channel in range(3):
                    displaced[y, x, channel] = min((past[y, x, channel] * fixed_gain) >> 8, 255)
