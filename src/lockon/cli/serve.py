"""`lockon serve`"""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from lockon.cli.options import Fps, Threads, TrackerName
from lockon.cli.report import progress_bar, say
from lockon.clock import DEFAULT_FPS
from lockon.errors import LockonError, UsageError, require_extra
from lockon.trackers import DEFAULT_TRACKER

_GLANCE = 1.0  # seconds


def serve(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SOURCE", help="onvif://USER@HOST, a stream URL, a camera index, a video, a folder, or demo."
        ),
    ] = None,
    ptz: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="The camera to steer: onvif://USER@HOST, visca://HOST, or virtual for a file."
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Settings in TOML, which may name the source. The page saves to it."),
    ] = None,
    target: Annotated[Path | None, typer.Option(metavar="FILE", help="A saved target: take nobody else.")] = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8420,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Off loopback, visitors need the token in the printed link.")
    ] = "127.0.0.1",
    tracker: TrackerName = DEFAULT_TRACKER,
    recordings: Annotated[Path, typer.Option(metavar="DIR", help="Where recordings and downloads are kept.")] = Path(
        "out"
    ),
    marks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file's marks; by default SOURCE.marks.csv, beside it.")
    ] = None,
    fps: Fps = DEFAULT_FPS,
    threads: Threads = None,
) -> None:
    """Open the console in a browser: steer and record a live source, or correct the track of a file."""
    require_extra("console", "fastapi", "tomlkit", "uvicorn", "websockets")
    from lockon.console.access import Access
    from lockon.console.configuration import Configuration
    from lockon.console.rig import open_desk
    from lockon.console.server import listen, serving
    from lockon.threads import set_threads

    set_threads(threads)
    access = Access.for_host(host, os.environ.get("LOCKON_TOKEN"))
    with ExitStack() as stack:
        configuration = stack.enter_context(Configuration(config))
        named = configuration.settings.source if source is None else source
        if named is None:
            raise UsageError("give a SOURCE, or a --config that names one")
        listener = stack.enter_context(listen(host, port))
        with progress_bar() as bar:
            desk = stack.enter_context(
                open_desk(
                    str(named),
                    ptz or configuration.settings.ptz,
                    fps=fps,
                    tracker=tracker,
                    folder=recordings,
                    marks=marks,
                    progress=bar,
                    configuration=configuration,
                    target=target or configuration.target,
                )
            )
        wait = stack.enter_context(serving(desk, access, listener))
        with suppress(KeyboardInterrupt):
            say(f"The console is at {access.link(listener.getsockname()[1])} (Ctrl-C ends it)")
            # With nobody to read the banner, it is better to end, and be started again.
            while not (desk.failure and configuration.settings.unattended.return_after):
                with suppress(TimeoutError):
                    wait(_GLANCE)
                    break
    if desk.drive and desk.drive.fault:
        say(f"lockon: warning: {desk.drive.fault}")
    if desk.failure:
        raise LockonError(desk.failure)
