"""A tracker for the got10k toolkit, which this module imports."""

import numpy as np
from got10k.trackers import Tracker
from numpy.typing import ArrayLike

from lockon.adapters.follower import Follower
from lockon.arrays import Array
from lockon.box import BoxLike
from lockon.clock import DEFAULT_FPS
from lockon.trackers import DEFAULT_TRACKER


class Got10kTracker(Tracker):  # type: ignore[misc]
    """Images are PIL's, in RGB. The toolkit has no lost flag, so a lost target keeps its last box."""

    def __init__(self, *, tracker: str = DEFAULT_TRACKER, fps: float = DEFAULT_FPS) -> None:
        super().__init__(name=f"lockon-{tracker}", is_deterministic=True)
        self._follower = Follower(tracker, fps)

    def init(self, image: ArrayLike, box: BoxLike) -> None:
        self._follower.init(np.asarray(image), box)

    def update(self, image: ArrayLike) -> Array:
        self._follower.update(np.asarray(image))
        return np.array(self._follower.last_box)
