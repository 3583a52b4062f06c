"""Whether locking on survives other kinds of video, and whether its box is as good a start as the true one.

Each variant is a copy of a clip, truth included, that is scored like the original.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import lockon
from benchmarks.accuracy.scores import mean, show_per_clip
from benchmarks.clips import Clip, boxes_of, padded
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.frame import Frame

# Height in pixels (None keeps it), whether grey, and the frames kept.
VARIANTS = {
    "Right locks at 1080p": (1080, False, 1),
    "In grey": (None, True, 1),
    "At half the frame rate": (None, False, 2),
}
STARTS = ("AUC from the lock's frame on, from the lock's box", "The same from the true box")


def lock_quality(run: Run) -> Tables:
    scores = on_all_cores(partial(_figures, run), run.clips("follow"))
    show_per_clip(run, "follow", scores)
    return {
        "lock-quality": [("Figure", "`follow`"), *((name, mean(run, scores, name)) for name in (*VARIANTS, *STARTS))]
    }


def _figures(run: Run, clip: Clip) -> dict[str, float]:
    return {name: _locks_rightly(clip, run.folder(), *variant) for name, variant in VARIANTS.items()} | _starts(clip)


def _locks_rightly(clip: Clip, folder: Path, height: int | None, grey: bool, every: int) -> float:
    scale, results = height / next(clip.frames(1)).height if height else 1.0, []
    _copy_truth(clip, folder, scale, every)
    for result in lockon.track(_copied_frames(clip, scale, grey, every)):
        results.append(result)
        if result.box:
            break
    return clip.scorer.lock_scores(padded(boxes_of(results), len(clip.truth()[::every])), None, folder)["right"]


def _starts(clip: Clip) -> dict[str, float]:
    locked = boxes_of(lockon.track(clip.video))
    if np.isnan(locked).all():
        return {}
    start = int(np.flatnonzero(~np.isnan(locked[:, 0]))[0])
    given = boxes_of(lockon.track(clip.video, box=clip.truth()[start], start=start))
    return dict(zip(STARTS, (clip.auc(locked[start:], start), clip.auc(given, start)), strict=True))


def _copy_truth(clip: Clip, folder: Path, scale: float, every: int) -> None:
    info = clip.info | {"fps": clip.info["fps"] / every, "unique_from": -(-(clip.info["unique_from"] or 0) // every)}
    (folder / "clip.json").write_text(json.dumps(info))
    boxes, people = clip.truth()[::every] * scale, clip.people()
    rows = [f"{n}," + ",".join("" if np.isnan(v) else str(v) for v in box) for n, box in enumerate(boxes)]
    (folder / "truth.csv").write_text("\n".join(["frame,x,y,w,h", *rows]))
    people = people[people[:, 0] % every == 0] * (1 / every, 1, scale, scale, scale, scale)
    np.savetxt(folder / "people.csv", people, delimiter=",", header="frame,id,x,y,w,h")


def _copied_frames(clip: Clip, scale: float, grey: bool, every: int) -> Iterator[Frame]:
    for frame in clip.frames():
        if frame.index % every == 0:
            pixels = cv2.resize(frame.rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            yield Frame(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if grey else pixels, time=frame.time)
