"""Annotated video and rows, kept for download."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import TypedDict

from lockon.console.shot import Shot
from lockon.media.drawing import Annotator
from lockon.media.rows import open_rows
from lockon.media.video_writer import open_video


class Recorded(TypedDict):
    video: str
    rows: str
    seconds: float


class Recording:
    """Writes `stem`.mp4 and `stem`.csv one frame behind, so that a box that is corrected in a frame is the one kept."""

    def __init__(self, stem: Path, first: Shot, fps: float, pixel_aspect: Fraction) -> None:
        self._video_path, self._rows_path = stem.with_suffix(".mp4"), stem.with_suffix(".csv")
        with ExitStack() as files:
            self._video = files.enter_context(open_video(self._video_path, fps))
            self._rows = files.enter_context(open_rows(self._rows_path))
            self._files = files.pop_all()
        self._annotator = Annotator()
        self._pixel_aspect = pixel_aspect
        self._began = first.result.time - 1 / fps
        self._latest = first

    def add(self, shot: Shot) -> None:
        if shot.frame is not self._latest.frame:
            self._write_latest()
        self._latest = shot

    def finish(self) -> Recorded:
        with self._files:
            self._write_latest()
        seconds = self._latest.result.time - self._began
        return Recorded(video=self._video_path.name, rows=self._rows_path.name, seconds=seconds)

    def _write_latest(self) -> None:
        frame, result = self._latest.frame, self._latest.result
        self._rows.write(result)
        self._video.write(self._annotator.draw(frame, result), result.time, self._pixel_aspect)
