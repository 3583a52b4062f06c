"""From a source and a camera, as the command line names them, to the desk behind the page."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lockon.console.cutting_room import CuttingRoom
from lockon.console.desk import Desk
from lockon.console.feeds import Feed, LiveFeed, SimulatedFeed
from lockon.console.station import Station
from lockon.editing.editor import Editor
from lockon.errors import UsageError
from lockon.media.footage import Footage
from lockon.media.outputs import check_outputs
from lockon.media.source import open_live, open_reader, open_source
from lockon.progress import Progress
from lockon.ptz.drive import Drive
from lockon.ptz.virtual import VirtualCamera

DEMO = "demo"
VIRTUAL = "virtual"
_MARKS_SUFFIX = ".marks.csv"


@contextmanager
def open_desk(
    source: str, ptz: str | None, *, fps: float, tracker: str, folder: Path, marks: Path | None, progress: Progress
) -> Iterator[Desk]:
    """A file with no camera is edited. Recordings and downloads go in `folder`."""
    with ExitStack() as stack:
        if ptz is None and source != DEMO and (reader := open_reader(source, fps, patient=True)):
            footage = stack.enter_context(Footage(reader, fps, progress))
            if marks:
                check_outputs([marks], [reader.path])
            editor = stack.enter_context(Editor(footage, marks or _usual_marks(source, folder), tracker=tracker))
            yield stack.enter_context(CuttingRoom(editor, folder))
        elif marks:
            raise UsageError("--marks is for a file or a folder, without --ptz")
        else:
            feed, drive = stack.enter_context(_rig(source, ptz, fps))
            if drive:
                stack.enter_context(drive.closing_on_signals())
            yield stack.enter_context(Station(feed, folder, drive=drive, tracker=tracker))


def _usual_marks(source: str, folder: Path) -> Path:
    """Beside the video. Where nothing can be written there, in `folder`, under a name that is this video's alone."""
    place = source if "://" in source else Path(source).resolve()
    aside = folder / f"{hashlib.sha256(os.fsencode(place)).hexdigest()[:12]}{_MARKS_SUFFIX}"
    if isinstance(place, str) or aside.exists():
        return aside
    named = Path(source) if Path(source).name not in ("", "..") else place
    beside = named.with_name(named.name + _MARKS_SUFFIX)
    return beside if beside.exists() or os.access(beside.parent, os.W_OK) else aside


@contextmanager
def _rig(source: str, ptz: str | None, fps: float) -> Iterator[tuple[Feed, Drive | None]]:
    if source == DEMO:
        if ptz not in (None, VIRTUAL):
            raise UsageError("the demo has its own virtual camera: leave out --ptz")
        with _simulated("Demo with a virtual camera", VirtualCamera.over_scene()) as rig:
            yield rig
        return
    opener = open_live if ptz is None else open_source  # with no camera, a recording has gone to the editor
    with opener(source, fps=fps, patient=True) as video:
        if ptz is None:
            yield LiveFeed(video), None
        elif ptz == VIRTUAL:
            if video.live:
                raise UsageError("--ptz virtual needs a video file or a folder of images, not a live source")
            with _simulated(video.name, VirtualCamera.over_video(source)) as rig:
                yield rig
        else:
            if not video.live:
                raise UsageError("a real camera is steered by its own live stream; for a file, use --ptz virtual")
            from lockon.ptz.opening import connect

            with Drive(connect(ptz)) as drive:
                yield LiveFeed(video), drive


@contextmanager
def _simulated(name: str, camera: VirtualCamera) -> Iterator[tuple[Feed, Drive]]:
    with Drive(camera) as drive:
        yield SimulatedFeed(name, camera.fps, camera.frames()), drive
