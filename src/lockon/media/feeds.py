"""One connection to a stream or a camera. FFmpeg's errors and log quote the URL, so neither leaves this module."""

import math
import time
from collections.abc import Callable, Generator
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

import av
import av.logging
import cv2
from av.container import InputContainer

from lockon.arrays import Array
from lockon.errors import SourceError
from lockon.media.logins import LoginError
from lockon.media.planar_frame import converted
from lockon.media.video_file import aspect_of

READ_TIMEOUT = 2.0  # seconds; allows one frame a second. FFmpeg gives up on a stalled RTSP stream after twice this
_OPEN_TIMEOUT = 4.0  # seconds; an attempt that hangs must end soon enough to resume within 5 s
_KEY_FRAME_TIMEOUT = 15.0  # seconds of data without a picture; cameras send key frames far more often
_MAX_BACKLOG = 3.0  # seconds of video waiting to be decoded, beyond which a new connection is the way to catch up
_MAX_DRIFT = 1e-3  # seconds per second by which a camera's clock may run slow without that counting as backlog
_MAX_RATE = 240  # frames per second; above this FFmpeg has guessed the clock's rate and not the video's
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")  # FFmpeg makes up their timestamps
_NO_PROBING = {"probesize": "32", "analyzeduration": "0"}
# UDP only for a camera that refuses TCP, with room for a key frame's burst of packets.
_TRANSPORT = {"rtsp_transport": "tcp+udp", "rtsp_flags": "prefer_tcp", "buffer_size": "4000000"}
_RTSP_OPTIONS = {"allowed_media_types": "video", **_TRANSPORT, **_NO_PROBING}
_REASONS: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    (av.error.ExitError, TimeoutError): "it does not answer",
    av.error.HTTPNotFoundError: "there is no video at that path",
    (av.error.HTTPBadRequestError, av.error.HTTPOtherClientError): "it refuses the request; check the path",
    av.error.HTTPServerError: "it reports a fault of its own",
    ConnectionRefusedError: "the connection is refused; check the port",
    (ConnectionError, av.error.EOFError): "the connection was cut",
    av.error.InvalidDataError: "what it sends is not video",
}
_HTTP_OPTIONS = {"analyzeduration": "500000"}  # microseconds; unlike RTSP, HTTP does not announce its codec


class Picture(NamedTuple):
    rgb: Callable[[], Array]
    """Converts on demand, so that a dropped picture costs only its decoding."""
    stamp: float | None = None
    """Seconds on the sender's clock."""
    fps: float | None = None
    pixel_aspect: Fraction = Fraction(1)


type Feed = Callable[[], Generator[Picture]]
"""Connects and gives pictures. A failure is a `SourceError` whose text is the bare reason, safe to show."""


def is_recording(url: str) -> bool:
    """Whether an HTTP address gives a file with an end, as opposed to a stream."""
    with _connect(url, _HTTP_OPTIONS) as container:
        return _has_end(container)


def stream_pictures(url: str) -> Generator[Picture]:
    rtsp = url.startswith("rtsp")
    try:
        with av.logging.Capture() as log, _connect(url, _RTSP_OPTIONS if rtsp else _HTTP_OPTIONS) as container:
            if not rtsp and _has_end(container):
                raise SourceError("it is now a file and not a stream; open it again")
            for picture in _without_backlog(_decoded(container)):
                log.clear()
                yield picture
        return
    except av.FFmpegError as error:
        failure = _failure(error)
    raise failure


def camera_pictures(index: int) -> Generator[Picture]:
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # each back end would report its own failure
    camera = cv2.VideoCapture(index)
    cv2.utils.logging.setLogLevel(level)
    try:
        if not camera.isOpened():
            raise SourceError("it is absent, in use or not permitted")
        fps = _plausible(camera.get(cv2.CAP_PROP_FPS))
        while (taken := camera.read())[0]:
            yield Picture(partial(cv2.cvtColor, taken[1], cv2.COLOR_BGR2RGB), fps=fps)
    finally:
        camera.release()


def _connect(url: str, options: dict[str, str]) -> InputContainer:
    try:
        with av.logging.Capture():
            return av.open(url, options=options, timeout=(_OPEN_TIMEOUT, READ_TIMEOUT))
    except av.FFmpegError as error:
        failure = _failure(error)
    raise failure  # outside the handler, or the original would stay attached as its context


def _video_stream(container: InputContainer) -> av.VideoStream:
    # `best` passes over a stream whose size is not known yet.
    stream = container.streams.best("video") or next(iter(container.streams.video), None)
    if stream is None or stream.codec_context is None:
        raise SourceError("it has no video in a known format")
    stream.codec_context.thread_count = 1  # more would hold frames back
    return cast("av.VideoStream", stream)


def _decoded(container: InputContainer) -> Generator[Picture]:
    stream = _video_stream(container)
    timed = container.format.name not in _UNTIMED_FORMATS
    fps = _plausible(float(stream.guessed_rate or 0)) if timed else None
    last_picture = time.monotonic()
    for packet in container.demux():  # all streams, so that sound without video is noticed
        try:
            frames = stream.decode(packet) if packet.stream_index == stream.index else []
        except av.FFmpegError:
            frames = []  # the next key frame repairs it
        for frame in frames:
            last_picture = time.monotonic()
            stamp = frame.time if timed else None
            aspect = aspect_of(stream.codec_context.sample_aspect_ratio)
            yield Picture(partial(converted, frame), stamp, fps, aspect)
        if time.monotonic() - last_picture > _KEY_FRAME_TIMEOUT:
            raise SourceError("it sends no picture that can be decoded")


def _without_backlog(pictures: Generator[Picture]) -> Generator[Picture]:
    least_delay = math.inf
    for picture in pictures:
        if picture.stamp is not None:
            delay = time.monotonic() * (1 - _MAX_DRIFT) - picture.stamp
            least_delay = min(least_delay, delay)
            if delay - least_delay > _MAX_BACKLOG:
                raise SourceError("the video fell behind")
        yield picture


def _has_end(container: InputContainer) -> bool:
    return bool(container.duration) or (container.size or 0) > 0


def _plausible(rate: float) -> float | None:
    return rate if 0 < rate <= _MAX_RATE else None


def _failure(error: av.FFmpegError) -> SourceError:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return LoginError("the user name or password is wrong or missing")
    reasons = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
    return SourceError(next(reasons, f"it cannot be reached ({str(error.strerror).lower()})"))
