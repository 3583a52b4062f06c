"""`lockon track` with no box on a minute of 1080p H.264, whole process, against decoding it to RGB with PyAV's threads.

    python benchmarks/long_video.py --video out/long.mp4

The video is made if it is missing: two walk together, one leaves, and at last the other does.
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import av
import cv2

from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE

FPS, SECONDS = 30, 60
DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0):
        frame.to_ndarray(format="rgb24")
"""


def make_video(path: Path) -> None:
    cast = [Walker(present=(0, 45)), Walker(x=1.8, clothes=WARDROBE[1], present=(0, 15))]
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "superfast", "crf": "23"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for frame in Scene(size=(1920, 1080), fps=FPS, duration=SECONDS, walkers=cast).frames():
            planes = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())


def run(*arguments: str | Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU and peak megabytes of a Python process."""
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--video", type=Path, default=Path("out/long.mp4"))
    video = parser.parse_args().video
    if not video.exists():
        make_video(video)
    rows = video.with_suffix(".csv")
    floor, ours = run("-c", DECODE, video), run("-m", "lockon", "track", video, "--out", rows)
    with rows.open() as table:
        states = Counter(row["state"] for row in csv.DictReader(table))
    print(", ".join(f"{count / FPS:.0f} s {state}" for state, count in states.items()))
    for name, (clock, cpu, memory) in (("decoding", floor), ("lockon", ours)):
        print(f"{name:9} {clock:5.1f} s  ({cpu:.1f} s of CPU, {memory:.0f} MB)  {clock / floor[0]:.2f} times decoding")


if __name__ == "__main__":
    main()
