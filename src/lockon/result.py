"""What lockon says about one frame."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from lockon.arrays import Array
from lockon.box import Box

DOUBTFUL = 0.8  # confidence under which a frame is worth a second look
DOUBT_JOINED = 0.5  # seconds between such frames of one stretch


class State(StrEnum):
    SEARCHING = "searching"
    TRACKING = "tracking"
    LOST = "lost"


@dataclass(frozen=True)
class Candidate:
    """Something that may be the target. Its `id` stays with it from frame to frame."""

    id: int
    box: Box
    probability: float
    surface: Array | None = field(default=None, repr=False, compare=False)
    """The probability that each point is on this candidate: a coarse grid over the whole frame."""


@dataclass(frozen=True, eq=False)
class Sketch:
    """A deformed template, ready to draw."""

    strokes: Array
    """(n, 5): x0, y0, x1, y1 in pixels of the frame, and a strength in 0..1."""


@dataclass(frozen=True)
class Result:
    """`box` is `None` unless tracking, and `candidates` is empty unless searching."""

    frame: int
    time: float
    state: State
    box: Box | None = None
    confidence: float = 0.0
    candidates: tuple[Candidate, ...] = ()
    surface: Array | None = field(default=None, repr=False, compare=False)
    """While searching, the heat map: probabilities on a coarse grid that spans the whole frame."""
    sketch: Sketch | None = field(default=None, repr=False, compare=False)
    """While the `active-basis` tracker is tracking, its template as it lies on the target."""
    reason: str | None = field(default=None, repr=False, compare=False)
    """While searching, why there is no lock yet, in words for the user."""
    id: int | None = None
    """Which target this is about, where they were given ids."""
    motion: Array | None = field(default=None, repr=False, compare=False)
    """The camera's 3×3 transform from the previous frame."""

    def as_row(self) -> dict[str, float | str]:
        """The CSV's columns, unrounded, for a data frame. With no box, x, y, w and h are NaN, so they stay numeric."""
        box = dict.fromkeys(Box._fields, math.nan) if self.box is None else self.box._asdict()
        row = {"frame": self.frame, "time": self.time, "state": str(self.state), **box, "confidence": self.confidence}
        return row if self.id is None else {**row, "id": self.id}
