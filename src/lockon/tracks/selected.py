"""A track that has been selected: it also runs a box tracker, and knows its target from the others."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from lockon.appearance.box_fit import close_features
from lockon.appearance.identity import NETWORK, describe, similarities
from lockon.appearance.network import Network, shared_network
from lockon.appearance.signature import greyed, is_grey
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box, iou, tour_stop
from lockon.frame import Frame
from lockon.result import Sketch
from lockon.trackers.base import HOLD, Match, Tracker
from lockon.trackers.kalman import STEADY_NOISE, Kalman
from lockon.tracks.confidence import FIRST_USUAL, LATELY, USUALLY, Cues, Memory, appearance_cues, place_cues
from lockon.tracks.origin import Origin
from lockon.tracks.settings import TrackingSettings
from lockon.tracks.target import Target
from lockon.tracks.track import Track
from lockon.weights import ConfidenceWeights, confidence_weights, probability, weighted_sum

_MOVING = 0.2  # sides a second through the scene
_REPEAT, _GRAIN = 0.15, 3  # seconds for which a picture may be a repeat, and the grey levels by which it may differ
_SLIP = 1.0  # seconds
_INHERITED = _COURSES = 4
_GLIMPSE = (32, 32)
ELSEWHERE = 0.3  # overlap below which two boxes are on different things


class Claim(NamedTuple):
    """A box that may be on the target."""

    kind: str
    """The weights that judged it: `held` if it continues the track, and else `found`, or `recognised` at first."""
    match: Match
    descriptor: Array
    source: Track | None
    looks: Cues
    lately: Memory
    cues: Cues
    odds: float

    @property
    def probability(self) -> float:
        return float(probability(self.odds))


class SelectedTrack:
    """A saved target has no `kalman` until it is found."""

    def __init__(self, target: Target, tracker: Tracker, settings: TrackingSettings) -> None:
        self.target, self.tracker, self._settings = target, tracker, settings
        self.kalman: Kalman | None = None
        self.box: Box | None = None
        """`None` while lost."""
        self.confidence = 0.0
        self.sketch: Sketch | None = None
        self.absent = False
        """Whether the user has said so. It is then not looked for."""
        self.descriptor: Array | None = None
        self.origin: Origin | None = None
        """While it is in question."""
        self._last: Box | None = None
        self._lately: dict[Track | None, Memory] = {}
        self._usual = FIRST_USUAL
        self._others: dict[Track, float] = {}  # when each was first seen beside the target
        self._courses: list[Kalman] = []  # as they were at the latest views, carried on since
        self._glimpse: Array = np.empty(0)
        self._identity: Cues = {}
        self._motion, self._elapsed = np.eye(3), 0.0  # since the latest step
        self._unseen_for = self._since_view = self._rivalry = self._unproven = self._cut = self._jolt = 0.0
        self._stops, self._age = 0, 0.0
        target.confirm()

    @classmethod
    def first_seen(cls, frame: Frame, box: Box, tracker: Tracker, settings: TrackingSettings) -> "SelectedTrack":
        match = tracker.start(frame, box)
        descriptor = _descriptor(frame, match)
        track = cls(Target.first_seen(frame, box, descriptor.copy()), tracker, settings)
        track._begin(frame, match, descriptor)
        track.origin = Origin(box) if track.network else None
        return track

    @property
    def network(self) -> Network | None:
        return shared_network() if self.tracker.uses_network else None

    @property
    def sure(self) -> bool:
        return self.box is not None and self.confidence >= self._settings.sure

    def correct(self, frame: Frame, box: Box) -> None:
        """The user's word on where the target is."""
        match = self.tracker.start(frame, box)
        descriptor = _descriptor(frame, match)
        if self.box and self.descriptor is not None and iou(self.box, box) == 0:
            self.target.correct(descriptor, self.descriptor)
        self.target.add(frame, box, descriptor, moving=_moving(self.kalman))
        self._begin(frame, match, descriptor)
        self.origin = None

    def inherit(self, frame: Frame, track: Track) -> None:
        """Take over the course of the track that a search kept of it, and the colours of its latest sightings."""
        assert self.box is not None
        self.kalman, self.origin = track.kalman.at(self.box), None
        for sighting in list(track.history)[-_INHERITED:]:
            if iou(Box.around(*self.box.centre, *sighting.box[2:]), self.box) > 0.5:  # and not a group's, or a part's
                self.target.add(frame, self.box, sighting.colours, moving=_moving(self.kalman))

    def withdraw(self) -> None:
        self.absent, self.box, self.confidence, self.sketch = True, None, 0.0, None

    def use_tracker(self, frame: Frame | None, tracker: Tracker) -> None:
        self.tracker, self._usual, self._lately = tracker, FIRST_USUAL, {}
        if frame and self.box:
            tracker.start(frame, self.box)
        else:
            self.kalman = self._last = None

    def recognises(self, frame: Frame, box: Box) -> float:
        """The probability that a box is on the target, from its looks alone."""
        return self._claim("recognised", frame, Match(box, 0.0), None, {}).probability

    def advance(self, frame: Frame, motion: Array, elapsed: float, cut: float) -> bool:
        """Predict. False if the picture around the target repeats the last, as in converted video, and so can wait."""
        self._motion, self._elapsed = motion @ self._motion, self._elapsed + elapsed
        self._cut = max(cut, self._cut * math.exp(-elapsed / LATELY))
        if (
            self.sure
            and self._elapsed < _REPEAT
            and cv2.norm(self._glimpse, self._glimpsed(frame), cv2.NORM_INF) < _GRAIN
        ):
            return False
        if self.kalman:
            self.kalman = self.kalman.ahead(self._motion, self._elapsed, coasting=self.box is None)
        self._courses = [each.ahead(self._motion, self._elapsed, coasting=False) for each in self._courses]
        self._unseen_for, self._age = self._unseen_for + self._elapsed, self._age + self._elapsed
        if self.origin:
            self.origin.advance(self._motion, self._elapsed)
            self.origin = self.origin if self.origin.in_question else None
        return True

    def own_claims(self, frame: Frame, neighbours: list[Box], *, roam: bool) -> list[Claim]:
        """The box tracker's match near the prediction. While lost it may also `roam` to a stop on a tour."""
        if self.kalman is None:
            return []
        if self.box:
            match = self.tracker.follow(frame, self.kalman.box, self._motion, self._elapsed)
            match = _anchored(match, self.kalman.box)
            return [self._claim("held", frame, match, None, _crowding(match.box, neighbours))]
        places = [self.kalman.box]
        if roam:
            self._stops += 1
            x, y = tour_stop(self._stops)
            places.append(Box.around(x * frame.width, y * frame.height, *self.size(frame)))
        matches = self.tracker.score(frame, places)
        return [
            self._claim("found", frame, match, None, _crowding(match.box, neighbours) | {"roaming": number})
            for number, match in enumerate(matches)
            if match.confidence
        ]

    def shortlist(self, frame: Frame, tracks: list[Track], holding: float) -> list[tuple[Track, Cues, float]]:
        """Each track with the cues that cost nothing, and the log-odds from those; the likeliest first."""
        if not tracks:
            self._rivalry = 0.0
            return []
        descriptors = np.array([track.latest.colours for track in tracks])
        looks, size, listed = self.target.cues(descriptors), self.target.usual_size(frame), []
        for row, track in enumerate(tracks):
            cues = {
                name: float(looks[name][row]) for name in ("signature", "signature_first", "signature_lead", "grey")
            }
            cues |= place_cues(track.box, frame, self.kalman, self._last, size) | self._track_cues(track)
            cues |= self._course_cues(track.box) | {"advantage": self._advantage(cues), "holding": holding}
            listed.append((track, cues, float(weighted_sum(cues, self._weights.shortlist))))
        self._rivalry = max(0.0, *(cues["advantage"] for _, cues, _ in listed))
        return sorted(listed, key=lambda each: -each[2])

    def claim(self, frame: Frame, track: Track, neighbours: list[Box], cues: Cues) -> Claim:
        """A close look at another track, of which some `cues` are known."""
        match = Match(track.box if track.unseen_for else track.latest.box, 0.0)
        if self.kalman:
            match = _anchored(self.tracker.score(frame, [match.box])[0], match.box)
        cues = self._track_cues(track) | _crowding(match.box, neighbours) | cues
        return self._claim("found" if self.kalman else "recognised", frame, match, track, cues)

    def emerged(self, tracks: list[Track]) -> list[Claim]:
        """For each object, that it is who the mark meant."""
        claims = []
        for track in tracks:
            if self.origin and self.origin.still and track.latest.objectness and not track.unseen_for:
                descriptor = track.latest.colours
                cues = self.origin.cues(track, self.box) | {"other": float(track in self._others)}
                cues["signature_first"] = float(self.target.cues(descriptor[None])["signature_first"][0])
                odds = float(weighted_sum(cues, self._weights.emerged))
                claims.append(
                    Claim("emerged", Match(track.latest.box, 0.0), descriptor, track, {}, Memory(LATELY), cues, odds)
                )
        return claims

    def will_do(self, claim: Claim, frame: Frame) -> bool:
        settings = self._settings
        least = {"held": settings.lost, "recognised": settings.recognised}.get(claim.kind, settings.found)
        inside = claim.match.box.clipped(frame.width, frame.height)
        return claim.probability >= least and min(inside[2:]) >= MIN_SIDE / 2

    def settle(self, frame: Frame, claims: list[Claim], chosen: Claim | None) -> None:
        """End the step: move to the `chosen` claim, and learn as far as it is believed."""
        elapsed, self._motion, self._elapsed = self._elapsed, np.eye(3), 0.0
        self._lately |= {
            claim.source: claim.lately for claim in claims if claim.looks and not claim.cues.get("roaming")
        }
        if chosen is None:
            best = max((claim.probability for claim in claims), default=0.0)
            if self.box:  # a loss often follows a slip that went unnoticed, so the latest lessons are not believed
                self.target.forget_since(self._age - _SLIP)
                self._others = {track: when for track, when in self._others.items() if when < self._age - _SLIP}
            self.box, self.confidence, self.sketch = None, min(best, self._settings.found), None
            return
        match, self.confidence = chosen.match, chosen.probability
        if chosen.kind == "emerged" and self.descriptor is not None:  # all that has been learned is of the scenery
            scenery, match = self.descriptor, self.tracker.start(frame, match.box)
            self.target.restart(frame, match.box, _descriptor(frame, match), scenery)
            self.origin, self._usual, self._others, self._identity = None, FIRST_USUAL, {}, {}
        elif chosen.kind == "recognised":
            self.tracker.start(frame, match.box)
        elif chosen.kind == "found":
            self.tracker.resume(frame, match)
        self.kalman = self._course(chosen)
        self._show(frame, match, chosen.descriptor)
        self._unproven = self._unproven * math.exp(-elapsed / USUALLY) if chosen.kind == "held" else 1 - self.confidence
        if chosen.kind != "held":
            self._start_stretch({None: chosen.lately})
        self._since_view += elapsed
        if self.origin:
            self.origin.note_box(match.box)
        if chosen.kind == "held":
            believed = self.confidence >= self._settings.found
            if believed or not self._usual.seconds:
                self._usual = self._usual.after(chosen.looks, elapsed)
            self.tracker.learn(frame, match, self.kalman.velocity, elapsed)
            fresh = match.fit or not self.network
            if believed and fresh and self._since_view >= self._settings.spacing and not chosen.cues["crowded"]:
                self._since_view, self._courses = 0.0, [*self._courses, self.kalman][-_COURSES:]
                self.target.add(frame, match.box, chosen.descriptor, moving=_moving(self.kalman), time=self._age)

    def outshines(self, descriptors: Array) -> Array:
        """Whether the tracked box is more like the first views than each is. If not, it may be the wrong one."""
        return np.asarray(self.target.cues(descriptors)["signature_first"] < self._identity.get("signature_first", 1))

    def note_others(self, tracks: list[Track], descriptors: Array) -> None:
        """These were seen beside the target, and so are not it."""
        self._others = dict.fromkeys(tracks, self._age) | self._others
        self.target.add_distractors(descriptors, self._age)

    def forget_all_but(self, tracks: list[Track]) -> None:
        self._others = {track: when for track, when in self._others.items() if track in tracks}
        self._lately = {track: lately for track, lately in self._lately.items() if track is None or track in tracks}

    def size(self, frame: Frame) -> tuple[float, float]:
        """Between its usual size and its last, since a tracker's box is at its worst just before a loss."""
        width, height = self.target.usual_size(frame)
        return (math.sqrt(width * self._last.w), math.sqrt(height * self._last.h)) if self._last else (width, height)

    @property
    def _weights(self) -> ConfidenceWeights:
        return self._settings.weights or confidence_weights(network=self.network is not None)

    def _claim(self, kind: str, frame: Frame, match: Match, source: Track | None, cues: Cues) -> Claim:
        descriptor, network = self.descriptor, self.network
        if (
            not self._identity or descriptor is None or kind != "held" or match.fit or not network
        ):  # else the network is resting
            descriptor = _descriptor(frame, match)
            if network and not match.fit:
                descriptor[NETWORK] = close_features(network, frame, match.box)
            identity = {name: float(values[0]) for name, values in self.target.cues(descriptor[None]).items()}
            if self.descriptor is not None and kind != "recognised":
                pair = np.array([descriptor, self.descriptor])
                pair = greyed(pair) if is_grey(pair).any() else pair
                colour, features = similarities(pair[:1], pair[1:])
                identity |= {"signature_last": colour.item(), "features_last": features.item()}
            self._identity = identity if kind == "held" else self._identity
        else:
            identity = self._identity
        blank = kind == "found" and network is not None and not match.fit
        looks = identity | ({} if kind == "recognised" else _tracker_cues(match) | self._course_cues(match.box))
        before = Memory(LATELY) if cues.get("roaming") else self._lately.get(source, Memory(LATELY))
        lately = before.after(looks, self._elapsed or LATELY)
        course = (None, None) if kind == "recognised" else (self.kalman, self._last)
        cues = cues | appearance_cues(looks, lately, self._usual)
        cues |= place_cues(match.box, frame, *course, self.target.usual_size(frame))
        cues["advantage"] = self._advantage(identity) if kind == "found" else 0.0
        if kind == "held":  # a turn or a change of light is gradual, and a change of hands is not
            self._jolt = max(cues["surprise_signature_last_fall"], self._jolt * math.exp(-self._elapsed / _SLIP))
            cues["jolt"] = self._jolt
        cues["cut"] = self._cut * (kind == "held")
        cues["unproven"] = self._unproven * (kind == "held")
        cues["rivalry"] = self._rivalry * (kind == "held")
        cues["unseen"] = math.log1p(self._unseen_for / LATELY) * (kind == "found")
        kind = kind if kind != "recognised" or self.target.has_features or not network else "recognised_by_colour"
        weights: Mapping[str, float] = getattr(self._weights, kind)
        # A tracker gives no confidence at all to a blank picture, or to a box that has left it.
        odds = float(weighted_sum(cues, weights)) if match.confidence or not (kind == "held" or blank) else -math.inf
        return Claim(kind.removesuffix("_by_colour"), match, descriptor, source, looks, lately, cues, odds)

    def _course_cues(self, box: Box) -> Cues:
        """A box that changes hands in a crossing leaves the course that the target was on before it."""
        course = (self._courses[0].box if self._courses else self.kalman and self.kalman.box) or box
        return {"on_course": 1 / (1 + math.dist(box.centre, course.centre) ** 2 / course.area)}

    def _advantage(self, cues: Cues) -> float:
        """How much more like the target's first views something is than the tracked box is."""
        return cues["signature_first"] - self._identity["signature_first"] if self.box and self._identity else 0.0

    def _track_cues(self, track: Track) -> Cues:
        return {
            "objectness": track.latest.objectness,
            "other": float(track in self._others),
            "proposed": 1.0,
            "unsighted": float(track.unseen_for > 0),
            "still": self.target.mobility * (track.sightings > 1 and not _moving(track.kalman)),
        }

    def _course(self, chosen: Claim) -> Kalman:
        box = chosen.match.box
        if self.kalman and self._unseen_for < LATELY and chosen.cues.get("holding", 1) < 0.5:
            return self.kalman.placed(box)
        return (chosen.source.kalman if chosen.source else Kalman.first(box, STEADY_NOISE)).placed(box)

    def _begin(self, frame: Frame, match: Match, descriptor: Array) -> None:
        near = self.kalman and self.box and iou(self.box, match.box) > ELSEWHERE
        self.kalman = self.kalman.at(match.box) if self.kalman and near else Kalman.first(match.box, STEADY_NOISE)
        self.confidence, self.absent, self._unproven = 1.0, False, 0.0
        self._motion, self._elapsed = np.eye(3), 0.0
        self._start_stretch({})
        self._show(frame, match, descriptor)

    def _start_stretch(self, lately: dict[Track | None, Memory]) -> None:
        """The box does not continue the last one, so what spoke against that one no longer counts."""
        self._lately, self._courses = lately, []
        self._rivalry = self._cut = self._jolt = 0.0

    def _show(self, frame: Frame, match: Match, descriptor: Array) -> None:
        self.box = self._last = match.box
        self.sketch, self.descriptor, self._unseen_for = match.sketch, descriptor, 0.0
        self._glimpse = self._glimpsed(frame)

    def _glimpsed(self, frame: Frame) -> Array:
        assert self.box is not None
        return frame.patch(self.box.grown(2), *_GLIMPSE)


def _moving(kalman: Kalman | None) -> bool:
    return kalman is not None and math.hypot(*kalman.velocity) > _MOVING * kalman.box.side


def _descriptor(frame: Frame, match: Match) -> Array:
    descriptor: Array = describe(frame, None, np.array([match.box]))[0]
    if match.fit:
        descriptor[NETWORK] = match.fit.features
    return descriptor


def _anchored(match: Match, start: Box) -> Match:
    """A tracker that does not know the target would drag the box away. The box head does not."""
    return match if match.fit or match.confidence >= HOLD else match._replace(box=start)


def _tracker_cues(match: Match) -> Cues:
    """A tracker with no cues of its own is judged by its confidence."""
    return dict(match.cues) if match.cues else {"match": min(max(match.confidence, 0.0), 1.0), "plain": 1.0}


def _crowding(box: Box, neighbours: list[Box]) -> Cues:
    return {"crowded": float(iou(box, neighbours).max()) if neighbours else 0.0, "holding": 0.0}
