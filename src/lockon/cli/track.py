"""`lockon track`"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.options import End, Fps, SourceArgument, Start, Threads, TrackerName, parse_box, parse_span
from lockon.cli.report import Tally, progress, say
from lockon.cli.stopping import stoppable
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.trackers import DEFAULT_TRACKER

if TYPE_CHECKING:
    from lockon.session import Session


def track(
    source: SourceArgument,
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,W,H", help="A target in frame --start; repeat for several. With none, lock on unaided."
        ),
    ] = None,
    marks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV of frame,id,x,y,w,h that starts and corrects targets.")
    ] = None,
    start: Start = "0",
    end: End = None,
    tracker: TrackerName = DEFAULT_TRACKER,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Rows: .csv, .jsonl or .txt (MOTChallenge). By default, CSV on stdout."),
    ] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="An annotated video: .mp4, .mov or .mkv.")] = None,
    save_target: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep what was learned of the target, for --target.")
    ] = None,
    target: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Look for this saved target, in place of --box or a lock.")
    ] = None,
    fps: Fps = DEFAULT_FPS,
    threads: Threads = None,
) -> None:
    """Lock on to whoever the camera follows, or start from a box, and write a row for each frame."""
    from lockon.media.drawing import Annotator
    from lockon.media.outputs import check_outputs, check_writable
    from lockon.media.rows import open_rows
    from lockon.media.source import open_source
    from lockon.media.video_writer import open_video
    from lockon.pipeline import Run
    from lockon.threads import set_threads

    outputs = [path for path in (out, video, save_target) if path]
    check_outputs(outputs, [Path(source), *filter(None, [marks])])
    if target:  # --save-target may name the same file, to bring it up to date
        check_outputs([path for path in (out, video) if path], [target])
    check_writable(*outputs)
    first, last = parse_span(start, end)
    boxes = [parse_box(text) for text in box or ()]
    only, several = (boxes[0], []) if len(boxes) == 1 else (None, boxes)
    run = Run(box=only, boxes=several, marks=marks, tracker=tracker, target=target, fps=fps)
    if save_target and len(run.ids) > 1:
        raise UsageError(f"--save-target keeps one target, and there are {len(run.ids)}")
    set_threads(threads)
    tally, annotator = Tally(), Annotator()
    with ExitStack() as stack:
        clip = stack.enter_context(open_source(source, start=first, end=last, fps=fps))
        if marks and clip.live:
            raise UsageError("--marks names frames by number, so it needs a file or a folder, not a live source")
        frames = stack.enter_context(stoppable(clip))
        if save_target:
            stack.enter_context(_saving_target(run.session, save_target, tally))
        rows = stack.enter_context(open_rows(out))
        film = stack.enter_context(open_video(video, clip.fps)) if video else None
        rows_on_screen = out is None and sys.stdout.isatty()
        counted = stack.enter_context(progress(frames, clip.frame_count, wanted=not rows_on_screen))
        for frame, results in run.over(counted):
            rows.write(*results)
            if film:
                film.write(annotator.draw(frame, *results), frame.time or 0.0, clip.pixel_aspect)
            tally.add(*results)
    say(tally.tracking_summary(repeatable=not clip.live))


@contextmanager
def _saving_target(session: "Session", path: Path, tally: Tally) -> Iterator[None]:
    """Saves at the end. What an unfinished run has learned is kept too, but never in place of an earlier file."""
    from lockon.media.outputs import inherit_access, partial_path

    try:
        yield
    except BaseException:
        if tally.frames and session.target is not None:
            place = partial_path(path) if path.exists() else path
            session.target.save(place)
            inherit_access(place, path)
            say(f"lockon: warning: the target so far is in {place}")
        raise
    if session.target is None:
        say(f"lockon: warning: there is no target to save, so {path} was not written")
    else:
        session.target.save(path)
