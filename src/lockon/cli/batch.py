"""`lockon batch`"""

from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.options import TrackerName
from lockon.cli.report import say
from lockon.errors import LockonError, UsageError
from lockon.media.stalls import PATIENCE
from lockon.trackers import DEFAULT_TRACKER, create_tracker

if TYPE_CHECKING:
    from lockon.batch.jobs import Outcome


def batch(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Videos, and folders to search for them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For index.html, summary.csv and each video's rows.")],
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Videos at once; by default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, which must see the same files.")
    ] = None,
    tracker: TrackerName = DEFAULT_TRACKER,
    patience: Annotated[
        float, typer.Option(metavar="SECONDS", min=1, help="Fail a video that gives no data for this long.")
    ] = PATIENCE,
) -> None:
    """Lock on and track in many videos. A rerun skips those that are finished."""
    from lockon.batch.jobs import Outcome, Status
    from lockon.batch.runs import plan_jobs, run_jobs
    from lockon.batch.summary import INDEX_NAME, status_counts, write_summary
    from lockon.executors import cluster_executor, local_executor
    from lockon.media.outputs import writing

    if jobs is not None and scheduler is not None:
        raise UsageError("give --jobs or --scheduler, not both")
    if tracker != DEFAULT_TRACKER:
        create_tracker(tracker)  # a wrong name fails before any work
    planned = plan_jobs(sources, out, tracker, patience)
    outcomes = {job: job.earlier_outcome() or Outcome(Status.UNFINISHED) for job in planned}
    waiting = [job for job, outcome in outcomes.items() if not outcome.finished]
    with local_executor(jobs) if scheduler is None else cluster_executor(scheduler) as executor:
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=out).close()
        if skipped := len(outcomes) - len(waiting):
            say(f"skipping {skipped} of {len(outcomes)}, finished earlier")
        if waiting and scheduler is None:
            _fetch_backbone()
        try:
            for count, (job, outcome) in enumerate(run_jobs(waiting, executor), 1):
                outcomes[job] = outcome
                say(_printable(f"{count}/{len(waiting)} {job.name}: {_verdict(outcome)}"))
        finally:
            write_summary(out, outcomes)
            say(f"{status_counts(outcomes)}; the index is {out / INDEX_NAME}")
            if any(outcome.status is Status.UNFINISHED for outcome in outcomes.values()):
                say("the run is partial; repeat the command to finish it")
    if failed := sum(outcome.status is Status.FAILED for outcome in outcomes.values()):
        raise LockonError(f"{failed} of {len(outcomes)} videos failed")


def _fetch_backbone() -> None:
    """Before the workers start, so that there is one progress bar or one warning, and no video fails for it."""
    from lockon.appearance.network import shared_network

    shared_network()


def _verdict(outcome: Outcome) -> str:
    verdict = outcome.status if outcome.lock_time is None else f"locked at {outcome.lock_time:.1f} s"
    return f"{verdict} ({outcome.note})" if outcome.note else verdict


def _printable(text: str) -> str:
    """A file's name can hold line breaks and a terminal's control codes."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
