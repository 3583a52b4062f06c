"""What recovery costs: the time of a frame while lost, beside CSRT, and the time added while tracking.

    python benchmarks/recovery_speed.py DATA/return

Needs opencv-contrib. CSRT is timed on the opening frames of each clip, while it still has the target.
"""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from clips import list_clips
from harness import parser_for, timed

import lockon

CSRT_FRAMES = 8


def logged(call, times: list):
    """`call`, made to add its CPU time to `times`."""

    def wrapped(*arguments, **options):
        result, seconds = timed(call, *arguments, **options)
        times.append(seconds)
        return result

    return wrapped


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    clips = [clip for clip in list_clips(parser.parse_args().set) if clip.has_truth]
    lockon.set_threads(1)
    for chosen in (clips[:1], clips):  # the first pass only loads compiled code
        times = defaultdict(list)
        for clip in chosen:
            box, tracker, csrt = clip.truth()[0], lockon.create_tracker(), cv2.TrackerCSRT.create()
            tracker.update = logged(tracker.update, times["tracker"])
            session = lockon.Session(tracker=tracker)
            session._camera.update = logged(session._camera.update, times["camera"])
            session.select(box)
            state = None
            for frame in clip.frames():
                before, state = state, logged(session.update, times["session"])(frame).state
                if before == "lost":
                    times["lost"].append(times["session"][-1])
                elif before == "tracking":
                    times["added"].append(times["session"][-1] - times["tracker"][-1] - times["camera"][-1])
                if frame.index == 0:
                    csrt.init(frame.rgb, tuple(round(value) for value in box))
                elif frame.index <= CSRT_FRAMES:
                    logged(csrt.update, times["csrt"])(frame.rgb)
    lost, csrt, added = (1e3 * np.mean(times[name]) for name in ("lost", "csrt", "added"))
    print(f"lost {lost:.2f} ms, CSRT {csrt:.2f} ms: {csrt / lost:.1f} times as fast")
    print(f"added while tracking: mean {added:.2f} ms, median {1e3 * np.median(times['added']):.2f} ms")


if __name__ == "__main__":
    main()
