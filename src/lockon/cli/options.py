"""Arguments that several commands share."""

from typing import Annotated

import typer

from lockon.errors import UsageError
from lockon.trackers import TRACKER_NAMES

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A video file, a folder of images, a stream URL or a camera index.")
]
Start = Annotated[int, typer.Option(metavar="N", help="The first frame, counting from 0.")]
End = Annotated[int | None, typer.Option(metavar="N", help="Stop before this frame.")]
Fps = Annotated[float, typer.Option(metavar="RATE", help="Frames per second of a folder of images.")]
TrackerName = Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(TRACKER_NAMES)}.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="Use at most this many threads; by default, all cores.")]


def parse_box(text: str) -> tuple[float, float, float, float]:
    try:
        x, y, w, h = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"--box takes four numbers X,Y,W,H, not {text!r}") from None
    return x, y, w, h
