"""A track that has been selected: it also runs a box tracker, and knows its target from the others."""

import math

import cv2
import numpy as np

from lockon.appearance.network import Network
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box, iou, tour_stop
from lockon.clock import DUE
from lockon.frame import Frame
from lockon.result import Sketch
from lockon.trackers.base import HOLD, Match, Tracker, network_of
from lockon.tracks.claims import Claim, Judge, crowding, descriptor_of
from lockon.tracks.confidence import LATELY, Cues
from lockon.tracks.course import Course, is_moving
from lockon.tracks.origin import Origin
from lockon.tracks.settings import TrackingSettings
from lockon.tracks.target import Target
from lockon.tracks.track import Track
from lockon.weights import confidence_weights

_REPEAT, _GRAIN = 0.15, 3  # seconds for which a picture may be a repeat, and the grey levels by which it may differ
_SLIP = 1.0  # seconds
_INHERITED = 4
ELSEWHERE = 0.3  # overlap below which two boxes are on different things


class SelectedTrack:
    def __init__(self, target: Target, tracker: Tracker, settings: TrackingSettings) -> None:
        self.target, self.tracker, self._settings = target, tracker, settings
        self.course = Course()
        self.judge = self._new_judge()
        self.confidence = 0.0
        self.sketch: Sketch | None = None
        self.absent = False
        """Whether the user has said so. It is then not looked for."""
        self.descriptor: Array | None = None
        self.origin: Origin | None = None
        """While it is in question."""
        self._glimpse: Array = np.empty(0)
        self._since_view, self._stops = 0.0, 0
        target.confirm()

    @classmethod
    def first_seen(cls, frame: Frame, box: Box, tracker: Tracker, settings: TrackingSettings) -> SelectedTrack:
        match = tracker.start(frame, box)
        descriptor = descriptor_of(frame, match, network_of(tracker))
        track = cls(Target.first_seen(frame, box, descriptor.copy()), tracker, settings)
        track._begin(frame, match, descriptor)
        track.origin = Origin(frame, box, descriptor) if track.network else None
        return track

    @property
    def network(self) -> Network | None:
        return network_of(self.tracker)

    @property
    def box(self) -> Box | None:
        """`None` while lost."""
        return self.course.box

    @property
    def sure(self) -> bool:
        return self.box is not None and self.confidence >= self._settings.sure

    def correct(self, frame: Frame, box: Box) -> None:
        """The user's word on where the target is."""
        match = self.tracker.start(frame, box)
        descriptor = descriptor_of(frame, match, self.network)
        if self.box and self.descriptor is not None and iou(self.box, box) == 0:
            self.target.correct(descriptor, self.descriptor)
        self.target.add(frame, box, descriptor, moving=is_moving(self.course.kalman))
        self._begin(frame, match, descriptor)
        self.origin = None

    def inherit(self, frame: Frame, track: Track) -> None:
        """Take over the course of the track that a search kept of it, and the colours of its latest sightings."""
        assert self.box is not None
        self.course.kalman, self.origin = track.kalman.at(self.box), None
        for sighting in list(track.history)[-_INHERITED:]:
            if iou(Box.around(*self.box.centre, *sighting.box[2:]), self.box) > 0.5:  # and not a group's, or a part's
                self.target.add(frame, self.box, sighting.colours, moving=is_moving(track.kalman))

    def withdraw(self) -> None:
        self.absent, self.course.box, self.confidence, self.sketch = True, None, 0.0, None

    def use_tracker(self, frame: Frame | None, tracker: Tracker) -> None:
        self.tracker = tracker
        if frame and self.box:
            tracker.start(frame, self.box)
        else:
            self.course = Course()
        self.judge = self._new_judge()

    def recognises(self, frame: Frame, box: Box) -> float:
        """The probability that a box is on the target, from its looks alone."""
        return self.judge.claim("recognised", frame, Match(box, 0.0), self.network, {}).probability

    def advance(self, frame: Frame, motion: Array, elapsed: float, cut: float) -> bool:
        """Predict. False if this frame can be passed over: it repeats the last, or a search was made just now."""
        course = self.course
        course.wait(motion, elapsed)
        self.judge.advance(elapsed, cut)
        if self.box and course.elapsed < _REPEAT and self._repeats(frame):
            return False
        if course.unseen_for > _SLIP and course.elapsed < DUE * self._settings.search_spacing:
            return False
        course.predict()
        if self.origin:
            self.origin.advance(course.motion, course.elapsed)
            self.origin = self.origin if self.origin.in_question else None
        return True

    def own_claims(self, frame: Frame, neighbours: list[Box], *, roam: bool) -> list[Claim]:
        """The box tracker's match near the prediction. While lost it may also `roam` to a stop on a tour."""
        course, judge, network = self.course, self.judge, self.network
        if course.kalman is None:
            return []
        if self.box:
            match = self.tracker.follow(frame, course.kalman.box, course.motion, course.elapsed)
            match = _anchored(match, course.kalman.box)
            return [judge.claim("held", frame, match, network, crowding(match.box, neighbours))]
        places: list[tuple[Box, Cues]] = [(course.kalman.box, {})]
        if roam:
            self._stops += 1
            x, y = tour_stop(self._stops)
            places.append((Box.around(x * frame.width, y * frame.height, *self.size(frame)), {"roaming": 1.0}))
        matches = self.tracker.score(frame, [box for box, _ in places])
        return [
            judge.claim("found", frame, match, network, cues | crowding(match.box, neighbours))
            for match, (_, cues) in zip(matches, places, strict=True)
            if match.confidence
        ]

    def claim(self, frame: Frame, track: Track, neighbours: list[Box], cues: Cues) -> Claim:
        """A close look at another track, of which some `cues` are known."""
        kind, match = "recognised", Match(track.box if track.unseen_for else track.latest.box, 0.0)
        if self.course.kalman:
            kind, match = "found", _anchored(self.tracker.score(frame, [match.box])[0], match.box)
        return self.judge.claim(kind, frame, match, self.network, cues | crowding(match.box, neighbours), track)

    def emerged(self, tracks: list[Track]) -> list[Claim]:
        """For each object, that it is who the mark meant."""
        if not (self.origin and self.origin.still):
            return []
        objects = [track for track in tracks if track.latest.objectness and not track.unseen_for]
        return [self.judge.emerged(self.origin, track) for track in objects]

    def eligible(self, frame: Frame, claims: list[Claim]) -> list[Claim]:
        """Those that are likely enough. A claim elsewhere was weighed against the tracked box, so it outranks that."""
        likely = [
            each
            for each in claims
            if each.probability >= getattr(self._settings, "lost" if each.kind == "held" else each.kind)
            and min(each.match.box.clipped(frame.width, frame.height)[2:]) >= MIN_SIDE / 2
        ]
        likely = [each for each in likely if each.kind == "emerged"] or likely
        ceiling = max((each.odds - 1 for each in likely if each.kind != "held"), default=math.inf)
        return [each._replace(odds=min(each.odds, ceiling)) if each.kind == "held" else each for each in likely]

    def settle(self, frame: Frame, claims: list[Claim], chosen: Claim | None) -> None:
        """End the step: move to the `chosen` claim, and learn as far as it is believed."""
        self.judge.remember(claims)
        if chosen is None:
            self._lose(max((claim.probability for claim in claims), default=0.0))
        elif chosen.kind == "held":
            self._hold(frame, chosen)
        else:
            self._take_up(frame, chosen)
        self.course.end_step()

    def note_others(self, tracks: list[Track], descriptors: Array) -> None:
        """These were seen beside the target, and so are not it."""
        self.judge.note_others(tracks, self.course.age)
        self.target.add_distractors(descriptors, self.course.age)

    def size(self, frame: Frame) -> tuple[float, float]:
        """Between its usual size and its last, since a tracker's box is at its worst just before a loss."""
        (width, height), last = self.target.usual_size(frame), self.course.last
        return (math.sqrt(width * last.w), math.sqrt(height * last.h)) if last else (width, height)

    def _new_judge(self) -> Judge:
        weights = self._settings.weights or confidence_weights(network=self.network is not None)
        return Judge(self.target, self.course, weights)

    def _lose(self, best: float) -> None:
        if self.box:  # a loss often follows a slip that went unnoticed, so the latest lessons are not believed
            self.target.forget_since(self.course.age - _SLIP)
            self.judge.forget_since(self.course.age - _SLIP)
        self.course.box, self.confidence, self.sketch = None, min(best, self._settings.lost), None

    def _hold(self, frame: Frame, claim: Claim) -> None:
        course, match, settings = self.course, claim.match, self._settings
        course.move_to(match.box)
        self._show(frame, match, claim.descriptor, claim.probability)
        assert course.kalman is not None
        believed = self.confidence >= settings.found
        self.judge.get_used_to(claim, course.elapsed, believed=believed)
        self.tracker.learn(frame, match, course.kalman.velocity, course.elapsed)
        self._since_view += course.elapsed
        fresh = match.fit or not self.network
        if believed and fresh and self._since_view >= settings.spacing and not claim.cues["crowded"]:
            self._since_view = 0.0
            self.target.add(frame, match.box, claim.descriptor, moving=is_moving(course.kalman), time=course.age)

    def _take_up(self, frame: Frame, claim: Claim) -> None:
        match = claim.match
        if claim.kind == "found":
            self.tracker.resume(frame, match)
        else:
            match = self.tracker.start(frame, match.box)
        if claim.kind == "emerged" and self.descriptor is not None:  # all that has been learned is of the scenery
            self.target.restart(frame, match.box, descriptor_of(frame, match, self.network), self.descriptor)
            self.origin, self.judge = None, self._new_judge()
        # A target that has only just outrun its tracker is still on its course.
        if not (claim.kind == "found" and self.course.unseen_for < LATELY and claim.cues.get("holding", 0) < 0.5):
            self.course.restart(match.box, claim.source.kalman if claim.source else None)
        self.course.move_to(match.box)
        self.judge.start_stretch(claim.probability, claim.lately)
        self._show(frame, match, claim.descriptor, claim.probability)

    def _begin(self, frame: Frame, match: Match, descriptor: Array) -> None:
        if not (self.box and iou(self.box, match.box) > ELSEWHERE):
            self.course.restart(match.box)
        self.course.move_to(match.box)
        self.course.end_step()
        self.judge.start_stretch(1.0)
        self._show(frame, match, descriptor, 1.0)

    def _show(self, frame: Frame, match: Match, descriptor: Array, confidence: float) -> None:
        self.sketch, self.descriptor, self.confidence, self.absent = match.sketch, descriptor, confidence, False
        self._glimpse = self._glimpsed(frame).copy()
        if self.origin:
            self.origin.note_box(match.box)

    def _repeats(self, frame: Frame) -> bool:
        now = self._glimpsed(frame)
        return now.shape == self._glimpse.shape and cv2.norm(self._glimpse, now, cv2.NORM_INF) < _GRAIN

    def _glimpsed(self, frame: Frame) -> Array:
        assert self.box is not None
        left, top, right, bottom = self.box.grown(2).scaled(frame.overview.shape[1] / frame.width).int_corners
        return frame.overview[max(top, 0) : max(bottom, 0) + 1, max(left, 0) : max(right, 0) + 1]


def _anchored(match: Match, start: Box) -> Match:
    """A tracker that does not know the target would drag the box away. The box head does not."""
    return match if match.fit or match.confidence >= HOLD else match._replace(box=start)
