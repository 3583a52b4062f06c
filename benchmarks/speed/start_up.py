"""What a command costs before it does any work: the first time, and every time."""

import sys
from functools import partial

import lockon
from benchmarks.clips import named_clip
from benchmarks.processes import LOCKON, Cost, best_of, box_option, cost
from benchmarks.run import Run
from benchmarks.tables import Tables, at_most
from benchmarks.videos import film
from lockon.media.scene import Scene

FIRST_RUN_GOAL = 5


def first_run(run: Run) -> Tables:
    clip = named_clip(run.data, "follow/follow02")
    track, box = (*LOCKON, "track", clip.video, "--out", run.folder() / "rows.csv"), box_option(clip.truth()[0])
    cases = {"A short clip, no box": (), "The same with a box": box, "One frame, no box": ("--end", 1)}
    cost(*track, "--end", 1, warm=False)  # downloads the backbone, and writes Python's bytecode

    def first_and_later(options: tuple) -> tuple[Cost, Cost]:
        call = partial(cost, *track, *options, warm=False, NUMBA_CACHE_DIR=run.folder())
        return call(), *best_of(2, call)

    rows = [("`lockon track`", "First run (s)", "A later run (s)", f"Ratio (goal {FIRST_RUN_GOAL})")]
    for name, options in list(cases.items())[run.size(0, quick=-1) :]:
        rounds = [first_and_later(options) for _ in range(run.size(2, quick=1))]
        first, later = (min(each.seconds for each in runs) for runs in zip(*rounds, strict=True))
        rows.append((name, f"{first:.1f}", f"{later:.2f}", at_most(FIRST_RUN_GOAL, first / later, ".1f")))
    return {"first-run": rows}


def start_up(run: Run) -> Tables:
    lockon.set_threads(1)  # or the CPU time would be mostly that of BLAS's idle threads
    scene = Scene(size=(640, 360), duration=1)
    first_row = *LOCKON, "track", film(scene, run.folder() / "clip.mp4"), "--end", 1
    commands = {
        "`import cv2, numpy, av`": (sys.executable, "-c", "import cv2, numpy, av"),
        "`import lockon`": (sys.executable, "-c", "import lockon"),
        "`lockon --help`": (*LOCKON, "--help"),
        "`lockon track`, one frame and exit": first_row,
        "The same with `--box`": (*first_row, *box_option(scene.shot(0).target)),
    }
    costs = best_of(run.size(3, quick=1), *(partial(cost, *each) for each in commands.values()), by="cpu_seconds")
    rows = [
        (name, f"{each.cpu_seconds:.2f}", f"{each.cpu_seconds / costs[0].cpu_seconds:.1f}")
        for name, each in zip(commands, costs, strict=True)
    ]
    return {"start-up": [("Start-up", "Seconds of CPU", "Ratio"), *rows]}
