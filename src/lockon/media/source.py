"""Frames from a video file or a folder of images, streamed and decoded ahead."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Self

from lockon.clock import DEFAULT_FPS
from lockon.errors import SourceError, UsageError
from lockon.frame import Frame
from lockon.media.folder_reader import FolderReader
from lockon.media.images import read_image
from lockon.media.video_reader import VideoReader
from lockon.threads import thread_count

__all__ = ["Source", "open_source", "read_image"]

_FRAMES_AHEAD = 4  # enough to ride out a slow key frame; 100 MB at 4K


class Source:
    """One pass over frames `start` to `end`. Each has its `index` and `time` in the whole source."""

    def __init__(self, reader: VideoReader | FolderReader, start: int, end: int | None) -> None:
        self.fps = reader.fps
        last = min((limit for limit in (reader.frame_count, end) if limit is not None), default=None)
        self.frame_count = None if last is None else max(last - start, 0)
        """How many frames to expect. For a video this is what its header claims, if anything."""
        self._reader = reader
        frames = _at_least_one(reader.frames(start, end), reader.path, start)
        self._frames = _read_ahead(frames) if thread_count() > 1 else frames

    @property
    def pixel_aspect(self) -> Fraction:
        """A pixel's width over its height, once a frame has been read. Frames keep the stored grid, unstretched."""
        return self._reader.pixel_aspect

    def __iter__(self) -> Iterator[Frame]:
        with self:
            yield from self._frames

    def close(self) -> None:
        self._frames.close()
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_source(
    source: str | PathLike[str], *, start: int = 0, end: int | None = None, fps: float = DEFAULT_FPS
) -> Source:
    """Open a video file or a folder of images. `end` is exclusive; `fps` serves where the source states no rate."""
    check_range(start, end)
    if "://" in str(source):
        raise SourceError("the source must be a video file or a folder of images, not a URL")
    path = Path(source)
    try:
        reader = FolderReader(path, fps) if path.is_dir() else VideoReader(path, fps)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    return Source(reader, start, end)


def check_range(start: int, end: int | None) -> None:
    if start < 0:
        raise UsageError(f"start must be 0 or more, not {start}")
    if end is not None and end <= start:
        raise UsageError(f"end ({end}) must be greater than start ({start})")


def _at_least_one(frames: Iterator[Frame], path: Path, start: int) -> Generator[Frame]:
    first = next(frames, None)
    if first is None:
        if start:
            raise UsageError(f"{path} ends before frame {start}")
        raise SourceError(f"cannot decode {path}: it has no readable frame")
    yield first
    yield from frames


def _read_ahead(frames: Iterator[Frame]) -> Generator[Frame]:
    with ThreadPoolExecutor(1, thread_name_prefix="lockon-decode") as decoder:
        pending = deque(decoder.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while (frame := pending.popleft().result()) is not None:
            pending.append(decoder.submit(next, frames, None))
            yield frame
