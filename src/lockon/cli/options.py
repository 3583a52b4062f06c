"""Arguments that several commands share."""

import re
from datetime import timedelta
from typing import Annotated

import typer

from lockon.errors import UsageError
from lockon.trackers import TRACKER_NAMES

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A video file, a folder of images, a stream URL or a camera index.")
]
RecordingArgument = Annotated[str, typer.Argument(metavar="SOURCE", help="A video file or a folder of images.")]
Start = Annotated[str, typer.Option(metavar="N|TIME", help="The first frame, counting from 0, or a time such as 1:05.")]
End = Annotated[str | None, typer.Option(metavar="N|TIME", help="Stop before this frame or time.")]
Fps = Annotated[float, typer.Option(metavar="RATE", help="Frames per second of a folder of images.")]
TrackerName = Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(TRACKER_NAMES)}.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="By default OMP_NUM_THREADS, or one for each core.")]

_CLOCK_TIME = re.compile(r"(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]\d(?:\.\d+)?)")
_SECONDS = re.compile(r"(\d{1,9}(?:\.\d+)?) ?s")


def parse_box(text: str) -> tuple[float, float, float, float]:
    try:
        x, y, w, h = map(float, re.split(r"\s*,\s*|\s+", text.strip().strip("()[]").strip()))
    except ValueError:
        raise UsageError(f"--box takes four numbers X,Y,W,H, not {text!r}") from None
    return x, y, w, h


def parse_span(start: str, end: str | None) -> tuple[int | timedelta, int | timedelta | None]:
    return _parse_position("--start", start), None if end is None else _parse_position("--end", end)


def _parse_position(option: str, text: str) -> int | timedelta:
    if clock := _CLOCK_TIME.fullmatch(text.strip()):
        hours, minutes, seconds = map(float, clock.groups("0"))
        return timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if plain := _SECONDS.fullmatch(text.strip()):
        return timedelta(seconds=float(plain[1]))
    try:
        return int(text)
    except ValueError:
        raise UsageError(f"{option} takes a frame number, or a time such as 1:05 or 6.5s, not {text!r}") from None
