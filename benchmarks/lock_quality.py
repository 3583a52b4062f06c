"""Whether locking on survives other kinds of video, and whether its box is as good a start as the true one.

    python benchmarks/lock_quality.py DATA/follow

Each variant is a copy of the set, truth included, made in a scratch folder and scored like the original.
"""

import json
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from harness import boxes_of, figures, parser_for
from script_clips import Clip, list_clips, load_scorer

import lockon
from lockon.frame import Frame

# Height in pixels (None keeps it), whether grey, and the frames kept.
VARIANTS = {
    "original": (None, False, 1),
    "1080p": (1080, False, 1),
    "grey": (None, True, 1),
    "half rate": (None, False, 2),
}


def scale_of(clip: Clip, height: int | None) -> float:
    return height / next(clip.frames(1)).height if height else 1.0


def copy_truth(clip: Clip, folder: Path, scale: float, every: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    info = clip.info | {"fps": clip.info["fps"] / every, "unique_from": -(-(clip.info["unique_from"] or 0) // every)}
    (folder / "clip.json").write_text(json.dumps(info))
    if clip.has_truth:
        boxes = clip.truth()[::every] * scale
        rows = [f"{n}," + ",".join("" if np.isnan(v) else str(v) for v in box) for n, box in enumerate(boxes)]
        (folder / "truth.csv").write_text("\n".join(["frame,x,y,w,h", *rows]))
        people = np.loadtxt(clip.folder / "people.csv", delimiter=",", skiprows=1)
        people = people[people[:, 0] % every == 0] * (1 / every, 1, scale, scale, scale, scale)
        np.savetxt(folder / "people.csv", people, delimiter=",", header="frame,id,x,y,w,h")


def copied_frames(clip: Clip, scale: float, grey: bool, every: int):
    for frame in clip.frames():
        if frame.index % every == 0:
            pixels = cv2.resize(frame.rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            yield Frame(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if grey else pixels, time=frame.time)


def compare_starts(clip: Clip, locked: np.ndarray, scorer) -> tuple[float, float]:
    """The AUC from the lock's frame on: starting from the lock, and from the true box."""
    start, truth = np.flatnonzero(~np.isnan(locked[:, 0]))[0], clip.truth()
    given = boxes_of(lockon.track(clip.video, box=truth[start], start=int(start)))
    return tuple(scorer.track_scores(boxes, truth[start:])["auc"] for boxes in (locked[start:], given))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/follow")
    options = parser.parse_args()
    lockon.set_threads(1)
    scorer, starts = load_scorer(options.set), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (height, grey, every) in VARIANTS.items():
            table = {}
            for clip in list_clips(options.set):
                scale, folder = scale_of(clip, height), Path(scratch) / "clip"
                copy_truth(clip, folder, scale, every)
                boxes = boxes_of(lockon.track(copied_frames(clip, scale, grey, every)))
                table[clip] = scorer.lock_scores(boxes, None, folder)
                if name == "original" and clip.has_truth and not np.isnan(boxes).all():
                    starts.append((*compare_starts(clip, boxes, scorer), table[clip]["right"]))
            print(f"{name:10} {figures(scorer.means(table))}", flush=True)
    starts = np.array(starts)
    for name, rows in (("every lock", starts), ("right locks", starts[starts[:, 2] > 0])):
        print(f"AUC after {name}: {rows[:, 0].mean():.3f} from the lock, {rows[:, 1].mean():.3f} from the true box")


if __name__ == "__main__":
    main()
