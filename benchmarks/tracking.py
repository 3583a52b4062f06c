"""Accuracy and speed of trackers that are given the first true box.

    python benchmarks/tracking.py DATA/sequences --tracker covariance,meanshift --csrt

Time is the CPU time of `Session.update` on one thread: camera motion is in it, and decoding is not.
`--csrt` needs opencv-contrib. It runs OpenCV's CSRT on the same frames, in turn with ours.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from clips import HALVES, Clip, list_clips, load_scorer

import lockon
from lockon.frame import Frame
from lockon.media.rows import open_rows
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES

WARM_UP = 3  # frames of each clip left out of the times, since the first calls load compiled code


class Csrt:
    """OpenCV's CSRT, run for its time alone."""

    def __init__(self, frame: Frame, box: np.ndarray) -> None:
        self._tracker = cv2.TrackerCSRT.create()
        self._tracker.init(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR), tuple(round(value) for value in box))

    def seconds(self, frame: Frame) -> float:
        bgr = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR)
        began = time.thread_time()
        self._tracker.update(bgr)
        return time.thread_time() - began


def run_clip(clip: Clip, *, tracker: str, out: Path, frames: int | None, csrt_frames: float) -> tuple[list, list]:
    """Write the clip's rows into `out`. Returns the seconds for each update: ours, and CSRT's on the first frames."""
    lockon.set_threads(1)
    box = clip.truth()[0]
    session = lockon.Session(tracker=tracker)
    session.select(box)
    ours, theirs = [], []
    with open_rows(out / f"{clip.name}.csv") as rows:
        for index, frame in enumerate(clip.frames(frames)):
            began = time.thread_time()
            result = session.update(frame)
            ours.append(time.thread_time() - began)
            rows.write(result)
            if index == 0 and csrt_frames:
                csrt = Csrt(frame, box)
                theirs.append(0.0)
            elif index < csrt_frames:
                theirs.append(csrt.seconds(frame))
    return ours[WARM_UP:], theirs[WARM_UP:]


def speed(times: list[tuple[list, list]]) -> str:
    text = f"{1e3 * np.mean([t for ours, _ in times for t in ours]):.2f} ms per update"
    pairs = [pair for ours, theirs in times for pair in zip(ours, theirs, strict=False)]
    if pairs:
        ours, theirs = 1e3 * np.mean(pairs, axis=0)
        text += f"; on {len(pairs)} frames {ours:.2f} ms, CSRT {theirs:.2f} ms: {theirs / ours:.1f} times as fast"
        text += f"; slowest update {1e3 * max(t for each, _ in times for t in each) / theirs:.2f} times CSRT's mean"
    return text


def figures(row: dict) -> str:
    return "  ".join(f"{key} {value:.3f}" for key, value in row.items() if not np.isnan(value))


def benchmark(tracker: str, clips: list[Clip], out: Path, options: argparse.Namespace) -> None:
    out.mkdir(parents=True, exist_ok=True)
    run = partial(run_clip, tracker=tracker, out=out, frames=options.frames, csrt_frames=options.csrt)
    if options.jobs > 1:
        with ProcessPoolExecutor(options.jobs) as pool:
            times = list(pool.map(run, clips))
    else:
        times = [run(clip) for clip in clips]
    scorer = load_scorer(options.set)
    table = {}
    print(tracker)
    for clip, clip_times in zip(clips, times, strict=True):
        table[clip] = scorer.track_scores(scorer.read_boxes(out / f"{clip.name}.csv"), clip.truth()[: options.frames])
        if options.per_clip:
            print(f"  {clip.name:18} {clip.half:5}  {figures(table[clip])}  {speed([clip_times])}")
    for half in (options.half,) if options.half else ("all", *HALVES):
        part = {clip: row for clip, row in table.items() if half in ("all", clip.half)}
        if part:
            print(f"  {half:5} {len(part):3} clips  {figures(scorer.means(part))}")
    print(f"  {speed(times)}", flush=True)


def main() -> None:
    names = partial(str.split, sep=",")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--tracker", type=names, default=[DEFAULT_TRACKER], metavar="A,B")
    parser.add_argument("--clips", type=names, metavar="A,B", help="only these clips")
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--frames", type=int, metavar="N", help="only the first N frames of each clip")
    parser.add_argument(
        "--csrt", type=int, nargs="?", const=np.inf, default=0, metavar="N", help="time CSRT too, on the first N frames"
    )
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="clips run at once")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the rows, as DIR/TRACKER/CLIP.csv")
    parser.add_argument("--per-clip", action="store_true", help="print each clip's figures")
    options = parser.parse_args()
    if not set(options.tracker) <= set(TRACKER_NAMES):
        parser.error(f"--tracker takes names from {', '.join(TRACKER_NAMES)}")
    if options.csrt and not hasattr(cv2, "TrackerCSRT"):
        parser.error("--csrt needs opencv-contrib-python-headless, in an environment of its own")
    clips = [clip for clip in list_clips(options.set, options.clips, options.half) if clip.has_truth]
    if not clips:
        parser.error("none of the chosen clips has a truth.csv")
    with tempfile.TemporaryDirectory() as scratch:
        for tracker in options.tracker:
            benchmark(tracker, clips, (options.out or Path(scratch)) / tracker, options)


if __name__ == "__main__":
    main()
