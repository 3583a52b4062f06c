"""Peak memory of `lockon track` on a generated clip and on one ten times as long. Linux only.

python benchmarks/memory.py [--seconds 12]
"""

import argparse
import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.media.video_writer import open_video

SIZE, FPS = (480, 270), 10
ALLOWED_GROWTH = 1.1

# The child reports its own peak: the kernel's `ru_maxrss` would include this process's memory at the fork.
MEASURED_RUN = """
import atexit, pathlib
from lockon.cli import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]))
main()
"""


def film(mode: str, seconds: float, path: Path) -> list[str]:
    """Write a clip that keeps lockon in `mode`, and return the arguments that track it."""
    scene = Scene(size=SIZE, fps=FPS, duration=seconds)
    arguments = [str(path), "--box", ",".join(map(str, scene.shot(0).target))]
    if mode == "searching":  # two who both stay, so there is never a single one to lock on to
        pair = [Walker(), Walker(x=2.0, clothes=WARDROBE[1])]
        scene, arguments = Scene(size=SIZE, fps=FPS, duration=seconds, walkers=pair), [str(path)]
    with open_video(path, FPS) as video:
        for frame in scene.frames():
            video.write(frame.rgb, frame.time)
    return arguments


def measure(mode: str, seconds: float, folder: Path) -> tuple[float, Counter[str]]:
    """The peak in megabytes, and how many frames were in each state."""
    outputs = ["--out", str(folder / "rows.csv"), "--video", str(folder / "annotated.mp4"), "--threads", "1"]
    command = [sys.executable, "-c", MEASURED_RUN, "track", *film(mode, seconds, folder / "clip.mp4"), *outputs]
    kilobytes = int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    with (folder / "rows.csv").open() as rows:
        return kilobytes / 1024, Counter(row["state"] for row in csv.DictReader(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=12, help="length of the shorter clip")
    parser.add_argument("--modes", nargs="+", choices=["tracking", "searching"], default=["tracking", "searching"])
    options = parser.parse_args()
    growths = []
    with TemporaryDirectory() as folder:
        for mode in options.modes:
            measure(mode, 2, Path(folder))  # fills Numba's cache, since compiling would set the peak
            runs = [measure(mode, options.seconds * factor, Path(folder)) for factor in (1, 10)]
            for megabytes, states in runs:
                print(f"{mode:10} {states.total():6} frames {megabytes:7.1f} MB  {dict(states)}")
            growths.append(runs[1][0] / runs[0][0])
    if max(growths) > ALLOWED_GROWTH:
        sys.exit(f"memory grew {max(growths):.2f} times")


if __name__ == "__main__":
    main()
