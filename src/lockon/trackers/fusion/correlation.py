"""A correlation filter that may only weigh the cells on the target, so that everything around it is a true negative."""

import numpy as np
from scipy import fft

from lockon.arrays import Array
from lockon.jit import kernel

FINE = 2  # responses have this many points for each cell


class CorrelationFilter:
    """Samples are spectra of (cells, cells, channels) features. `support` is the filter's rows and columns."""

    def __init__(self, cells: int, support: tuple[float, float], sigma: float) -> None:
        self._cells = cells
        down, across = np.fft.fftfreq(cells), np.fft.rfftfreq(cells)
        self._frequencies = down[:, None], across
        self._label = (
            2 * np.pi * sigma**2 * np.exp(-2 * (np.pi * sigma) ** 2 * np.add.outer(down**2, across**2))
        ).astype(np.complex64)
        taper = np.hanning(cells + 2)[1:-1]
        self._taper = np.outer(taper, taper)[..., None].astype(np.float32)
        # The support is small, so going to it and back by matrix products is cheaper than two whole transforms.
        inside = [np.clip(side / 2 + 0.5 - np.abs(np.arange(cells) - (cells - 1) / 2), 0, 1) for side in support]
        rows, columns = (np.flatnonzero(weights) for weights in inside)
        self._mask = np.outer(inside[0][rows], inside[1][columns])[..., None].astype(np.float32)
        self._down = np.exp(-2j * np.pi * np.outer(down, rows)).astype(np.complex64)
        self._across = np.exp(-2j * np.pi * np.outer(across, columns)).astype(np.complex64)
        mirrored = np.where((across > 0) & (across < 0.5), 2, 1)
        self._back_down = np.ascontiguousarray(self._down.conj().T / np.float32(cells))
        self._back_across = np.ascontiguousarray(self._across.conj().T * mirrored / cells, np.complex64)
        self._spectrum: Array | None = None

    def sample(self, features: Array) -> Array:
        features *= self._taper
        return np.asarray(fft.rfft2(features, axes=(0, 1)))

    def centred(self, sample: Array, down: float, across: float) -> Array:
        """The sample moved so that what was this many cells from its centre is at the centre."""
        phase = np.exp(2j * np.pi * down * self._frequencies[0]) * np.exp(2j * np.pi * across * self._frequencies[1])
        return np.asarray(sample * phase.astype(np.complex64)[..., None])

    def response(self, sample: Array) -> Array:
        """The score of each shift of the target, `FINE` to a cell, with no shift in the middle."""
        half, size = self._cells // 2, FINE * self._cells
        product = _correlate(sample, self._spectrum)
        padded = np.zeros((size, size // 2 + 1), np.complex64)
        padded[:half, :half], padded[1 - half :, :half] = product[:half, :half], product[1 - half :, :half]
        return np.asarray(np.fft.fftshift(fft.irfft2(padded)) * FINE**2)

    def learn(self, sample: Array, rate: float, floor: float) -> None:
        """Remove about `rate` of the error on a centred sample at every frequency, and cut back to the support."""
        if self._spectrum is None:
            self._spectrum = np.zeros_like(sample)
        stepped = _step(sample, self._spectrum, self._label, rate, floor)
        cells, columns, channels = stepped.shape
        narrow = (self._back_down @ stepped.reshape(cells, -1)).reshape(-1, columns, channels)
        weights = ((self._back_across @ narrow).real * self._mask).astype(np.complex64)
        self._spectrum = (self._down @ (self._across @ weights).reshape(len(weights), -1)).reshape(stepped.shape)


@kernel
def _correlate(sample: Array, spectrum: Array) -> Array:
    product = np.empty(sample.shape[:2], np.complex64)
    for y in range(sample.shape[0]):
        for x in range(sample.shape[1]):
            total = np.complex64(0)
            for c in range(sample.shape[2]):
                total += sample[y, x, c] * spectrum[y, x, c].conjugate()
            product[y, x] = total
    return product


@kernel
def _step(sample: Array, spectrum: Array, label: Array, rate: float, floor: float) -> Array:
    """The smallest change that fits the label, damped where the sample has little energy (Sherman and Morrison)."""
    stepped, errors = np.empty_like(spectrum), label - _correlate(sample, spectrum)
    damping = floor * sample.shape[0] ** 2
    for y in range(sample.shape[0]):
        for x in range(sample.shape[1]):
            energy = np.float32(0)
            for c in range(sample.shape[2]):
                energy += sample[y, x, c].real ** 2 + sample[y, x, c].imag ** 2
            gain = np.complex64(errors[y, x].conjugate() * (rate / (energy + damping)))
            for c in range(sample.shape[2]):
                stepped[y, x, c] = spectrum[y, x, c] + gain * sample[y, x, c]
    return stepped
