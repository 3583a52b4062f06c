"""What the commands say on standard error: progress, warnings and the summary."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lockon.progress import Progress, counted, silent

if TYPE_CHECKING:
    from lockon.result import Result


_SUGGESTIONS = 3
_CLEARLY_BETTER = 0.1  # in probability; an early frame is the better start, since a run begins there


def say(message: str) -> None:
    print(message, file=sys.stderr)


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        say(f"lockon: {kind}{record.getMessage()}")


def show_log() -> None:
    """Say the library's warnings, and its notice that it is compiling."""
    logging.getLogger("lockon").handlers = [_LogHandler()]
    logging.getLogger("lockon.jit").setLevel(logging.INFO)


@contextmanager
def progress_bar(*, wanted: bool = True) -> Iterator[Progress]:
    """Draws a bar if standard error is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = "{task.description}", bars.BarColumn(), bars.MofNCompleteColumn(), "frames", bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, bars.TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                for task in tasks.values():
                    bar.update(task, visible=False)
                tasks[stage] = bar.add_task(stage, total=total or None)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield show


@contextmanager
def progress[Item](
    frames: Iterable[Item], total: Callable[[], int | None], *, wanted: bool = True
) -> Iterator[Iterable[Item]]:
    """`frames`, counted by a bar. `total` is asked only if that is drawn, since it may have to read a whole file."""
    with progress_bar(wanted=wanted) as show:
        yield frames if show is silent else counted(frames, show, "", total() or 0)


class Tally:
    """Counts results for the summary."""

    def __init__(self) -> None:
        from lockon.cli.doubts import Doubts  # it needs NumPy, which `--help` does not

        self._began = time.perf_counter()
        self.frames = 0
        self._states: Counter[str] = Counter()
        self._lock: Result | None = None
        self._nearest: Result | None = None  # to a lock
        self._targets: set[int] = set()
        self._ids: set[int] = set()
        self._doubts = Doubts()

    def add(self, *results: Result) -> None:
        """One frame's results."""
        self.frames += 1
        for result in results:
            self._states[result.state] += 1
            self._targets.update(candidate.id for candidate in result.candidates)
            self._ids.update([] if result.id is None else [result.id])
            if self._lock is not None:
                self._doubts.add(result)
            elif result.box is not None:
                self._lock = result
            if self._nearest is None or _promise(result) > _promise(self._nearest) + _CLEARLY_BETTER:
                self._nearest = result

    def tracking_summary(self, *, repeatable: bool = False, both_ways: bool = False) -> str:
        """With no lock it says why, and if the source can be run again, how to start from each of the best guesses."""
        if self._lock is None:
            if self._states["lost"] or self._nearest is None:
                return f"{self._pace()}: {'the target was not found' if self._nearest else 'nothing was locked'}"
            lines = [f"{self._pace()}: nothing was locked, because {self._nearest.reason}"]
            if repeatable and (best := self._nearest.candidates[:_SUGGESTIONS]):
                lines.append("To track one of the best candidates, add:")
                boxes = (",".join(f"{value:.1f}" for value in candidate.box) for candidate in best)
                lines += [f"  --start {self._nearest.frame} --box {box}" for box in boxes]
            return "\n".join(lines)
        counts = f"tracking in {self._states['tracking']}, lost in {self._states['lost']}"
        start = f"{'first seen' if both_ways else 'locked'} at frame {self._lock.frame} ({self._lock.time:.1f} s)"
        outcome = f"{_counted(len(self._ids), 'target')}, {counts} rows" if self._ids else f"{start}, {counts}"
        return "\n".join([f"{self._pace()}: {outcome}", *self._doubts.lines()])

    def localizing_summary(self) -> str:
        return f"{self._pace()}: {_counted(len(self._targets), 'target')}"

    def _pace(self) -> str:
        frames, seconds = self.frames, time.perf_counter() - self._began
        return f"{_counted(frames, 'frame')} in {seconds:.1f} s ({frames / seconds:.0f} fps)"


def _promise(result: Result) -> float:
    return sum(candidate.probability + _CLEARLY_BETTER for candidate in result.candidates[:_SUGGESTIONS])


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
