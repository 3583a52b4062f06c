"""Our trackers beside OpenCV's, from the first true box or from a crowd's marks: accuracy and speed in one run.

    .venv-bench/bin/python benchmarks/peers.py DATA --models DIR

DIR holds the files of NanoTrack v2 and of VitTrack under their published names. CSRT, KCF and MIL need opencv-contrib.
Each tracker has one thread, and they take turns on each clip, so that a busy spell slows them alike. Time is the CPU
time of an update: camera motion is in it, and decoding is not.
"""

import json
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import figures, names, parser_for, timed
from opencv_trackers import PEERS, Peer
from script_clips import HALVES, Clip, list_clips, load_scorer

import lockon
from lockon.evaluation.runs import WARM_UP
from lockon.frame import Frame
from lockon.media.marks import read_marks
from lockon.media.rows import open_rows
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES
from lockon.trackers.fusion import FusionSettings
from lockon.tracks.settings import TrackingSettings
from lockon.weights import ConfidenceWeights

SETS = ["sequences", "followed", "wild", "long", "longterm", "follow", "return", "crowd"]
# `fusion`, changed. "held-out" has weights that were fitted without each clip's subject.
VARIANTS = {"no-backbone": {"network": False}, "held-out": {}}
KNOWN = (*TRACKER_NAMES, *VARIANTS, *PEERS)


class Ours:
    def __init__(self, name: str, weights: dict | None) -> None:
        own = ConfidenceWeights.from_json(weights) if weights and name == "held-out" else None
        settings = name in VARIANTS and FusionSettings(weights=own, **VARIANTS[name])
        tracker = lockon.create_tracker("fusion", settings=settings) if settings else name
        self._session = lockon.Session(tracker=tracker, tracking=TrackingSettings(weights=own))

    def timed_update(self, frame: Frame, marks: dict) -> tuple[list[lockon.Result], float]:
        _, seconds = timed(self._session.update, frame, marks=marks)
        return list(self._session.results), seconds


class Theirs:
    """One tracker for each target."""

    def __init__(self, name: str, models: Path | None) -> None:
        self._new, self._peers = partial(Peer, name, models=models), {}

    def timed_update(self, frame: Frame, marks: dict) -> tuple[list[lockon.Result], float]:
        self._peers |= {id: self._new(box) for id, box in marks.items()}
        updates = {id: peer.timed_update(frame) for id, peer in self._peers.items()}
        return [replace(result, id=id) for id, (result, _) in updates.items()], sum(
            each for _, each in updates.values()
        )


def run_clip(clip: Clip, trackers: list[str], out: Path, models: Path | None, folds: dict) -> dict[str, list[float]]:
    """Write each tracker's rows as OUT/TRACKER/SET/CLIP.csv. Returns the seconds of its updates."""
    lockon.set_threads(1)
    place, seconds = f"{clip.folder.parent.name}/{clip.name}", defaultdict(list)
    marks = {0: {1: clip.truth()[0]}} if clip.has_truth else read_marks(clip.folder / "marks.csv")
    for name in trackers:
        tracker = Theirs(name, models) if name in PEERS else Ours(name, folds.get(place))
        with open_rows(out / name / f"{place}.csv") as rows:
            for frame in clip.frames():
                if frame.index >= min(marks):
                    results, each = tracker.timed_update(frame, marks.get(frame.index, {}))
                    rows.write(*results)
                    seconds[name].append(each)
    return {name: each[WARM_UP:] for name, each in seconds.items()}


def report(name: str, clips: list[Clip], rows: Path, seconds: dict[Clip, dict[str, list[float]]]) -> None:
    folder = clips[0].folder.parent
    scorer, table = load_scorer(folder), {}
    for clip in clips:
        path = rows / name / folder.name / f"{clip.name}.csv"
        own = scorer.track_scores(scorer.read_boxes(path), clip.truth()) if clip.has_truth else None
        table[clip] = own or scorer.crowd_scores(path, clip.folder)
    pace = 1e3 * np.mean([each for clip in clips for each in seconds[clip][name]])
    print(f"  {name:13} {pace:6.2f} ms  {figures(scorer.means(table))}")
    if check := {
        clip: row for clip, row in table.items() if (folder.name, clip.name) in scorer.check_clips(folder.parent)
    }:
        print(f"  {'':13} {'check':>9}  {figures(scorer.means(check))}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sets", type=names, default=SETS, metavar="A,B")
    parser.add_argument("--tracker", type=names, default=[DEFAULT_TRACKER, "NanoTrack", "VitTrack"], metavar="A,B")
    parser.add_argument("--models", type=Path, metavar="DIR")
    parser.add_argument("--weights", type=Path, metavar="FILE", help="from training/confidence.py --held-out")
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="clips run at once")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the rows")
    options = parser.parse_args()
    if not set(options.tracker) <= set(KNOWN):
        parser.error(f"--tracker takes names from {', '.join(KNOWN)}")
    if "held-out" in options.tracker and not options.weights:
        parser.error("held-out needs --weights")
    folds = json.loads(options.weights.read_bytes()) if options.weights else {}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        out = options.out or Path(scratch)
        run = partial(run_clip, trackers=options.tracker, out=out, models=options.models, folds=folds)
        for name in options.sets:
            clips = list_clips(options.data / name, half=options.half)
            clips = [clip for clip in clips if clip.has_truth or (clip.folder / "marks.csv").exists()]
            seconds = dict(zip(clips, pool.map(run, clips), strict=True))
            print(name)
            for tracker in options.tracker:
                report(tracker, clips, out, seconds)
        scorer = load_scorer(options.data / options.sets[0])
        for tracker in options.tracker if set(scorer.REAL_CAMERAS) <= set(options.sets) and not options.half else ():
            for half, only in (("all", None), ("check", scorer.check_clips(options.data))):
                print(f"pooled, {half:5} {tracker:13} {figures(scorer.pooled(options.data, out / tracker, only))}")


if __name__ == "__main__":
    main()
