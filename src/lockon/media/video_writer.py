"""H.264 that plays in a browser, keeps the source's timing, and survives a killed process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2

from lockon.arrays import Array
from lockon.errors import OutputError, UsageError
from lockon.media.outputs import staged, writing
from lockon.media.planar_frame import COLOUR_TAGS
from lockon.media.sound import Sound
from lockon.threads import thread_count

_TICK = Fraction(1, 90_000)  # seconds; the usual video clock, which holds the common frame rates exactly
_FRAGMENTED = {"movflags": "frag_keyframe+delay_moov+default_base_moof", "frag_duration": "1000000"}
_CONTAINERS = {".mp4": ("mp4", _FRAGMENTED), ".mov": ("mov", _FRAGMENTED), ".mkv": ("matroska", {})}
PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
_ENCODING = {"crf": "20", "bf": "0"}  # without B-frames, uneven timestamps pass unchanged
_BT601 = 6  # FFmpeg's number for the matrix that OpenCV converts with; untagged HD would be shown as BT.709


class VideoWriter:
    """The first picture sets the size, and plays at time 0. An odd width or height is padded by one pixel."""

    def __init__(self, path: Path, fps: float, suffix: str, sound: Sound | None, preset: str) -> None:
        name, options = container_for(suffix)
        self._path, self._sound, self._preset = path, sound, preset
        self._rate = Fraction(fps).limit_denominator(1001)
        # Python's own file, since FFmpeg reports success when the disk fills during an MP4's last fragment.
        with writing(path):
            self._file = path.open("wb")
        if options and self._file.seekable():  # once it is complete it becomes a plain MP4, which any editor opens
            options = options | {"movflags": options["movflags"] + "+hybrid_fragmented"}
        self._container = av.open(self._file, "w", name, container_options={**options, "flush_packets": "1"})
        self._stream: av.VideoStream | None = None
        self._origin = 0.0
        self._last_tick = -1

    def write(self, picture: Array | av.VideoFrame, time: float, pixel_aspect: Fraction = Fraction(1)) -> None:
        """An array is RGB. The first picture also sets the format and the colours."""
        picture = picture if isinstance(picture, av.VideoFrame) else _planar(picture)
        if self._stream is None:
            self._stream, self._origin = self._add_streams(picture, pixel_aspect), time
        codec = self._stream.codec_context
        if (picture.colorspace, picture.color_range) != (codec.colorspace, codec.color_range):
            picture = picture.reformat(dst_colorspace=codec.colorspace, dst_color_range=codec.color_range)
        picture.pts = self._last_tick = max(round((time - self._origin) / _TICK), self._last_tick + 1)
        picture.time_base = _TICK
        self._encode(self._stream, picture)

    def close(self) -> None:
        with writing(self._path), self._file, self._container:
            if self._stream is not None and self._stream.codec_context.is_open:
                self._encode(self._stream, None)

    def _add_streams(self, first: av.VideoFrame, pixel_aspect: Fraction) -> av.VideoStream:
        stream = self._container.add_stream("h264", self._rate, _ENCODING | {"preset": self._preset})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = first.width, first.height, first.format.name
        for tag in COLOUR_TAGS:
            setattr(codec, tag, getattr(first, tag))
        codec.sample_aspect_ratio = pixel_aspect
        codec.thread_count = thread_count() * 3 // 2  # as x264 would choose, since its threads wait for each other
        codec.thread_type = "FRAME"  # the encoder then works while the caller tracks the next frame
        stream.time_base = codec.time_base = _TICK
        if self._sound:
            self._sound.add_to(self._container)
        return stream

    def _encode(self, stream: av.VideoStream, picture: av.VideoFrame | None) -> None:
        try:
            for packet in stream.encode(picture):
                packet.duration = round(1 / (self._rate * _TICK))  # counts only for the last frame
                end = float(((packet.pts or 0) + packet.duration) * _TICK)
                self._container.mux(packet)
                if self._sound:
                    self._sound.write_until(end)
            if self._sound and picture is None:
                self._sound.finish()
            self._file.flush()
        except (av.FFmpegError, OSError) as error:
            raise OutputError(f"cannot write {self._path}: {error.strerror}") from None


def _planar(rgb: Array) -> av.VideoFrame:
    if rgb.shape[0] % 2 or rgb.shape[1] % 2:
        rgb = cv2.copyMakeBorder(rgb, 0, rgb.shape[0] % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
    picture = av.VideoFrame.from_numpy_buffer(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), "yuv420p")  # type: ignore[arg-type]
    picture.colorspace = _BT601
    return picture


def container_for(suffix: str) -> tuple[str, dict[str, str]]:
    if suffix not in _CONTAINERS:
        raise UsageError(f"a video's name must end with {', '.join(_CONTAINERS)}, not {suffix!r}")
    return _CONTAINERS[suffix]


@contextmanager
def open_video(path: Path, fps: float, sound: Sound | None = None, preset: str = "veryfast") -> Iterator[VideoWriter]:
    """A writer whose video replaces `path` once it is complete."""
    with staged(path) as partial, closing(VideoWriter(partial, fps, path.suffix.lower(), sound, preset)) as writer:
        yield writer
