"""`lockon track`"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.options import End, Fps, SourceArgument, Start, Threads, TrackerName, parse_box, parse_span
from lockon.cli.report import Tally, progress, progress_bar, say
from lockon.cli.starting import use_cores
from lockon.cli.stopping import stoppable
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.trackers import DEFAULT_TRACKER

if TYPE_CHECKING:
    from lockon.frame import Frame
    from lockon.media.source import Source
    from lockon.pipeline import Run
    from lockon.result import Result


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
    both_ways: Annotated[
        bool, typer.Option("--both-ways", help="Also track backwards, so that every frame of a file gets a row.")
    ] = False,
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
    from lockon.media.footage import Footage, with_frames
    from lockon.media.outputs import check_outputs, check_writable
    from lockon.media.rows import open_rows
    from lockon.media.source import open_source
    from lockon.media.span import Span
    from lockon.media.video_writer import open_video
    from lockon.pipeline import Run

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
    use_cores(threads)
    tally, bar_wanted = Tally(), out is not None or not sys.stdout.isatty()
    with ExitStack() as stack:
        clip: Source | Footage
        steps: Iterable[tuple[Frame | None, tuple[Result, ...]]]
        if both_ways:
            span, bar = Span(first, last), stack.enter_context(progress_bar(wanted=bar_wanted))
            clip, live = stack.enter_context(Footage(source, fps, bar)), False
            outcomes = filter(None, run.both_ways(clip, span, bar))
            steps = with_frames(clip, outcomes) if video else ((None, results) for results in outcomes)
        else:
            stream = stack.enter_context(open_source(source, start=first, end=last, fps=fps))
            clip, live = stream, stream.live
            if marks and live:
                raise UsageError("--marks names frames by number, so it needs a file or a folder, not a live source")
            frames = stack.enter_context(stoppable(stream))
            steps = run.over(stack.enter_context(progress(frames, lambda: stream.frame_count, wanted=bar_wanted)))
        if save_target:
            stack.enter_context(_saving_target(run, save_target, tally))
        rows, annotator = stack.enter_context(open_rows(out)), Annotator()
        film = stack.enter_context(open_video(video, clip.fps)) if video else None
        for frame, results in steps:
            rows.write(*results)
            if film and frame:
                film.write(annotator.draw_for_video(frame, *results), frame.time or 0.0, clip.pixel_aspect)
            tally.add(*results)
    say(tally.tracking_summary(repeatable=not live, both_ways=both_ways))


@contextmanager
def _saving_target(run: Run, path: Path, tally: Tally) -> Iterator[None]:
    """Saves at the end. What an unfinished run has learned is kept too, but never in place of an earlier file."""
    from lockon.media.outputs import inherit_access, partial_path

    try:
        yield
    except BaseException:
        if tally.frames and run.target is not None:
            place = partial_path(path) if path.exists() else path
            run.target.save(place)
            inherit_access(place, path)
            say(f"lockon: warning: the target so far is in {place}")
        raise
    if run.target is None:
        say(f"lockon: warning: there is no target to save, so {path} was not written")
    else:
        run.target.save(path)
