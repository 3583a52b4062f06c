"""Proposals while there are targets: the objects in view, and whatever has a target's colours."""

import math

import numpy as np

from lockon.appearance.signature import has_colour
from lockon.appearance.view import NO_OBJECTS, WHOLE_AREA, View, distinct
from lockon.box import Box, tour_stop
from lockon.frame import Frame
from lockon.tracks.proposals import MOST_OBJECTS, sightings
from lockon.tracks.scan import scan
from lockon.tracks.selected import SelectedTrack
from lockon.tracks.track import Sighting

_PLAIN_SIDE = 20  # pixels of a view from which a target can be made out
_AMPLE = 1.6  # times that, from which a smaller view will do
_SIZE_STEP, _STEPS = 1.2, 2  # the sizes scanned, either way; twice as many for a target from another camera
_SCANNED = 5


class Lookout:
    def __init__(self) -> None:
        self._looks = 0

    def look(self, frame: Frame, wanting: list[SelectedTrack]) -> list[Sighting]:
        """Each look is made for one of the `wanting` targets in turn, and serves them all."""
        turn, place = divmod(self._looks, len(wanting))
        self._looks += 1
        track = wanting[place]
        size, network = track.size(frame), track.network
        share = math.sqrt(math.prod(size) * WHOLE_AREA / frame.bounds.area) / _PLAIN_SIDE
        region = frame.bounds if share >= 1 else _region(frame, track, share, turn)
        scale = float(np.clip(_AMPLE / share, 0.5, 1)) if track.course.kalman else 1.0
        view = View.whole(network, frame, region, scale) if network else None
        steps = _STEPS if track.course.kalman else 2 * _STEPS
        sizes = np.outer(_SIZE_STEP ** np.arange(-steps, steps + 1), size)
        alike = scan(frame, region, track.target.colours(grey=not has_colour(frame)), sizes, _SCANNED)
        objects = distinct([view.objects()], MOST_OBJECTS) if view else NO_OBJECTS
        return sightings(frame, view, objects, [(box, False) for box in alike])


def _region(frame: Frame, track: SelectedTrack, share: float, turn: int) -> Box:
    """A `share` of the frame for a small target: where it is expected, and every other time a stop on a tour."""
    size, whole = np.multiply(frame.bounds[2:], share), np.array(frame.bounds[2:])
    touring = track.course.kalman is None or (turn % 2 and not track.box)
    centre = tour_stop(turn // (1 + bool(track.course.kalman))) * whole if touring else track.course.kalman.box.centre  # type: ignore[union-attr]
    return Box.around(*np.clip(centre, size / 2, whole - size / 2), *size)
