"""Seeking, reframing and going backwards in a long 1080p video, each beside its yardstick. It needs ffmpeg.

    python benchmarks/editing_speed.py DATA/unlabelled/dog.mp4 --folder out/editing

The clip is scaled to 1080p and looped to a minute and to ten. Whole processes are timed.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import parser_for
from websockets.sync.client import ClientConnection, connect

from lockon.media.footage import Footage

FFMPEG = ("ffmpeg", "-v", "error", "-y")
LOCKON = (sys.executable, "-m", "lockon")
PARTS = ("start", "console", "reframe", "memory")


def run(*arguments: object) -> tuple[float, float]:
    """Seconds on the clock, and peak megabytes."""
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(map(str, arguments), stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def videos(clip: Path, folder: Path) -> tuple[Path, Path]:
    minute, ten = folder / "minute.mp4", folder / "ten.mp4"
    if not ten.exists():
        folder.mkdir(parents=True, exist_ok=True)
        grainy = "scale=1920:1080,noise=alls=3:allf=t"
        run(*FFMPEG, "-stream_loop", -1, "-i", clip, "-t", 60, "-vf", grainy, "-preset", "veryfast", "-crf", 21, minute)
        run(*FFMPEG, "-stream_loop", 9, "-i", minute, "-c", "copy", ten)
    return minute, ten


def start(ten: Path, out: Path) -> None:
    def cost(first: int) -> float:
        options = "--box", "700,500,300,300", "--start", first, "--end", first + 30, "--out", out
        return min(run(*LOCKON, "track", ten, *options)[0] for _ in range(3))

    ratios = np.array([cost(9 * 1800 + offset) for offset in range(0, 250, 50)]) / (base := cost(0))
    print(f"30 frames from the start take {base:.2f} s; from minute 9, {ratios.round(2)} times that")


@contextmanager
def console(video: Path, marks: Path) -> Iterator[ClientConnection]:
    command = [*LOCKON, "serve", video, "--port=0", "--marks", marks]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stderr if "console is at" in line).split()[4]
            with connect(link.replace("http", "ws") + "socket", proxy=None, max_size=None) as socket:
                yield socket
        finally:
            server.terminate()


def seek(socket: ClientConnection, *frames: int) -> float:
    """Seconds from asking for the last of `frames` until its picture has come."""
    for frame in frames:
        time.sleep(0.03)
        began = time.perf_counter()
        socket.send(json.dumps({"do": "seek", "frame": frame}))
    while True:
        if isinstance(packet := socket.recv(60), bytes):
            socket.send('{"do": "next"}')
            if json.loads(packet[4 : 4 + int.from_bytes(packet[:4])])["frame"] == frames[-1]:
                return time.perf_counter() - began


def seeks(ten: Path, folder: Path) -> None:
    with Footage(ten) as footage:
        times, keys = footage.times, sorted({footage.reader.entry(frame) for frame in range(len(footage))})
    frames = np.random.default_rng(0).integers(len(times), size=25).tolist()
    theirs = [
        run(*FFMPEG, "-ss", times[frame], "-i", ten, "-an", "-frames:v", 1, "-f", "null", "-")[0] for frame in frames
    ]
    for state, marks in ("idle", ""), ("while tracking", "0,1,700,500,300,300\n"):
        (folder / "marks.csv").write_text(f"frame,id,x,y,w,h\n{marks}")
        with console(ten, folder / "marks.csv") as socket:
            seek(socket, 0)
            ours = np.array([seek(socket, frame) for frame in frames])
            ratios = f"{np.median(ours / theirs):.2f} times ffmpeg -ss, and at most {(ours / theirs).max():.2f}"
            print(f"a seek {state}: {1e3 * np.median(ours):.0f} ms, {ratios}")
            slow = keys[int(np.diff(keys).argmax()) + 1] - 1
            alone, overtaken = seek(socket, slow), (seek(socket, keys[-1]), seek(socket, slow - 40, keys[-9]))[1]
            print(
                f"  the slowest takes {1e3 * alone:.0f} ms; a key frame sought just after it, {1e3 * overtaken:.0f} ms"
            )


def reframing(minute: Path, rows: Path) -> None:
    out = rows.with_name("reframed.mp4")
    run(*LOCKON, "track", minute, "--both-ways", "--out", rows)
    for preset in "medium", "veryfast":
        encoding = "-c:v", "libx264", "-preset", preset, "-crf", 20, "-bf", 0, "-c:a", "copy"
        base = run(*FFMPEG, "-i", minute, "-vf", "crop=608:1080", *encoding, out)[0]
        for name, subject in ("with rows", ("--rows", rows)), ("with no box", ()):
            seconds, memory = run(*LOCKON, "reframe", minute, "--out", out, "--preset", preset, *subject)
            print(f"reframing {name}, {preset}: {seconds:.1f} s, {memory:.0f} MB, {seconds / base:.2f} times ffmpeg")


def memory(ten: Path, out: Path) -> None:
    for frames in 600, 3600:
        options = "--box", "700,500,300,300", "--start", frames, "--end", frames + 1, "--both-ways", "--out", out
        seconds, peak = run(*LOCKON, "track", ten, *options)
        print(f"{frames} frames backwards: {frames / seconds:.0f} frames a second, {peak:.0f} MB")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--folder", type=Path, default=Path("out/editing"), help="where the long videos are kept")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    (minute, ten), rows = videos(options.clip, options.folder), options.folder / "rows.csv"
    parts = (start, ten, rows), (seeks, ten, options.folder), (reframing, minute, rows), (memory, ten, rows)
    for name, (part, *arguments) in zip(PARTS, parts, strict=True):
        if options.only in (None, name):
            part(*arguments)


if __name__ == "__main__":
    main()
