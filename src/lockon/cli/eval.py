"""`lockon eval`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.report import say
from lockon.errors import LockonError
from lockon.extras import require_extra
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
) -> None:
    """Score trackers on a data set, and write a report."""
    require_extra("plots", "matplotlib", "jinja2")
    from lockon.evaluation.datasets import find_sequences
    from lockon.evaluation.report import render_report
    from lockon.evaluation.runs import Run, run_all
    from lockon.evaluation.summary import Summary
    from lockon.executors import local_executor
    from lockon.media.outputs import check_outputs, staged, writing

    trackers = list(dict.fromkeys(name.strip() for name in tracker.split(",")))
    for name in trackers:
        create_tracker(name)  # a wrong name fails before any work
    report, scores = out / "report.html", out / "scores.json"
    check_outputs([report, scores, *(out / name for name in trackers)], [dataset])
    sequences, outcomes = find_sequences(dataset), []
    with local_executor(jobs) as executor:
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
        for count, run in enumerate(run_all(sequences, trackers, out, executor), 1):
            outcomes.append(run)
            verdict = f"AUC {run.scores.auc:.3f}" if isinstance(run, Run) else run.reason
            say(f"{count}/{len(sequences) * len(trackers)} {run.tracker} on {run.sequence}: {verdict}")
    summary = Summary(outcomes, trackers)
    if summary.by_sequence:
        for path, text in ((scores, summary.as_json()), (report, render_report(dataset.resolve().name, summary))):
            with staged(path) as partial, writing(path):
                partial.write_text(text, encoding="utf-8", errors="replace")
        _print_means(summary)
        say(f"the report is {report}")
    if summary.unscored:
        raise LockonError(f"{len(summary.unscored)} of {len(sequences)} sequences could not be scored")


def _print_means(summary: "Summary") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from lockon.evaluation.summary import HEADINGS, cells

    columns = (Column(heading, justify="right") for heading in HEADINGS.values())
    table = Table(Column("Tracker", no_wrap=True), *columns, box=None)
    for tracker, runs in summary.by_tracker.items():
        table.add_row(tracker, *cells(runs))
    Console().print(table)
