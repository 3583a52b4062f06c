"""The probability that a box is on the target: cues from how it looks and where it is, with fitted weights."""

import math
from dataclasses import dataclass, field

from lockon.box import Box
from lockon.frame import Frame
from lockon.trackers.fading import newest_share
from lockon.trackers.kalman import Kalman
from lockon.weights import probability

Cues = dict[str, float]

LATELY, USUALLY = 0.4, 3.0  # seconds of memory
_SIGNATURES = ("signature", "signature_first", "signature_last")
_CLEAR = 1.5  # the log-odds of quality that the box head gives a fair view
_GRAIN = 0.04  # of a similarity
_LEAST_VARIANCE = 0.1  # in areas of the box; real targets swerve more than the filter expects


@dataclass(frozen=True)
class Memory:
    """Running means of some cues. Until they span `memory` seconds, they are plain means."""

    memory: float
    means: Cues = field(default_factory=dict)
    seconds: float = 0.0

    def after(self, cues: Cues, elapsed: float) -> "Memory":
        share = max(newest_share(elapsed, self.memory), elapsed / (self.seconds + elapsed))
        means = {name: value + (1 - share) * (self.means.get(name, value) - value) for name, value in cues.items()}
        return Memory(self.memory, means, self.seconds + elapsed)


FIRST_USUAL = Memory(USUALLY, dict.fromkeys(_SIGNATURES, 0.9))  # until there is a second view to tell


def appearance_cues(now: Cues, lately: Memory, usual: Memory) -> Cues:
    """Each cue as it is, as it has lately been in this place, and its fall from what is usual for this target."""
    cues = {**now, "watched": min(lately.seconds / lately.memory, 1)}
    for name, value in now.items():
        cues[f"{name}_lately"] = lately.means[name]
        cues[f"{name}_fall"] = max(usual.means.get(name, value) - value, 0)
    # Something in front of the target spoils the view as well. A clear view of other colours is somebody else, and the
    # more surely, the steadier the target's colours have been.
    clear = float(probability(2 * (now.get("quality", _CLEAR) - _CLEAR)))
    for name in _SIGNATURES:
        unsteadiness = max(1 - usual.means.get(name, 0), 0) + _GRAIN
        cues[f"surprise_{name}_fall"] = clear * math.log1p(cues.get(f"{name}_fall", 0) / unsteadiness) ** 2
    return cues


def place_cues(box: Box, frame: Frame, expected: Kalman | None, last: Box | None, size: tuple[float, float]) -> Cues:
    """How well a box continues a course, from the `last` box and of the usual `size`. The gate widens with the loss."""
    cues = {
        "bias": 1.0,
        "misshapen": abs(math.log(box.w * size[1] / (box.h * size[0]))),
        "misfit": abs(math.log(box.area / math.prod(size))) / 2,
        "outside": 1 - box.share_inside(frame.width, frame.height),
    }
    if expected is None or last is None:
        return cues
    variance = min(expected.place_variance + _LEAST_VARIANCE * last.area, frame.bounds.area)
    miss, shift = (math.dist(box.centre, other.centre) ** 2 for other in (expected.box, last))
    return cues | {
        "mahalanobis": math.log1p(miss / variance),
        # A followed subject keeps its place in the picture, even where the camera's motion is misjudged.
        "nearest": math.log1p(min(miss, shift) / variance),
        "distance": math.log1p(math.sqrt(min(miss, shift) / last.area)),
        "spread": math.log(variance / last.area),
        "resize": abs(math.log(box.w / last.w)) + abs(math.log(box.h / last.h)),
        "gone": 1 - expected.box.share_inside(frame.width, frame.height),
    }
