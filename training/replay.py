"""What the product would have decided on a recording, under other weights."""

import math
from collections.abc import Iterator

from recording import Look, Recording

from lockon.locking.decision import Decision, DecisionSettings, Verdict
from lockon.locking.survey import judged
from lockon.weights import Weights

RIGHT = 0.3  # overlap from which a lock is on the target
_DEFAULTS = DecisionSettings()
_DEADLINE = 3.0  # seconds, for real clips


def verdicts(
    recording: Recording, weights: Weights, settings: DecisionSettings = _DEFAULTS
) -> Iterator[tuple[Look, Verdict, float]]:
    """Each look's verdict, and the favourite's overlap with the target: 0 if it is on something else."""
    decision, last = Decision(settings), 0.0
    for look in recording.looks:
        subject, meant = judged(look.tracks, dict(look.cues), weights)
        if verdict := decision.judge(look.tracks, meant, subject, weights.ready, look.time - last):
            row = look.tracks.index(verdict.favourite)
            yield look, verdict, look.target[row] * (look.target[row] >= max(RIGHT, look.others[row]))
        last = look.time


def outcome(recording: Recording, weights: Weights, settings: DecisionSettings = _DEFAULTS) -> tuple[float, ...]:
    """Whether the lock is right, whether it is wrong, and a right one's time and overlap."""
    for look, verdict, fit in verdicts(recording, weights, settings):
        if verdict.reason is None:
            late = recording.trial.real and look.time > _DEADLINE
            return (1, 0, look.time, fit) if fit and not late else (0, not fit, math.nan, math.nan)
    return 0, 0, math.nan, math.nan
