"""The confidence's cues of appearance: how a box looks now, how it has lately, and how the target usually does."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import newest_share
from lockon.frame import Frame

Cues = dict[str, float]

LATELY, USUALLY = 0.4, 3.0  # seconds of memory
_THUMBNAIL, _BLACK = 12, 8  # pixels, and the grey level below which light is mostly noise


@dataclass(frozen=True)
class Memory:
    """Running means of some cues. Until they span `memory` seconds, they are plain means."""

    memory: float
    means: Cues = field(default_factory=dict)
    seconds: float = 0.0

    def after(self, cues: Cues, elapsed: float) -> Memory:
        share = max(newest_share(elapsed, self.memory), elapsed / (self.seconds + elapsed))
        means = {name: value + (1 - share) * (self.means.get(name, value) - value) for name, value in cues.items()}
        return Memory(self.memory, means, self.seconds + elapsed)


FIRST_USUAL = Memory(USUALLY, {"signature": 0.9, "signature_first": 0.9})  # until there is a second view to tell


def appearance_cues(now: Cues, lately: Memory, usual: Memory) -> Cues:
    """Each cue as it is, as it has lately been in this place, and its fall from what is usual for this target."""
    cues = {**now, "watched": min(lately.seconds / lately.memory, 1)}
    for name, value in now.items():
        cues[f"{name}_lately"] = lately.means[name]
        cues[f"{name}_fall"] = max(usual.means.get(name, value) - value, 0)
    return cues


def light_on(frame: Frame, box: Box) -> Array:
    """The logarithm of the mean colour in the box, and in the whole picture."""
    means = [cv2.mean(frame.patch(each, _THUMBNAIL, _THUMBNAIL)) for each in (box, frame.bounds)]
    return np.log(np.add(means, _BLACK))


class Cuts:
    """How much of the picture's colours is new in each frame. A pan keeps most of them, and a cut does not."""

    def __init__(self) -> None:
        self._previous: Array | None = None

    def update(self, frame: Frame) -> float:
        """The squared Hellinger distance from the previous frame's histogram, in 0..1."""
        sample = cv2.resize(frame.overview, (48, 32), interpolation=cv2.INTER_NEAREST)
        previous, self._previous = self._previous, cv2.calcHist([sample], [0, 1, 2], None, [6] * 3, [0, 256] * 3)
        return 0.0 if previous is None else cv2.compareHist(previous, self._previous, cv2.HISTCMP_HELLINGER) ** 2
