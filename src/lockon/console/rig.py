"""From a source and a camera, as the command line names them, to a feed and its drive."""

from collections.abc import Iterator
from contextlib import contextmanager

from lockon.console.feeds import Feed, LiveFeed, Player, SimulatedFeed
from lockon.errors import UsageError
from lockon.media.source import open_source
from lockon.ptz.drive import Drive
from lockon.ptz.virtual import VirtualCamera

DEMO = "demo"
VIRTUAL = "virtual"


@contextmanager
def open_rig(source: str, ptz: str | None, fps: float) -> Iterator[tuple[Feed, Drive | None]]:
    if source == DEMO:
        if ptz not in (None, VIRTUAL):
            raise UsageError("the demo has its own virtual camera: leave out --ptz")
        with _simulated("Demo with a virtual camera", VirtualCamera.over_scene()) as rig:
            yield rig
        return
    with open_source(source, fps=fps, patient=True) as video:
        if ptz is None and video.live:
            yield LiveFeed(video), None
        elif ptz is None:
            yield Player(video, lambda start: open_source(source, start=start, fps=fps)), None
        elif ptz == VIRTUAL:
            if video.live:
                raise UsageError("--ptz virtual needs a video file or a folder of images, not a live source")
            with _simulated(video.name, VirtualCamera.over_video(source)) as rig:
                yield rig
        else:
            if not video.live:
                raise UsageError("a real camera is steered by its own live stream; for a file, use --ptz virtual")
            from lockon.ptz.onvif import camera_password, open_camera

            with Drive(open_camera(ptz, camera_password(ptz))) as drive:
                yield LiveFeed(video), drive


@contextmanager
def _simulated(name: str, camera: VirtualCamera) -> Iterator[tuple[Feed, Drive]]:
    with Drive(camera) as drive:
        yield SimulatedFeed(name, camera.fps, camera.frames()), drive
