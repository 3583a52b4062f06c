"""Tracking both ways: with no box, and with a scripted user who corrects the track.

    python benchmarks/both_ways.py unaided DATA/followed --jobs 2
    python benchmarks/both_ways.py corrected DATA/wild --jobs 2

The user gives the first true box, and then three times marks the true box at the least confident frame that has one.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from harness import boxes_of, figures, parser_for
from script_clips import HALVES, Clip, list_clips, load_scorer

import lockon
from lockon.box import MIN_SIDE

CORRECTIONS = 3


def auc(clip: Clip, results: list) -> float:
    return load_scorer(clip.folder.parent).track_scores(boxes_of(results), clip.truth())["auc"]


def unaided(clip: Clip) -> dict:
    lockon.set_threads(1)
    ways = {"causal": False, "both ways": True}
    return {name: auc(clip, list(lockon.track(clip.video, both_ways=both))) for name, both in ways.items()}


def corrected(clip: Clip) -> dict:
    lockon.set_threads(1)
    truth, scores = clip.truth(), {}
    markable, frame, marks = (truth[:, 2:] >= MIN_SIDE).all(axis=1), 0, []
    for count in range(CORRECTIONS + 1):
        marks.append((frame, 1, truth[frame]))
        markable[frame] = False
        results = list(lockon.track(clip.video, marks=marks, both_ways=True))
        scores[f"after {count}"] = auc(clip, results)
        frame = int(np.where(markable, [result.confidence for result in results], np.inf).argmin())
    return scores | {"the same marks, causal": auc(clip, list(lockon.track(clip.video, marks=marks)))}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("kind", choices=("unaided", "corrected"))
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="clips run at once")
    parser.add_argument("--per-clip", action="store_true", help="print each clip's figures")
    options = parser.parse_args()
    scorer, run = load_scorer(options.set), unaided if options.kind == "unaided" else corrected
    scored = scorer.clips_for("lock" if run is unaided else "track", options.set)
    clips = list_clips(options.set, [folder.name for folder in scored], options.half)
    with ProcessPoolExecutor(options.jobs) as pool:
        table = dict(zip(clips, pool.map(run, clips), strict=True))
    for clip, row in table.items() if options.per_clip else ():
        print(f"{clip.name:22} {figures(row)}")
    for group in ("all", *HALVES):
        if part := {clip: row for clip, row in table.items() if group in ("all", clip.half)}:
            print(f"{group:5} {len(part):2} clips, AUC: {figures(scorer.means(part))}")


if __name__ == "__main__":
    main()
