"""`lockon track` on large video, beside the decoding and the encoding that it cannot avoid."""

import csv
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.processes import FFMPEG, LOCKON, best_of, box_option, cost, decoding
from benchmarks.run import Run
from benchmarks.tables import Tables, at_most
from benchmarks.videos import DOG, DOG_BOX, SIZES, enlarged, walkers_leaving

DECODING_GOAL, ENCODING_GOAL = 1.5, 1.15
ANNOTATED_SECONDS = {"1080p": 30, "4K": 10}


def x264(preset: str) -> tuple[object, ...]:
    """ffmpeg's options for the settings of `lockon.media.video_writer`."""
    return "-c:v", "libx264", "-preset", preset, "-crf", 20, "-bf", 0, "-c:a", "copy"


def states(rows: Path) -> str:
    with rows.open(newline="") as table:
        counts = Counter(row["state"] for row in csv.DictReader(table))
    return ", ".join(f"{count} {state}" for state, count in counts.items())


def long_video(run: Run) -> Tables:
    seconds, out = run.size(60, quick=2), run.folder() / "rows.csv"
    videos = {"Generated": walkers_leaving(seconds), f"`{DOG}`": enlarged(run.data / DOG, "1080p", seconds)}
    ratio = f"Ratio (goal {DECODING_GOAL})"
    rows = [("A minute of 1080p, no box", "Frames", "Decoding to RGB (s)", "`lockon track` (s)", ratio, "Peak MB")]
    for name, video in videos.items():
        calls = partial(cost, *decoding(video)), partial(cost, *LOCKON, "track", video, "--out", out)
        floor, ours = best_of(run.size(3, quick=1), *calls)
        times = f"{floor.seconds:.1f}", f"{ours.seconds:.1f}", at_most(DECODING_GOAL, ours.seconds / floor.seconds)
        rows.append((name, states(out), *times, f"{ours.megabytes:.0f}"))
    return {"long-video": rows}


def annotated_video(run: Run) -> Tables:
    folder = run.folder()
    rows = [("`lockon track --video`", "Frames", "ffmpeg (s)", "lockon (s)", f"Ratio (goal {ENCODING_GOAL})")]
    for size, seconds in ANNOTATED_SECONDS.items():
        video, drawn = enlarged(run.data / DOG, size, run.size(seconds, quick=1)), folder / "drawn.mp4"
        cases = {"with a box": box_option(np.multiply(DOG_BOX, SIZES[size][1] / 1080)), "with no box": ()}
        track = *LOCKON, "track", video, "--video", drawn
        floor, *ours = best_of(
            run.size(2, quick=1),
            partial(cost, *FFMPEG, "-i", video, *x264("veryfast"), drawn),
            *(partial(cost, *track, *box, "--out", folder / f"{name}.csv") for name, box in cases.items()),
        )
        for name, each in zip(cases, ours, strict=True):
            times = f"{floor.seconds:.1f}", f"{each.seconds:.1f}", at_most(ENCODING_GOAL, each.seconds / floor.seconds)
            rows.append((f"{size}, {name}", states(folder / f"{name}.csv"), *times))
    return {"annotated-video": rows}
