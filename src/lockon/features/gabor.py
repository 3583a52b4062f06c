"""The Gabor dictionary, and a picture's normalised, saturated responses to it."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.errors import UsageError
from lockon.jit import kernel

_NORMALISATION_WINDOW = 31  # pixels over which energy is averaged
_RELATIVE_FLOOR = 0.01  # of the largest such mean, so that quiet regions are not amplified into edges
_NOISE_ENERGY = 4.0  # the same in absolute terms, for flat pictures: noise of about 1.4 grey levels
_SATURATED = 4.97  # where the continued fraction for tanh reaches 1, beyond which it would overshoot
_LANES = 8  # runs are whole vectors
_RUN = 128  # pixels filtered at once: they stay in cache, and the product is too small for BLAS to split


@dataclass(frozen=True)
class Dictionary:
    """Wavelets at one `scale` and `orientations` angles kπ/K. Orientation 0 responds to horizontal edges."""

    scale: float = 0.7
    """The wavelength is 2π times this, in pixels."""
    orientations: int = 16
    saturation: float = 6.0
    """ξ: responses level off here, so that one strong edge cannot outvote the others."""

    def __post_init__(self) -> None:
        if not (0.4 <= self.scale <= 4 and 2 <= self.orientations <= 64 and 0 < self.saturation < math.inf):
            raise UsageError("a dictionary needs a scale of 0.4 to 4, 2 to 64 orientations and a positive saturation")

    @property
    def half(self) -> int:
        """The radius of a kernel, in pixels."""
        return round(12 * self.scale)

    @property
    def angles(self) -> Array:
        return np.arange(self.orientations) * math.pi / self.orientations

    @cached_property
    def kernels(self) -> Array:
        """(K, side, side) complex: even + i·odd, each with zero sum and unit norm."""
        row, column = np.mgrid[-self.half : self.half + 1, -self.half : self.half + 1]
        cos, sin = np.cos(self.angles)[:, None, None], np.sin(self.angles)[:, None, None]
        across, along = (row * cos + column * sin) / self.scale, (column * cos - row * sin) / self.scale
        envelope = np.exp(-(across**2) / 25 - along**2 / 100) * (row**2 + column**2 <= self.half**2)
        level = np.average(np.cos(across), axis=(1, 2), weights=envelope, keepdims=True)
        even, odd = (
            wave / np.linalg.norm(wave, axis=(1, 2), keepdims=True)
            for wave in (envelope * (np.cos(across) - level), envelope * np.sin(across))
        )
        return np.asarray(even + 1j * odd)

    @cached_property
    def correlations(self) -> Array:
        """(K, K, 4·half + 1, 4·half + 1): the four squared inner products of two elements, summed, at each offset."""
        side = 4 * self.half + 1
        spectra = np.fft.rfft2(np.stack([self.kernels.real, self.kernels.imag]), (side, side))
        products = np.fft.irfft2(spectra[:, None, :, None] * spectra[None, :, None, :].conj(), (side, side))
        return np.asarray(np.fft.fftshift((products**2).sum(axis=(0, 1)), axes=(2, 3)))

    def energies(self, grey: Array, step: int = 1) -> Array:
        """(K, H, W) `float32`: even² + odd² at every `step`th pixel each way, with borders replicated."""
        rim, (height, width) = self.half, grey.shape
        padded = cv2.copyMakeBorder(grey, rim, rim, rim, rim + -(width + 2 * rim) % step, cv2.BORDER_REPLICATE)
        # Each row is dealt into `step` runs, so that the pixels under one tap are neighbours in memory.
        dealt = padded.reshape(len(padded), -1, step).swapaxes(1, 2)
        # Zero-sum kernels ignore the level; removing it only keeps float32 precise.
        flat = np.append(dealt - np.float32(128), np.zeros(_RUN, np.float32))
        rows, columns, even, odd = self._half_disc
        offsets = np.ravel_multi_index((rim + rows, (rim + columns) % step, (rim + columns) // step), dealt.shape)
        energies = np.empty((self.orientations, math.ceil(height / step), math.ceil(width / step)), np.float32)
        _filter(flat, step * padded.shape[1], offsets, even, odd, energies)
        return energies

    def responses(self, grey: Array, step: int = 1) -> Array:
        """(K, H, W) `float32`: energies over their local mean, saturated by ξ·tanh(r/ξ)."""
        energies = self.energies(grey, step)
        local = cv2.blur(energies.mean(axis=0), (_NORMALISATION_WINDOW // step | 1,) * 2)
        gains = 1 / (np.maximum(local, max(_RELATIVE_FLOOR * local.max(), _NOISE_ENERGY)) * np.float32(self.saturation))
        _saturate(energies.reshape(len(energies), -1), gains.astype(np.float32).ravel(), np.float32(self.saturation))
        return energies

    @cached_property
    def _half_disc(self) -> tuple[Array, Array, Array, Array]:
        """The taps of one half of each kernel, with (2, taps) offsets: their own, and those of their mirror images."""
        rows, columns = np.nonzero(self.kernels[0])
        first = slice(len(rows) // 2 + 1)
        rows, columns = rows[first], columns[first]
        taps = self.kernels[:, rows, columns]
        taps[:, -1] /= 2  # the centre is its own mirror image
        even, odd = (np.ascontiguousarray(part, np.float32) for part in (taps.real, taps.imag))
        return np.outer((1, -1), rows - self.half), np.outer((1, -1), columns - self.half), even, odd


@kernel
def _filter(picture: Array, stride: int, offsets: Array, even: Array, odd: Array, energies: Array) -> None:
    """Even taps see the sum of two opposite pixels and odd taps their difference, so half a kernel is enough.

    Those are gathered for a run of one row of the flat, padded picture, and all orientations follow by a product.
    """
    (orientations, height, width), taps = energies.shape, offsets.shape[1]
    run = math.ceil(width / math.ceil(width / _RUN) / _LANES) * _LANES
    sums, differences = np.empty((taps, run), np.float32), np.empty((taps, run), np.float32)
    real, imaginary = np.empty((orientations, run), np.float32), np.empty((orientations, run), np.float32)
    for y in range(height):
        for x in range(0, width, run):
            corner = y * stride + x
            for tap in range(taps):
                here, opposite = picture[corner + offsets[0, tap] :], picture[corner + offsets[1, tap] :]
                for i in range(run):
                    sums[tap, i], differences[tap, i] = here[i] + opposite[i], here[i] - opposite[i]
            np.dot(even, sums, real)
            np.dot(odd, differences, imaginary)
            for k in range(orientations):
                out = energies[k, y, x : x + run]
                for i in range(len(out)):
                    out[i] = real[k, i] * real[k, i] + imaginary[k, i] * imaginary[k, i]


@kernel
def _saturate(energies: Array, gains: Array, level: np.float32) -> None:
    """level · tanh(gain · energy), by Lambert's continued fraction: within 1e-4, and unlike tanh it vectorises."""
    single = np.float32
    for k in range(len(energies)):
        for i in range(len(gains)):
            x = min(energies[k, i] * gains[i], single(_SATURATED))
            s = x * x
            above = x * (single(135135) + s * (single(17325) + s * (single(378) + s)))
            energies[k, i] = (
                level * above / (single(135135) + s * (single(62370) + s * (single(3150) + s * single(28))))
            )
