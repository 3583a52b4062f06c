"""Differences from recent frames, once the camera's motion and exposure are removed."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.clock import DUE
from lockon.features.camera_motion import to_indices
from lockon.features.movers.movement import Movement
from lockon.features.movers.overlay import Overlay
from lockon.features.movers.silhouettes import silhouettes
from lockon.frame import Frame
from lockon.settings import check_numbers

_UNANIMOUS = 3  # a moving pixel differs from all references if there are this few, and else from all but one
_CELL = 15  # pixels over which clutter is averaged
_NEIGHBOURHOOD = 5  # cells across the median of clutter, so that a mover fills less than half of it
_GAIN_STRIDE = 5  # pixels between the samples of exposure
_GAIN_STEPS = 128  # to a ratio of 1, so that a byte reaches a doubling
_GAIN_FLOOR = 4.0  # grey levels added to both sides of a ratio, which steadies it in the dark


@dataclass(frozen=True)
class MoverSettings:
    references: int = 5
    """Past frames that vote on each pixel. One is plain frame differencing, which also marks the place just left."""
    spacing: float = 0.2
    """Seconds between references: about the time a walker takes to move half their width."""
    slack: float = 0.7
    """Pixels of misalignment that are forgiven, up to 1."""
    caution: float = 4.5
    """How many times the usual difference nearby is added to the least."""
    contrast: int = 8
    """Least difference in grey levels, above sensor noise and compression."""
    whole: bool = True
    """Whether to turn the changed pixels into whole silhouettes by their colours."""
    min_area: int = 12
    """Reduced pixels in the smallest mover."""

    def __post_init__(self) -> None:
        check_numbers(self, positive="references")


@dataclass
class Reference:
    """A past picture, with the camera's motion and the seconds since."""

    picture: Array
    to_present: Array  # 3×3, in indices of the reduced copies
    age: float = 0.0


class Movers:
    """Feed it every frame. With a `background` picture of the empty scene, it compares with that alone."""

    def __init__(self, settings: MoverSettings | None = None, background: Frame | None = None) -> None:
        self._settings = settings or MoverSettings()
        self._references: deque[Reference] = deque(maxlen=self._settings.references)
        self._overlay = Overlay()
        self._background = background
        self._newest: Reference | None = None  # this frame, if it is to become a reference
        self._movement: Movement | None = None
        self._slid = np.eye(3)  # the camera's motion since the last look

    def advance(self, frame: Frame, motion: Array, elapsed: float) -> None:
        """Take the next frame, which costs next to nothing."""
        picture = frame.overview
        if self._newest:
            self._references.append(self._newest)
        if self._references and self._references[0].picture.shape != picture.shape:
            self._references.clear()
        step, self._movement, self._newest = to_indices(motion, frame, picture), None, None
        self._slid = step @ self._slid
        for reference in self._references:
            reference.to_present = step @ reference.to_present
            reference.age += elapsed
        if self._background is not None:
            if not self._references:
                empty = self._background.patch(self._background.bounds, picture.shape[1], picture.shape[0])
                self._references.append(Reference(empty, np.eye(3)))
        elif not self._references or self._references[-1].age > DUE * self._settings.spacing:
            self._newest = Reference(picture.copy(), np.eye(3))

    def look(self, frame: Frame) -> Movement:
        """What moves in the frame last given to `advance`."""
        if self._movement is None:
            picture = frame.overview
            overlay, self._slid = self._overlay.update(picture, self._slid), np.eye(3)
            mask = self._differences(picture, overlay)
            self._movement = Movement(picture, mask, picture.shape[1] / frame.width, self._settings.min_area)
        return self._movement

    def update(self, frame: Frame, motion: Array, elapsed: float) -> Movement:
        self.advance(frame, motion, elapsed)
        return self.look(frame)

    def _differences(self, picture: Array, overlay: Array) -> Array:
        """The mask of what moves."""
        settings, (height, width) = self._settings, picture.shape[:2]
        # A past pixel agrees if it lies within the range of its neighbourhood now, which forgives misalignment.
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        low, high = (
            cv2.addWeighted(extreme(picture, cross), settings.slack, picture, 1 - settings.slack, 0)
            for extreme in (cv2.erode, cv2.dilate)
        )
        # The fourth channel comes out 255 only where the reference shows the scene.
        shown, low, high = (
            (overlay == 0) * np.uint8(255),
            cv2.cvtColor(low, cv2.COLOR_RGB2RGBA),
            cv2.cvtColor(high, cv2.COLOR_RGB2RGBA),
        )
        least, second, greatest, seen = (np.full((height, width), start, np.uint8) for start in (255, 255, 0, 0))
        displaced = np.zeros_like(low)
        for reference in self._references:
            past = cv2.cvtColor(reference.picture, cv2.COLOR_RGB2RGBA)
            past[..., 3] = shown
            past = cv2.warpAffine(past, reference.to_present[:2], (width, height))
            visible = (cv2.extractChannel(past, 3) == 255).view(np.uint8)
            past = cv2.convertScaleAbs(past, alpha=_exposure_gain(past, picture))
            misfit = _misfits(past, low, high) * visible
            cv2.copyTo(past, (misfit > greatest).view(np.uint8), displaced)
            greatest, seen = np.maximum(greatest, misfit), seen + visible
            misfit |= visible - 1  # 255 where the reference shows nothing
            least, second = np.minimum(least, misfit), np.minimum(second, np.maximum(least, misfit))
        difference = np.where(seen > _UNANIMOUS, second, least) * ((seen > 0) & (overlay == 0))
        mask = (difference > settings.contrast + settings.caution * _clutter(difference)).view(np.uint8)
        return silhouettes(mask, picture, cv2.cvtColor(displaced, cv2.COLOR_RGBA2RGB)) if settings.whole else mask


def _clutter(difference: Array) -> Array:
    """The usual difference around each pixel, as from parallax, blur or water. Medians keep a mover out of it."""
    height, width = difference.shape
    cells = cv2.resize(
        difference * np.float32(1), (max(width // _CELL, 1), max(height // _CELL, 1)), interpolation=cv2.INTER_AREA
    )
    return cv2.resize(cv2.medianBlur(cells, _NEIGHBOURHOOD), (width, height))


def _exposure_gain(past: Array, present: Array) -> float:
    """The median ratio of brightness now to brightness then, over a sparse lattice."""
    past, present = past[::_GAIN_STRIDE, ::_GAIN_STRIDE], present[::_GAIN_STRIDE, ::_GAIN_STRIDE]
    ratios = np.sort(((present[..., 1] + _GAIN_FLOOR) / (past[..., 1] + _GAIN_FLOOR))[past[..., 3] == 255])
    return min(int(_GAIN_STEPS * ratios[len(ratios) // 2] + 0.5), 255) / _GAIN_STEPS if len(ratios) else 1.0


def _misfits(past: Array, low: Array, high: Array) -> Array:
    """How far each RGBA pixel of `past` lies outside its range, in its worst colour."""
    red, green, blue, _ = cv2.split(cv2.max(cv2.subtract(low, past), cv2.subtract(past, high)))
    return cv2.max(cv2.max(red, green), blue)
