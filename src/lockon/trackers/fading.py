"""Running means that forget by the second, so that they behave alike at any frame rate."""

import math


def newest_share(elapsed: float, memory: float) -> float:
    """The weight of the last `elapsed` seconds in a running mean over `memory` seconds."""
    return 1 - math.exp(-elapsed / memory)
