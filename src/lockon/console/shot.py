"""A picture and its results as one message, so that overlays cannot land on another frame."""

import json
import threading
from collections.abc import Callable

import cv2
import numpy as np

from lockon.box import Box
from lockon.frame import Frame
from lockon.result import Result, State

_PICTURE_AREA = 1280 * 720  # pixels; larger frames are reduced for the page, and tracked whole
_JPEG_QUALITY = 82


class Shot:
    """`home` is where the home view lies in the frame. `on_encoded` gets its number, its time and its JPEG."""

    def __init__(
        self,
        frame: Frame,
        results: tuple[Result, ...],
        pixel_aspect: float,
        *,
        home: Box | None = None,
        on_encoded: Callable[[int, float, bytes], None] = lambda *_: None,
    ) -> None:
        self._home, self._on_encoded = home, on_encoded
        self.frame = frame
        self.results = results
        self._pixel_aspect = pixel_aspect
        self._encoding = threading.Lock()
        self._packet: bytes | None = None

    @property
    def result(self) -> Result:
        """The first target's, or that of a search."""
        return self.results[0] if self.results else Result(self.frame.index or 0, self.frame.time or 0.0, State.LOST)

    def packet(self) -> bytes:
        """The length of a JSON header (4 bytes), that header, the heat map (a byte a cell), and a JPEG.

        It is made when the first viewer asks, and shared by the rest.
        """
        with self._encoding:
            if self._packet is None:
                self._packet = self._encoded()
            return self._packet

    def _encoded(self) -> bytes:
        frame, result = self.frame, self.result
        surface = np.empty((0, 0)) if result.surface is None else result.surface
        description = {
            "frame": result.frame,
            "time": result.time,
            "targets": [
                {"id": one.id, "state": one.state, "box": one.box, "confidence": one.confidence} for one in self.results
            ],
            "candidates": [{"id": one.id, "box": one.box, "probability": one.probability} for one in result.candidates],
            "strokes": result.sketch.strokes.tolist() if result.sketch else [],
            "home": self._home,
            "size": (frame.width, frame.height),
            "aspect": frame.width * self._pixel_aspect / frame.height,
            "grid": surface.shape[::-1],
        }
        header = json.dumps(description, default=float).encode()
        heat = (np.clip(surface, 0, 1) * 255).astype(np.uint8)
        picture = cv2.cvtColor(frame.reduced(_PICTURE_AREA), cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
        self._on_encoded(result.frame, result.time, jpeg)
        return b"".join((len(header).to_bytes(4), header, heat.tobytes(), jpeg))
