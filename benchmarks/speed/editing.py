"""Reframing, seeking and going backwards in long 1080p video, each beside its yardstick, on the clock."""

import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from websockets.sync.client import ClientConnection, connect

from benchmarks.processes import FFMPEG, LOCKON, best_of, box_option, cost, served
from benchmarks.run import Run
from benchmarks.speed.large_video import x264
from benchmarks.tables import Tables, at_most
from benchmarks.videos import DOG, DOG_BOX, FPS, enlarged, repeated
from lockon.media.footage import Footage

REFRAMED = {
    "followed/uav_person14_600/video.mp4": ("medium",),
    "unlabelled/juggler.mp4": ("medium",),
    DOG: ("medium", "veryfast"),
}
REFRAMING_GOAL = 1.5


def reframing_speed(run: Run) -> Tables:
    folder = run.folder()
    boxes, out = folder / "rows.csv", folder / "reframed.mp4"
    rows = [("A minute of", "Preset", f"With rows (goal {REFRAMING_GOAL})", "With no box", "Peak MB")]
    for clip, presets in run.size(REFRAMED, quick={DOG: ("veryfast",)}).items():
        video = enlarged(run.data / clip, "1080p", run.size(60, quick=6))
        cost(*LOCKON, "track", video, "--both-ways", "--out", boxes)
        for preset in presets:
            floor = cost(*FFMPEG, "-i", video, "-vf", "crop=608:1080", *x264(preset), out)
            reframe = partial(cost, *LOCKON, "reframe", video, "--out", out, "--preset", preset)
            ours = reframe("--rows", boxes), reframe()
            ratios = (at_most(REFRAMING_GOAL, each.seconds / floor.seconds) for each in ours)
            rows.append((f"`{clip}`", f"`{preset}`", *ratios, f"{max(each.megabytes for each in ours):.0f}"))
    return {"reframing-speed": rows}


def seeking(run: Run) -> Tables:
    minute = run.size(60, quick=2)
    video = repeated(enlarged(run.data / DOG, "1080p", minute), 10, run.folder() / "ten.mp4")
    rows = *_starts(run, video, 9 * minute * FPS), *_seeks(run, video), *_memory(run, video)
    return {"seeking": [("In ten minutes of the dog", "Measured"), *rows]}


def _track(video: Path, start: int, count: int) -> tuple[object, ...]:
    span = "--start", start, "--end", start + count
    return *LOCKON, "track", video, *box_option(DOG_BOX), *span, "--out", video.with_suffix(".csv")


def _starts(run: Run, video: Path, late: int) -> Iterator[tuple[str, str]]:
    starts = 0, *range(late, late + run.size(250, quick=1), 50)
    first, *others = best_of(run.size(3, quick=1), *(partial(cost, *_track(video, start, 30)) for start in starts))
    ratios = [each.seconds / first.seconds for each in others]
    title = "Tracking 30 frames from five places at minute 9, over the same from the start"
    yield title, f"{min(ratios):.2f} to {max(ratios):.2f}"


def _seeks(run: Run, video: Path) -> Iterator[tuple[str, str]]:
    with Footage(video) as footage:
        times, keys = footage.times, sorted({footage.reader.entry(frame) for frame in range(len(footage))})
    frames, marks = (
        np.random.default_rng(0).integers(len(times), size=run.size(25, quick=2)).tolist(),
        run.folder() / "marks.csv",
    )
    theirs = [
        cost(*FFMPEG, "-ss", times[frame], "-i", video, "-an", "-frames:v", 1, "-f", "null", "-").seconds
        for frame in frames
    ]
    idle = f"A seek in the editor, over `ffmpeg -ss` to that frame: the median of {len(frames)}, and the worst"
    for title, mark in (idle, ""), ("The same while it tracks", f"0,1,{box_option(DOG_BOX)[1]}\n"):
        marks.write_text(f"frame,id,x,y,w,h\n{mark}")
        with served(video, "--marks", marks) as (_, link), connect(link, proxy=None, max_size=None) as socket:
            _seek(socket, 0)
            ratios = np.array([_seek(socket, frame) for frame in frames]) / theirs
            yield title, f"{np.median(ratios):.2f}, {ratios.max():.2f}"
            if not mark:
                slow = keys[int(np.diff(keys).argmax()) + 1] - 1
                alone, _, overtaking = _seek(socket, slow), _seek(socket, keys[-1]), _seek(socket, slow - 40, keys[-9])
    yield (
        "The slowest seek, and a key frame sought just after such a seek has begun (ms)",
        f"{1e3 * alone:.0f}, {1e3 * overtaking:.0f}",
    )


def _memory(run: Run, video: Path) -> Iterator[tuple[str, str]]:
    counts = run.size((600, 3600), quick=(10, 20))
    peaks = [cost(*_track(video, count, 1), "--both-ways").megabytes for count in counts]
    yield "Peak MB when tracking {} frames backwards, and {}".format(*counts), "{:.0f}, {:.0f}".format(*peaks)


def _seek(socket: ClientConnection, *frames: int) -> float:
    """Seconds from asking for the last of `frames` until its picture has come."""
    for frame in frames:
        time.sleep(0.03)
        began = time.perf_counter()
        socket.send(json.dumps({"do": "seek", "frame": frame}))
    while True:
        if isinstance(packet := socket.recv(60), bytes):
            socket.send('{"do": "next"}')
            if json.loads(packet[4 : 4 + int.from_bytes(packet[:4])])["frame"] == frames[-1]:
                return time.perf_counter() - began
