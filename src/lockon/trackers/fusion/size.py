"""Width and height: one-dimensional correlation filters over a scale pyramid and another of aspect ratios."""

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.features.hog import CELL, CHANNELS, hog
from lockon.frame import Frame
from lockon.trackers.fusion.products import real_product

STEP = 1.05  # the ratio between levels
_LEVELS = 9
_CELLS = 7  # each level is about this many cells square
_CONTEXT = 1.27  # and shows this much more than the box, so that the outline is in it
_OVERSAMPLING = 1.3  # of the one patch that all levels are cut from, so that the smallest is still sharp
_TAPER = 0.8  # power of the window that plays down the background
_ANCHOR = 0.3  # pull of the first view, beside the newest; without it errors of size add up
_SIGMA = 0.9  # width of the wanted peak, in levels
_RIDGE = 0.01

_OFFSETS = np.arange(_LEVELS) - _LEVELS // 2
_FREQUENCIES = np.arange(1, _LEVELS // 2 + 1) / _LEVELS
_WAVES = np.exp(-2j * np.pi * np.outer(_FREQUENCIES, _OFFSETS)) * np.hanning(_LEVELS + 2)[1:-1]
_WAVES -= _WAVES.mean(axis=1, keepdims=True)  # what all levels share says nothing about size
_TRANSFORM = np.vstack([_WAVES.real, _WAVES.imag]).astype(np.float32)
_LABEL = np.exp(-2 * (np.pi * _SIGMA * _FREQUENCIES) ** 2)
_FINE = np.array(sorted(np.linspace(-3, 3, 121), key=abs))  # so that a tie keeps the size
_INTERPOLATION = np.exp(2j * np.pi * np.outer(_FREQUENCIES, _FINE))


class SizeFilter:
    """`stretch` is the root of the target's height over its width."""

    def __init__(self, frame: Frame, box: Box, stretch: float) -> None:
        columns, rows = round(_CELLS / stretch), round(_CELLS * stretch)
        widest = STEP ** float(_OFFSETS[-1])
        self._context = _CONTEXT * widest
        self._source = round(_OVERSAMPLING * widest * CELL * columns), round(_OVERSAMPLING * widest * CELL * rows)
        x, y = np.meshgrid(*((np.arange(CELL * side) + 0.5) / (CELL * side) - 0.5 for side in (columns, rows)))
        levels = [(STEP**k / widest, STEP ** (sign * k) / widest) for sign in (1, -1) for k in _OFFSETS]
        # Side by side, since long rows vectorise better.
        places = np.hstack([np.dstack([x * across, y * down]) for across, down in levels])
        self._columns, self._rows = cv2.split(((places + 0.5) * self._source - 0.5).astype(np.float32))
        taper = np.outer(*(np.sin((np.arange(side) + 0.5) * np.pi / side) for side in (rows, columns))) ** _TAPER
        self._taper = taper.repeat(CHANNELS, axis=1).astype(np.float32)
        self._first = self.sample(frame, box)
        self._template, self._energy = self._first.copy(), np.vecdot(self._first, self._first).real

    def sample(self, frame: Frame, box: Box) -> Array:
        """(2, frequencies, features): the spectra along both pyramids."""
        source = frame.patch(box.grown(self._context), *self._source)
        cells = hog(cv2.remap(source, self._columns, self._rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        pyramids = np.multiply(cells.reshape(len(cells), 2 * _LEVELS, -1).swapaxes(0, 1), self._taper, order="C")
        parts = real_product(_TRANSFORM, pyramids.reshape(2, _LEVELS, -1))
        return np.asarray(parts[:, : len(_FREQUENCIES)] + 1j * parts[:, len(_FREQUENCIES) :])

    def measure(self, sample: Array) -> Array:
        """How many levels up each pyramid the target is."""
        spectra = np.vecdot(self._template, sample) * _LABEL / (self._energy + _RIDGE)
        return np.asarray(_FINE[np.einsum("lf,fr->lr", spectra, _INTERPOLATION).real.argmax(axis=1)])

    def learn(self, sample: Array, levels: Array, rate: float) -> None:
        """Take in a sample in which the target was this many levels up each pyramid."""
        phase = (rate * np.exp(2j * np.pi * levels[:, None] * _FREQUENCIES)).astype(np.complex64)
        self._template *= 1 - rate * (1 + _ANCHOR)
        self._template += phase[..., None] * sample + rate * _ANCHOR * self._first
        self._energy += rate * (np.vecdot(sample, sample).real - self._energy)
