"""OpenCV's CSRT, KCF and MIL beside our trackers: accuracy and speed in one run, as a Markdown table.

    .venv-bench/bin/python benchmarks/peers.py DATA/follow

All get the first true box and one thread. They take turns on each clip, so that a busy spell slows them alike.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from clips import load_scorer
from opencv_trackers import NEEDS_CONTRIB, PEERS, has_peers
from tracking import chosen_clips, clip_parser, clip_scores, run_clip

from lockon.trackers import TRACKER_NAMES


def main() -> None:
    known = (*TRACKER_NAMES, *PEERS)
    parser = clip_parser(__doc__, list(known))
    options = parser.parse_args()
    if not has_peers():
        parser.error(NEEDS_CONTRIB)
    clips = chosen_clips(parser, options, known)
    trackers = dict.fromkeys([*options.tracker, "CSRT"])  # the yardstick for speed always runs
    scores, seconds = defaultdict(dict), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for clip in clips:
            for tracker in trackers:
                times, _ = run_clip(clip, tracker=tracker, out=Path(scratch), frames=options.frames, csrt_frames=0)
                seconds[tracker] += times
                scores[tracker][clip] = clip_scores(clip, Path(scratch), options.frames)
    means = {tracker: load_scorer(options.set).means(table) for tracker, table in scores.items()}
    print("| Tracker |", " | ".join(means["CSRT"]), "| ms per update | Speed, CSRT = 1 |")
    print("|---" * (len(means["CSRT"]) + 3) + "|")
    for tracker, row in means.items():
        each, figures = np.mean(seconds[tracker]), " | ".join(f"{value:.3f}" for value in row.values())
        print(f"| {tracker} | {figures} | {1e3 * each:.2f} | {np.mean(seconds['CSRT']) / each:.1f} |")


if __name__ == "__main__":
    main()
