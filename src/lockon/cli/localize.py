"""`lockon localize`"""

from pathlib import Path
from typing import Annotated

import typer

from lockon.cli.options import End, Fps, SourceArgument, Start, Threads, parse_span
from lockon.cli.report import Tally, progress, say
from lockon.cli.stopping import stoppable
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError


def localize(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for targets.csv and figures/.")],
    patch: Annotated[
        list[str] | None,
        typer.Option(metavar="WxH", help="The patch size in pixels; repeatable. By default, any target size works."),
    ] = None,
    background: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="The scene with nobody in it, for a still camera.")
    ] = None,
    published: Annotated[bool, typer.Option("--published", help="Use the paper's rule, as a baseline.")] = False,
    start: Start = "0",
    end: End = None,
    fps: Fps = DEFAULT_FPS,
    threads: Threads = None,
) -> None:
    """Find every persistent target, and write its boxes, heat maps, regions and chips."""
    from lockon.media.figures import open_figures
    from lockon.media.outputs import check_outputs, check_writable
    from lockon.media.rows import TARGETS, open_rows
    from lockon.media.source import open_source
    from lockon.pipeline import localizing_step
    from lockon.threads import set_threads

    table, folder = out / "targets.csv", out / "figures"
    check_outputs([table, folder], [path for path in (Path(source), background) if path])
    check_writable(table)
    first, last = parse_span(start, end)
    step = localizing_step(
        patches=[_parse_size(text) for text in patch or ()], background=background, published=published, fps=fps
    )
    set_threads(threads)
    tally = Tally()
    with (
        open_source(source, start=first, end=last, fps=fps) as clip,
        stoppable(clip) as incoming,
        open_rows(table, TARGETS) as rows,
        open_figures(folder) as figures,
        progress(incoming, lambda: clip.frame_count) as frames,
    ):
        for frame in frames:
            result = step(frame)
            rows.write(result)
            figures.write(frame, result)
            tally.add(result)
    say(f"{tally.localizing_summary()}, written to {out}")


def _parse_size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        width = height = 0
    if min(width, height) < 1:
        raise UsageError(f"--patch takes a width and a height in pixels, such as 40x100, not {text!r}")
    return width, height
