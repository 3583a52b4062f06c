"""A video file's frames: read through, or from any one on."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator
from enum import Enum
from fractions import Fraction
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import NamedTuple

import av
from av.video.frame import PictureType

from lockon.arrays import Array
from lockon.errors import SourceError
from lockon.frame import Frame
from lockon.media.levels import SAMPLES, Levels
from lockon.media.orientation import Orientation
from lockon.media.packet_index import PacketIndex, decoded, scanned
from lockon.media.planar_frame import PlanarFrame, converted, is_planar
from lockon.media.span import Span
from lockon.media.timing import Timing
from lockon.media.video_file import Decoded, VideoFile, VideoPacket, aspect_of
from lockon.progress import Progress
from lockon.threads import thread_count

_SKIPPING = ("h264", "hevc")  # the decoders that can be told, packet by packet, to pass over a picture
_DAMAGED = "%s is damaged near frame %d (%.1f s)"
_REFRESHES = 2  # keys to go back where a key is no whole picture, and only begins a gradual refresh

_log = logging.getLogger(__name__)


class Purpose(Enum):
    TRACK = "the same for any number of threads"
    SHOW = "as fast as the cores allow"


class Picture(NamedTuple):
    """A frame as it is stored."""

    number: int
    time: float
    stored: av.VideoFrame


class VideoReader:
    """Frames come upright, at the first frame's size, and timed from it. Each pass opens the file for itself."""

    def __init__(self, path: Path, fps: float, name: str | None = None) -> None:
        self.path, self.name = path, name or str(path)
        file = VideoFile(path, self.name)
        self._unread = [file]  # a pipe cannot be opened twice
        self.fps = float(file.stream.guessed_rate or file.stream.average_rate or fps)
        self._stored_aspect = aspect_of(file.stream.sample_aspect_ratio)
        self.first: av.VideoFrame | None = None
        """The first picture, once any has been read."""
        self.orientation = Orientation()
        """Known from the first picture."""
        self._levels: Levels | None = None
        self._indices: dict[Span, PacketIndex] = {}
        self._indexing = threading.Lock()

    @property
    def pixel_aspect(self) -> Fraction:
        """Of the upright frames. Rotation is known only once a frame has been read."""
        return 1 / self._stored_aspect if self.orientation.transposed else self._stored_aspect

    def count(self, span: Span) -> int | None:
        """How many frames lie in `span`. A pipe does not tell."""
        return len(span.among(self._index(span).times)) if self.path.is_file() else None

    def frames(self, span: Span) -> Iterator[Frame]:
        if span.start and self.path.is_file() and (index := self._index(span)).exact:
            wanted = span.among(index.times)
            expected = wanted.start
            for picture in self._sought(index, wanted, Purpose.TRACK, bool):
                if picture.number > expected:
                    _log.warning(_DAMAGED, self.name, expected, index.times[expected])
                yield self.upright(picture)
                expected = picture.number + 1
            if index.fault and wanted.stop == len(index.times) and span.end != wanted.stop:
                _log.warning("%s", index.fault)
        else:
            yield from map(self.upright, span.select((each, each.number, each.time) for each in self._through()))

    def survey(self, progress: Progress) -> tuple[Array, str | None]:
        """The time of every frame, and what is wrong with the file. `between` needs this first."""
        if not (index := self._index(Span())).exact:
            about = len(index.times)
            with self.open() as file:
                index = decoded(file, self.fps, lambda done: progress("indexing", done, max(about, done)))
            self._indices[Span()] = index
        return index.times, index.fault

    def entry(self, frame: int) -> int:
        """The last frame, at or before this one, from which decoding can begin."""
        index = self._index(Span())
        return int(index.key_frames[keys - 1]) if (keys := index.keys_before(frame)) else 0

    def between(self, wanted: range, purpose: Purpose, cancelled: Callable[[], bool]) -> Generator[Frame]:
        yield from map(self.upright, self.pictures(wanted, purpose, cancelled))

    def pictures(self, wanted: range, purpose: Purpose, cancelled: Callable[[], bool] = bool) -> Iterator[Picture]:
        return self._sought(self._index(Span()), wanted, purpose, cancelled)

    def upright(self, picture: Picture) -> Frame:
        assert self.first is not None
        (index, time, stored), size = picture, (self.first.width, self.first.height)
        if is_planar(stored) and (stored.width, stored.height) == size:
            return PlanarFrame(stored, self.orientation, index=index, time=time)
        pixels = self._levels.to_bytes(_greys(stored, *size)) if self._levels else converted(stored, *size)
        return Frame(self.orientation.upright(pixels), index=index, time=time)

    def open(self) -> VideoFile:
        try:
            return self._unread.pop()
        except IndexError:
            try:
                return VideoFile(self.path, self.name)
            except OSError as error:
                raise SourceError(f"cannot read {self.name}: {error.strerror}") from None

    def close(self) -> None:
        while self._unread:
            self._unread.pop().close()

    def _index(self, span: Span) -> PacketIndex:
        with self._indexing:
            if span not in self._indices:
                with self.open() as file:
                    index, first = scanned(file, self.fps, span)
                self._meet(first)
                self._indices[span] = index
            return self._indices[span]

    def _meet(self, first: av.VideoFrame | None) -> None:
        if self.first is None and first is not None:
            try:
                converted(first, 2, 2)
            except SourceError as error:
                raise SourceError(f"cannot decode {self.name}: {error}") from None
            if len(channels := first.format.components) == 1 and channels[0].bits > 8:  # as from a thermal camera
                self._levels = Levels.of(map(_greys, chain([first], self._samples())))
            self.orientation, self.first = Orientation.of(first), first

    def _samples(self) -> Iterator[av.VideoFrame]:
        if self.path.is_file():
            with self.open() as file:
                yield from file.samples(SAMPLES)

    def _through(self) -> Iterator[Picture]:
        timing, damaged = Timing(self.fps), False

        def stamped(file: VideoFile) -> Iterator[tuple[Decoded, float | None]]:
            nonlocal damaged
            count, broken = 0, False
            for each in file.decode(enumerate(file.packets())):
                was_broken, broken = broken, each is None or each.picture.is_corrupt
                if broken and not was_broken:
                    damaged, time = True, timing.end + (count - timing.count) / self.fps
                    _log.warning(_DAMAGED, self.name, count, time)
                if each is not None:
                    self._meet(each.picture)
                    count += 1
                    yield each, each.picture.time

        with self.open() as file:
            for number, ((stored, place), time) in enumerate(timing.timed(stamped(file))):
                # A seek cannot know of damage that only the decoder sees, so frames that it cost keep their numbers.
                if damaged and self.path.is_file() and (index := self._index(Span())).exact:
                    number = max(int(index.numbers[place]), number)
                yield Picture(number, time, stored)
            if fault := file.shortfall(timing):
                _log.warning("%s", fault)

    def _sought(
        self, index: PacketIndex, wanted: range, purpose: Purpose, cancelled: Callable[[], bool]
    ) -> Iterator[Picture]:
        if not wanted:
            return
        nearest = max(index.keys_before(wanted.start) - 1, 0)
        for key in range(nearest, -1, -1):
            pictures = self._from_key(index, key, wanted, purpose, cancelled)
            first = list(islice(pictures, 1))
            whole = not key or key <= nearest - _REFRESHES or (first and first[0].stored.pict_type == PictureType.I)
            if whole or cancelled():
                break
            pictures.close()
        yield from (picture for picture in chain(first, pictures) if picture.number >= wanted.start)

    def _from_key(
        self, index: PacketIndex, key: int, wanted: range, purpose: Purpose, cancelled: Callable[[], bool]
    ) -> Generator[Picture]:
        """The pictures from a key on. Of those before `wanted`, only the ones that it depends on."""
        file = self.open()
        try:
            packets = index.packets_from(file, key) if key else enumerate(file.packets())
            if packets is None:
                file.close()
                file = self.open()
                packets = islice(enumerate(file.packets()), index.keys[key].place, None)
            if purpose is Purpose.SHOW:
                file.codec.thread_count, file.codec.thread_type = thread_count(), "AUTO"

            def needed() -> Iterator[tuple[int, VideoPacket]]:
                for place, packet in takewhile(lambda each: each[0] < len(index.numbers) and not cancelled(), packets):
                    if file.codec.name in _SKIPPING:
                        file.codec.skip_frame = "NONREF" if index.numbers[place] < wanted.start else "DEFAULT"
                    yield place, packet

            for picture, place in filter(None, file.decode(needed())):
                number = int(index.numbers[place])
                if cancelled() or number >= wanted.stop:
                    return
                yield Picture(number, float(index.times[number]), picture)
                if number + 1 == wanted.stop:
                    return
        finally:
            file.close()


def _greys(picture: av.VideoFrame, width: int | None = None, height: int | None = None) -> Array:
    return picture.reformat(width, height, "gray16le").to_ndarray()
