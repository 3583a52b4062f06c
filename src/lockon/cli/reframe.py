"""`lockon reframe`"""

from pathlib import Path
from typing import Annotated

import typer

from lockon.cli.options import End, Fps, RecordingArgument, Start, Threads, parse_box, parse_span
from lockon.cli.report import progress_bar, say
from lockon.cli.starting import use_cores
from lockon.clock import DEFAULT_FPS


def reframe(
    source: RecordingArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new video: .mp4, .mov or .mkv.")],
    aspect: Annotated[str, typer.Option(metavar="W:H", help="The shape of the crop.")] = "9:16",
    zoom: Annotated[float, typer.Option(metavar="X", help="How much tighter than the largest crop that fits.")] = 1.0,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The subject in frame --start.")] = None,
    marks: Annotated[Path | None, typer.Option(metavar="FILE", help="Track the subject from these marks.")] = None,
    rows: Annotated[Path | None, typer.Option(metavar="FILE", help="Follow these rows of `lockon track`.")] = None,
    id: Annotated[int | None, typer.Option(metavar="N", help="Which target to follow; by default, the first.")] = None,
    preset: Annotated[str, typer.Option(metavar="NAME", help="The encoder's effort, as in x264.")] = "medium",
    start: Start = "0",
    end: End = None,
    fps: Fps = DEFAULT_FPS,
    threads: Threads = None,
) -> None:
    """Cut a steady crop that follows the subject from a wide video, with the sound."""
    from lockon.editing import reframing

    first, last = parse_span(start, end)
    use_cores(threads)
    with progress_bar() as bar:
        frames, crops, cuts = reframing.reframe(
            source,
            out,
            aspect=aspect,
            zoom=zoom,
            box=None if box is None else parse_box(box),
            marks=marks,
            rows=rows,
            id=id,
            preset=preset,
            start=first,
            end=last,
            fps=fps,
            progress=bar,
        )
    shots = f" in {len(cuts) + 1} shots" if cuts else ""
    say(f"{len(frames)} frames of {crops[0, 2]:.0f}x{crops[0, 3]:.0f}{shots} are in {out}")
