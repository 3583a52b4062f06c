"""What a worker does with one video, on this machine or on a cluster."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from lockon.batch.jobs import Job, Outcome, Status
from lockon.clock import DEFAULT_FPS
from lockon.media.outputs import staged, writing
from lockon.media.stalls import watched
from lockon.result import State
from lockon.threads import set_threads

_MAX_WARNINGS = 3  # a badly damaged video gives thousands
_warnings: ContextVar[list[str]] = ContextVar("warnings")


def track_video(job: Job) -> Outcome:
    """Write the video's rows, the thumbnail of its lock, and then its record."""
    # Imported here, since the process that hands out the jobs has no use for them.
    from lockon.media.pages import GREEN, thumbnail
    from lockon.media.rows import open_rows
    from lockon.media.source import open_source
    from lockon.pipeline import tracking_session

    set_threads(1)
    fingerprint = job.fingerprint()
    states: Counter[State] = Counter()
    lock_frame = lock_time = picture = None
    frames = watched(partial(open_source, job.video), job.video, job.patience)
    with _first_warnings() as warnings, frames as clip, open_rows(job.rows) as rows:
        session = tracking_session(box=None, tracker=job.tracker, fps=DEFAULT_FPS)
        for frame in clip:
            result = session.update(frame)
            rows.write(result)
            states[result.state] += 1
            if picture is None and result.box is not None:
                lock_frame, lock_time = result.frame, round(result.time, 3)
                picture = thumbnail(frame, [(result.box, GREEN)])
    _replace_thumbnail(job, picture)
    status, note = Status.LOCKED if picture else Status.NO_LOCK, "; ".join(warnings)
    outcome = Outcome(status, states.total(), lock_frame, lock_time, states[State.TRACKING], states[State.LOST], note)
    job.save(outcome, fingerprint)
    for superseded in job.folder.glob("rows.partial-*.csv"):
        superseded.unlink(missing_ok=True)
    return outcome


def _replace_thumbnail(job: Job, picture: bytes | None) -> None:
    if picture is None:
        job.thumbnail.unlink(missing_ok=True)
        return
    with staged(job.thumbnail) as unfinished, writing(job.thumbnail):
        unfinished.write_bytes(picture)


@contextmanager
def _first_warnings() -> Iterator[list[str]]:
    """Only this video's, since a cluster's worker may have a video on each of several."""
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if _warnings.get(None) is messages and len(messages) < _MAX_WARNINGS:
                messages.append(record.getMessage())

    log, collector = logging.getLogger("lockon"), Collector(logging.WARNING)
    log.addHandler(collector)
    try:
        with _warnings.set(messages):
            yield messages
    finally:
        log.removeHandler(collector)
