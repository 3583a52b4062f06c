"""Run the product's survey over trials, and keep its cues beside the right answers."""

import copy
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from trials import Maker, Trial

import lockon
from lockon.arrays import Array
from lockon.box import iou
from lockon.clock import Clock
from lockon.features.camera_motion import CameraMotion
from lockon.locking.survey import Survey, SurveySettings
from lockon.tracks.association import Tracks, pair_cues

_ON, _OFF = 0.5, 0.3  # overlap above which a box is on somebody, and below which it is not
_AS_GOOD = 0.2  # overlap by which a second outline of somebody may fall short of the best


class Look(NamedTuple):
    """Arrays have a row for each track."""

    time: float
    tracks: list
    cues: dict[str, Array]
    target: Array
    """Its overlap with the target."""
    others: Array
    """Its greatest overlap with anybody else."""


@dataclass(frozen=True)
class Recording:
    trial: Trial
    """Without its shots."""
    looks: list[Look]
    pairs: dict[str, Array]
    """The cues of pairs of a track and a sighting."""
    same: Array
    """Whether each pair is one thing."""


class _JudgedTracks(Tracks):
    """Notes each pair whose track is known to have been on somebody."""

    def __init__(self) -> None:
        super().__init__()
        self.truth: dict[int, Array] = {}
        self.owners: dict[int, int | None] = {}
        self.pairs: dict[str, list[float]] = defaultdict(list)
        self.same: list[bool] = []

    def odds(self, sightings, weights):
        cues = pair_cues(self.all, sightings)
        cues = {name: np.broadcast_to(value, cues["bias"].shape) for name, value in cues.items()}
        for row, track in enumerate(self.all):
            if (box := self.truth.get(self.owners.get(track.id))) is not None:
                fits = iou(box, [sighting.box for sighting in sightings])
                same = fits > max(_OFF, fits.max() - _AS_GOOD)
                clear = same | (fits < _OFF)
                self.same.extend(same[clear])
                for name, value in cues.items():
                    self.pairs[name].extend(value[row, clear])
        return super().odds(sightings, weights)

    def note_owners(self) -> None:
        for track in self.all:
            if not track.unseen_for:
                fits = {person: iou(box, track.latest.box) for person, box in self.truth.items()}
                self.owners[track.id] = max(fits, key=fits.get) if max(fits.values(), default=0) > _ON else None


def record_video(maker: Maker, seed: list[int], settings: SurveySettings) -> list[Recording]:
    lockon.set_threads(1)
    return [_record(trial, settings) for trial in maker(np.random.default_rng(seed))]


def _record(trial: Trial, settings: SurveySettings) -> Recording:
    survey, camera, clock, looks = Survey(settings), CameraMotion(), Clock(), []
    survey.tracks = tracks = _JudgedTracks()
    for frame, boxes in trial.shots:
        clock.tick(frame.time)
        tracks.truth = {person: box - (*survey.picture[:2], 0, 0) for person, box in boxes.items()}
        if survey.update(frame, camera.update(frame), clock.elapsed):
            tracks.note_owners()
            found = np.reshape([survey.box_now(track) for track in tracks.all], (-1, 4))
            fits = {person: iou(box, found) for person, box in boxes.items()}
            target = fits.pop(trial.target, np.zeros(len(found)))
            others = np.max([0 * target, *fits.values()], axis=0)
            looks.append(Look(frame.time, [_kept(track) for track in tracks.all], survey.cues, target, others))
    pairs = {name: np.array(values) for name, values in tracks.pairs.items()}
    return Recording(replace(trial, shots=[]), looks, pairs, np.array(tracks.same))


def _kept(track):
    """A copy without its descriptors, which are large."""
    kept = copy.copy(track)
    kept.history, kept.descriptor = [track.latest._replace(descriptor=None)], None
    return kept
