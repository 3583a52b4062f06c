"""Frames from a video file, a folder of images, a stream or a camera."""

import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Protocol, Self

from lockon.clock import DEFAULT_FPS
from lockon.errors import LockonError, SourceError, UsageError
from lockon.frame import Frame
from lockon.media.addresses import safe_name
from lockon.media.feeds import camera_pictures, is_recording, stream_pictures
from lockon.media.folder_reader import FolderReader
from lockon.media.live import LiveSource
from lockon.media.span import Position, Span, described
from lockon.media.video_reader import VideoReader
from lockon.threads import thread_count

_FRAMES_AHEAD = 12  # enough to keep decoding through a look at the whole picture; 150 MB of 4K video
_SCHEMES = ("rtsp", "rtsps", "http", "https")


class Source(Protocol):
    """Frames to iterate over once. A live source gives the newest each time, and reconnects until it is closed."""

    live: bool
    name: str
    """Safe to show: it holds no password."""
    fps: float

    @property
    def frame_count(self) -> int | None:
        """How many frames there will be, if that can be known. For a video file, asking reads its packets."""

    @property
    def fault(self) -> str | None:
        """Why a live source is down, in one line that is safe to show. `None` while it is up."""

    @property
    def pixel_aspect(self) -> Fraction: ...

    def __iter__(self) -> Iterator[Frame]: ...

    def close(self) -> None:
        """Ends the iteration. Any thread may call it."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...


class RecordedSource:
    """One pass over the frames of `span`. Each has its `index` and `time` in the whole source."""

    live = False
    fault = None

    def __init__(self, reader: VideoReader | FolderReader, span: Span) -> None:
        self.name, self.fps = reader.name, reader.fps
        self._reader, self._span = reader, span
        self._reading = threading.RLock()
        self._frames = read_ahead(_at_least_one(reader.frames(span), reader.name, span))

    @property
    def frame_count(self) -> int | None:
        return self._reader.count(self._span)

    @property
    def pixel_aspect(self) -> Fraction:
        """A pixel's width over its height, once a frame has been read. Frames keep the stored grid, unstretched."""
        return self._reader.pixel_aspect

    def __iter__(self) -> Iterator[Frame]:
        with self:
            yield from iter(self._next, None)

    def _next(self) -> Frame | None:
        with self._reading:
            return next(self._frames, None)

    def close(self) -> None:
        with self._reading:
            self._frames.close()
            self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_source(
    source: str | int | PathLike[str],
    *,
    start: Position = 0,
    end: Position | None = None,
    fps: float = DEFAULT_FPS,
    patient: bool = False,
) -> Source:
    """Open a video file, a folder of images, an RTSP or HTTP URL, or a camera by its index.

    `start` and `end` are frame numbers or timedeltas, and `end` is exclusive. `fps` serves where the source states no
    rate. A live source that cannot be opened is an error, unless `patient`, which keeps trying and reports through
    `fault`.
    """
    span = Span(start, end)
    if reader := open_reader(source, fps, patient=patient):
        return RecordedSource(reader, span)
    return open_live(source, start=start, end=end, fps=fps, patient=patient)


def open_live(
    source: str | int | PathLike[str], *, start: Position = 0, end: Position | None = None, fps: float, patient: bool
) -> LiveSource:
    """A source for which `open_reader` has given `None`."""
    live = partial(LiveSource, start=start, end=end, fps=fps, patient=patient)
    if _is_camera(source):
        return live(partial(camera_pictures, int(str(source))), f"camera {source}")
    url = _checked_url(str(source))
    return live(partial(stream_pictures, url), safe_name(url))


def open_reader(
    source: str | int | PathLike[str], fps: float, *, patient: bool = False
) -> VideoReader | FolderReader | None:
    """`None` for a live source, and if `patient` for an address that does not answer."""
    if isinstance(source, int) or _is_camera(source):
        return None
    if isinstance(source, str) and "://" in source:
        url = _checked_url(source)
        try:
            if url.startswith("http") and is_recording(url):
                from lockon.media.http_reader import HttpReader  # urllib is slow to import

                return HttpReader(url, fps)
        except SourceError as error:
            if not patient:
                raise SourceError(f"cannot open {safe_name(url)}: {error}") from None
        return None
    path = Path(source)
    try:
        return FolderReader(path, fps) if path.is_dir() else VideoReader(path, fps)
    except OSError as error:
        reason = error.strerror
    mistyped_url = ":" in str(path)[2:] and any(mark in str(path) for mark in "@=")  # past a drive letter
    raise SourceError(f"cannot read {safe_name(str(path)) if mistyped_url else path}: {reason}")


def _is_camera(source: str | int | PathLike[str]) -> bool:
    return isinstance(source, int) or (isinstance(source, str) and source.isdecimal() and not Path(source).exists())


def _checked_url(text: str) -> str:
    scheme, _, rest = text.strip().partition("://")
    if scheme.lower() not in _SCHEMES:
        raise UsageError(f"cannot open {safe_name(text)}: a URL must begin with one of {', '.join(_SCHEMES)}")
    return f"{scheme.lower()}://{rest}"


def nothing_in(name: str, span: Span) -> LockonError:
    if span.start and span.end is not None:
        return UsageError(f"{name} has no frame from {described(span.start)} to {described(span.end)}")
    if span.start:
        return UsageError(f"{name} ends before {described(span.start)}")
    return SourceError(f"cannot decode {name}: it has no readable frame")


def _at_least_one(frames: Iterator[Frame], name: str, span: Span) -> Iterator[Frame]:
    first = next(frames, None)
    if first is None:
        raise nothing_in(name, span)
    yield first
    yield from frames


def read_ahead[Item](frames: Iterator[Item]) -> Generator[Item]:
    """The same, made a few ahead on another thread if one is allowed."""
    if thread_count() == 1:
        yield from frames
        return
    with ThreadPoolExecutor(1, thread_name_prefix="lockon-decode") as decoder:
        pending = deque(decoder.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        try:
            while (frame := pending.popleft().result()) is not None:
                pending.append(decoder.submit(next, frames, None))
                yield frame
        finally:
            decoder.shutdown(cancel_futures=True)
