"""Accuracy and speed of trackers that are given the first true box.

    python benchmarks/tracking.py DATA/sequences --tracker covariance,meanshift --csrt

Time is the CPU time of `Session.update` on one thread: camera motion is in it, and decoding is not.
`--csrt` needs opencv-contrib. It runs OpenCV's CSRT on the same frames, in turn with ours.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from harness import figures, names, parser_for, speed
from opencv_trackers import NEEDS_CONTRIB, follower, has_peers
from script_clips import HALVES, Clip, list_clips, load_scorer

import lockon
from lockon.evaluation.runs import WARM_UP
from lockon.media.rows import open_rows
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES


def run_clip(clip: Clip, *, tracker: str, out: Path, frames: int | None, csrt_frames: float) -> tuple[list, list]:
    """Write the clip's rows into `out`. Returns the seconds for each update: ours, and CSRT's on the first frames."""
    lockon.set_threads(1)
    box = clip.truth()[0]
    tested, csrt = follower(tracker, box), follower("CSRT", box) if csrt_frames else None
    ours, theirs = [], []
    with open_rows(out / f"{clip.name}.csv") as rows:
        for index, frame in enumerate(clip.frames(frames)):
            result, seconds = tested.timed_update(frame)
            ours.append(seconds)
            rows.write(result)
            if index < csrt_frames:
                theirs.append(csrt.timed_update(frame)[1])
    return ours[WARM_UP:], theirs[WARM_UP:]


def clip_scores(clip: Clip, out: Path, frames: int | None) -> dict:
    """The figures of the rows that `run_clip` wrote."""
    scorer = load_scorer(clip.folder.parent)
    return scorer.track_scores(scorer.read_boxes(out / f"{clip.name}.csv"), clip.truth()[:frames])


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
        table[clip] = clip_scores(clip, out, options.frames)
        if options.per_clip:
            print(f"  {clip.name:18} {clip.half:5}  {figures(table[clip])}  {speed([clip_times])}")
    for half in (options.half,) if options.half else ("all", *HALVES):
        part = {clip: row for clip, row in table.items() if half in ("all", clip.half)}
        if part:
            print(f"  {half:5} {len(part):3} clips  {figures(scorer.means(part))}")
    print(f"  {speed(times)}", flush=True)


def clip_parser(description: str, trackers: list[str]) -> argparse.ArgumentParser:
    """The options that choose clips and trackers."""
    parser = parser_for(description)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--tracker", type=names, default=trackers, metavar="A,B")
    parser.add_argument("--clips", type=names, metavar="A,B", help="only these clips")
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--frames", type=int, metavar="N", help="only the first N frames of each clip")
    return parser


def chosen_clips(parser: argparse.ArgumentParser, options: argparse.Namespace, known: tuple[str, ...]) -> list[Clip]:
    if not set(options.tracker) <= set(known):
        parser.error(f"--tracker takes names from {', '.join(known)}")
    clips = [clip for clip in list_clips(options.set, options.clips, options.half) if clip.has_truth]
    if not clips:
        parser.error("none of the chosen clips has a truth.csv")
    return clips


def main() -> None:
    parser = clip_parser(__doc__, [DEFAULT_TRACKER])
    parser.add_argument(
        "--csrt", type=int, nargs="?", const=np.inf, default=0, metavar="N", help="time CSRT too, on the first N frames"
    )
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="clips run at once")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the rows, as DIR/TRACKER/CLIP.csv")
    parser.add_argument("--per-clip", action="store_true", help="print each clip's figures")
    options = parser.parse_args()
    if options.csrt and not has_peers():
        parser.error(NEEDS_CONTRIB)
    clips = chosen_clips(parser, options, TRACKER_NAMES)
    with tempfile.TemporaryDirectory() as scratch:
        for tracker in options.tracker:
            benchmark(tracker, clips, (options.out or Path(scratch)) / tracker, options)


if __name__ == "__main__":
    main()
