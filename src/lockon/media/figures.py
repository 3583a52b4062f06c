"""Pictures of each target at a bounded number of moments: heat map, thresholded region and chip."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lockon.arrays import Array
from lockon.frame import Frame
from lockon.media.canvas import Canvas
from lockon.media.drawing import draw_candidate, heat_map, thresholded_region
from lockon.media.images import write_png
from lockon.media.outputs import replace_files, writing
from lockon.result import Candidate, Result

FIRST_INTERVAL = 1.0  # seconds
MAX_MOMENTS = 24  # when there are more, every other one is dropped and the interval doubles
_FIGURE_NAME = re.compile(r"target\d+-frame\d{6,}-(heat|region|chip)\.png")


class FigureWriter:
    """Spreads its moments evenly over a clip of unknown length, and ends with the last frame that has a target."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._interval = FIRST_INTERVAL
        self._moments: list[tuple[float, list[Path]]] = []
        self._unsaved: tuple[Frame, Result] | None = None

    def write(self, frame: Frame, result: Result) -> None:
        if not result.candidates:
            return
        if self._moments and round(result.time - self._moments[-1][0], 6) < self._interval:
            self._unsaved = frame, result
            return
        self._moments.append((result.time, self._save(frame, result)))
        if len(self._moments) > MAX_MOMENTS:
            for _, paths in self._moments[1::2]:
                for path in paths:
                    path.unlink()
            del self._moments[1::2]
            self._interval *= 2

    def finish(self) -> None:
        if self._unsaved is not None:
            self._save(*self._unsaved)

    def _save(self, frame: Frame, result: Result) -> list[Path]:
        self._unsaved = None
        paths = []
        for target in result.candidates:
            for kind, picture in _figures(frame, target):
                paths.append(self._folder / f"target{target.id}-frame{result.frame:06d}-{kind}.png")
                write_png(paths[-1], picture)
        return paths


@contextmanager
def open_figures(folder: Path) -> Iterator[FigureWriter]:
    """On success the new figures replace those of an earlier run. Other files in `folder` are left alone."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="partial-", dir=folder) as staging:
            writer = FigureWriter(Path(staging))
            yield writer
            writer.finish()
            earlier = [path for path in folder.iterdir() if _FIGURE_NAME.fullmatch(path.name)]
            replace_files(Path(staging), folder, earlier)


def _figures(frame: Frame, target: Candidate) -> Iterator[tuple[str, Array]]:
    yield "chip", frame.patch(target.box, max(round(target.box.w), 1), max(round(target.box.h), 1))
    if target.surface is not None:
        for kind, draw in (("heat", heat_map), ("region", thresholded_region)):
            picture = draw(frame, target.surface)
            draw_candidate(Canvas(picture), target)
            yield kind, picture
