"""Locking on with no box: whether the lock is on a sequence's target, how soon, and how well its box fits."""

import statistics
from collections.abc import Collection, Iterator
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass

import numpy as np

from lockon.errors import LockonError
from lockon.evaluation.datasets import Sequence
from lockon.evaluation.failures import compared
from lockon.evaluation.metrics import overlaps
from lockon.evaluation.runs import Unscored, frames_of
from lockon.session import Session

LOCK_HEADINGS = {
    "right": "Right",
    "wrong": "Wrong",
    "late": "Late",
    "none": "No lock",
    "delay": "Delay, s",
    "fit": "Fit",
}
_ON_TARGET = 0.3  # overlap
_ROUNDING = 1e-3  # seconds


@dataclass(frozen=True)
class Lock:
    sequence: str
    outcome: str
    """`right`, `wrong`, `late` or `none`."""
    delay: float | None = None
    fit: float | None = None
    reason: str | None = None
    """Why there was none."""
    jpeg: bytes | None = None


def lock_all(sequences: list[Sequence], deadline: float, executor: Executor) -> Iterator[Lock | Unscored]:
    """The lock of each sequence that has one evident subject, as each finishes."""
    pending = {executor.submit(lock_one, each, deadline): each.name for each in sequences if each.followed}
    for future in as_completed(pending):
        try:
            yield future.result()
        except LockonError as error:
            yield Unscored("lock", pending[future], str(error))


def lock_one(sequence: Sequence, deadline: float) -> Lock:
    """The search runs until it locks, since a wrong lock counts however late it comes.

    A lock in an unlabelled frame is judged by where it has led at the next true box.
    """
    session = Session(fps=sequence.fps)
    began = delay = reason = None
    with frames_of(sequence) as clip:
        for frame in clip:
            result = session.update(frame)
            began, reason = result.time if began is None else began, result.reason
            place, locks_now = result.frame - sequence.start, delay is None and result.box is not None
            if locks_now:
                delay = result.time - began
            truth = sequence.truth[place]
            telling = locks_now or not np.isnan(truth[0]) or place == len(sequence.truth) - 1
            if delay is not None and sequence.labelled[place] and telling:
                fit = float(overlaps(np.array(result.box), truth)) if result.box else 0.0
                outcome = "wrong" if fit < _ON_TARGET else "right" if delay <= deadline + _ROUNDING else "late"
                return Lock(sequence.name, outcome, delay, fit, jpeg=compared(frame, truth, result.box))
    return Lock(sequence.name, "none", reason=reason)


def lock_figures(locks: Collection[Lock]) -> dict[str, float | None]:
    """The count of each outcome, and the mean delay and fit of the right locks."""
    figures: dict[str, float | None] = {name: sum(lock.outcome == name for lock in locks) for name in LOCK_HEADINGS}
    right = [lock for lock in locks if lock.outcome == "right"]
    for name in ("delay", "fit"):
        figures[name] = statistics.fmean(getattr(lock, name) for lock in right) if right else None
    return figures


def lock_cells(locks: Collection[Lock]) -> list[str]:
    """`lock_figures` as text."""
    return [
        "-" if value is None else f"{value:.{2 * isinstance(value, float)}f}" for value in lock_figures(locks).values()
    ]
