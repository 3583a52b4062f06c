"""A folder of images read as a video."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2

from lockon.arrays import Array
from lockon.errors import SourceError
from lockon.frame import Frame
from lockon.media.images import list_images, read_full_depth, to_bytes, used_bits
from lockon.media.span import Span

_log = logging.getLogger(__name__)


class FolderReader:
    """The first image sets the size and the least bit depth of all, so that neither boxes nor brightness jump."""

    pixel_aspect = Fraction(1)

    def __init__(self, path: Path, fps: float) -> None:
        self.path = path
        self.fps = fps
        self._images = list_images(path)
        self.frame_count = len(self._images)
        if not self._images:
            raise SourceError(f"there are no images in {path}")

    def frames(self, span: Span) -> Iterator[Frame]:
        first = self._first_readable()
        size, bits = (first.shape[1], first.shape[0]), used_bits(first)
        for index, image, time in span.select((image, place / self.fps) for place, image in enumerate(self._images)):
            try:
                pixels = to_bytes(read_full_depth(image), bits)
            except SourceError as error:
                _log.warning("frame %d is skipped: %s", index, error)
                continue
            if pixels.shape != first.shape:
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            yield Frame(pixels, index=index, time=time)

    def close(self) -> None:
        """No file stays open between frames."""

    def _first_readable(self) -> Array:
        for image in self._images:
            try:
                return read_full_depth(image)
            except SourceError:
                continue
        raise SourceError(f"cannot decode any of the images in {self.path}")
