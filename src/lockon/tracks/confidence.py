"""The confidence's cues of appearance: how a box looks now, how it has lately, and how the target usually does."""

import math
from dataclasses import dataclass, field

from lockon.trackers.fading import newest_share
from lockon.weights import probability

Cues = dict[str, float]

LATELY, USUALLY = 0.4, 3.0  # seconds of memory
_SIGNATURES = ("signature", "signature_first")
_CLEAR = 1.5  # the log-odds of quality that the box head gives a fair view
_GRAIN = 0.04  # of a similarity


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
