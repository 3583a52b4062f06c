"""Which sighting belongs to which track: one fitted score, and the assignment that makes the most of it."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from lockon.appearance.identity import similarities
from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.tracks.track import Sighting, Track
from lockon.weights import weighted_sum

_MOST_TRACKS = 24  # bounds the cost of a look
_LONGEST_PAUSE = 1.6  # seconds that a track may go unseen
_PAUSE_PER_SIGHTING = 0.25  # and a young one less
_IN_VIEW = 0.3  # share of a box in the picture, below which it has left
_GATE = -1.0  # log-odds; a broken track loses more than a doubtful match does
_SENIORITY = 1.0  # log-odds for each e-fold of sightings, so that of two tracks on one thing the older lives on


class Tracks:
    def __init__(self) -> None:
        self.all: list[Track] = []
        self.last_id = 0

    def predict(self, motion: Array, elapsed: float) -> None:
        for track in self.all:
            track.predict(motion, elapsed)

    def forget_stale(self) -> None:
        """For looks that are too far apart to be linked."""
        self.all = [track for track in self.all if track.unseen_for <= _LONGEST_PAUSE]

    def update(self, sightings: list[Sighting], weights: Mapping[str, float], picture: Box) -> list[Track]:
        """Continue tracks and start new ones, from sightings in order of merit. Returns those that left the picture."""
        free = dict(enumerate(sightings))
        if self.all and sightings:
            margin = self.odds(sightings, weights) - _GATE
            seniority = _SENIORITY * np.log([[min(track.sightings, 10)] for track in self.all])
            gain = np.where(margin > 0, margin + seniority, 0)
            for row, column in zip(*linear_sum_assignment(gain, maximize=True), strict=True):
                if gain[row, column]:
                    self.all[row].correct(free.pop(column))
        left = [track for track in self.all if track.unseen_for and track.box.share_inside(*picture[2:]) < _IN_VIEW]
        self.all = [track for track in self.all if track not in left and track.unseen_for <= _patience(track)]
        for sighting in list(free.values())[: _MOST_TRACKS - len(self.all)]:
            self.last_id += 1
            self.all.append(Track(self.last_id, sighting))
        return left

    def odds(self, sightings: list[Sighting], weights: Mapping[str, float]) -> Array:
        """The log-odds that each track (row) and sighting (column) are one thing."""
        return weighted_sum(pair_cues(self.all, sightings), weights)


def pair_cues(tracks: list[Track], sightings: list[Sighting]) -> dict[str, Array]:
    """What speaks for each pair, as arrays that broadcast to (tracks, sightings)."""
    seen, expected = np.array([each.box for each in sightings]), np.array([[track.box] for track in tracks])
    last = np.array([[track.latest.box] for track in tracks])
    areas = seen[:, 2] * seen[:, 3]
    variance = np.array([[track.kalman.place_variance] for track in tracks]) + areas * [s.noise**2 for s in sightings]
    miss, shift = (np.square(_centres(seen) - _centres(boxes)).sum(axis=2) for boxes in (expected, last))
    pan = np.array([[abs(track.pan)] for track in tracks])
    colour, features = similarities(*(np.array([each.descriptor for each in group]) for group in (tracks, sightings)))
    return {
        "bias": np.ones_like(miss),
        "mahalanobis": np.log1p(miss / variance),
        "spread": np.log(variance / areas),
        "overlap": iou(expected, seen),
        # A followed subject keeps its place in the picture, even where the camera's motion is misjudged.
        "shift": np.log1p(np.sqrt(shift / areas)),
        # Under a fast pan, a small subject may be many sides from both places.
        "nearest": np.log1p(np.sqrt(np.minimum(miss, shift) / (variance + np.square(pan) / 4))),
        "pan": np.log1p(pan / np.sqrt(areas)),
        "resize": np.abs(np.log(seen[:, 2:] / expected[..., 2:])).sum(axis=2),
        "colour": colour,
        "features": features,
        "unseen": np.array([[track.unseen_for] for track in tracks]),
    }


def _centres(boxes: Array) -> Array:
    return np.asarray(boxes[..., :2] + boxes[..., 2:] / 2)


def _patience(track: Track) -> float:
    return min(_PAUSE_PER_SIGHTING * track.sightings, _LONGEST_PAUSE)
