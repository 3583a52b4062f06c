"""The default rule: keep a track of everything in view, and lock on when the evidence singles one out."""

from dataclasses import dataclass, replace

import numpy as np

from lockon.appearance.view import Objects
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box
from lockon.frame import Frame
from lockon.locking.decision import NOBODY, Decision, DecisionSettings, pooled
from lockon.locking.finding import Finding
from lockon.locking.survey import Survey, SurveySettings
from lockon.result import Candidate
from lockon.tracks.track import Selection, Track

_WORTH_SHOWING = 0.05  # the least probability of a candidate, unless it is plainly an object, which a user may want
_PLAIN_OBJECT = 0.55
_ALIVE = 0.3  # the object head's mean score, times its belief that the object lives
_GRID = 48  # cells of a surface along the side of a square as large as the frame


@dataclass(frozen=True)
class SearchSettings(SurveySettings, DecisionSettings):
    """The fields of both."""

    def __post_init__(self) -> None:
        DecisionSettings.__post_init__(self)


class Search:
    """`background` is a picture of the empty scene."""

    def __init__(self, background: Frame | None = None, settings: SearchSettings | None = None) -> None:
        settings = settings or SearchSettings()
        self._survey, self._decision = Survey(settings, background), Decision(settings)
        self._shown: list[tuple[Track, float]] = []
        self._reason: str | None = NOBODY

    def update(self, frame: Frame, motion: Array, elapsed: float, given: Objects | None = None) -> Finding:
        survey, lock = self._survey, None
        if survey.update(frame, motion, elapsed, given):
            tracks = survey.tracks.all
            verdict = self._decision.judge(tracks, survey.meant, survey.subject, survey.weights.ready, survey.interval)
            totals = pooled(np.reshape([track.box for track in tracks], (-1, 4)), survey.meant)
            ranked = sorted(zip(tracks, totals.tolist(), strict=True), key=lambda pair: -pair[1])
            self._shown = [(track, chance) for track, chance in ranked if chance > _WORTH_SHOWING * _dull(track)]
            self._reason = verdict.reason if verdict else NOBODY
            if verdict and not verdict.reason:
                lock = self._candidate(verdict.favourite, verdict.probability, frame)
                lock = lock and replace(lock, box=survey.best_box(verdict.favourite, frame))
        candidates = (self._candidate(track, chance, frame) for track, chance in self._shown)
        return Finding(tuple(filter(None, candidates)), lock=lock, reason=self._reason)

    def confine(self, zones: tuple[Box, ...]) -> None:
        """From now on, lock only on somebody whose middle is in one of these boxes. With none, anywhere."""
        self._survey.zones = zones

    def people(self, frame: Frame) -> list[Candidate]:
        """Whatever in the zones looks like a person or an animal, each with how much it does. Give the latest frame."""
        survey = self._survey
        looks = survey.cues.get("alive", np.empty(0)) * np.logical_not(survey.outside_zones())
        pairs = zip(survey.tracks.all, looks.tolist(), strict=True)
        return list(filter(None, (self._candidate(track, look, frame) for track, look in pairs if look > _ALIVE)))

    def selection(self, id: int) -> Selection | None:
        return self._survey.selection(id)

    def _candidate(self, track: Track, probability: float, frame: Frame) -> Candidate | None:
        box = self._survey.box_now(track)
        return Candidate(track.id, box, probability, _surface(box, frame)) if min(box[2:]) >= MIN_SIDE else None


def _dull(track: Track) -> bool:
    return track.latest.objectness < _PLAIN_OBJECT or track.sightings < 2


def _surface(box: Box, frame: Frame) -> Array:
    """1 in the middle of the box, and a half at its sides."""
    profiles = []
    for centre, size, length in zip(box.centre, box[2:], frame.bounds[2:], strict=True):
        cells = max(round(_GRID * length / frame.bounds.side), 1)
        offsets = ((np.arange(cells) + 0.5) * length / cells - centre) / max(size / 2, length / cells)
        profiles.append(1 / (1 + np.square(np.square(offsets)) ** 2))
    return np.asarray(np.outer(*profiles[::-1]), np.float32)
