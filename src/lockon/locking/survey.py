"""Everything in view, and how likely each thing is to be a subject and to be meant."""

import copy
import math
from dataclasses import dataclass, field

import numpy as np

from lockon.appearance.network import shared_network
from lockon.appearance.view import Objects, magnification
from lockon.arrays import Array
from lockon.box import Box, common_area
from lockon.clock import DUE
from lockon.features.letterbox import Cropped, Letterbox
from lockon.features.movers import MoverSettings
from lockon.frame import Frame
from lockon.locking.cues import Evidence
from lockon.locking.persistence import Persistence
from lockon.settings import check_numbers
from lockon.tracks.association import Tracks
from lockon.tracks.observation import Observation, Observer
from lockon.tracks.proposals import propose
from lockon.tracks.refinement import refined
from lockon.tracks.track import Selection, Track
from lockon.weights import Weights, chances, fitted_weights, probability, weighted_sum

_SMALL = 1.15  # magnification from which a close-up shows more than the whole view does
_LEAST_INTEREST = 0.02  # added to a track's chance of being meant, so that each gets a close-up in the end
_WORTH_A_LOOK = 0.004  # of that chance, times the seconds since its last one
_DETECTOR_PAUSE = 1.0  # seconds without the caller's detections after which our own proposals return
_SURE_ODDS = 4.0  # log-odds around which the MIL model's opinion levels off
_BARRED = -20.0  # log-odds of a track outside the zones
_LONGEST_STAY = 8.0  # seconds in view beyond which nobody counts as having come earlier


@dataclass(frozen=True)
class SurveySettings:
    movers: MoverSettings = field(default_factory=MoverSettings)
    spacing: float = 0.25
    """Seconds between looks. The cost of searching goes with their number, and the weights are fitted for this one.

    With no network, looks cost half as much and come twice as often.
    """
    close_ups: int = 2
    """Small things that the network inspects in each look."""
    network: bool = True
    """Whether to use the network. Without it, proposals come from motion alone."""
    mil: bool = True
    """Whether to learn the look of what persists."""
    weights: Weights | None = None
    """In place of the fitted ones."""

    def __post_init__(self) -> None:
        check_numbers(self)


