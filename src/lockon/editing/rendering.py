"""Writes a crop while the search for its path is a few seconds further on."""

from collections import OrderedDict
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import av

from lockon.arrays import Array
from lockon.editing.cropping import Cropper
from lockon.frame import Frame
from lockon.media.footage import Footage, with_gaps
from lockon.media.orientation import Orientation
from lockon.media.sound import Sound
from lockon.media.source import read_ahead
from lockon.media.video_reader import Picture, Purpose, VideoReader
from lockon.media.video_writer import VideoWriter, open_video
from lockon.threads import thread_count

_HELD_PIXELS = 280_000_000  # 420 MB of video, which is 4.5 s at 1080p and 30 frames a second


class Renderer:
    """Holds the pictures that it has given out, as far as memory allows, so as not to decode them again."""

    def __init__(self, footage: Footage, video: VideoWriter, size: tuple[int, int], worker: ThreadPoolExecutor) -> None:
        self._footage, self._video, self._worker = footage, video, worker
        self._reader = footage.reader if isinstance(footage.reader, VideoReader) else None
        self._cropper = Cropper(size, self._reader.orientation if self._reader else Orientation())
        self._held: OrderedDict[int, Picture] = OrderedDict()
        self._again: Iterator[Picture | None] | None = None  # a second pass, for those that were not held
        self._writing: Future[None] | None = None

    def frames(self, wanted: range, lag: float) -> Generator[Frame]:
        """Each will be rendered about `lag` seconds after it is given."""
        footage, room = self._footage, _HELD_PIXELS // (self._footage.width * self._footage.height)
        if self._reader is None or lag * footage.fps > room:
            yield from footage.frames(wanted, Purpose.SHOW)
            return
        with closing(read_ahead(self._reader.pictures(wanted, Purpose.SHOW))) as pictures:
            for picture in pictures:
                self._held[picture.number] = picture
                if len(self._held) > room:
                    self._held.popitem(last=False)
                yield self._reader.upright(picture)

    def recall(self, wanted: range) -> Generator[Frame]:
        if self._reader and all(number in self._held for number in wanted):
            yield from (self._reader.upright(self._held[number]) for number in wanted)
        else:
            yield from self._footage.frames(wanted, Purpose.SHOW)

    def render(self, frames: range, crops: Array) -> None:
        """These frames follow the last ones."""
        self.wait()
        self._writing = self._worker.submit(self._write, frames, crops, [self._held.pop(n, None) for n in frames][::-1])
        if thread_count() == 1:
            self.wait()

    def wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, frames: range, crops: Array, held: list[Picture | None]) -> None:
        for number, (x, y) in zip(frames, crops[:, :2].tolist(), strict=True):
            if picture := held.pop():
                self._again = None
            else:
                rest = range(number, len(self._footage))
                self._again = self._again or with_gaps(rest, self._pictures(rest), lambda each: each.number)
                picture = next(self._again)
            if picture:
                window = self._cropper.cut(picture.stored, x, y)
                self._video.write(window, picture.time, self._footage.pixel_aspect)

    def _pictures(self, wanted: range) -> Iterator[Picture]:
        if self._reader:
            return self._reader.pictures(wanted, Purpose.SHOW)
        return (
            Picture(frame.index or 0, frame.time or 0.0, av.VideoFrame.from_ndarray(frame.rgb, "rgb24"))
            for frame in self._footage.reader.between(wanted, Purpose.SHOW, bool)
        )


@contextmanager
def open_renderer(footage: Footage, first: int, path: Path, size: tuple[int, int], preset: str) -> Iterator[Renderer]:
    """For a video of this `size` that begins with frame `first`."""
    with ExitStack() as stack:
        sound, reader = None, footage.reader
        if isinstance(reader, VideoReader) and reader.first is not None:
            sound = Sound(stack.enter_context(reader.open()), (reader.first.time or 0.0) + float(footage.times[first]))
        video = stack.enter_context(open_video(path, footage.fps, sound, preset))
        renderer = Renderer(footage, video, size, stack.enter_context(ThreadPoolExecutor(1, "lockon-render")))
        yield renderer
        renderer.wait()
