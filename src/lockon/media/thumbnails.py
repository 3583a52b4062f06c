"""Small pictures of a frame with boxes on it, for pages."""

from collections.abc import Iterable

import cv2

from lockon.box import Box
from lockon.frame import Frame

GREEN, MAGENTA = (80, 230, 0), (255, 60, 255)  # BGR
_AREA = 256 * 160  # pixels


def thumbnail(frame: Frame, boxes: Iterable[tuple[Box | None, tuple[int, int, int]]]) -> bytes:
    """A JPEG of `frame` with each box in its colour."""
    picture = cv2.cvtColor(frame.reduced(_AREA), cv2.COLOR_RGB2BGR)
    for box, colour in boxes:
        if box is not None:
            cv2.rectangle(picture, [round(value) for value in box.scaled(picture.shape[1] / frame.width)], colour, 2)
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
