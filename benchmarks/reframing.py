"""Reframing to 9:16: whether the subject stays in the crop, and how steady that is.

    python benchmarks/reframing.py DATA/followed --jobs 2

Acceleration is the mean absolute second difference of the crop's place, in pixels, over all clips' frames. It is
compared with that of a crop centred on each of our boxes (both ways, no box given), and on each true box.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from harness import boxes_of, figures, parser_for
from script_clips import HALVES, Clip, list_clips, load_scorer

import lockon


def accelerations(places: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(places, 2))


def centred(boxes: np.ndarray, crop: float, width: int) -> np.ndarray:
    """A frame with no box keeps the nearest earlier one, or the first."""
    seen = np.flatnonzero(~np.isnan(boxes[:, 0]))
    if not len(seen):
        return np.zeros(len(boxes))
    held = boxes[seen[np.maximum(np.searchsorted(seen, np.arange(len(boxes)), "right") - 1, 0)]]
    return np.clip(held[:, 0] + (held[:, 2] - crop) / 2, 0, width - crop)


def measure(clip: Clip, given: str) -> dict:
    lockon.set_threads(1)
    truth, width = clip.truth(), next(clip.frames(1)).width
    with tempfile.TemporaryDirectory() as scratch:
        subject = {"nothing": {}, "box": {"box": truth[0]}, "rows": {"rows": clip.folder / "truth.csv"}}[given]
        _, crops, cuts = lockon.reframe(clip.video, Path(scratch, "out.mp4"), **subject)
    centres = (truth[:, 0] + truth[:, 2] / 2 - crops[:, 0])[~np.isnan(truth[:, 0])] / crops[0, 2]
    boxes = boxes_of(lockon.track(clip.video, both_ways=True))
    return {
        "inside": (centres >= 0) & (centres <= 1),
        "still": np.abs(np.diff(crops[:, 0])) < 0.01,
        "ours": accelerations(crops[:, 0]),
        "on our boxes": accelerations(centred(boxes, crops[0, 2], width)),
        "on true boxes": accelerations(centred(truth, crops[0, 2], width)),
        "cuts": np.array([len(cuts)]),
    }


def summary(measures: list[dict]) -> str:
    pooled = {name: np.concatenate([each[name] for each in measures]) for name in measures[0]}
    row = {"centre inside": pooled["inside"].mean(), "still": pooled["still"].mean(), "cuts": pooled["cuts"].sum()}
    ratios = {f"acceleration over centring {name}": name for name in ("on our boxes", "on true boxes")}
    return figures(
        row | {title: pooled["ours"].sum() / max(pooled[name].sum(), 1e-9) for title, name in ratios.items()}
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--given", choices=("nothing", "box", "rows"), default="nothing", help="of the truth")
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="clips run at once")
    parser.add_argument("--per-clip", action="store_true", help="print each clip's figures")
    options = parser.parse_args()
    scored = load_scorer(options.set).clips_for("lock" if options.given == "nothing" else "track", options.set)
    clips = list_clips(options.set, [folder.name for folder in scored], options.half)
    with ProcessPoolExecutor(options.jobs) as pool:
        table = dict(zip(clips, pool.map(partial(measure, given=options.given), clips), strict=True))
    for clip, each in table.items() if options.per_clip else ():
        print(f"{clip.name:22} {summary([each])}")
    for group in ("all", *HALVES):
        if part := [each for clip, each in table.items() if group in ("all", clip.half)]:
            print(f"{group:5} {len(part):2} clips  {summary(part)}")


if __name__ == "__main__":
    main()
