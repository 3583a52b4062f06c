"""An open video file: its packets, their pictures, and whether it is all there."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from lockon.errors import SourceError
from lockon.media.timing import Timing

MAX_PIXELS = 1 << 27  # in a frame; 16K video (15360x8640) fits
_TEXT_FORMAT = "tty"  # FFmpeg would play any text file as terminal art
_UNCOUNTED = 1 << 30  # the frames that an AVI states if it was written to a pipe
_END_TOLERANCE = 0.5  # seconds by which an intact file's stated length may exceed its last frame

type VideoPacket = av.Packet[av.VideoStream]


class Decoded(NamedTuple):
    picture: av.VideoFrame
    place: int
    """Of its packet, in the file's order."""


class VideoFile:
    """`name` stands for it in messages."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        try:
            # Absolute, or a colon in the name is taken for a protocol.
            self.container = av.open(str(path.absolute()))
        except FileNotFoundError, PermissionError:
            raise
        except av.FFmpegError as error:
            raise SourceError(f"cannot decode {name}: it is damaged or not a video ({error.strerror})") from None
        stream = _moving_stream(self.container)
        if stream is None or stream.codec_context is None or self.container.format.name == _TEXT_FORMAT:
            self.close()
            raise SourceError(f"cannot decode {name}: it has no video in a known format")
        self.stream, self.codec = stream, stream.codec_context
        width, height = self.codec.width, self.codec.height
        if width * height > MAX_PIXELS:
            self.close()
            limit = f"the limit is {MAX_PIXELS // 10**6} megapixels"
            raise SourceError(f"cannot decode {name}: its frames are {width}x{height}, and {limit}")
        self.codec.options["max_pixels"] = str(MAX_PIXELS)  # for a size that changes later
        self.codec.thread_count = 1  # how damage is concealed depends on the decoder's thread count
        self.codec.copy_opaque = True
        self._unreadable: str | None = None
        self._latest: dict[int, av.Packet[av.stream.Stream]] = {}

    def packets(self) -> Iterator[VideoPacket]:
        try:
            for packet in self.container.demux():
                if packet.size:
                    self._latest[packet.stream_index] = packet
                    if packet.stream_index == self.stream.index:
                        yield cast("VideoPacket", packet)
        except av.FFmpegError as error:
            self._unreadable = error.strerror

    def decode(self, packets: Iterable[tuple[int, VideoPacket]]) -> Iterator[Decoded | None]:
        """Every picture that can be recovered from packets with their places, and `None` for each failure."""
        for place, packet in packets:
            packet.opaque = [place]
            yield from self._pictures(packet)
        yield from self._pictures(None)

    def samples(self, count: int) -> Iterator[av.VideoFrame]:
        """Pictures spread evenly over the file, as far as it can be sought in."""
        for number in range(count):
            try:
                self.container.seek((self.container.start_time or 0) + (self.container.duration or 0) * number // count)
            except av.FFmpegError:
                return
            yield from (each.picture for each in islice(filter(None, self.decode(enumerate(self.packets()))), 1))

    def shortfall(self, timing: Timing) -> str | None:
        """Once all packets are read, and their frames timed: why that is not the whole video."""
        if self._unreadable:
            return f"{self.name} cannot be read to its end: {self._unreadable}"
        count, tick = timing.count, self.stream.time_base
        unshown = (timing.first_stamp or 0) - (seconds_of(self.stream.start_time, tick) or 0)  # before the first key
        stated, found = seconds_of(self.stream.duration, tick), timing.end + max(unshown, 0)
        if self.container.format.name == "avi" and 0 < self.stream.frames < _UNCOUNTED:  # FFmpeg trims its duration
            stated = seconds_of(self.stream.frames, tick)
        if not stated:  # the container's length is that of its longest stream, which may be the sound
            start, stated = (
                (each or 0) / av.time_base for each in (self.container.start_time, self.container.duration)
            )
            stated -= start if stated > start else 0  # some programs state the end, and others the length
            ends = (seconds_of((one.pts or 0) + (one.duration or 0), one.time_base) for one in self._latest.values())
            found = max([found, *(end - start for end in ends if end)])
        if count and found < stated - max(_END_TOLERANCE, timing.end / count):
            return f"{self.name} ends early, at frame {count} ({found:.1f} s of {stated:.1f} s)"
        return None

    def close(self) -> None:
        self.container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pictures(self, packet: VideoPacket | None) -> list[Decoded | None]:
        try:
            pictures = self.stream.decode(packet)
        except av.FFmpegError:
            return [None]
        for picture in pictures:
            picture.time_base = self.stream.time_base
        return [Decoded(picture, cast("list[int]", picture.opaque or [-1])[0]) for picture in pictures]


def seconds_of(ticks: int | None, tick: av.AVRational) -> float | None:
    return None if ticks is None or not tick else ticks * tick.num / tick.den


def aspect_of(stated: av.AVRational) -> Fraction:
    """Pixels are square unless a stream says otherwise."""
    return Fraction(stated.num, stated.den) if stated else Fraction(1)


def _moving_stream(container: InputContainer) -> av.VideoStream | None:
    """FFmpeg's choice of video, unless that is cover art."""
    streams = [cast("av.VideoStream | None", container.streams.best("video")), *container.streams.video]
    return next((one for one in streams if one is not None and not one.disposition & Disposition.attached_pic), None)
