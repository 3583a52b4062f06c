"""Annotated video and rows, written on a thread of their own and kept for download."""

import queue
import re
import threading
from contextlib import closing
from datetime import datetime
from fractions import Fraction
from itertools import count, groupby
from pathlib import Path
from typing import TypedDict

from lockon.console.shot import Shot
from lockon.errors import LockonError
from lockon.frame import Frame
from lockon.media.drawing import Annotator
from lockon.media.outputs import writing
from lockon.media.rows import rows_in
from lockon.media.video_writer import VideoWriter
from lockon.result import Result

_NAME = re.compile(r"lockon-(\d{8}-\d{6})-(\d+)(\.partial-\w+)?\.(mp4|csv)")
_MOST_PIXELS_WAITING = 4 * 3840 * 2160  # 100 MB


class Recorded(TypedDict):
    began: str
    files: list[str]


def list_recordings(folder: Path) -> list[Recorded]:
    """The oldest first, whichever run made them."""
    names = [match for path in folder.glob("lockon-*") if (match := _NAME.fullmatch(path.name)) and path.is_file()]
    names.sort(key=lambda name: (name[1], int(name[2]), name[4] != "mp4"))
    return [
        Recorded(began="{}-{}-{} {}:{}:{}".format(when[:4], *re.findall(r"\d\d", when[4:])), files=[x[0] for x in same])
        for (when, _), same in groupby(names, lambda name: (name[1], name[2]))
    ]


class Recording:
    """Every shot gets a row. While the encoder is behind, the video leaves pictures out and keeps its timing.

    It writes under the final names, so that what a failure or a kill leaves can be played.
    """

    def __init__(self, folder: Path, first: Shot, fps: float, pixel_aspect: Fraction) -> None:
        self.failure: str | None = None
        self._latest = first  # held back by a frame, so that a box that is corrected in it is the one kept
        self._waiting: queue.SimpleQueue[tuple[Frame | None, Result] | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(max(_MOST_PIXELS_WAITING // (first.frame.width * first.frame.height), 1))
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            stems = (folder / f"lockon-{datetime.now():%Y%m%d-%H%M%S}-{number}" for number in count(1))
            self.stem = next(stem for stem in stems if not any(folder.glob(f"{stem.name}.*")))
            self.stem.with_suffix(".csv").touch(exist_ok=False)
        self._thread = threading.Thread(target=self._write, args=(fps, pixel_aspect), name="lockon-recording")
        self._thread.start()

    def add(self, shot: Shot) -> None:
        """It never waits."""
        if shot.frame is not self._latest.frame and not self.failure:
            self._pass_on()
        self._latest = shot

    def finish(self) -> None:
        self._pass_on()
        self._waiting.put(None)
        self._thread.join()

    def _pass_on(self) -> None:
        self._waiting.put((self._latest.frame if self._room.acquire(blocking=False) else None, self._latest.result))

    def _write(self, fps: float, pixel_aspect: Fraction) -> None:
        annotator = Annotator()
        try:
            with (
                rows_in(self.stem.with_suffix(".csv")) as rows,
                closing(VideoWriter(self.stem.with_suffix(".mp4"), fps, ".mp4", None, "veryfast")) as video,
            ):
                for frame, result in iter(self._waiting.get, None):
                    rows.write(result)
                    if frame:
                        video.write(annotator.draw(frame, result), result.time, pixel_aspect)
                        self._room.release()
        except Exception as error:
            cause = error if isinstance(error, LockonError) else type(error).__name__
            self.failure = f"the recording has stopped, and what was written is kept: {cause}"
