"""The output folder. A run's files replace those of the run before all at once, and nothing else is touched."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lockon.evaluation.report import render_report
from lockon.evaluation.runs import rows_path
from lockon.evaluation.summary import Summary
from lockon.media.outputs import partial_path, replace_files, writing
from lockon.media.rows import CSV

REPORT_NAME, SCORES_NAME = "report.html", "scores.json"
_STAGING = "eval"

_log = logging.getLogger(__name__)


@contextmanager
def unfinished_results(out: Path) -> Iterator[Path]:
    """A new folder in `out`. After a failure its rows are kept, until a later run finishes."""
    staging = partial_path(out / _STAGING)
    with writing(out):
        staging.mkdir(parents=True)
    try:
        yield staging
    except BaseException:
        if any(staging.iterdir()):
            _log.warning("the rows so far are in %s", staging)
        else:
            staging.rmdir()
        raise
    for folder in out.glob(f"{_STAGING}.partial-{'[0-9a-f]' * 6}"):
        shutil.rmtree(folder, ignore_errors=True)


def publish(summary: Summary, title: str, staging: Path, out: Path) -> None:
    """Move the scored rows from `staging` to `out`, with the scores and the report."""
    with writing(out):
        scored = {rows_path(staging, run.tracker, run.sequence) for runs in summary.by_tracker.values() for run in runs}
        for path in set(filter(Path.is_file, staging.rglob("*"))) - scored:
            path.unlink()
        if scored:
            for name, text in ((SCORES_NAME, summary.as_json()), (REPORT_NAME, render_report(title, summary))):
                (staging / name).write_text(text, encoding="utf-8", errors="replace")
        earlier = _earlier_files(out)
        replace_files(staging, out, earlier)
    for folder in sorted({out / folder for path in earlier for folder in path.relative_to(out).parents}, reverse=True):
        with suppress(OSError):  # it still holds something
            folder.rmdir()


def _earlier_files(out: Path) -> list[Path]:
    """Those that the earlier scores speak of."""
    try:
        scores = json.loads((out / SCORES_NAME).read_bytes())
        rows = {
            rows_path(out, tracker, sequence)
            for tracker, own in scores["trackers"].items()
            for sequence in (*own["sequences"], *scores["unscored"])
        }
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return []  # no earlier run
    rows = {path for path in rows if path.resolve().is_relative_to(out.resolve()) and _holds_rows(path)}
    return [*rows, *filter(Path.is_file, (out / SCORES_NAME, out / REPORT_NAME))]


def _holds_rows(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline() == CSV.header.encode()
