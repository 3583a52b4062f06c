"""Whole processes, as from a shell, and what they cost."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

LOCKON = (sys.executable, "-m", "lockon")
FFMPEG = ("ffmpeg", "-nostdin", "-v", "error", "-y")
_STOPWATCH = (sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"))
_DECODING = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = sys.argv[2]
    for frame in container.decode(video=0):
        frame.to_ndarray(format="rgb24")
"""


class Cost(NamedTuple):
    seconds: float
    """On the clock."""
    cpu_seconds: float
    """Summed over its threads and children."""
    megabytes: float
    """The peak of its largest process."""
    output: str


def cost(*command: object, warm: bool = True, **variables: object) -> Cost:
    """`variables` join its environment. If it should be `warm`, a run that had to compile is repeated."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run([*_STOPWATCH, *map(str, command)], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    if warm and "lockon: compiling" in done.stderr:
        return cost(*command, warm=False, **variables)
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    return Cost(*map(float, figures.split()), output)


def best_of(rounds: int, *calls: Callable[[], Cost], by: str = "seconds") -> list[Cost]:
    """Each call's fastest run. They take turns, so that a busy spell slows them alike."""
    runs = [[call() for call in calls] for _ in range(rounds)]
    return [min(own, key=lambda each: getattr(each, by)) for own in zip(*runs, strict=True)]


def decoding(video: Path, threads: str = "AUTO") -> tuple[object, ...]:
    """The command that decodes a video to RGB with PyAV, and does no more."""
    return sys.executable, "-c", _DECODING, video, threads


def box_option(box: Iterable[float]) -> tuple[str, str]:
    return "--box", ",".join(f"{value:.1f}" for value in box)


@contextmanager
def served(*arguments: object, **variables: str) -> Iterator[tuple[subprocess.Popen, str]]:
    """`lockon serve`, and the address of its socket."""
    command = [*LOCKON, "serve", *map(str, arguments), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            link = next(line for line in process.stderr if "console is at" in line).split()[4]
            yield process, link.replace("http", "ws", 1) + "socket"
        finally:
            process.kill()
