"""Runs gathered into the figures that the report and `scores.json` show."""

import json
import math
from collections.abc import Collection, Iterable

from lockon.evaluation.locks import Lock, lock_figures
from lockon.evaluation.metrics import mean_scores
from lockon.evaluation.runs import Run, Unscored

HEADINGS = {
    "auc": "AUC",
    "precision": "Precision",
    "f": "Long-term F",
    "on_target_at_end": "On target at end",
    "claimed_while_absent": "Claimed while absent",
    "fps": "Frames/s",
}


class Summary:
    """A sequence that any tracker could not run is left out for all, so that their means compare."""

    def __init__(
        self, outcomes: Iterable[Run | Unscored], trackers: list[str], locks: Iterable[Lock | Unscored] = ()
    ) -> None:
        ordered = sorted(outcomes, key=lambda each: (each.sequence, trackers.index(each.tracker)))
        self.unscored = {each.sequence: each.reason for each in ordered if isinstance(each, Unscored)}
        locks = sorted(locks, key=lambda each: each.sequence)
        self.unscored = {each.sequence: each.reason for each in locks if isinstance(each, Unscored)} | self.unscored
        self.locks = [each for each in locks if isinstance(each, Lock) and each.sequence not in self.unscored]
        self.by_sequence: dict[str, list[Run]] = {}
        self.by_tracker: dict[str, list[Run]] = {}
        for run in ordered:
            if isinstance(run, Run) and run.sequence not in self.unscored:
                self.by_sequence.setdefault(run.sequence, []).append(run)
                self.by_tracker.setdefault(run.tracker, []).append(run)

    def as_json(self) -> str:
        trackers = {
            tracker: {"mean": figures(runs), "sequences": {run.sequence: figures([run]) for run in runs}}
            for tracker, runs in self.by_tracker.items()
        }
        locks = {each.sequence: {"outcome": each.outcome, "delay": each.delay, "fit": each.fit} for each in self.locks}
        locking = {"total": lock_figures(self.locks), "sequences": locks}
        return json.dumps({"trackers": trackers, "locking": locking, "unscored": self.unscored}, indent=1) + "\n"


def figures(runs: Collection[Run]) -> dict[str, float | None]:
    """The value under each of `HEADINGS`, or `None` where there is nothing to measure."""
    scores, seconds = mean_scores([run.scores for run in runs]), sum(run.seconds for run in runs)
    fps = sum(run.timed_frames for run in runs) / seconds if seconds else math.nan
    values = {name: fps if name == "fps" else getattr(scores, name) for name in HEADINGS}
    return {name: None if math.isnan(value) else float(value) for name, value in values.items()}


def cells(runs: Collection[Run]) -> list[str]:
    """`figures` as text."""
    return ["-" if value is None else f"{value:.{0 if name == 'fps' else 3}f}" for name, value in figures(runs).items()]
