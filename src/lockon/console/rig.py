"""From a source and a camera, as the command line names them, to the desk behind the page."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from lockon.console.configuration import Configuration
from lockon.console.cutting_room import CuttingRoom
from lockon.console.desk import Desk
from lockon.console.feeds import Feed, LiveFeed, SimulatedFeed
from lockon.console.station import Station
from lockon.editing.editor import Editor
from lockon.errors import UsageError
from lockon.media.addresses import safe_name
from lockon.media.footage import Footage
from lockon.media.outputs import check_outputs
from lockon.media.source import Source, open_live, open_reader, open_source
from lockon.progress import Progress
from lockon.ptz.address import names_a_camera, parse_address
from lockon.ptz.camera import Camera
from lockon.ptz.drive import Drive
from lockon.ptz.opening import connect, own_stream, with_stream_password
from lockon.ptz.virtual import VirtualCamera
from lockon.tracks.target import Target

DEMO = "demo"
VIRTUAL = "virtual"
_MARKS_SUFFIX = ".marks.csv"


@contextmanager
def open_desk(
    source: str,
    ptz: str | None,
    *,
    fps: float,
    tracker: str,
    folder: Path,
    marks: Path | None,
    progress: Progress,
    configuration: Configuration | None = None,
    target: Path | None = None,
) -> Iterator[Desk]:
    """A file with no camera is edited. Recordings and downloads go in `folder`."""
    source = source if names_a_camera(source) else with_stream_password(source)
    may_be_a_file = ptz is None and source != DEMO and not names_a_camera(source)
    with ExitStack() as stack:
        if may_be_a_file and (reader := open_reader(source, fps, patient=True)):
            footage = stack.enter_context(Footage(reader, fps, progress))
            if target or (configuration and configuration.path):
                raise UsageError("--config and --target are for a live source, or for a file with --ptz virtual")
            if marks:
                check_outputs([marks], [reader.path])
            editor = stack.enter_context(Editor(footage, marks or _usual_marks(source, folder), tracker=tracker))
            yield stack.enter_context(CuttingRoom(editor, folder))
        elif marks:
            raise UsageError("--marks is for a file or a folder, without --ptz")
        else:
            wanted = Target.load(target) if target else None
            feed, camera = _rig(stack, source, ptz, fps)
            drive = stack.enter_context(stack.enter_context(Drive(camera)).closing_on_signals()) if camera else None
            yield stack.enter_context(
                Station(
                    feed,
                    folder,
                    drive=drive,
                    tracker=tracker,
                    configuration=configuration,
                    target=wanted,
                    demo=source == DEMO,
                )
            )


def _usual_marks(source: str, folder: Path) -> Path:
    """Beside the video. Where nothing can be written there, in `folder`, under a name that is this video's alone."""
    place = source if "://" in source else Path(source).resolve()
    aside = folder / f"{hashlib.sha256(os.fsencode(place)).hexdigest()[:12]}{_MARKS_SUFFIX}"
    if isinstance(place, str) or aside.exists():
        return aside
    named = Path(source) if Path(source).name not in ("", "..") else place
    beside = named.with_name(named.name + _MARKS_SUFFIX)
    return beside if beside.exists() or os.access(beside.parent, os.W_OK) else aside


def _rig(stack: ExitStack, source: str, ptz: str | None, fps: float) -> tuple[Feed, Camera | None]:
    if source == DEMO:
        if ptz not in (None, VIRTUAL):
            raise UsageError("the demo has its own virtual camera: leave out --ptz")
        virtual = VirtualCamera.over_scene()
        return SimulatedFeed("Demo with a virtual camera", virtual.fps, virtual.frames()), virtual
    video: Source
    if names_a_camera(source):
        if not parse_address(source).is_onvif:
            raise UsageError("VISCA carries no picture: give the camera's stream as SOURCE, and this address as --ptz")
        camera = stack.enter_context(closing(connect(source)))
        video = stack.enter_context(own_stream(camera, safe_name(source), fps=fps, patient=True))
        if ptz in (None, source):
            return LiveFeed(video), camera
    else:
        opener = open_live if ptz is None else open_source  # with no camera, a recording has gone to the editor
        video = stack.enter_context(opener(source, fps=fps, patient=True))
    if ptz == VIRTUAL:
        if video.live:
            raise UsageError("--ptz virtual needs a video file or a folder of images, not a live source")
        virtual = VirtualCamera.over_video(source, fps=fps)
        return SimulatedFeed(video.name, virtual.fps, virtual.frames(), video.pixel_aspect), virtual
    if not video.live:
        raise UsageError("a real camera is steered by its own live stream; for a file, use --ptz virtual")
    return LiveFeed(video), None if ptz is None else connect(ptz)
