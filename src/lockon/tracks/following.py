"""All the tracks while there are targets. Each frame goes one way: predict, propose, associate, update."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from lockon.appearance.box_fit import close_features
from lockon.appearance.identity import NETWORK
from lockon.arrays import Array
from lockon.box import Box, iou, nested
from lockon.clock import DUE
from lockon.frame import Frame
from lockon.tracks.association import Tracks
from lockon.tracks.claims import Claim
from lockon.tracks.confidence import Cues, Cuts
from lockon.tracks.lookout import Lookout
from lockon.tracks.selected import ELSEWHERE, SelectedTrack
from lockon.tracks.settings import TrackingSettings
from lockon.tracks.track import Selection, Track
from lockon.weights import fitted_weights

ONE_PLACE = 0.55  # overlap from which two boxes are on one person
_APART = 0.2  # share of the smaller box that a distractor may have in common with its target
_CLOSE_LOOKS = 2  # at other tracks, for each target in a look
_WORTH_A_LOOK = -3.0  # log-odds


class Following:
    def __init__(self, settings: TrackingSettings) -> None:
        self.selected: dict[int, SelectedTrack] = {}
        self.others = Tracks()
        """The distractors, and among them any target that has been lost."""
        self.claims: dict[SelectedTrack, list[Claim]] = {}
        """All that was weighed in the latest frame."""
        self.listed: dict[SelectedTrack, list[tuple[Box, Cues]]] = {}
        """And all that was considered for a close look."""
        self._settings, self._lookout = settings, Lookout()
        self._cuts = Cuts()
        self._motion, self._behind = np.eye(3), 0.0  # the other tracks are brought up to date only when needed
        self._since_look, self._calm, self._turn = math.inf, 0.0, 0

    def update(self, frame: Frame, motion: Array, elapsed: float, marked: set[int]) -> None:
        """The `marked` targets are already in their places in this frame."""
        self._motion, self._behind = motion @ self._motion, self._behind + elapsed
        self._since_look, self.listed = self._since_look + elapsed, {}
        cut = self._cuts.update(frame)
        present = {id: track for id, track in self.selected.items() if not track.absent}
        active = [
            track for id, track in present.items() if id not in marked and track.advance(frame, motion, elapsed, cut)
        ]
        resting = [track for track in present.values() if track not in active and track.box]
        expected = {track: track.course.kalman.box for track in present.values() if track.box and track.course.kalman}
        neighbours = {one: [box for track, box in expected.items() if track is not one] for one in active}
        due = self._since_look > DUE * self._settings.spacing
        lost = [track for track in active if not track.box]
        self._turn += bool(lost)
        sought = [lost[self._turn % len(lost)]] if lost else []  # in turns, or each would add a search to every frame
        claims = self.claims = {track: [] for track in active}
        for track in [track for track in active if track.box] + sought:
            track.tracker.company = max(len(expected), 1)
            claims[track] = track.own_claims(frame, neighbours[track], roam=not due)
        holding = {track: claims[track][0].probability if track.box else 0.0 for track in active}
        doubtful = [track for track in active if not track.box or holding[track] < self._settings.sure]
        failing = any(track.sure and holding[track] < self._settings.lost for track in doubtful)
        watching = doubtful or [track for track in active if track.origin and track.origin.still]
        looking = failing or (due if watching else bool(active) and self._since_look > DUE * self._calm)
        if looking or lost:
            self.others.predict(self._motion, self._behind)
            self._motion, self._behind = np.eye(3), 0.0
        if looking:
            taken = [claims[track][0].match.box for track in active if track not in doubtful]
            self._look(frame, watching or active, taken + [expected[track] for track in resting], calm=not watching)
        for track in active if looking else sought:
            for other, lead in self._shortlist(frame, track, _CLOSE_LOOKS if looking else 1, holding[track]):
                claim = track.claim(frame, other, neighbours[track], {"holding": holding[track], "unrivalled": lead})
                if not track.box or iou(claim.match.box, claims[track][0].match.box) < ELSEWHERE:
                    claims[track].append(claim)
            claims[track] += track.emerged(self.others.all) if looking else []
        eligible = {track: track.eligible(frame, claims[track]) for track in active}
        chosen = assigned(eligible, [expected[track] for track in resting])
        for track in active:
            track.settle(frame, claims[track], chosen.get(track))
        absorbed = {claim.source for claim in chosen.values()}
        self.others.all = [track for track in self.others.all if track not in absorbed]
        if looking:
            self._teach(frame)

    def welcome(self, frame: Frame, track: SelectedTrack, selection: Selection | None) -> None:
        """A new target takes over what a search knew of it and of the others, or else they are soon looked for."""
        self._calm = 0.0
        if selection:
            track.inherit(frame, selection.track)
            self.others.all = [each for each in selection.others if iou(each.box, selection.track.box) < ELSEWHERE]
            self._since_look, self._calm = 0.0, 1.0
            self._teach(frame)

    def _teach(self, frame: Frame) -> None:
        """Give each target that is sure the things beside it as distractors. Those most like it get a close look."""
        features: dict[Track, Array] = {}
        for track in self.selected.values():
            if not (track.sure and track.box):
                continue
            apart = [
                each for each in self.others.all if not each.unseen_for and not nested(each.box, track.box, _APART)
            ]
            rows = np.array([each.latest.colours for each in apart])
            fellows = [
                each.descriptor
                for each in self.selected.values()
                if each.sure and each.box and not nested(each.box, track.box, _APART)
            ]
            if apart:
                similarity = track.target.cues(rows)
                plain = track.judge.outshines(similarity["signature_first"])
                ranked = np.argsort(-similarity["signature"] * plain, kind="stable")
                for row in ranked[: min(_CLOSE_LOOKS, plain.sum())]:
                    if track.network and apart[row] not in features and len(features) < _CLOSE_LOOKS:
                        features[apart[row]] = close_features(track.network, frame, apart[row].box)
                    rows[row, NETWORK] = features.get(apart[row], 0)
                apart, rows = [each for each, kept in zip(apart, plain, strict=True) if kept], rows[plain]
            if apart or fellows:
                track.note_others(apart, np.array([*rows, *fellows]))

    def _look(self, frame: Frame, wanting: list[SelectedTrack], taken: list[Box], *, calm: bool) -> None:
        sightings = self._lookout.look(frame, wanting)
        for track, claims in self.claims.items():
            if track.origin:
                track.origin.note_look(frame, claims[0].match.box if track.box else None, sightings)
        sightings = [each for each in sightings if not taken or iou(each.box, taken).max() < ONE_PLACE]
        self.others.forget_stale()
        self.others.update(sightings, fitted_weights(objects=wanting[0].network is not None).association, frame.bounds)
        for track in self.selected.values():
            track.judge.forget_all_but(self.others.all)
        if calm:
            self._calm = min(2 * self._calm + 1, self._settings.calm_spacing)
        self._since_look = 0.0

    def _shortlist(self, frame: Frame, track: SelectedTrack, count: int, holding: float) -> list[tuple[Track, float]]:
        """The likeliest tracks, but for where the tracker has just looked, each with its lead over the rest."""
        tried, same = [claim.match.box for claim in self.claims[track]], ELSEWHERE if track.box else ONE_PLACE
        others = [each for each in self.others.all if not tried or iou(each.box, tried).max() < same]
        listed = track.judge.shortlist(frame, others, holding)
        self.listed[track] = [(other.box, cues) for other, cues, _ in listed]
        scores = [odds for *_, odds in listed] + [_WORTH_A_LOOK] * 2
        return [
            (other, math.tanh((odds - scores[place == 0]) / 2))
            for place, (other, _, odds) in enumerate(listed[:count])
            if odds > _WORTH_A_LOOK * (1 - holding)
        ]


def assigned(claims: dict[SelectedTrack, list[Claim]], taken: list[Box]) -> dict[SelectedTrack, Claim]:
    """At most one claim for each target and for each place, so that most targets are expected to be right."""
    every = sorted(
        ((row, claim) for row, own in enumerate(claims.values()) for claim in own), key=lambda each: -each[1].odds
    )
    places = list(taken)
    best: dict[tuple[int, int], Claim] = {}
    for row, claim in every:
        overlaps = iou(claim.match.box, places) if places else np.zeros(1)
        if overlaps.max() < ONE_PLACE:
            places.append(claim.match.box)
        best.setdefault((row, int(overlaps.argmax()) if overlaps.max() >= ONE_PLACE else len(places) - 1), claim)
    gain = np.zeros((len(claims), len(places)))
    for (row, column), claim in best.items():
        gain[row, column] = claim.probability * (column >= len(taken))
    tracks = list(claims)
    pairs = zip(*linear_sum_assignment(gain, maximize=True), strict=True)
    return {tracks[row]: best[row, column] for row, column in pairs if gain[row, column]}
