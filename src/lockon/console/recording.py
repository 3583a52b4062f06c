"""Annotated video and rows, written on a thread of their own and kept for download."""

import logging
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

_log = logging.getLogger(__name__)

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


class Recorder:
    """Every shot gets a row. While the encoder is behind, the video leaves pictures out and keeps its timing.

    It writes under the final names, so that what a failure or a kill leaves can be played. Any thread may use it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.recordings = folder, list_recordings(folder)
        self.fault: str | None = None
        self._latest: Shot | None = None  # held back by a frame, so that a box that is corrected in it is the one kept
        self._waiting: queue.SimpleQueue[tuple[Frame | None, Result] | None] = queue.SimpleQueue()
        self._room = threading.Semaphore()
        self._thread: threading.Thread | None = None
        self._switching, self._adding = threading.Lock(), threading.Lock()

    @property
    def running(self) -> bool:
        return self._latest is not None

    def file(self, name: str) -> Path | None:
        return self.folder / name if any(name in each["files"] for each in self.recordings) else None

    def start(self, first: Shot, fps: float, pixel_aspect: Fraction) -> None:
        with self._switching:
            if self.running:
                return
            self._finish()
            with writing(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                stems = (self.folder / f"lockon-{datetime.now():%Y%m%d-%H%M%S}-{number}" for number in count(1))
                stem = next(stem for stem in stems if not any(self.folder.glob(f"{stem.name}.*")))
                stem.with_suffix(".csv").touch(exist_ok=False)
            self._waiting, self.fault = queue.SimpleQueue(), None
            self._room = threading.Semaphore(max(_MOST_PIXELS_WAITING // (first.frame.width * first.frame.height), 1))
            self._latest = first
            self._thread = threading.Thread(target=self._write, args=(stem, fps, pixel_aspect), name="lockon-recording")
            self._thread.start()

    def add(self, shot: Shot) -> None:
        """It never waits for the encoder."""
        with self._adding:
            if self._latest:
                if shot.frame is not self._latest.frame:
                    self._pass_on(self._latest)
                self._latest = shot

    def stop(self) -> None:
        """Returns once the files are complete."""
        with self._switching:
            self._finish()

    def _finish(self) -> None:
        with self._adding:
            if self._latest:
                self._pass_on(self._latest)
                self._waiting.put(None)
            self._latest = None
        if self._thread:
            self._thread.join()

    def _pass_on(self, shot: Shot) -> None:
        self._waiting.put((shot.frame if self._room.acquire(blocking=False) else None, shot.result))

    def _write(self, stem: Path, fps: float, pixel_aspect: Fraction) -> None:
        annotator = Annotator()
        try:
            with (
                rows_in(stem.with_suffix(".csv")) as rows,
                closing(VideoWriter(stem.with_suffix(".mp4"), fps, ".mp4", None, "veryfast")) as video,
            ):
                for frame, result in iter(self._waiting.get, None):
                    rows.write(result)
                    if frame:
                        video.write(annotator.draw(frame, result), result.time, pixel_aspect)
                        self._room.release()
        except Exception as error:
            cause = error if isinstance(error, LockonError) else type(error).__name__
            with self._adding:
                self._latest, self._waiting = None, queue.SimpleQueue()
            self.fault = f"the recording has stopped, and what was written is kept: {cause}"
            _log.warning("%s", self.fault)
        self.recordings = list_recordings(self.folder)
