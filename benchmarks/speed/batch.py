"""The speed of `lockon batch` on two cores against one, start-up included."""

import os
import shutil
from pathlib import Path

from benchmarks.processes import LOCKON, cost
from benchmarks.run import Run
from benchmarks.tables import Tables, at_least
from benchmarks.videos import film
from lockon.media.scene import Scene

VIDEOS, SECONDS = 12, 8
GOAL = 1.7


def batch(run: Run) -> Tables:
    cores, archive = sorted(os.sched_getaffinity(0))[:2], run.folder()
    if len(cores) < 2:
        raise RuntimeError("this needs two cores")
    count, seconds = run.size((VIDEOS, SECONDS), quick=(2, 1))
    first = film(Scene(duration=seconds), archive / "0.mp4")
    for number in range(1, count):
        shutil.copy(first, archive / f"{number}.mp4")
    _pinned(first, run.folder(), cores)  # fills Numba's cache
    (one, rows), (two, same_rows) = (_pinned(archive, run.folder(), allowed) for allowed in (cores[:1], cores))
    if len(rows) != count or rows != same_rows:
        raise RuntimeError("rows are missing, or depend on the number of cores")
    heading = "`lockon batch`", "On one core (s)", "On two (s)", f"Times as fast (goal {GOAL})"
    row = f"{count} videos of {seconds} s", f"{one:.1f}", f"{two:.1f}", at_least(GOAL, one / two, ".2f")
    return {"batch": [heading, row]}


def _pinned(source: Path, out: Path, cores: list[int]) -> tuple[float, dict[str, bytes]]:
    """The seconds, and each video's rows."""
    spent = cost("taskset", "-c", ",".join(map(str, cores)), *LOCKON, "batch", source, "--out", out, warm=False)
    return spent.seconds, {path.parent.name: path.read_bytes() for path in out.glob("videos/*/rows.csv")}
