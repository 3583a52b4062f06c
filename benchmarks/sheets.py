"""Contact sheets, for looking at what a figure hides."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from lockon.media.images import write_png


def thumbnail(rgb: np.ndarray, width: int = 240) -> np.ndarray:
    return cv2.resize(rgb, (width, width * rgb.shape[0] // rgb.shape[1]), interpolation=cv2.INTER_AREA)


def save_sheet(path: Path, rows: Iterable[Sequence[np.ndarray]]) -> None:
    """Rows of RGB pictures. With none, there is no file."""
    if strips := [np.hstack(row) for row in rows]:
        width = max(strip.shape[1] for strip in strips)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_png(path, np.vstack([np.pad(each, ((0, 2), (0, width - each.shape[1]), (0, 0))) for each in strips]))
