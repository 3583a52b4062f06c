"""Still images, and folders of them."""

import re
from collections.abc import Collection
from decimal import Decimal
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.errors import SourceError
from lockon.media.levels import Levels

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
_NUMBER = re.compile(r"(\d+(?:\.\d+)*)")


def read_image(path: str | PathLike[str]) -> Array:
    """An image as H×W×3 RGB `uint8`, the way up that a viewer shows it."""
    pixels = read_full_depth(Path(path))
    return pixels if pixels.dtype == np.uint8 else Levels.of([pixels]).to_bytes(pixels)


def read_full_depth(path: Path) -> Array:
    """An image as H×W×3 RGB, in the element type of its file."""
    try:
        data = np.frombuffer(path.read_bytes(), np.uint8)
        pixels = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):  # OpenCV checks the header before it decodes
            raise SourceError(f"cannot decode {path}: it is larger than the limit of 1 gigapixel") from None
        pixels = None
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise SourceError(f"cannot decode {path}: it is damaged, or not an 8-bit or 16-bit image")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def write_png(path: Path, rgb: Array) -> None:
    path.write_bytes(cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())


def list_images(folder: Path) -> list[Path]:
    """The visible images of a folder in natural order, so that `2.jpg` precedes `10.jpg`, and `1.25` `1.5`."""
    images = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    parts = {path: _NUMBER.split(path.stem.lower()) for path in images}
    counters = _counters(parts.values())

    def key(path: Path) -> tuple[list[str | list[Decimal]], str]:
        own = enumerate(parts[path])
        return [_values(part, place in counters) if place % 2 else part for place, part in own], path.name

    return sorted(images, key=key)


def _counters(names: Collection[list[str]]) -> set[int]:
    """The places at which a point parts two counts. Only a count runs 1.9, 1.10: a fraction would drop that zero."""
    endings = [(place, part.split(".")[1]) for parts in names for place, part in enumerate(parts) if _is_pair(part)]
    tens = {place for place, digits in endings if len(digits) > 1 and digits.endswith("0")}
    return tens - {place for place, digits in endings if len(digits) > 1 and digits.startswith("0")}


def _is_pair(part: str) -> bool:
    return part.count(".") == 1 and part[0].isdecimal()


def _values(number: str, counts: bool) -> list[Decimal]:
    """One with several points is a date or a version."""
    return [Decimal(number)] if _is_pair(number) and not counts else [Decimal(each) for each in number.split(".")]
