"""16-bit pictures as bytes. Cameras store 10, 12 or 14 bits in them, and thermal ones a narrow band far from 0."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lockon.arrays import Array

SAMPLES = 16  # pictures, spread over a recording, that are enough to set its levels
_VALUES = 1 << 16
_STRAY = 0.001  # share of pixels at either end that may be dead or stuck
_NARROW = 0.25  # share of the sensor's range under which a band is stretched
_HEADROOM = 0.125  # share of a stretched band that is added at each end


@dataclass(frozen=True)
class Levels:
    """The values that become black and white. Use one for a whole recording, so that brightness never jumps."""

    black: int
    white: int

    @classmethod
    def of(cls, pictures: Iterable[Array]) -> Self:
        """For one or more `uint16` pictures, in order. Later ones count only if the first's levels would clip them."""
        bands = [_band(picture) for picture in pictures]
        bands = [(low, high) for low, high in bands if low < high] or bands  # a closed shutter says nothing
        low, high = min(low for low, _ in bands), max(high for _, high in bands)
        first = cls._around(*bands[0])
        return first if first.black <= low and high < first.white else cls._around(low, high)

    @classmethod
    def _around(cls, low: int, high: int) -> Self:
        bits = max(high.bit_length(), 8)
        full = 1 << (bits + bits % 2)
        if full == 256 or not 0 < high - low < _NARROW * full:
            return cls(0, full)
        spare = max(round(_HEADROOM * (high - low)), (256 - (high - low)) // 2)  # never more than a level to a value
        return cls(low - spare, high + spare + 1)

    def to_bytes(self, picture: Array) -> Array:
        """A `uint16` picture of any shape as `uint8`."""
        return np.asarray(self._table.take(picture))

    @cached_property
    def _table(self) -> Array:
        return ((np.arange(_VALUES) - self.black) * 256 // (self.white - self.black)).clip(0, 255).astype(np.uint8)


def _band(picture: Array) -> tuple[int, int]:
    """The least and the greatest value in use. The two extremes are passed over, as bars and captions have them."""
    counts = np.bincount(picture.ravel(), minlength=_VALUES)
    if counts[1:-1].any():
        counts[[0, -1]] = 0
    below = np.cumsum(counts)
    low, high = np.searchsorted(below, [_STRAY * below[-1], (1 - _STRAY) * below[-1]])
    return int(low), int(high)
