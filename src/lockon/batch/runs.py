"""Planning a batch, and handing its jobs to an executor."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, as_completed
from pathlib import Path

from lockon.batch.discovery import find_videos
from lockon.batch.jobs import VIDEOS_FOLDER, Job, Outcome, Status
from lockon.batch.summary import INDEX_NAME, TABLE_NAME
from lockon.batch.worker import track_video
from lockon.errors import LockonError, UsageError
from lockon.executors import WORKER_DIED, died_on_cluster
from lockon.media.outputs import check_outputs


def plan_jobs(sources: Sequence[str], out: Path, tracker: str, patience: float) -> list[Job]:
    """A job for each video. Refuses a plan that would write over any of them."""
    jobs = [Job.for_video(video, out, tracker, patience) for video in find_videos(sources, out)]
    inputs = {job.video for job in jobs}
    readable = [path for path in inputs if os.access(path, os.R_OK)]
    check_outputs([out / TABLE_NAME, out / INDEX_NAME, out / VIDEOS_FOLDER], readable)
    for job in jobs:
        for output in (job.rows, job.thumbnail, job.record):
            if output.resolve() in inputs:
                raise UsageError(f"the output {output} would overwrite the input {output.resolve()}")
    return jobs


def run_jobs(jobs: Sequence[Job], executor: Executor) -> Iterator[tuple[Job, Outcome]]:
    """Each job as it ends, well or badly. The largest start first, so that none runs on alone at the end."""
    futures = {executor.submit(track_video, job): job for job in sorted(jobs, key=_size, reverse=True)}
    blamed = []
    for future in as_completed(futures):
        if died_on_cluster(future):
            blamed.append(futures[future])
        else:
            yield futures[future], _outcome(future)
    for job in blamed:  # Dask blames all that a dead worker was given, even what it had not begun
        yield job, _outcome(executor.submit(track_video, job))


def _size(job: Job) -> int:
    try:
        return job.video.stat().st_size
    except OSError:
        return 0


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except LockonError as error:
        reason = str(error)
    except BrokenExecutor:
        reason = WORKER_DIED
    except CancelledError:
        reason = "the cluster dropped it; the scheduler may have stopped"
    except Exception as error:  # whatever one video sets off, the others go on
        reason = WORKER_DIED if died_on_cluster(future) else f"{type(error).__name__}: {error}"
    return Outcome(Status.FAILED, note=reason)
