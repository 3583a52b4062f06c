"""A video's sound, carried into a new file in step with the picture."""

from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import OutputContainer

from lockon.media.timing import MAX_DISORDER
from lockon.media.video_file import VideoFile, seconds_of

# The sound that players expect in each, which is copied. Any other is encoded anew.
_IN_MP4 = {"aac", "ac3", "alac", "eac3", "mp3"}
_IN_MATROSKA = {*_IN_MP4, "dts", "flac", "opus", "pcm_s16le", "pcm_s24le", "vorbis"}
_RATE, _BITS_PER_CHANNEL = 48_000, 96_000
_RUN_IN = 0.1  # seconds kept from before the picture, since a packet is decoded with the help of the one before


class Sound:
    """Every sound track of `file`. `origin` is the timestamp there of the new file's first picture."""

    def __init__(self, file: VideoFile, origin: float) -> None:
        self._origin = origin
        self._sources = [stream for stream in file.container.streams.audio if stream.codec_context]
        self._packets = self._read(file)
        self._waiting: av.Packet[av.AudioStream] | None = None
        self._tracks: dict[int, _Track] = {}

    def add_to(self, output: OutputContainer) -> None:
        self._tracks = {source.index: _Track(source, output, self._origin) for source in self._sources}

    def write_until(self, time: float) -> None:
        while (packet := next(self._packets, None) if self._waiting is None else self._waiting) is not None:
            self._waiting = None if self._tracks[packet.stream_index].write(packet, time) else packet
            if self._waiting is not None:
                return

    def finish(self) -> None:
        for track in self._tracks.values():
            track.finish()

    def _read(self, file: VideoFile) -> Iterator[av.Packet[av.AudioStream]]:
        try:
            if self._sources:
                yield from (packet for packet in file.container.demux(tuple(self._sources)) if packet.size)
        except av.FFmpegError:
            return  # the picture ends there too, and has been reported


class _Track:
    def __init__(self, source: av.AudioStream, output: OutputContainer, origin: float) -> None:
        self._output, self._origin, self._tick = output, origin, source.time_base
        codec = source.codec_context
        name = codec.codec.canonical_name
        self._copied = name in (_IN_MATROSKA if output.format.name == "matroska" else _IN_MP4)
        self._copied &= name != "aac" or bool(codec.extradata)  # a broadcast's has headers that a file may not hold
        if self._copied:
            self._stream = output.add_stream_from_template(source)
        else:
            layout = f"{codec.layout.nb_channels}c"  # the usual one, for PCM names none
            self._stream = output.add_stream("aac", _RATE, layout=layout)
            self._stream.codec_context.bit_rate = _BITS_PER_CHANNEL * codec.layout.nb_channels
            self._stream.codec_context.time_base = Fraction(1, _RATE)
        self._stream.metadata.update({key: value for key, value in source.metadata.items() if key == "language"})
        self._start = self._end = -float("inf")  # of the latest packet, in the new file

    def write(self, packet: av.Packet[av.AudioStream], until: float) -> bool:
        """False if its time has not come."""
        stamp = seconds_of(packet.pts, self._tick)
        start = self._end if stamp is None else stamp - self._origin
        if start < self._start - MAX_DISORDER:
            self._origin, start = self._origin - (self._end - start), self._end
        if start >= until:
            return False
        if start > self._start:
            self._start, self._end = start, start + (seconds_of(packet.duration, self._tick) or 0)
            if self._end > -_RUN_IN:
                packet.pts = packet.dts = round(start * self._tick.den / self._tick.num)
                self._mux(packet)
        return True

    def finish(self) -> None:
        if not self._copied:
            self._output.mux(self._stream.encode(None))

    def _mux(self, packet: av.Packet[av.AudioStream]) -> None:
        if self._copied:
            packet.stream = self._stream
            self._output.mux(packet)
            return
        try:
            frames = packet.decode()
        except av.FFmpegError:
            return  # a moment of silence
        for frame in frames:
            self._output.mux(self._stream.encode(frame))
