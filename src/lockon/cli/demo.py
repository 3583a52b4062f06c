"""`lockon demo`"""

from pathlib import Path
from typing import Annotated

import typer

from lockon.cli.options import Threads, TrackerName
from lockon.cli.report import Tally, progress, say
from lockon.cli.starting import use_cores
from lockon.trackers import DEFAULT_TRACKER


def demo(
    video: Annotated[Path, typer.Option(metavar="FILE", help="The annotated video.")] = Path("out/lockon-demo.mp4"),
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the park and the clothes.")] = 0,
    tracker: TrackerName = DEFAULT_TRACKER,
    threads: Threads = None,
) -> None:
    """Generate a scene, lock on to the walker whom the camera follows, and write a video of it."""
    from lockon.media.drawing import Annotator
    from lockon.media.scene import Scene
    from lockon.media.video_writer import open_video
    from lockon.pipeline import tracking_session

    scene = Scene(seed=seed)
    step = tracking_session(box=None, tracker=tracker, fps=scene.fps).update
    use_cores(threads)
    tally, annotator = Tally(), Annotator()
    with open_video(video, scene.fps) as film, progress(scene.frames(), lambda: len(scene)) as frames:
        for frame in frames:
            result = step(frame)
            film.write(annotator.draw(frame, result), result.time)
            tally.add(result)
    say(tally.tracking_summary())
    say(f"The video is in {video.absolute()}")
