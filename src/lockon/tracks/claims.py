"""Boxes that may be on a target, each with the cues that speak for it and the probability that they add up to."""

import math
from typing import NamedTuple

import numpy as np

from lockon.appearance.box_fit import PIXELS, close_features
from lockon.appearance.identity import NETWORK, describe
from lockon.appearance.network import Network
from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.frame import Frame
from lockon.trackers.base import Match
from lockon.tracks.confidence import FIRST_USUAL, LATELY, USUALLY, Cues, Memory, appearance_cues, light_on
from lockon.tracks.course import Course, is_moving
from lockon.tracks.origin import Origin
from lockon.tracks.target import Target
from lockon.tracks.track import Track
from lockon.weights import ConfidenceWeights, probability, weighted_sum

_BY_COLOUR = ("signature", "signature_first", "signature_lead", "grey")


class Claim(NamedTuple):
    kind: str
    """`held` if it continues the track, and else `found`, or `recognised` at first, or `emerged` from a mark."""
    match: Match
    descriptor: Array
    source: Track | None
    cues: Cues
    odds: float
    appearance: Cues | None = None
    """The cues of appearance as they are in this frame alone."""
    lately: Memory | None = None

    @property
    def probability(self) -> float:
        return float(probability(self.odds))


class Judge:
    """Weighs the claims to one target. It remembers how the target usually looks, and how each place has lately."""

    def __init__(self, target: Target, course: Course, weights: ConfidenceWeights) -> None:
        self._target, self._course = target, course
        self._weights = weights
        self._usual = FIRST_USUAL
        self._first_light: Array | None = None
        self._others: dict[Track, float] = {}  # when each was first seen beside the target
        self.start_stretch(1.0)

    def start_stretch(self, confidence: float, lately: Memory | None = None) -> None:
        """The box does not continue the last one, so what spoke against that one no longer counts."""
        self._lately: dict[Track | None, Memory] = {None: lately} if lately else {}
        self._held: tuple[Array, Cues] | None = None  # the tracked box's descriptor, and what the identity made of it
        self._unproven, self._distractor_lead, self._cut = 1 - confidence, 0.0, 0.0

    def advance(self, elapsed: float, cut: float) -> None:
        self._cut = max(cut, self._cut * math.exp(-elapsed / LATELY))
        self._unproven *= math.exp(-elapsed / USUALLY)

    def claim(
        self, kind: str, frame: Frame, match: Match, network: Network | None, cues: Cues, source: Track | None = None
    ) -> Claim:
        """Some `cues` are already known."""
        course = self._course
        if kind == "held" and self._held and network and not match.fit:  # the network is resting
            descriptor, identity = self._held
        else:
            descriptor = descriptor_of(frame, match, network)
            identity = {name: float(values[0]) for name, values in self._target.cues(descriptor[None]).items()}
        appearance = identity if kind == "recognised" else identity | _tracker_cues(match)
        before = self._lately.get(source) if "roaming" not in cues else None
        lately = (before or Memory(LATELY)).after(appearance, course.elapsed or LATELY)
        cues = cues | appearance_cues(appearance, lately, self._usual)
        size = self._target.usual_size(frame)
        cues |= course.cues(match.box, frame, size, placed=kind != "recognised")
        if kind != "recognised":
            cues |= self._circumstances(frame, match.box, size)
        if source:
            cues |= self._track_cues(source)
        if kind == "held":
            self._held = descriptor, identity
            cues |= {"cut": self._cut, "unproven": self._unproven, "distractor_lead": self._distractor_lead}
        elif kind == "found":
            cues |= {"advantage": self._advantage(identity), "just_lost": math.exp(-course.unseen_for / LATELY)}
            # What was tracked before a loss may have been somebody else.
            cues["outdoes"] = max(identity["signature_first"] - self._usual.means["signature_first"], 0)
        # A tracker gives no confidence at all to a blank picture, or to a box that has left it.
        blank = not match.confidence and (kind == "held" or (kind == "found" and network and not match.fit))
        odds = -math.inf if blank else self._odds(kind, cues, network)
        return Claim(kind, match, descriptor, source, cues, odds, appearance, lately)

    def shortlist(self, frame: Frame, tracks: list[Track], holding: float) -> list[tuple[Track, Cues, float]]:
        """Each track with the cues that cost nothing, and the log-odds from those; the likeliest first."""
        self._distractor_lead, size, listed = 0.0, self._target.usual_size(frame), []
        appearance = self._target.cues(np.array([track.latest.colours for track in tracks])) if tracks else {}
        for row, track in enumerate(tracks):
            cues = {name: float(appearance[name][row]) for name in _BY_COLOUR}
            cues |= self._course.cues(track.box, frame, size) | self._track_cues(track)
            cues |= {"advantage": self._advantage(cues), "holding": holding}
            self._distractor_lead = max(self._distractor_lead, cues["advantage"])
            listed.append((track, cues, float(weighted_sum(cues, self._weights.shortlist))))
        return sorted(listed, key=lambda each: -each[2])

    def emerged(self, origin: Origin, track: Track) -> Claim:
        """That an object is who the mark meant."""
        descriptor = track.latest.colours
        cues = origin.cues(track) | self._track_cues(track)
        odds = float(weighted_sum(cues, self._weights.emerged))
        return Claim("emerged", Match(track.latest.box, 0.0), descriptor, track, cues, odds)

    def remember(self, claims: list[Claim]) -> None:
        self._lately |= {each.source: each.lately for each in claims if each.lately and "roaming" not in each.cues}

    def get_used_to(self, claim: Claim, elapsed: float, *, believed: bool) -> None:
        if claim.appearance and (believed or not self._usual.seconds):
            self._usual = self._usual.after(claim.appearance, elapsed)

    def outshines(self, first_similarity: Array) -> Array:
        """Whether the tracked box is more like the first views than each is. If not, it may be the wrong one."""
        return np.asarray(first_similarity < (self._held[1]["signature_first"] if self._held else 1))

    def note_others(self, tracks: list[Track], time: float) -> None:
        self._others = dict.fromkeys(tracks, time) | self._others

    def forget_since(self, time: float) -> None:
        self._others = {track: when for track, when in self._others.items() if when < time}

    def forget_all_but(self, tracks: list[Track]) -> None:
        self._others = {track: when for track, when in self._others.items() if track in tracks}
        self._lately = {track: lately for track, lately in self._lately.items() if track is None or track in tracks}

    def _odds(self, kind: str, cues: Cues, network: Network | None) -> float:
        weights = self._weights
        if kind != "recognised":
            return (weights.held if kind == "held" else weights.found).odds(cues)
        unseen = network and not self._target.has_features
        return float(weighted_sum(cues, weights.recognised_by_colour if unseen else weights.recognised))

    def _circumstances(self, frame: Frame, box: Box, size: tuple[float, float]) -> Cues:
        """How far the other cues can be trusted: a small walker is soon mistaken, and light changes colours."""
        light = light_on(frame, box)
        self._first_light = light if self._first_light is None else self._first_light
        relit, scene_relit = np.linalg.norm(light - self._first_light, axis=1).tolist()
        return self._course.pace() | {
            "detail": math.log(min(math.sqrt(math.prod(size)), PIXELS)),
            "upright": math.log(size[1] / size[0]),
            "mobility": self._target.mobility,
            "relit": relit,
            "scene_relit": scene_relit,
        }

    def _advantage(self, cues: Cues) -> float:
        """How much more like the target's first views something is than the tracked box is."""
        held = self._held if self._course.box else None
        return cues["signature_first"] - held[1]["signature_first"] if held else 0.0

    def _track_cues(self, track: Track) -> Cues:
        return {
            "objectness": track.latest.objectness,
            "other": float(track in self._others),
            "proposed": 1.0,
            "unsighted": float(track.unseen_for > 0),
            "still": self._target.mobility * (track.sightings > 1 and not is_moving(track.kalman)),
            "intent": self._course.intent(track.kalman),
        }


def descriptor_of(frame: Frame, match: Match, network: Network | None) -> Array:
    descriptor: Array = describe(frame, None, np.array([match.box]))[0]
    if network:
        descriptor[NETWORK] = match.fit.features if match.fit else close_features(network, frame, match.box)
    return descriptor


def crowding(box: Box, neighbours: list[Box]) -> Cues:
    return {"crowded": float(iou(box, neighbours).max()) if neighbours else 0.0}


def _tracker_cues(match: Match) -> Cues:
    """A tracker with no cues of its own is judged by its confidence."""
    return dict(match.cues) if match.cues else {"match": min(max(match.confidence, 0.0), 1.0), "plain": 1.0}
