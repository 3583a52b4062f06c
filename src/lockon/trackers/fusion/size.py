"""Width and height: one-dimensional correlation filters over a ladder of scales and another of aspect ratios."""

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.features.hog import CELL, CHANNELS, hog
from lockon.frame import Frame

_RUNGS = 9
_OFFSETS = np.arange(_RUNGS) - _RUNGS // 2
_CELLS = 7  # the target is about this many cells square on each rung
_SIGMA = 0.9  # rungs
_TAPER = 0.8
_ANCHOR = 0.3
_RIDGE = 0.01
_FREQUENCIES = np.arange(1, _RUNGS // 2 + 1) / _RUNGS
_TRANSFORM = (np.exp(-2j * np.pi * np.outer(_FREQUENCIES, _OFFSETS)) * np.hanning(_RUNGS + 2)[1:-1]).astype(
    np.complex64
)
_LABEL = np.exp(-2 * (np.pi * _SIGMA * _FREQUENCIES) ** 2)
_FINE = np.linspace(-3, 3, 121)
_INTERPOLATION = np.exp(2j * np.pi * np.outer(_FREQUENCIES, _FINE))


class SizeFilter:
    """`stretch` is the root of the target's height over its width, and `step` the ratio between rungs."""

    def __init__(self, stretch: float, step: float, context: float) -> None:
        self.step = step
        width, height = (CELL * round(_CELLS * factor) for factor in (1 / stretch, stretch))
        widest = step ** _OFFSETS[-1]
        self._context, self._source = context * widest, (round(1.3 * widest * width), round(1.3 * widest * height))
        x, y = np.meshgrid(*((np.arange(side) + 0.5) / side - 0.5 for side in (width, height)))
        rungs = [(step**k / widest, step ** (sign * k) / widest) for sign in (1, -1) for k in _OFFSETS]
        places = np.concatenate([np.dstack([x * across, y * down]) for across, down in rungs])
        self._places = ((places + 0.5) * self._source - 0.5).astype(np.float32)
        taper = np.outer(*(np.sin((np.arange(side // CELL) + 0.5) * np.pi * CELL / side) for side in (height, width)))
        self._taper = np.repeat(taper.ravel() ** _TAPER, CHANNELS).astype(np.float32)
        self._first: Array | None = None
        self._template: Array | float = 0.0
        self._energy: Array | float = 0.0

    def sample(self, frame: Frame, box: Box) -> Array:
        """(2, frequencies, features): the spectra along both ladders."""
        source = frame.patch(box.grown(self._context), *self._source)
        ladders = hog(cv2.remap(source, self._places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        ladders = ladders.reshape(2, _RUNGS, -1) * self._taper
        return np.asarray(_TRANSFORM @ (ladders - ladders.mean(axis=1, keepdims=True)).astype(np.complex64))

    def measure(self, sample: Array) -> Array:
        """How many rungs up each ladder the target is."""
        spectra = np.vecdot(self._template, sample) * _LABEL / (self._energy + _RIDGE)
        return np.asarray(_FINE[((spectra @ _INTERPOLATION).real - 1e-6 * np.abs(_FINE)).argmax(axis=1)])

    def learn(self, sample: Array, rungs: Array, rate: float) -> None:
        phase = (rate * np.exp(2j * np.pi * np.outer(rungs, _FREQUENCIES))).astype(np.complex64)
        self._template = (1 - rate) * self._template + phase[..., None] * sample
        if self._first is None:
            self._first = self._template
        self._template = self._template + _ANCHOR * rate * (self._first - self._template)
        self._energy = (1 - rate) * self._energy + rate * np.vecdot(sample, sample).real
