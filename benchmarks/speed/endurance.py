"""Whether time and memory stay flat: over long runs, over black frames, and as the box grows."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

import lockon
from benchmarks.meters import resident_mb, timed
from benchmarks.run import Run
from benchmarks.tables import Tables, at_most
from lockon.box import Box
from lockon.media.scene import Scene, Walker
from lockon.trackers import DEFAULT_TRACKER
from lockon.trackers.base import Tracker

type Figures = Iterator[tuple[str, float, float]]
"""A title, a figure and its limit."""

WARM_UP = 100  # updates in which compiled code loads and the model's memory fills
MOST_GROWTH = 20  # MB
MOST_SLOWING = 1.5  # well above the noise in a median of a hundred times
MOST_COST_OF_SIZE = 2


def there_and_back(scene: Scene) -> tuple[Iterator[np.ndarray], Box]:
    """The scene's frames played to and fro without end, and the target in the first."""
    frames = [frame.rgb for frame in scene.frames()]
    return cycle(frames + frames[-2:0:-1]), scene.shot(0).target


def warmed_up(name: str) -> tuple[Tracker, Iterator[np.ndarray], np.ndarray, Box]:
    frames, box = there_and_back(Scene(duration=1, walkers=[Walker()]))
    tracker, first = lockon.create_tracker(name), next(frames)
    tracker.init(first, box)
    for pixels in islice(frames, WARM_UP):
        tracker.update(pixels)
    return tracker, frames, first, box


def long_run(name: str, updates: int) -> Figures:
    tracker, frames, first, box = warmed_up(name)
    before, inits = resident_mb(), updates // 20
    for pixels in islice(frames, updates):
        tracker.update(pixels)
    grown = resident_mb()
    for _ in range(inits):
        tracker.init(first, box)
    label = f"MB added by {updates:,} updates and {inits} fresh starts"
    yield label, max(grown, resident_mb()) - before, MOST_GROWTH


def black_frames(name: str) -> Figures:
    tracker, _, first, _ = warmed_up(name)
    black, before = np.zeros_like(first), resident_mb()
    times = [timed(tracker.update, black)[1] for _ in range(1000)]
    slowing = np.median(times[-100:]) / np.median(times[:100])
    yield "Time of the last 100 of 1,000 black frames, over the first 100", slowing, MOST_SLOWING
    yield "MB added by them", resident_mb() - before, MOST_GROWTH


def box_sizes(name: str) -> Figures:
    """A walker 40 and 800 pixels high at 1080p, updated in turn so that a busy spell slows both."""
    runs = []
    for height in (40, 800):
        span = Walker().height * 1080 / height
        frames, box = there_and_back(Scene(size=(1920, 1080), duration=0.3, walkers=[Walker(y=0.6)], span=span))
        tracker = lockon.create_tracker(name)
        tracker.init(next(frames), box)
        runs.append((tracker, frames))
    times = [[timed(tracker.update, next(frames))[1] for tracker, frames in runs] for _ in range(200)]
    small, large = np.percentile(times, 95, axis=0)
    yield "Time of an 800 px box over a 40 px one, at the 95th percentile", large / small, MOST_COST_OF_SIZE


def endurance(run: Run) -> Tables:
    lockon.set_threads(1)
    names, updates = run.trackers or [DEFAULT_TRACKER], run.size(10_000, quick=100)
    columns = [(*long_run(name, updates), *black_frames(name), *box_sizes(name)) for name in names]
    rows = [
        (row[0][0], row[0][2], *(at_most(limit, value) for _, value, limit in row))
        for row in zip(*columns, strict=True)
    ]
    return {"endurance": [("Figure", "Limit", *(f"`{name}`" for name in names)), *rows]}
