"""Frame age, memory and reconnection while tracking an RTSP stream from mediamtx on loopback. Linux only.

python benchmarks/live.py [--minutes 5]
"""

import shutil
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import parser_for

from lockon import Session
from lockon.media.source import open_source
from lockon.threads import set_threads

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rtsp_camera import RtspCamera

PERIODS = 5
WARM_UP = 5.0  # seconds of tracking before anything is measured
SLOW_WORK = 0.2  # seconds a frame for a second reader, which so keeps up with a third of the stream
OUTAGES = (0.5, 2.0, 4.0, 7.0)  # seconds
ALLOWED_AGEING, ALLOWED_GROWTH, ALLOWED_RESUME = 0.05, 1.05, 5.0  # seconds, a ratio, seconds


def megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def tracked(camera, source):
    """For each frame, its age when the result is ready, and whether the box holds the walker's centre."""
    session = Session()
    for count, frame in enumerate(source):
        x, y, w, h = truth = camera.target(frame)
        if count == 0:
            session.select(truth)
        box = session.update(frame).box
        yield camera.age(frame), box is not None and 0 < x + w / 2 - box.x < box.w and 0 < y + h / 2 - box.y < box.h


def during(seconds, results):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield next(results)


def read_slowly(camera, source, ages):
    for frame in source:
        ages.append(camera.age(frame))
        time.sleep(SLOW_WORK)


def steady_run(camera, results, seconds) -> np.ndarray:
    """For each period: the median age when tracking, the same for the slow reader, and memory."""
    rows, slow_ages = [], []
    with open_source(camera.url) as second:
        threading.Thread(target=read_slowly, args=(camera, second, slow_ages)).start()
        next(results)  # may compile
        list(during(WARM_UP, results))
        print("until s  frames  on target  age ms: median   95%  slow reader      MB")
        for period in range(1, PERIODS + 1):
            slow_ages.clear()
            ages, hits = np.array(list(during(seconds / PERIODS, results))).T
            rows.append((np.median(ages), np.median(slow_ages), megabytes()))
            age, slow_age, memory = rows[-1]
            print(
                f"{period * seconds / PERIODS:7.0f} {len(ages):7} {hits.mean():10.1%} {1000 * age:15.0f}"
                f" {1000 * np.percentile(ages, 95):5.0f} {1000 * slow_age:12.0f} {memory:7.1f}",
                flush=True,
            )
    return np.array(rows)


def time_to_resume(results, go_down, come_back, outage) -> float:
    """Seconds from the server's return until a fresh frame has its box on the walker."""
    go_down()
    due = time.monotonic() + outage
    timer = threading.Timer(outage, come_back)
    timer.start()
    resumed = any(hit and time.monotonic() - age > due and age < 0.5 for age, hit in during(outage + 30, results))
    seconds = time.monotonic() - due
    timer.join()
    return seconds if resumed else np.inf


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="length of the steady run")
    minutes = parser.parse_args().minutes
    mediamtx = shutil.which("mediamtx") or sys.exit("mediamtx is not on the PATH; .ci/run shows how to install it")
    set_threads(1)
    waits = []
    with (
        TemporaryDirectory() as folder,
        RtspCamera(mediamtx, Path(folder), seconds=6) as camera,
        open_source(camera.url) as source,
    ):
        results = tracked(camera, source)
        first, *_, last = steady_run(camera, results, 60 * minutes)
        for kind, *switches in ("restart", camera.kill, camera.start), ("stall", camera.stall, camera.resume):
            for outage in OUTAGES:
                waits.append(time_to_resume(results, *switches, outage))
                print(f"{kind} of {outage} s: tracking again after {waits[-1]:.2f} s", flush=True)
    if max(last[:2] - first[:2]) > ALLOWED_AGEING or last[2] > ALLOWED_GROWTH * first[2] or max(waits) > ALLOWED_RESUME:
        sys.exit("the frames aged, memory grew, or resuming took too long")


if __name__ == "__main__":
    main()
