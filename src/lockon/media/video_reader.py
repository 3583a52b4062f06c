"""A video file decoded with PyAV."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from lockon.errors import SourceError
from lockon.frame import Frame
from lockon.media.planar_frame import PlanarFrame, is_planar
from lockon.media.span import Span

_log = logging.getLogger(__name__)

MAX_PIXELS = 1 << 27  # in a frame; 16K video (15360x8640) fits
_TEXT_FORMAT = "tty"  # FFmpeg would play any text file as terminal art
_MAX_DISORDER = 1.0  # seconds by which damage can reorder frames; a longer step back is a restarted clock
_END_TOLERANCE = 0.5  # seconds by which an intact file's stated length may exceed its last frame


class VideoReader:
    """Frames come upright, at the first frame's size, and timed from it."""

    def __init__(self, path: Path, fps: float) -> None:
        self.path = path
        try:
            # Absolute, or a colon in the name is taken for a protocol.
            self._container = av.open(str(path.absolute()))
        except (FileNotFoundError, PermissionError):
            raise
        except av.FFmpegError as error:
            raise SourceError(f"cannot decode {path}: it is damaged or not a video ({error.strerror})") from None
        stream = _moving_stream(self._container)
        if stream is None or stream.codec_context is None or self._container.format.name == _TEXT_FORMAT:
            self.close()
            raise SourceError(f"cannot decode {path}: it has no video in a known format")
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_PIXELS:
            self.close()
            limit = f"the limit is {MAX_PIXELS // 10**6} megapixels"
            raise SourceError(f"cannot decode {path}: its frames are {width}x{height}, and {limit}")
        stream.codec_context.options["max_pixels"] = str(MAX_PIXELS)  # for a size that changes later
        stream.codec_context.thread_count = 1  # how damage is concealed depends on the decoder's thread count
        self._stream = stream
        self._damaged = False
        self._turns = 0
        self.fps = float(stream.guessed_rate or stream.average_rate or fps)
        self.frame_count = stream.frames or round(self._stated_duration() * self.fps) or None
        self._stored_aspect = aspect_of(stream.sample_aspect_ratio)

    @property
    def pixel_aspect(self) -> Fraction:
        """Of the upright frames. Rotation is known only once a frame has been read."""
        return 1 / self._stored_aspect if self._turns % 2 else self._stored_aspect

    def frames(self, span: Span) -> Iterator[Frame]:
        """Frames before the span are decoded too, since seeking cannot count frames when the rate varies."""
        timed = self._timed()
        if (opening := next(timed, None)) is None:
            return
        first, converter = opening[0], VideoReformatter()
        self._turns = round(first.rotation / 90)
        for index, picture, time in span.select(chain([opening], timed)):
            if (
                not self._turns
                and is_planar(picture)
                and (picture.width, picture.height) == (first.width, first.height)
            ):
                yield PlanarFrame(picture, index=index, time=time)
                continue
            rgb = converter.reformat(picture, first.width, first.height, "rgb24", threads=1).to_ndarray()
            yield Frame(np.rot90(rgb, self._turns), index=index, time=time)

    def close(self) -> None:
        self._container.close()

    def _timed(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Each picture with its time, which never falls, and gains a period if timestamps are absent or restart."""
        period, origin, count = 1 / self.fps, None, 0
        time = -period
        for picture in self._decoded():
            if picture is None or picture.is_corrupt:
                self._report_damage(count, time + period)
            else:
                self._damaged = False
            if picture is None:
                continue
            if picture.time is None:
                time += period
            else:
                if origin is None or picture.time - origin < time - _MAX_DISORDER:
                    origin = picture.time - (time + period)
                time = max(picture.time - origin, time)
            count += 1
            yield picture, time
        if count and time + period < self._stated_duration() - max(_END_TOLERANCE, period):
            _log.warning(
                "%s ends early, at frame %d (%.1f s of %.1f s)", self.path, count, time, self._stated_duration()
            )

    def _decoded(self) -> Iterator[av.VideoFrame | None]:
        """Every picture that can be recovered, and `None` for each failure."""
        for packet in self._packets():
            try:
                yield from self._stream.decode(packet)
            except av.FFmpegError:
                yield None

    def _packets(self) -> "Iterator[av.Packet[av.VideoStream] | None]":
        try:
            yield from self._container.demux(self._stream)
        except av.FFmpegError as error:
            _log.warning("%s cannot be read to its end: %s", self.path, error.strerror)
            yield None  # releases the pictures that the decoder still holds

    def _report_damage(self, index: int, time: float) -> None:
        if not self._damaged:
            _log.warning("%s is damaged near frame %d (%.1f s)", self.path, index, time)
        self._damaged = True

    def _stated_duration(self) -> float:
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        # The container's length is the video's own only when nothing else is in it.
        return (self._container.duration or 0) / av.time_base if len(self._container.streams) == 1 else 0.0


def aspect_of(stated: av.AVRational) -> Fraction:
    """Pixels are square unless a stream says otherwise."""
    return Fraction(stated.num, stated.den) if stated else Fraction(1)


def _moving_stream(container: InputContainer) -> av.VideoStream | None:
    """FFmpeg's choice of video, unless that is cover art."""
    streams = [cast("av.VideoStream | None", container.streams.best("video")), *container.streams.video]
    return next((one for one in streams if one is not None and not one.disposition & Disposition.attached_pic), None)
