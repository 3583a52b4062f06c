"""A correlation filter that may only weigh the cells on the target, so that everything around it is a true negative.

Spectra are (2, rows, columns, channels) `float32`: real parts, then imaginary ones, so that their loops vectorise.
"""

import numpy as np
from scipy.fft import irfft2, rfft2

from lockon.arrays import Array
from lockon.jit import kernel
from lockon.trackers.fusion.products import real_form, real_product

FINE = 2  # responses have this many points for each cell
_SIGMA = 0.07  # width of the wanted peak, in sides of the target
_DAMPING = 1.0  # energy for each cell below which a frequency is mostly noise


class CorrelationFilter:
    """For (cells, cells, channels) features, in which the target spans `rows` and `columns` around the middle."""

    def __init__(self, cells: int, channels: int, rows: float, columns: float) -> None:
        self._down, self._across = down, across = np.fft.fftfreq(cells), np.fft.rfftfreq(cells)
        variance = _SIGMA**2 * rows * columns
        self._label = 2 * np.pi * variance * np.exp(-2 * np.pi**2 * variance * np.add.outer(down**2, across**2))
        # Alternating signs move the response's origin to its middle.
        self._signs = (FINE**2 * (-1) ** np.indices(self._label.shape).sum(axis=0)).astype(np.float32)
        taper = np.hanning(cells + 2)[1:-1]
        self._taper = np.outer(taper, taper)[..., None].repeat(channels, axis=2).astype(np.float32)
        # The support is small, so going to it and back by matrix products is cheaper than two whole transforms.
        (on_rows, row_weights), (on_columns, column_weights) = (_support(cells, side) for side in (rows, columns))
        to_down, to_across = (
            np.exp(-2j * np.pi * np.outer(down, on_rows)),
            np.exp(-2j * np.pi * np.outer(across, on_columns)),
        )
        mirrored = np.where((across > 0) & (across < 0.5), 2, 1)
        self._to_rows = real_form(row_weights[:, None] * to_down.conj().T / cells)
        self._to_columns = real_form(column_weights[:, None] * to_across.conj().T * mirrored / cells)[: len(on_columns)]
        self._from_columns = np.ascontiguousarray(real_form(to_across)[:, : len(on_columns)])
        self._from_rows = real_form(to_down)
        self._spectrum = np.zeros((2, cells, len(across), channels), np.float32)

    def sample(self, features: Array) -> Array:
        spectrum = rfft2(features * self._taper, axes=(0, 1))
        return np.array([spectrum.real, spectrum.imag])

    def centred(self, sample: Array, down: float, across: float) -> Array:
        """The sample moved so that what was this many cells from its centre is at the centre."""
        phases = np.outer(np.exp(2j * np.pi * down * self._down), np.exp(2j * np.pi * across * self._across))
        return _times(sample, phases)

    def response(self, sample: Array) -> Array:
        """The score of each shift of the target, `FINE` to a cell, with no shift in the middle."""
        product, half = self._compared(sample)[0] * self._signs, len(self._signs) // 2
        padded = np.zeros((2 * FINE * half, FINE * half + 1), np.complex64)  # the zeros interpolate
        padded[:half, :half], padded[1 - half :, :half] = product[:half, :half], product[1 - half :, :half]
        return np.asarray(irfft2(padded))

    def learn(self, sample: Array, rate: float) -> None:
        """Remove about the share `rate` of the error on a centred sample, at every frequency."""
        # The smallest change that fits the label, damped where the sample has little energy (Sherman and Morrison).
        product, energy = self._compared(sample)
        change = _times(sample, ((self._label - product) * (rate / (energy + _DAMPING * len(energy) ** 2))).conj())
        _, cells, columns, channels = change.shape
        by_row: Array = real_product(self._to_rows, change.reshape(1, 2 * cells, -1)).reshape(2, -1, columns, channels)
        weights = real_product(self._to_columns, np.concatenate(by_row, axis=1))
        by_row = real_product(self._from_columns, weights).reshape(len(weights), 2, -1).swapaxes(0, 1)
        self._spectrum += real_product(self._from_rows, by_row.reshape(1, -1, columns * channels)).reshape(change.shape)

    def _compared(self, sample: Array) -> tuple[Array, Array]:
        """At each frequency, the sample's correlation with the filter, and its energy."""
        product, energy = np.empty(self._label.shape, np.complex64), np.empty(self._label.shape)
        _correlate(sample, self._spectrum, product, energy)
        return product, energy


def _support(cells: int, side: float) -> tuple[Array, Array]:
    """The cells along one axis that the target touches, and the share of each that it covers."""
    distances = np.abs(np.arange(cells) - (cells - 1) / 2)
    weights = np.clip(side / 2 + 0.5 - distances, 0, 1)
    return np.flatnonzero(weights), weights[weights > 0]


def _times(sample: Array, factors: Array) -> Array:
    """Every channel times one complex number for each frequency."""
    product = np.empty_like(sample)
    _multiply(sample, factors.astype(np.complex64), product)
    return product


@kernel
def _multiply(sample: Array, factors: Array, product: Array) -> None:
    for y in range(sample.shape[1]):
        for x in range(sample.shape[2]):
            factor = factors[y, x]
            for c in range(sample.shape[3]):
                product[0, y, x, c] = sample[0, y, x, c] * factor.real - sample[1, y, x, c] * factor.imag
            for c in range(sample.shape[3]):
                product[1, y, x, c] = sample[0, y, x, c] * factor.imag + sample[1, y, x, c] * factor.real


@kernel
def _correlate(sample: Array, spectrum: Array, product: Array, energy: Array) -> None:
    for y in range(sample.shape[1]):
        for x in range(sample.shape[2]):
            real = imaginary = power = np.float32(0)
            for c in range(sample.shape[3]):
                real += sample[0, y, x, c] * spectrum[0, y, x, c] + sample[1, y, x, c] * spectrum[1, y, x, c]
                imaginary += sample[1, y, x, c] * spectrum[0, y, x, c] - sample[0, y, x, c] * spectrum[1, y, x, c]
                power += sample[0, y, x, c] * sample[0, y, x, c] + sample[1, y, x, c] * sample[1, y, x, c]
            product[y, x], energy[y, x] = complex(real, imaginary), power
