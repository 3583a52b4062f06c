"""What lockon's HTML files share: their heading and style, and small pictures with boxes on them."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

import cv2

from lockon.box import Box
from lockon.frame import Frame

GREEN, MAGENTA = (80, 230, 0), (255, 60, 255)  # BGR
_AREA = 256 * 160  # pixels of a thumbnail


def page(title: str, body: str) -> str:
    """A whole document. `title` is text, and `body` is HTML."""
    shell = Template((files("lockon.media") / "page.html").read_text(encoding="utf-8"))
    return shell.substitute(title=escape(title), body=body)


def thumbnail(frame: Frame, boxes: Iterable[tuple[Box | None, tuple[int, int, int]]]) -> bytes:
    """A JPEG of `frame` with each box in its colour."""
    picture = cv2.cvtColor(frame.reduced(_AREA), cv2.COLOR_RGB2BGR)
    for box, colour in boxes:
        if box is not None:
            cv2.rectangle(picture, [round(value) for value in box.scaled(picture.shape[1] / frame.width)], colour, 2)
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
