"""Still images, and folders of them."""

import re
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.errors import SourceError

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})


def read_image(path: str | PathLike[str]) -> Array:
    """An image as H×W×3 RGB `uint8`, the way up that a viewer shows it."""
    return to_bytes(read_full_depth(Path(path)))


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


def used_bits(pixels: Array) -> int:
    """The sensor depth that the values suggest: cameras store 10, 12 or 14 bits in 16-bit files."""
    bits = max(int(pixels.max()).bit_length(), 8)
    return bits + bits % 2


def to_bytes(pixels: Array, least_bits: int = 8) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    return np.asarray(pixels >> (max(used_bits(pixels), least_bits) - 8), np.uint8)


def write_png(path: Path, rgb: Array) -> None:
    path.write_bytes(cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())


def list_images(folder: Path) -> list[Path]:
    """The visible images of a folder in natural order, so that `2.jpg` comes before `10.jpg`."""
    images = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    return sorted(images, key=_natural_key)


def _natural_key(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.lower())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
