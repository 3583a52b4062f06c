"""A folder of images read as a video."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, takewhile
from pathlib import Path

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.errors import SourceError
from lockon.frame import Frame
from lockon.media.images import list_images, read_full_depth
from lockon.media.levels import SAMPLES, Levels
from lockon.media.span import Span
from lockon.media.video_reader import Purpose
from lockon.progress import Progress

_log = logging.getLogger(__name__)


class FolderReader:
    """All images get the size of the first, and the same levels, so that neither boxes nor brightness jump."""

    pixel_aspect = Fraction(1)

    def __init__(self, path: Path, fps: float) -> None:
        self.path, self.name, self.fps = path, str(path), fps
        self._images = list_images(path)
        if not self._images:
            raise SourceError(f"there are no images in {path}")
        self._times = np.arange(len(self._images)) / fps

    def count(self, span: Span) -> int:
        return len(span.among(self._times))

    def frames(self, span: Span) -> Iterator[Frame]:
        return self.between(span.among(self._times), Purpose.TRACK, bool)

    def survey(self, progress: Progress) -> tuple[Array, None]:
        return self._times, None

    def entry(self, frame: int) -> int:
        return frame

    def between(self, wanted: range, purpose: Purpose, cancelled: Callable[[], bool]) -> Generator[Frame]:
        first = self._first_readable
        size = first.shape[1], first.shape[0]
        for index in takewhile(lambda _: not cancelled(), wanted):
            try:
                pixels = read_full_depth(self._images[index])
            except SourceError as error:
                _log.warning("frame %d is skipped: %s", index, error)
                continue
            if pixels.dtype != np.uint8:
                pixels = (self._levels or Levels.of([pixels])).to_bytes(pixels)
            if pixels.shape != first.shape:
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            yield Frame(pixels, index=index, time=index / self.fps)

    def close(self) -> None:
        """No file stays open between frames."""

    @cached_property
    def _first_readable(self) -> Array:
        for pixels in _readable(self._images):
            return pixels
        raise SourceError(f"cannot decode any of the images in {self.path}")

    @cached_property
    def _levels(self) -> Levels | None:
        """`None` for a stray 16-bit image among 8-bit ones."""
        places = np.unique(np.linspace(0, len(self._images) - 1, SAMPLES).astype(int))
        deep = (pixels for pixels in _readable([self._images[place] for place in places]) if pixels.dtype != np.uint8)
        first = next(deep, None)
        return None if first is None else Levels.of(chain([first], deep))


def _readable(images: list[Path]) -> Iterator[Array]:
    for image in images:
        with suppress(SourceError):
            yield read_full_depth(image)
