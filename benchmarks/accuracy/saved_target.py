"""Is a target saved from one clip found in the others, and is anybody else taken for it?"""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import lockon
from benchmarks.accuracy.scores import GROUP_HEADINGS
from benchmarks.clips import GROUPS, Clip
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.box import iou
from lockon.tracks.settings import TrackingSettings

type Pair = tuple[Clip, Clip]
"""The clip that is searched, and the one whose target was saved."""

IN_TIME = 2.0  # seconds
ON_TARGET = 0.3  # IoU
EVERY = 6  # of the pairs without the person, one in this many is run
STRICT = 0.9


def saved_target(run: Run) -> Tables:
    clips, folder = run.clips("follow"), run.folder()
    if run.quick:  # its clips are of different people
        clips += [clip for clip in run.clips("follow", every=True) if _person(clip) == _person(clips[0])][-1:]
    on_all_cores(partial(_save, folder), clips)
    shown = {clip: set(clip.people()[:, 1]) for clip in clips}
    pairs = list(product(clips, clips))
    same = [(clip, source) for clip, source in pairs if _person(clip) == _person(source) and clip != source]
    absent = [(clip, source) for clip, source in pairs if _person(source) not in shown[clip]]
    absent = absent[run.size(EVERY - 1, quick=0) :: EVERY]
    rows = [("Saved target", "Pairs of clips", *GROUP_HEADINGS, f"All, with `recognised={STRICT}`")]
    cases = (f"Found within {IN_TIME:g} s, in a clip of the same person", _found, same)
    for title, judge, chosen in cases, ("Anything taken, in a clip without that person", _taken, absent):
        usual = on_all_cores(partial(judge, folder, TrackingSettings()), chosen)
        strict = on_all_cores(partial(judge, folder, TrackingSettings(recognised=STRICT)), chosen)
        groups = [[each for (_, source), each in usual.items() if group in ("all", source.half)] for group in GROUPS]
        shares = (f"{np.mean(each):.3f}" if each else "" for each in (*groups, list(strict.values())))
        rows.append((title, len(chosen), *shares))
    return {"saved-target": rows}


def _person(clip: Clip) -> int:
    return clip.info["target"]


def _save(folder: Path, clip: Clip) -> None:
    session = lockon.Session()
    session.select(clip.truth()[0])
    for frame in clip.frames():
        session.update(frame)
    session.target.save(folder / clip.name)


def _found(folder: Path, settings: TrackingSettings, pair: Pair) -> bool:
    seen = _first_sighting(folder, settings, pair, IN_TIME)
    return bool(seen and iou(seen.box, pair[0].truth()[seen.frame]) >= ON_TARGET)


def _taken(folder: Path, settings: TrackingSettings, pair: Pair) -> bool:
    return _first_sighting(folder, settings, pair, np.inf) is not None


def _first_sighting(folder: Path, settings: TrackingSettings, pair: Pair, seconds: float) -> lockon.Result | None:
    clip, source = pair
    session = lockon.Session(target=folder / source.name, tracking=settings)
    for frame in clip.frames():
        if frame.time > seconds:
            break
        if (result := session.update(frame)).box:
            return result
    return None