class Survey:
    """Feed it every frame. Tracks, and the arrays with a row for each, are as of the latest look."""

    _motion: Array  # the camera's, since the latest look
    _since_look: float
    _since_given: float
    _spacing: float

    def __init__(self, settings: SurveySettings, background: Frame | None = None) -> None:
        self._settings, self._background = settings, background
        self._letterbox = Letterbox()
        self.tracks = Tracks()
        self.weights = Weights({}, {}, {}, {})
        self.interval = 0.0
        """Seconds between the latest two looks."""
        self.zones: tuple[Box, ...] = ()
        """If there are any, whoever is meant has their middle in one, and anywhere in it is as good as the middle."""
        self._start(Box(0, 0, 0, 0))

    def update(self, frame: Frame, motion: Array, elapsed: float, given: Objects | None = None) -> Observation | None:
        """What was seen, if this frame was looked at. `given` are the caller's detections."""
        picture = frame.bounds if self._background else self._letterbox.picture(frame)
        if picture != self.picture:
            self._start(picture)
        if picture != frame.bounds:
            inward = np.array([[1, 0, -picture.x], [0, 1, -picture.y], [0, 0, 1]])
            frame, motion = Cropped(frame, picture), inward @ motion @ np.linalg.inv(inward)
            given = given and given._replace(boxes=given.boxes - (picture.x, picture.y, 0, 0))
        new = self._observer.advance(frame, motion, elapsed)
        self._motion, self._since_look = motion @ self._motion, self._since_look + elapsed
        self._since_given = self._since_given + elapsed if given is None else 0.0
        due = self._since_look > DUE * self._spacing * (1 if new else 2)
        return self._look(frame, given) if due and not 0 < self._since_given < _DETECTOR_PAUSE else None

    def box_now(self, track: Track) -> Box:
        """Where it is in the latest frame, looked at or not, in the frame's own pixels."""
        sighted = not self._since_look and not track.unseen_for  # the filter lags behind a change of shape
        box = track.latest.box if sighted else track.kalman.predicted(self._motion, self._since_look).box
        return box.clipped(self.picture.w, self.picture.h).shifted(self.picture.x, self.picture.y)

    def best_box(self, track: Track, frame: Frame) -> Box:
        """`box_now`, after a closer look. The caller's own boxes are left as they are."""
        if self._since_given < _DETECTOR_PAUSE:
            return self.box_now(track)
        return refined(shared_network() if self._settings.network else None, frame, self.box_now(track), track.latest)

    def selection(self, id: int) -> Selection | None:
        """A track with all that is known of it and of the others, if it is still there."""
        tracks = copy.deepcopy(self.tracks.all)
        for track in tracks:  # into the latest frame, and its own pixels
            track.kalman = track.kalman.predicted(self._motion, self._since_look)
            track.kalman = track.kalman.at(track.box.shifted(self.picture.x, self.picture.y))
        chosen = next((track for track in tracks if track.id == id), None)
        return Selection(chosen, [track for track in tracks if track is not chosen]) if chosen else None

    def _start(self, picture: Box) -> None:
        self.picture = picture
        """The part of the frame within any black bars. The tracks' boxes count from its corner."""
        self.tracks.all = []
        self.cues: dict[str, Array] = {}
        self.subject = self.meant = np.empty(0)
        self._persistence = Persistence()
        self._observer, self._evidence = Observer(self._settings.movers, self._background), Evidence()
        self._inspected_at: dict[int, float] = {}  # the age of each track at its last close-up
        self._motion, self._since_look, self._since_given, self._spacing = np.eye(3), 0.0, math.inf, 0.0

    def _look(self, frame: Frame, given: Objects | None) -> Observation:
        settings, self.interval = self._settings, self._since_look
        network = shared_network() if settings.network else None
        self.weights = weights = settings.weights or fitted_weights(objects=network is not None or given is not None)
        seen = self._observer.look(frame, network)
        self.tracks.predict(self._motion, self.interval)
        self._motion, self._since_look = np.eye(3), 0.0
        self._spacing = settings.spacing if network else settings.spacing / 2
        close_ups = self._close_ups(frame) if network and given is None else []
        left = self.tracks.update(propose(seen, close_ups, given), weights.association, frame.bounds)
        tracks = self.tracks.all
        inspected = [
            given is not None or magnification(frame, track.box) < _SMALL or _among(track.box, close_ups)
            for track in tracks
        ]
        self.cues = cues = self._evidence.cues(tracks, seen, np.array(inspected, bool), self.interval)
        cues["persistence"] = np.tanh(self._persistence.odds(tracks) / _SURE_ODDS)
        cues |= {name: 0 * cues[name] for name in cues if self.zones and name.startswith("off_centre")}
        self.subject, self.meant = judged(tracks, cues, weights, self.outside_zones())
        if settings.mil:
            self._persistence.learn(tracks, self.subject, left, seen)
        return seen

    def outside_zones(self) -> Array | bool:
        middles = [Box.around(*track.box.centre, 1, 1).shifted(*self.picture[:2]) for track in self.tracks.all]
        return bool(self.zones) and np.asarray(~common_area(np.reshape(middles, (-1, 1, 4)), self.zones).any(axis=1))

    def _close_ups(self, frame: Frame) -> list[Box]:
        """The small tracks that are likeliest to be meant, and have waited longest."""
        tracks = self.tracks.all
        self._inspected_at = {track.id: self._inspected_at.get(track.id, -1.0) for track in tracks}
        waits = [track.age - self._inspected_at[track.id] for track in tracks]
        chosen: list[Box] = []
        interest = (self.meant + _LEAST_INTEREST * self.subject) * waits
        for row in np.argsort(-interest, kind="stable")[: np.count_nonzero(interest > _WORTH_A_LOOK)]:
            track = tracks[row]
            if len(chosen) < self._settings.close_ups and magnification(frame, track.box) >= _SMALL:
                self._inspected_at[track.id] = track.age
                if not _among(track.box, chosen):
                    chosen.append(track.box)
        return chosen


def judged(
    tracks: list[Track], cues: dict[str, Array], weights: Weights, barred: Array | bool = False
) -> tuple[Array, Array]:
    """Each track's probability of being a subject, and of being meant. The cues that rest on the first are added."""
    subject = probability(weighted_sum(cues, weights.subject) + _BARRED * barred)
    stays = np.minimum([track.age for track in tracks], _LONGEST_STAY)
    cues["subject"] = np.log(subject + 1e-4)
    cues["lateness"] = np.log1p((np.maximum(stays - stays[:, None], 0) * subject).max(axis=1, initial=0))
    return subject, chances(weighted_sum(cues, weights.meant) + _BARRED * barred)


def _among(box: Box, close_ups: list[Box]) -> bool:
    return any(common_area(box, other.grown(1.5)) > 0.8 * box.area for other in close_ups)
