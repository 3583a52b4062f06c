"""The default rule of `localize`: every subject that has been in view all along, each with its own surface."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from lockon.appearance.identity import similarities
from lockon.arrays import Array
from lockon.box import MIN_SIDE, common_area, nested
from lockon.frame import Frame
from lockon.locking.finding import Finding
from lockon.locking.patches import PatchLattice, Size, reduced_sizes
from lockon.locking.surfaces import PatchModel
from lockon.locking.survey import Survey, SurveySettings
from lockon.result import Candidate
from lockon.tracks.observation import Observation
from lockon.tracks.track import Track

_SURVEY = SurveySettings(spacing=0.1, mil=False)  # frequent looks, since every frame's boxes are the result
_PART_SIZES = ((10, 12),)  # reduced pixels: patches see parts, so that one size serves targets of any size
_KNOWN = 0.4  # seconds that a track must have lasted
_OPENING = 1.2  # seconds after the first target within which another was there when the follow began
_ADMITTED, _SHOWN = 0.6, 0.2  # probabilities of being a subject
_NESTED = 0.6  # share of the smaller box within the larger, from which a track is a part or a shadow of a target
_HIDDEN = 0.3  # seconds unseen after which a target has no row
_GONE = 2.0  # and after which it has left
_ALIKE, _CLEARLY = 0.75, 0.05  # similarity of colours, and a lead in it
_DESCRIPTOR_MEMORY = 0.05  # share of a target's usual descriptor that each clear sighting replaces
_FITS_PER_LOOK = 2


@dataclass(eq=False)
class _Target:
    """Tracks break and swap where subjects cross, so a target has its own descriptor, and takes the track like it."""

    id: int
    track: Track
    descriptor: Array
    age: float
    missing_for: float = 0.0
    patches: PatchModel = field(default_factory=PatchModel)


class Census:
    """`patches` are sizes in pixels of the frame, and `background` is a picture of the empty scene."""

    def __init__(self, patches: Sequence[Size] = (), background: Frame | None = None) -> None:
        self._patches = patches
        self._survey = Survey(_SURVEY, background)
        self._targets: list[_Target] = []
        self._ids = count(1)

    def update(self, frame: Frame, motion: Array, elapsed: float) -> Finding:
        survey = self._survey
        seen = survey.update(frame, motion, elapsed)
        chances = dict(zip(survey.tracks.all, survey.subject.tolist(), strict=True))
        lattice = self._lattice(frame)
        if seen:
            plain = [track for track in sorted(chances, key=lambda each: -chances[each]) if chances[track] > _ADMITTED]
            plain = [track for track in plain if not track.unseen_for]
            self._follow(plain, chances)
            self._enrol(plain)
            self._learn(seen, lattice if seen.frame is frame else self._lattice(seen.frame))
        found = []
        for target in sorted(self._targets, key=lambda each: each.id):
            box, model = survey.box_now(target.track), target.patches.model
            if target.track in chances and target.missing_for <= _HIDDEN and min(box[2:]) >= MIN_SIDE:
                surface = lattice.surface(model) if model else None
                found.append(Candidate(target.id, box, chances[target.track], surface))
        return Finding(targets=tuple(found))

    def _lattice(self, frame: Frame) -> PatchLattice:
        sizes = reduced_sizes(self._patches, frame.overview.shape[1] / frame.width)
        return PatchLattice(frame.overview, sizes or _PART_SIZES)

    def _follow(self, plain: list[Track], chances: dict[Track, float]) -> None:
        for target in self._targets:
            track = target.track
            held = chances.get(track, 0) > _SHOWN and not track.unseen_for
            least = max(_ALIKE, held * (_similarity(target, track) + _CLEARLY))
            near = [each for each in plain if common_area(each.box, track.box.grown(2 + target.missing_for))]
            for other in sorted(near, key=lambda each: -_similarity(target, each)):
                best = max(self._targets, key=lambda each: _similarity(each, other))
                if best is target and _similarity(target, other) > least:
                    for owner in self._targets:
                        owner.track = track if owner.track is other else owner.track
                    target.track, held = other, True
                    break
            target.age += self._survey.interval
            target.missing_for = 0.0 if held else target.missing_for + self._survey.interval
        self._targets = [target for target in self._targets if target.missing_for < _GONE]

    def _enrol(self, plain: list[Track]) -> None:
        """Once all targets have left, the follow begins again with whoever is in view."""
        for track in plain:
            early = track.age >= max(_KNOWN, max((each.age for each in self._targets), default=0) - _OPENING)
            if early and not _overlaps(track, self._targets, _NESTED):
                self._targets.append(_Target(next(self._ids), track, track.descriptor, track.age))

    def _learn(self, seen: Observation, lattice: PatchLattice) -> None:
        """Only of those who are clear of the others, and their patches in turns."""
        shown = [target for target in self._targets if not target.missing_for]
        clear = [one for one in shown if not _overlaps(one.track, [each for each in shown if each is not one], 0.1)]
        for target in clear:
            change = target.track.latest.descriptor - target.descriptor
            target.descriptor = target.descriptor + _DESCRIPTOR_MEMORY * change
        for target in [each for each in shown if each.patches.model is None] or clear[:_FITS_PER_LOOK]:
            self._targets.remove(target)
            self._targets.append(target)
            target.patches.learn(lattice, seen.movement.mask, target.track.latest.box.scaled(seen.movement.scale))


def _similarity(target: _Target, track: Track) -> float:
    """The cosine between the colours of a target's usual descriptor and those of a track's latest."""
    colours, _ = similarities(target.descriptor[None], np.array([track.latest.descriptor, target.descriptor]))
    return float(colours[0, 0] / np.sqrt(colours[0, 1]))


def _overlaps(track: Track, targets: list[_Target], share: float) -> bool:
    boxes = np.reshape([target.track.box for target in targets], (-1, 4))
    return bool(nested(track.box, boxes, share).any())
