"""The paper's idea on proposals: learn what is in every frame's bag, and is neither background nor one who has left."""

from collections import deque

import numpy as np

from lockon.appearance.identity import Identity, describe, fit_identity
from lockon.arrays import Array
from lockon.box import nested, tour_stop
from lockon.tracks.observation import Observation
from lockon.tracks.track import Track

_BAGS = 12  # looks remembered, besides the departed
_BAG_SIZE = 4
_DEPARTED = 4
_PLAUSIBLE = 0.3  # share of the best track's probability of being a subject, from which another is in the bag
_PROTOTYPES = 6
_BACKGROUND_BAGS = 6
_TOUCHING = 0.3  # share of the smaller box


class Persistence:
    def __init__(self) -> None:
        self.model: Identity | None = None
        self._bags: deque[Array] = deque(maxlen=_BAGS)
        self._background: deque[Array] = deque(maxlen=_BACKGROUND_BAGS)
        self._departed: deque[Array] = deque(maxlen=_DEPARTED)
        self._plausible: list[Track] = []
        self._looks = 0

    def odds(self, tracks: list[Track]) -> Array:
        """The log-odds that each track looks like what has persisted."""
        if self.model is None or not tracks:
            return np.zeros(len(tracks))
        return self.model.odds(np.array([track.descriptor for track in tracks]))

    def learn(self, tracks: list[Track], subject: Array, left: list[Track], seen: Observation) -> None:
        """Add one look's bags. `subject` is each track's probability of being one, and `left` those who have gone."""
        self._looks += 1
        self._departed.extend(_views(track) for track in left if track in self._plausible)
        ranked = [tracks[row] for row in np.argsort(-subject, kind="stable")]
        count = min(int(np.sum(subject >= _PLAUSIBLE * subject.max(initial=0))), _BAG_SIZE)
        sighted = [track.latest.descriptor for track in ranked[:count] if not track.unseen_for]
        self._plausible = [track for track in ranked if track in ranked[:count] or track in self._plausible]
        if not sighted:
            return
        self._bags.append(np.array(sighted))
        if len(background := self._elsewhere(ranked[:count], ranked[count:], seen)):
            self._background.append(background)
        if self._background and self._looks % 2:
            self.model = self._fit(ranked)

    def _fit(self, ranked: list[Track]) -> Identity:
        prototypes = [track.descriptor for track in ranked[:_PROTOTYPES]] + [bag.mean(axis=0) for bag in self._departed]
        return fit_identity(list(self._bags), [*self._background, *self._departed], np.array(prototypes))

    def _elsewhere(self, plausible: list[Track], others: list[Track], seen: Observation) -> Array:
        """Descriptors of background: the least likely tracks, and two places on a tour of the frame."""
        size, frame = np.array(plausible[0].box[2:]), seen.frame
        corners = np.array([tour_stop(2 * self._looks), tour_stop(2 * self._looks + 1)]) * (frame.bounds[2:] - size)
        toured = np.hstack([corners, [size, size]])
        clutter = [track.descriptor for track in others[-2:] if not _touches(np.array([track.box]), plausible).any()]
        return np.vstack([describe(frame, seen.view, toured[~_touches(toured, plausible)]), *clutter])


def _views(track: Track) -> Array:
    return np.array([sighting.descriptor for sighting in track.history])[::2]


def _touches(boxes: Array, tracks: list[Track]) -> Array:
    return np.asarray(nested(boxes[:, None], [track.box for track in tracks], _TOUCHING).any(axis=1))
