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
        return _split(rfft2(features * self._taper, axes=(0, 1)))

    def centred(self, sample: Array, down: float, across: float) -> Array:
        """The sample moved so that what was this many cells from its centre is at the centre."""
        return _turn(sample, np.exp(2j * np.pi * down * self._down), np.exp(2j * np.pi * across * self._across))

    def response(self, sample: Array) -> Array:
        """The score of each shift of the target, `FINE` to a cell, with no shift in the middle."""
        return np.asarray(irfft2(_padded(_correlate(sample, self._spectrum))))

    def learn(self, sample: Array, rate: float) -> None:
        """Remove about the share `rate` of the error on a centred sample, at every frequency."""
        change = _step(sample, self._spectrum, self._label, rate)
        _, cells, columns, channels = change.shape
        by_row: Array = real_product(self._to_rows, change.reshape(1, 2 * cells, -1)).reshape(2, -1, columns, channels)
        weights = real_product(self._to_columns, np.concatenate(by_row, axis=1))
        by_row = real_product(self._from_columns, weights).reshape(len(weights), 2, -1).swapaxes(0, 1)
        self._spectrum += real_product(self._from_rows, by_row.reshape(1, -1, columns * channels)).reshape(change.shape)


def _support(cells: int, side: float) -> tuple[Array, Array]:
    """The cells along one axis that the target touches, and the share of each that it covers."""
    distances = np.abs(np.arange(cells) - (cells - 1) / 2)
    weights = np.clip(side / 2 + 0.5 - distances, 0, 1)
    return np.flatnonzero(weights), weights[weights > 0]


@kernel
def _split(spectrum: Array) -> Array:
    parts, flat = np.empty((2, spectrum.size), np.float32), spectrum.ravel()
    for i in range(len(flat)):
        parts[0, i], parts[1, i] = flat[i].real, flat[i].imag
    return parts.reshape(2, spectrum.shape[0], spectrum.shape[1], spectrum.shape[2])


@kernel
def _turn(sample: Array, row_phases: Array, column_phases: Array) -> Array:
    turned = np.empty_like(sample)
    for y in range(sample.shape[1]):
        for x in range(sample.shape[2]):
            phase = np.complex64(row_phases[y] * column_phases[x])
            for c in range(sample.shape[3]):
                turned[0, y, x, c] = sample[0, y, x, c] * phase.real - sample[1, y, x, c] * phase.imag
            for c in range(sample.shape[3]):
                turned[1, y, x, c] = sample[0, y, x, c] * phase.imag + sample[1, y, x, c] * phase.real
    return turned


@kernel
def _correlate(sample: Array, spectrum: Array) -> Array:
    product = np.empty(sample.shape[1:3], np.complex64)
    for y in range(sample.shape[1]):
        for x in range(sample.shape[2]):
            real = imaginary = np.float32(0)
            for c in range(sample.shape[3]):
                real += sample[0, y, x, c] * spectrum[0, y, x, c] + sample[1, y, x, c] * spectrum[1, y, x, c]
                imaginary += sample[1, y, x, c] * spectrum[0, y, x, c] - sample[0, y, x, c] * spectrum[1, y, x, c]
            product[y, x] = real + 1j * imaginary
    return product


@kernel
def _padded(product: Array) -> Array:
    """Zeros interpolate the response, and alternating signs move its origin to the middle."""
    half = len(product) // 2
    padded = np.zeros((2 * FINE * half, FINE * half + 1), np.complex64)
    for y in range(1 - half, half):
        for x in range(half):
            padded[y, x] = product[y, x] * (FINE**2 if (x + y) % 2 == 0 else -(FINE**2))
    return padded


@kernel
def _step(sample: Array, spectrum: Array, label: Array, rate: float) -> Array:
    """The smallest change that fits the label, damped where the sample has little energy (Sherman and Morrison)."""
    change = np.empty_like(spectrum)
    errors, damping = label - _correlate(sample, spectrum), _DAMPING * sample.shape[1] ** 2
    for y in range(sample.shape[1]):
        for x in range(sample.shape[2]):
            energy = np.float32(0)
            for c in range(sample.shape[3]):
                energy += sample[0, y, x, c] * sample[0, y, x, c] + sample[1, y, x, c] * sample[1, y, x, c]
            gain = np.complex64(errors[y, x] * (rate / (energy + damping)))
            for c in range(sample.shape[3]):
                change[0, y, x, c] = gain.real * sample[0, y, x, c] + gain.imag * sample[1, y, x, c]
            for c in range(sample.shape[3]):
                change[1, y, x, c] = gain.real * sample[1, y, x, c] - gain.imag * sample[0, y, x, c]
    return change
