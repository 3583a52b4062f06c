"""One pass of a tracker over a sequence: it is given the first box, and never sees the truth again."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor, as_completed
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lockon.errors import LockonError, SourceError
from lockon.evaluation.datasets import Sequence
from lockon.evaluation.failures import Failure, FailureWatch
from lockon.evaluation.metrics import Scores, score
from lockon.frame import Frame
from lockon.media.rows import open_rows
from lockon.media.source import open_source
from lockon.media.stalls import watched
from lockon.session import Session

WARM_UP = 3  # frames of each sequence left out of the times, since the first calls load compiled code


@dataclass(frozen=True)
class Run:
    tracker: str
    sequence: str
    frames: int
    scores: Scores
    timed_frames: int
    seconds: float
    """CPU time of `Session.update` over `timed_frames`: all but decoding is in it."""
    failure: Failure | None


@dataclass(frozen=True)
class Unscored:
    """A run that could not be made."""

    tracker: str
    sequence: str
    reason: str


def run_all(sequences: list[Sequence], trackers: list[str], out: Path, executor: Executor) -> Iterator[Run | Unscored]:
    """Every tracker on every sequence, as each finishes. Rows go to the folder `out`."""
    longest_first = sorted(sequences, key=lambda sequence: -len(sequence.truth))  # so that workers finish together
    pending = {
        executor.submit(run_one, sequence, tracker, rows_path(out, tracker, sequence.name)): (tracker, sequence.name)
        for sequence in longest_first
        for tracker in trackers
    }
    for future in as_completed(pending):
        try:
            yield future.result()
        except LockonError as error:
            yield Unscored(*pending[future], str(error))


def rows_path(out: Path, tracker: str, sequence: str) -> Path:
    return out / tracker / f"{sequence}.csv"


def frames_of(sequence: Sequence) -> AbstractContextManager[Iterator[Frame]]:
    start, end = sequence.start, sequence.start + len(sequence.truth)
    return watched(partial(open_source, sequence.source, start=start, end=end, fps=sequence.fps), sequence.source)


def run_one(sequence: Sequence, tracker: str, rows_file: Path) -> Run:
    truth, start = sequence.truth, sequence.start
    session = Session(tracker=tracker, fps=sequence.fps)
    session.select(truth[0])
    boxes, seconds, watch = np.full_like(truth, np.nan), [], FailureWatch(truth, sequence.labelled, start)
    with frames_of(sequence) as clip, open_rows(rows_file) as rows:
        for frame in clip:
            began = time.thread_time()
            result = session.update(frame)
            seconds.append(time.thread_time() - began)
            boxes[result.frame - start] = result.box or np.nan
            rows.write(result)
            watch.add(frame, result)
        if len(seconds) < len(truth):
            raise SourceError(f"{sequence.source} has only {len(seconds)} readable frames for {len(truth)} of truth")
    timed = seconds[WARM_UP:]
    scores = score(boxes, truth, sequence.labelled)
    return Run(tracker, sequence.name, len(truth), scores, len(timed), sum(timed), watch.longest)
