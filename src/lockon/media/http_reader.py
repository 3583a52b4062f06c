"""A video file on a web server, read like a local one."""

from collections.abc import Iterator
from fractions import Fraction

import av
import av.logging

from lockon.errors import SourceError
from lockon.media.addresses import safe_name
from lockon.media.feeds import connect, video_stream
from lockon.media.video_reader import VideoReader

_READ_TIMEOUT = 20.0  # seconds; unlike a stream, a file loses nothing by waiting


class HttpReader(VideoReader):
    def __init__(self, url: str, fps: float) -> None:
        self.path = safe_name(url)  # type: ignore[assignment]
        # FFmpeg's cache lets it go back in an MP4 whose index comes last, on a server that cannot send ranges.
        self._container = connect(f"cache:{url}", {"read_ahead_limit": "-1"}, _READ_TIMEOUT)
        try:
            self._stream = stream = video_stream(self._container)
        except SourceError:
            self.close()
            raise
        self._damaged, self._turns = False, 0
        self.fps = float(stream.guessed_rate or stream.average_rate or fps)
        self.frame_count = stream.frames or round(self._stated_duration() * self.fps) or None
        self._stored_aspect = Fraction(stream.sample_aspect_ratio or 1)

    def _packets(self) -> "Iterator[av.Packet[av.VideoStream] | None]":
        packets = super()._packets()
        while True:
            with av.logging.Capture():  # a seek makes a new request, which FFmpeg logs with its login
                try:
                    packet = next(packets)
                except StopIteration:
                    return
            yield packet
