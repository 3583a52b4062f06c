"""What a rule for locking on says about one frame."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lockon.arrays import Array
from lockon.frame import Frame
from lockon.result import Candidate


@dataclass(frozen=True)
class Finding:
    candidates: tuple[Candidate, ...] = ()
    """Whoever may be meant, each with the probability that they are."""
    targets: tuple[Candidate, ...] = ()
    """Whoever has been in view all along, each with the peak of their surface."""
    lock: Candidate | None = None
    """The one that is meant, once that is clear."""

    @property
    def surface(self) -> Array | None:
        return heat_map(self.candidates)


def heat_map(candidates: tuple[Candidate, ...]) -> Array | None:
    """The candidates' surfaces in one."""
    surfaces = [candidate.surface for candidate in candidates if candidate.surface is not None]
    return np.maximum.reduce(surfaces) if surfaces else None


class Rule(Protocol):
    def update(self, frame: Frame, motion: Array, elapsed: float) -> Finding:
        """Take the next frame, with the camera's 3×3 motion and the seconds since the previous one."""
        ...
