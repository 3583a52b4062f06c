"""`lockon eval`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.report import say
from lockon.errors import LockonError, require_extra
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES, create_tracker

if TYPE_CHECKING:
    from lockon.evaluation.summary import Summary


def evaluate(
    dataset: Annotated[
        Path,
        typer.Argument(metavar="DATASET", help="A folder of OTB, VOT, GOT-10k, LaSOT or MOTChallenge sequences."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For report.html, scores.json and each run's rows.")],
    tracker: Annotated[str, typer.Option(metavar="A,B", help=f"Any of {', '.join(TRACKER_NAMES)}.")] = DEFAULT_TRACKER,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Runs at once; by default, one for each core.")] = None,
    lock_within: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="The time allowed for a lock with no box; 0 leaves that out."),
    ] = 3.0,
) -> None:
    """Score trackers, and locking on, on a data set, and write a report."""
    require_extra("plots", "matplotlib", "jinja2")
    from lockon.appearance.network import shared_network
    from lockon.evaluation.datasets import find_sequences
    from lockon.evaluation.locks import Lock, lock_all
    from lockon.evaluation.results import REPORT_NAME, SCORES_NAME, publish, unfinished_results
    from lockon.evaluation.runs import Run, run_all
    from lockon.evaluation.summary import Summary
    from lockon.executors import local_executor
    from lockon.media.outputs import check_outputs, check_writable

    trackers = list(dict.fromkeys(name.strip() for name in tracker.split(",")))
    for name in trackers:
        create_tracker(name)  # a wrong name fails before any work
    report, scores = out / REPORT_NAME, out / SCORES_NAME
    check_outputs([report, scores, *(out / name for name in trackers)], [dataset])
    sequences, outcomes, locks = find_sequences(dataset), [], []
    check_writable(report, scores)
    with local_executor(jobs) as executor, unfinished_results(out) as staging:
        for count, run in enumerate(run_all(sequences, trackers, staging, executor), 1):
            outcomes.append(run)
            verdict = f"AUC {run.scores.auc:.3f}" if isinstance(run, Run) else run.reason
            say(f"{count}/{len(sequences) * len(trackers)} {run.tracker} on {run.sequence}: {verdict}")
        if lock_within and any(sequence.followed for sequence in sequences):
            shared_network()  # here first, so that there is one download, or one warning
            for lock in lock_all(sequences, lock_within, executor):
                locks.append(lock)
                say(f"lock on {lock.sequence}: {lock.outcome if isinstance(lock, Lock) else lock.reason}")
        summary = Summary(outcomes, trackers, locks)
        publish(summary, dataset.resolve().name, staging, out)
    if summary.by_sequence:
        _print_means(summary)
        say(f"the report is {report}")
    if summary.unscored:
        raise LockonError(f"{len(summary.unscored)} of {len(sequences)} sequences could not be scored")


def _print_means(summary: Summary) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from lockon.evaluation.locks import LOCK_HEADINGS, lock_cells
    from lockon.evaluation.summary import HEADINGS, cells

    columns = (Column(heading, justify="right") for heading in HEADINGS.values())
    table = Table(Column("Tracker", no_wrap=True), *columns, box=None)
    for tracker, runs in summary.by_tracker.items():
        table.add_row(tracker, *cells(runs))
    Console().print(table)
    if summary.locks:
        table = Table("Locking", *(Column(heading, justify="right") for heading in LOCK_HEADINGS.values()), box=None)
        table.add_row("no box", *lock_cells(summary.locks))
        Console().print("", table)
