"""The time of an update on real clips, beside the peers: CPU time on one thread, with camera motion, not decoding."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

import lockon
from benchmarks.clips import Clip, named_clip
from benchmarks.followers import NEURAL, Ours, Theirs, follower, update_seconds
from benchmarks.meters import timed
from benchmarks.run import Run
from benchmarks.tables import Tables, at_most
from lockon.evaluation.runs import WARM_UP
from lockon.media.source import open_source
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES

OPENING = 100  # frames that are timed of a longer clip
SLOWEST_GOAL = 2
CSRT_FRAMES, CROWD_FRAMES = 8, 60


def take_turns(run: Run, trackers: Sequence[str], clips: list[Clip], frames: int | None = None) -> list[np.ndarray]:
    """The seconds of each tracker's updates. They take turns on each clip, so that a busy spell slows them alike."""
    lockon.set_threads(1)
    limit, seconds = run.size(frames, quick=20), [[] for _ in trackers]
    for name in set(trackers):  # loads or compiles the code that only later frames reach
        update_seconds(follower(run, name), clips[0].frames(limit), clips[0].truth()[0])
    for clip in clips:
        for name, own in zip(trackers, seconds, strict=True):
            own += update_seconds(follower(run, name), clip.frames(limit), clip.truth()[0])[WARM_UP:]
    return [np.array(own) for own in seconds]


def update_speed(run: Run) -> Tables:
    trackers = *TRACKER_NAMES, *NEURAL
    columns = [("Tracker", *(name if name in NEURAL else f"`{name}`" for name in trackers))]
    for name in "follow", "sequences":
        means = [each.mean() for each in take_turns(run, trackers, run.clips(name), OPENING)]
        columns.append((f"ms per update on `{name}`", *(f"{1e3 * mean:.1f}" for mean in means)))
        columns.append(
            ("Speed, NanoTrack = 1", *(f"{means[trackers.index('NanoTrack')] / mean:.1f}" for mean in means))
        )
    return {"update-speed": list(zip(*columns, strict=True))}


def slowest_update(run: Run) -> Tables:
    csrt, *ours = take_turns(run, ["CSRT", *["active-basis"] * 3], run.clips("follow"))
    figures = [(each.mean(), np.percentile(each, 99.9), each.max()) for each in ours]
    mean, rare, slowest = np.median(figures, axis=0) / csrt.mean()
    rows = [
        ("In mean CSRT updates", "Mean", "99.9th percentile", f"Slowest (goal {SLOWEST_GOAL})"),
        ("`active-basis` on `follow`", f"{mean:.2f}", f"{rare:.2f}", at_most(SLOWEST_GOAL, slowest)),
    ]
    return {"slowest-update": rows}


def other_states(run: Run) -> Tables:
    """Searching and being lost, beside CSRT's tracking; and ten targets beside one."""
    lockon.set_threads(1)
    rows = [("Speed", "Measured")]
    for title, name, kind, measure in (
        ("Searching", "followed", "lock", _searching_and_csrt),
        ("Searching", "follow", "track", _searching_and_csrt),
        ("While lost", "return", "track", _lost_and_csrt),
    ):
        clips = run.clips(name, kind)
        measure(clips[0])  # only loads compiled code
        ours, csrt = (np.concatenate(each).mean() for each in zip(*map(measure, clips), strict=True))
        rows.append((f"{title} on `{name}`, CSRT = 1", f"{csrt / ours:.1f}"))
    return {"other-states": [*rows, ("Time for ten targets in a crowd, one = 1", f"{_crowd_ratio(run):.1f}")]}


def _searching_and_csrt(clip: Clip) -> tuple[list[float], list[float]]:
    session, csrt, ours, theirs = lockon.Session(), Theirs("CSRT"), [], []
    for frame in clip.frames():
        result, seconds = timed(session.update, frame)
        if result.state != "searching":
            break
        ours.append(seconds)
        theirs.append(csrt.update(frame, {} if theirs else {1: clip.truth()[0]})[1])
    return ours[WARM_UP:], theirs[WARM_UP:]


def _lost_and_csrt(clip: Clip) -> tuple[list[float], list[float]]:
    """CSRT is timed on the opening frames, while it still has the target."""
    session, lost, before = lockon.Session(), [], None
    session.select(box := clip.truth()[0])
    for frame in clip.frames():
        result, seconds = timed(session.update, frame)
        lost += [seconds] * (before == "lost")
        before = result.state
    return lost, update_seconds(Theirs("CSRT"), clip.frames(CSRT_FRAMES + 1), box)[1:]


def _crowd_ratio(run: Run) -> float:
    """The targets are the largest people of the fullest frame."""
    crowd = named_clip(run.data, "crowd/MOT16-09")
    people, count = crowd.people(), run.size(CROWD_FRAMES, quick=5)
    start = int(np.bincount(people[:, 0].astype(int))[:-CROWD_FRAMES].argmax())
    boxes = sorted(people[people[:, 0] == start, 2:], key=lambda box: -box[2] * box[3])[:10]
    one = np.mean([_mean_seconds(crowd.video, start, count, [box]) for box in boxes])
    return _mean_seconds(crowd.video, start, count, boxes) / one


def _mean_seconds(video: Path, start: int, count: int, boxes: list[np.ndarray]) -> float:
    tracker = Ours(DEFAULT_TRACKER)
    with open_source(video, start=start, end=start + count) as frames:
        return np.mean(update_seconds(tracker, frames, *boxes)[1:])
