"""Log-odds from named cues through one hidden layer, for where what a cue is worth depends on the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lockon.arrays import Array


@dataclass(frozen=True)
class Perceptron:
    ranges: Mapping[str, Sequence[float]]
    """The least and the most of each cue that it was fitted to. It would only guess beyond them, so they clip."""
    hidden: Mapping[str, Sequence[float]]
    """The weight of each cue in each unit."""
    offsets: Sequence[float]
    output: Sequence[float]
    bias: float

    def odds(self, cues: Mapping[str, float]) -> float:
        """A cue that is not given is 0."""
        low, high, hidden, offsets, output = self._arrays
        values = np.fromiter((cues.get(name, 0.0) for name in self.hidden), float, len(hidden))
        return float(np.maximum(np.minimum(np.maximum(values, low), high) @ hidden + offsets, 0) @ output) + self.bias

    @cached_property
    def _arrays(self) -> tuple[Array, ...]:
        low, high = np.array([self.ranges[name] for name in self.hidden]).T.copy()
        return low, high, np.array(list(self.hidden.values())), np.array(self.offsets), np.array(self.output)
