"""The speed of `lockon batch` on two cores against one, start-up included. Needs Linux and an idle machine.

python benchmarks/batch.py
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import parser_for

from lockon.media.scene import Scene
from lockon.media.video_writer import open_video

TARGET = 1.7


def timed_batch(source, out, cores):
    command = [sys.executable, "-m", "lockon", "batch", source, "--out", out]
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
    return time.perf_counter() - began


def rows(out):
    return {path.parent.name: path.read_bytes() for path in out.glob("videos/*/rows.csv")}


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--videos", type=int, default=12, help="copies of a generated 8-second clip")
    count = parser.parse_args().videos
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        sys.exit("this needs two cores")
    with TemporaryDirectory() as scratch:
        folder, scene = Path(scratch), Scene(duration=8)
        archive = folder / "archive"
        with open_video(archive / "0.mp4", scene.fps) as video:
            for frame in scene.frames():
                video.write(frame.rgb, frame.time)
        for number in range(1, count):
            shutil.copy(archive / "0.mp4", archive / f"{number}.mp4")
        timed_batch(archive / "0.mp4", folder / "warm", cores)  # fills Numba's cache
        one, two = timed_batch(archive, folder / "one", cores[:1]), timed_batch(archive, folder / "two", cores)
        if rows(folder / "one") != rows(folder / "two"):
            sys.exit("the rows depend on the number of cores")
    print(f"{count} videos of {len(scene)} frames: {one:.1f} s on one core, {two:.1f} s on two")
    print(f"{one / two:.2f} times as fast (target {TARGET})")


if __name__ == "__main__":
    main()
