"""Burnt-in clocks and logos: sharp edges that stay on the same pixels while the scene slides beneath them."""

import cv2
import numpy as np

from lockon.arrays import Array

_MIN_SLIDE = 1.5  # pixels that the scene must have moved before an edge that stayed put means anything
_EDGE = 50  # grey levels across a 3×3 neighbourhood
_STILL = 0.2  # share of that contrast by which a pinned pixel may change
_MEMORY = 12  # comparisons averaged
_PINNED = 0.7  # share of them in which the edge must have stayed
_PINNED_IN_THE_MIDDLE = 0.97  # where a well-followed target all but stays put too
_RIM = 0.2  # share of the picture, on each side, where captions usually are
_MIN_COMPARISONS = 3
_REACH = (7, 15)  # rows and columns around pinned edges, to take in the digits that do change


class Overlay:
    """Learns where the overlay is, whenever the camera moves."""

    def __init__(self) -> None:
        self._anchor: Array = np.empty((0, 0), np.uint8)

    def update(self, picture: Array, step: Array) -> Array:
        """A mask of the overlay. `step` is the camera's 3×3 motion since the last picture, in its pixels."""
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if grey.shape != self._anchor.shape:
            self._anchor, self._slide, self._comparisons = grey, np.zeros(2), 0
            self._needed = np.full(grey.shape, _PINNED, np.float32)
            top, left = (round(side * _RIM) for side in grey.shape)
            self._needed[top:-top, left:-left] = _PINNED_IN_THE_MIDDLE
            self._stayed, self._mask = np.zeros(grey.shape, np.float32), np.zeros_like(grey)
        centre = np.array([grey.shape[1] / 2, grey.shape[0] / 2, 1])
        self._slide += (step @ centre - centre)[:2]
        if np.hypot(*self._slide) >= _MIN_SLIDE:
            self._compare(grey)
        return self._mask

    def _compare(self, grey: Array) -> None:
        contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        # An edge that runs along the slide stays put too, so the slid picture must fail to explain the pixel.
        shift = np.column_stack([np.eye(2), self._slide])
        slid = cv2.warpAffine(self._anchor, shift, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        allowed = cv2.convertScaleAbs(contrast, alpha=_STILL)
        stayed = (contrast > _EDGE) & (cv2.absdiff(grey, self._anchor) < allowed) & (cv2.absdiff(grey, slid) > allowed)
        self._comparisons += 1
        cv2.accumulateWeighted(stayed.view(np.uint8), self._stayed, 1 / min(self._comparisons, _MEMORY))
        self._anchor, self._slide = grey, np.zeros(2)
        if self._comparisons >= _MIN_COMPARISONS:
            young = self._comparisons < _MEMORY
            self._mask = cv2.dilate(
                (self._stayed > (np.where(self._needed > _PINNED, 1, _PINNED) if young else self._needed)).view(
                    np.uint8
                ),
                np.ones(_REACH, np.uint8),
            )
