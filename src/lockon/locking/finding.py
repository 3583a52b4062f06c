"""What a rule for locking on says about one frame."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lockon.appearance.view import Objects
from lockon.arrays import Array
from lockon.frame import Frame
from lockon.result import Candidate
from lockon.tracks.track import Selection


@dataclass(frozen=True)
class Finding:
    candidates: tuple[Candidate, ...] = ()
    """Whoever may be meant, each with the probability that they are."""
    targets: tuple[Candidate, ...] = ()
    """Whoever has been in view all along, each with the probability that they are a subject."""
    lock: Candidate | None = None
    """The one that is meant, once that is clear."""
    reason: str | None = None
    """Why it is not."""

    @property
    def surface(self) -> Array | None:
        """Each candidate's, times its probability."""
        weighted = [each.probability * each.surface for each in self.candidates if each.surface is not None]
        return np.maximum.reduce(weighted) if weighted else None


def heat_map(candidates: tuple[Candidate, ...]) -> Array | None:
    """The candidates' surfaces in one."""
    surfaces = [candidate.surface for candidate in candidates if candidate.surface is not None]
    return np.maximum.reduce(surfaces) if surfaces else None


class Rule(Protocol):
    def update(self, frame: Frame, motion: Array, elapsed: float, given: Objects | None = None) -> Finding:
        """Take the next frame, the camera's 3×3 motion and the seconds since the last, and the caller's detections."""
        ...

    def selection(self, id: int) -> Selection | None:
        """What is known of one of the latest candidates, besides its box."""
        ...
