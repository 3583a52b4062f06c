"""A recorded source whose frames can be read in any order, and by several threads."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from fractions import Fraction
from os import PathLike
from typing import Self, cast

import numpy as np

from lockon.arrays import Array
from lockon.clock import DEFAULT_FPS, Clock
from lockon.errors import SourceError, UsageError
from lockon.frame import Frame, FrameLike, as_frame
from lockon.media.folder_reader import FolderReader
from lockon.media.source import nothing_in, open_reader, read_ahead
from lockon.media.span import Span
from lockon.media.video_reader import Purpose, VideoReader
from lockon.progress import Progress, silent
from lockon.result import Result

type FootageLike = str | PathLike[str] | Sequence[FrameLike]

_HELD_PIXELS = 100_000_000  # of frames that wait to be given backwards: 150 MB of video, or 300 MB of RGB
_HELD_FRAMES = 128

_log = logging.getLogger(__name__)


class Footage:
    def __init__(
        self, source: FootageLike | VideoReader | FolderReader, fps: float = DEFAULT_FPS, progress: Progress = silent
    ) -> None:
        Clock(fps)  # refuses a bad rate
        self.reader = _reader_of(source, fps)
        self.name, self.fps = self.reader.name, self.reader.fps
        try:
            self.times, self.fault = self.reader.survey(progress)
            with closing(self.reader.between(range(len(self)), Purpose.TRACK, bool)) as frames:
                first = next(frames, None)
            if first is None:
                raise nothing_in(self.name, Span())
        except BaseException:
            self.close()
            raise
        self.width, self.height = first.width, first.height
        self.pixel_aspect = self.reader.pixel_aspect
        if self.fault:
            _log.warning("%s", self.fault)

    @classmethod
    def of(cls, source: FootageLike | Footage, fps: float, progress: Progress) -> AbstractContextManager[Footage]:
        """Footage that the caller already has stays open."""
        return nullcontext(source) if isinstance(source, Footage) else cls(source, fps, progress)

    def __len__(self) -> int:
        return len(self.times)

    def within(self, span: Span) -> range:
        if not (wanted := span.among(self.times)):
            raise nothing_in(self.name, span)
        return wanted

    def frames(
        self, wanted: range, purpose: Purpose = Purpose.TRACK, cancelled: Callable[[], bool] = bool
    ) -> Generator[Frame]:
        """`wanted` may run backwards. A frame that cannot be read is left out. They end once `cancelled` says so."""
        if wanted.step < 0:
            return self._backwards(wanted[::-1], purpose, cancelled)
        return read_ahead(self.reader.between(wanted, purpose, cancelled))

    def frame(self, number: int) -> Frame:
        for frame in self.reader.between(range(number, min(number + 1, len(self))), Purpose.TRACK, bool):
            return frame
        raise SourceError(f"{self.name} has no readable frame {number}")

    @property
    def has_no_times(self) -> bool:
        """Whether they follow from the rate that was given."""
        return not isinstance(self.reader, VideoReader)

    @property
    def block(self) -> int:
        """How many frames may be held at once."""
        return int(np.clip(_HELD_PIXELS // (self.width * self.height), 1, _HELD_FRAMES))

    def close(self) -> None:
        self.reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _backwards(self, wanted: range, purpose: Purpose, cancelled: Callable[[], bool]) -> Generator[Frame]:
        """Video decodes forwards only, so it is read a block at a time. Where it can, a block begins at a key."""
        stop = wanted.stop
        while stop > wanted.start and not cancelled():
            start = max(stop - self.block, wanted.start)
            if start > wanted.start:
                start = next((each for each in range(start, stop) if self.reader.entry(each) == each), start)
            block = list(self.reader.between(range(start, stop), purpose, cancelled))
            while block and not cancelled():
                yield block.pop()
            stop = start


def with_gaps[Item](
    numbers: range, items: Iterator[Item], number_of: Callable[[Item], int | None]
) -> Iterator[Item | None]:
    """For each of `numbers`, its frame among `items`, or `None` where that could not be read."""
    item = None
    for number in numbers:
        item = item or next(items, None)
        if item and number_of(item) == number:
            yield item
            item = None
        else:
            yield None


def with_frames(footage: Footage, outcomes: Iterable[tuple[Result, ...]]) -> Iterator[tuple[Frame, tuple[Result, ...]]]:
    """Each frame's results, in order and none empty, with that frame."""
    with ExitStack() as stack:
        frames, frame = None, None
        for results in outcomes:
            number = results[0].frame
            if frames is None:
                frames = stack.enter_context(closing(footage.frames(range(number, len(footage)), Purpose.SHOW)))
            while (frame is None or (frame.index or 0) < number) and (frame := next(frames, None)):
                pass
            if frame and frame.index == number:
                yield frame, results


class _ListReader:
    """A caller's frames, numbered by their places."""

    name, pixel_aspect = "the list of frames", Fraction(1)

    def __init__(self, frames: Sequence[FrameLike], fps: float) -> None:
        self._frames, self.fps = frames, fps

    def survey(self, progress: Progress) -> tuple[Array, None]:
        return np.array([self._time(number) for number in range(len(self._frames))]), None

    def entry(self, frame: int) -> int:
        return frame

    def between(self, wanted: range, purpose: Purpose, cancelled: Callable[[], bool]) -> Generator[Frame]:
        for number in wanted:
            yield Frame(as_frame(self._frames[number]).rgb, index=number, time=self._time(number))

    def close(self) -> None:
        """The frames are the caller's."""

    def _time(self, number: int) -> float:
        frame = self._frames[number]
        return frame.time if isinstance(frame, Frame) and frame.time is not None else number / self.fps


def _reader_of(
    source: FootageLike | VideoReader | FolderReader, fps: float
) -> VideoReader | FolderReader | _ListReader:
    reader = open_reader(source, fps) if isinstance(source, str | int | PathLike) else source
    if reader is None or (isinstance(reader, VideoReader) and not reader.path.is_file()):
        raise UsageError(
            "this reads the video more than once, so it needs a file or a folder, not a live source or a pipe"
        )
    if isinstance(reader, VideoReader | FolderReader):
        return reader
    if not isinstance(source, Sequence | np.ndarray):
        raise UsageError(f"this reads the frames more than once, so it needs a list, not {type(source).__name__}")
    return _ListReader(cast("Sequence[FrameLike]", source), fps)
