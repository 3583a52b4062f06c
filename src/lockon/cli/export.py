"""`lockon export`"""

from pathlib import Path
from typing import Annotated

import typer

from lockon.cli.options import Fps, Threads
from lockon.cli.report import progress_bar, say
from lockon.clock import DEFAULT_FPS


def export(
    rows: Annotated[Path, typer.Argument(metavar="ROWS", help="The rows of `lockon track`: .csv, .jsonl or .txt.")],
    source: Annotated[str, typer.Option("--source", metavar="SOURCE", help="The video or folder that they are of.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A file for cvat, and otherwise a folder.")],
    format: Annotated[str, typer.Option(metavar="cvat|yolo|paths", help="What to make.")],
    label: Annotated[str, typer.Option(metavar="NAME", help="What was tracked.")] = "target",
    every: Annotated[int, typer.Option(metavar="N", help="For yolo: take one frame in N.")] = 1,
    fps: Fps = DEFAULT_FPS,
    threads: Threads = None,
) -> None:
    """Turn rows into CVAT XML, a YOLO data set, or paths and speeds without the camera's motion."""
    from lockon.editing.export import export as write
    from lockon.editing.export.paths import DRIFT
    from lockon.threads import set_threads

    set_threads(threads)
    with progress_bar() as bar:
        written = write(rows, source, out, format=format, label=label, every=every, fps=fps, progress=bar)
    say(f"Wrote {' and '.join(map(str, written))}" + (f"\n{DRIFT}" if format == "paths" else ""))
