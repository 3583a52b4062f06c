"""Whole processes, as from a shell."""

import csv
import os
import resource
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
from speed_table.inputs import PAIR, film, joined

from lockon.media.scene import Scene

SCENE = Scene(size=(640, 360), duration=4)
REPEATS = 3
ALLOWED_GROWTH = 1.1  # of peak memory, for ten times the frames

# The child reports its own peak: the kernel's `ru_maxrss` would include this process's memory at the fork.
REPORT_PEAK = """
import atexit, pathlib
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]))
"""
LOCKON = "from lockon.cli import main; main()"
DECODE = "import av, sys\nfor one in av.open(sys.argv[1]).decode(video=0): one.to_ndarray(format='rgb24')"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def start_up(scratch: Path) -> Iterator[Sequence[str]]:
    yield "Start-up", "Seconds", "Ratio"
    first_row = LOCKON, "track", film(SCENE, scratch / "clip.mp4"), "--end", "1"
    calls = {
        "`import cv2, numpy, av`": ("import cv2, numpy, av",),
        "`import lockon`": ("import lockon",),
        "`lockon --help`": (LOCKON, "--help"),
        "`lockon track`, one frame and exit": first_row,
        "The same with `--box`": (*first_row, "--box", joined(SCENE.shot(0).target)),
    }
    rounds = [[_run(scratch, *call).seconds for call in calls.values()] for _ in range(REPEATS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    yield from ((name, f"{each:.2f}", f"{each / best[0]:.1f}") for name, each in zip(calls, best, strict=True))


def whole_commands(scratch: Path) -> Iterator[Sequence[str]]:
    yield f"Whole process, {len(SCENE)} frames of 640x360", "Seconds", "Peak MB"
    clip, first = film(SCENE, scratch / "set/walk/video.mp4"), SCENE.shot(0)
    clip.with_name("truth.csv").write_text("".join(f"{one.frame.index},{joined(one.target)}\n" for one in SCENE))
    cv2.imwrite(str(scratch / "still.png"), cv2.cvtColor(first.frame.rgb, cv2.COLOR_RGB2BGR))
    box = "--box", joined(first.target)
    calls = {
        "PyAV decoding to RGB (the floor)": (DECODE, clip),
        "`track`": (LOCKON, "track", clip),
        "`track --box`": (LOCKON, "track", clip, *box),
        "`track --box --video`": (LOCKON, "track", clip, *box, "--video", "drawn.mp4", "--threads", "1"),
        "`localize`": (LOCKON, "localize", clip, "--out", "out"),
        "`template learn`, one image": (LOCKON, "template", "learn", "still.png", *box, "--out", "walker.npz"),
        "`template detect`, one image": (LOCKON, "template", "detect", "walker.npz", "still.png"),
        "`eval`": (LOCKON, "eval", "set", "--out", "out", "--jobs", "1"),
        "`batch`": (LOCKON, "batch", clip, "--out", "out", "--jobs", "1"),
    }
    for name, call in calls.items():
        shutil.rmtree(scratch / "out", ignore_errors=True)  # or a batch would skip its work
        cost = _run(scratch, *call)
        yield name, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"


def length(scratch: Path) -> Iterator[Sequence[str]]:
    yield "`track --video` at 480x270", "Frames", "Seconds", "Peak MB"
    for mode in ("tracking", "searching"):
        peaks = []
        for seconds in (6, 60):
            scene = Scene(size=(480, 270), fps=10, duration=seconds, walkers=PAIR if mode == "searching" else None)
            box = ("--box", joined(scene.shot(0).target)) if mode == "tracking" else ()
            clip = film(scene, scratch / f"{mode}{seconds}.mp4")
            cost = _run(scratch, LOCKON, "track", clip, *box, "--out", "rows.csv", "--video", "drawn.mp4")
            with (scratch / "rows.csv").open() as rows:
                states = Counter(row["state"] for row in csv.DictReader(rows))
            peaks.append(cost.megabytes)
            counts = ", ".join(f"{count} {state}" for state, count in states.items())
            yield "With a box" if box else "With no box", counts, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"
        if peaks[1] > ALLOWED_GROWTH * peaks[0]:
            sys.exit(f"memory grew {peaks[1] / peaks[0]:.2f} times")


def _run(folder: Path, program: str, *arguments: str | Path, again: bool = True) -> Cost:
    """With warm caches: Python may keep its bytecode, and a run that had to compile is repeated."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command, before = [sys.executable, "-c", REPORT_PEAK + program, *arguments], _children_seconds()
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    if again and "lockon: compiling" in done.stderr:
        return _run(folder, program, *arguments, again=False)
    return Cost(_children_seconds() - before, int(done.stdout.split()[-1]) / 1024)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
