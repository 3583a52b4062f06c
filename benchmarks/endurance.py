"""Whether time and memory stay flat: over long runs, over black frames, and as the box grows.

    python benchmarks/endurance.py --tracker fusion,meanshift

Time is CPU time on one thread. Memory is the growth of the resident size, on Linux. The exit status is 1 if a limit
is passed.
"""

import sys
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from harness import parser_for, resident_mb, timed

import lockon
from lockon.box import Box
from lockon.media.scene import Scene, Walker
from lockon.trackers import TRACKER_NAMES
from lockon.trackers.base import Tracker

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


def long_run(name: str, updates: int) -> Iterator[tuple[str, float, float]]:
    tracker, frames, first, box = warmed_up(name)
    before, inits = resident_mb(), updates // 20
    tracked = sum(tracker.update(pixels).box is not None for pixels in islice(frames, updates))
    grown = resident_mb()
    for _ in range(inits):
        tracker.init(first, box)
    label = f"MB added by {updates} updates ({tracked} tracking) and {inits} inits"
    yield label, max(grown, resident_mb()) - before, MOST_GROWTH


def black_frames(name: str) -> Iterator[tuple[str, float, float]]:
    tracker, _, first, _ = warmed_up(name)
    black, before = np.zeros_like(first), resident_mb()
    times = [timed(tracker.update, black)[1] for _ in range(1000)]
    slowing = np.median(times[-100:]) / np.median(times[:100])
    yield "time of the last 100 of 1000 black frames over the first 100", slowing, MOST_SLOWING
    yield "MB added by them", resident_mb() - before, MOST_GROWTH


def box_sizes(name: str) -> Iterator[tuple[str, float, float]]:
    """A walker 40 and 800 pixels high at 1080p, updated in turn so that a busy spell slows both."""
    runs = []
    for height in (40, 800):
        span = Walker().height * 1080 / height
        frames, box = there_and_back(Scene(size=(1920, 1080), duration=0.3, walkers=[Walker(y=0.6)], span=span))
        tracker = lockon.create_tracker(name)
        tracker.init(next(frames), box)
        runs.append((tracker, frames))
    times = [[timed(tracker.update, next(frames))[1] for tracker, frames in runs] for _ in range(200)]
    small, large = 1e3 * np.percentile(times, 95, axis=0)
    yield f"95th percentile, 800 px box ({large:.1f} ms) over 40 px ({small:.1f} ms)", large / small, MOST_COST_OF_SIZE


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tracker", default=",".join(TRACKER_NAMES), metavar="A,B")
    parser.add_argument("--updates", type=int, default=10_000, metavar="N", help="with an init for every 20")
    options = parser.parse_args()
    names = options.tracker.split(",")
    if not set(names) <= set(TRACKER_NAMES):
        parser.error(f"--tracker takes names from {', '.join(TRACKER_NAMES)}")
    lockon.set_threads(1)
    missed = False
    for name in names:
        print(name)
        for label, value, limit in (*long_run(name, options.updates), *black_frames(name), *box_sizes(name)):
            print(f"  {label}: {value:.2f} ({'within' if value <= limit else 'OVER'} {limit})", flush=True)
            missed |= value > limit
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
