"""Frame age, memory and reconnection while tracking an RTSP stream from mediamtx on loopback."""

import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from rtsp_camera import RtspCamera

from benchmarks.meters import resident_mb
from benchmarks.run import Run
from benchmarks.tables import Table, Tables, at_most, judged
from lockon import Session, set_threads
from lockon.frame import Frame
from lockon.media.source import open_source

type Results = Iterator[tuple[float, bool]]

MINUTES = 3
WARM_UP = 5.0  # seconds of tracking before anything is measured
SLOW_WORK = 0.2  # seconds a frame for a second reader, which so keeps up with a third of the stream
OUTAGES = (0.5, 2.0, 4.0, 7.0)  # seconds
ALLOWED_AGEING, ALLOWED_GROWTH, ALLOWED_RESUME = 0.05, 1.05, 5.0  # seconds, a ratio, seconds


def stream(run: Run) -> Tables:
    if not (mediamtx := shutil.which("mediamtx")):
        raise FileNotFoundError("mediamtx is not on the PATH; .ci/run shows how to install it")
    set_threads(1)
    outages = run.size(OUTAGES, quick=OUTAGES[:1])
    title = f"Seconds until the box is on the walker again (goal {ALLOWED_RESUME:g}), after an outage of"
    waits = [(title, *(f"{outage:g} s" for outage in outages))]
    with RtspCamera(mediamtx, run.folder(), seconds=6) as camera, open_source(camera.url) as source:
        results = tracked(camera, source)
        ages = steady_run(camera, results, run.size(60, quick=1))
        kinds = {"Killed and restarted": (camera.kill, camera.start), "Stalled": (camera.stall, camera.resume)}
        for kind, switches in kinds.items():
            waits.append(
                (kind, *(at_most(ALLOWED_RESUME, time_to_resume(results, *switches, each)) for each in outages))
            )
    return {"stream-age": ages, "stream-outages": waits}


def tracked(camera: RtspCamera, source: Iterable[Frame]) -> Results:
    """For each frame, its age when the result is ready, and whether the box holds the walker's centre."""
    session = Session()
    for count, frame in enumerate(source):
        x, y, w, h = truth = camera.target(frame)
        if count == 0:
            session.select(truth)
        box = session.update(frame).box
        yield camera.age(frame), box is not None and 0 < x + w / 2 - box.x < box.w and 0 < y + h / 2 - box.y < box.h


def during(seconds: float, results: Results) -> Results:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield next(results)


def read_slowly(camera: RtspCamera, source: Iterable[Frame], ages: list[float]) -> None:
    for frame in source:
        ages.append(camera.age(frame))
        time.sleep(SLOW_WORK)


def steady_run(camera: RtspCamera, results: Results, period: float) -> Table:
    """A median age or a memory that has grown too far since the first minute misses its goal."""
    measured, slow_ages = [], []
    with open_source(camera.url) as second:
        threading.Thread(target=read_slowly, args=(camera, second, slow_ages)).start()
        next(results)  # may compile
        list(during(WARM_UP, results))
        for _ in range(MINUTES):
            slow_ages.clear()
            ages = [age for age, _ in during(period, results)]
            measured.append((np.median(ages), np.percentile(ages, 95), np.median(slow_ages), resident_mb()))
    median, rare, slow, memory = np.transpose(measured)

    def ageing(ages: np.ndarray) -> list[str]:
        return [judged(f"{1e3 * age:.0f}", age - ages[0] <= ALLOWED_AGEING) for age in ages]

    return [
        ("Minute", *range(1, MINUTES + 1)),
        ("Age, median (ms)", *ageing(median)),
        ("Age, 95th percentile (ms)", *(f"{1e3 * age:.0f}" for age in rare)),
        ("Age for the slow reader, median (ms)", *ageing(slow)),
        (
            "Memory, with the publisher and both readers (MB)",
            *(at_most(ALLOWED_GROWTH * memory[0], mb, ".1f") for mb in memory),
        ),
    ]


def time_to_resume(results: Results, go_down: Callable, come_back: Callable, outage: float) -> float:
    """Seconds from the server's return until a fresh frame has its box on the walker."""
    go_down()
    due = time.monotonic() + outage
    timer = threading.Timer(outage, come_back)
    timer.start()
    resumed = any(hit and time.monotonic() - age > due and age < 0.5 for age, hit in during(outage + 30, results))
    seconds = time.monotonic() - due
    timer.join()
    return seconds if resumed else np.inf
