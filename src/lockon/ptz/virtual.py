"""A pan-tilt-zoom camera with no hardware: a moving view of the generated park or of a video."""

import itertools
import math
from collections.abc import Callable, Iterator
from os import PathLike
from typing import Self

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import DEFAULT_FPS
from lockon.errors import UsageError
from lockon.frame import Frame
from lockon.media.scene import View, Walker, World
from lockon.media.scene.backdrop import BOTTOM, TOP
from lockon.media.scene.walker import WARDROBE
from lockon.media.source import open_source
from lockon.ptz.camera import STILL, CameraRefusal, Velocity
from lockon.ptz.mount import Mechanics, Mount, Pose, Reach

type Moment = tuple[int, float, Callable[[Pose], Array]]
"""A frame's index and time, and what a camera would see of it from any pose."""

_OPENING_VIEW = Pose(0.0, -0.1, 5.6)  # metres
_FIRST_WALKER = Walker(x=-1.5, speed=0.8)  # slow and left of centre, which gives a newcomer time to find the keys
_STREAMS = ((-1.1, 0.7, 1.65, 21.0), (1.25, 1.55, 1.8, 29.0))  # speed, y of the feet, height, metres apart
_MAX_WIDTH = 1280  # pixels of a view of a video; a part of the picture has no more detail than this


class VirtualCamera:
    """A `Camera` whose time passes only as `frames` are taken. Commands may come from any thread."""

    def __init__(
        self,
        moments: Iterator[Moment],
        mount: Mount,
        fps: float,
        on_close: Callable[[], None] = lambda: None,
    ) -> None:
        self.fps = fps
        self.mount = mount
        self.velocity = STILL
        """The last command. What threads share is replaced whole, so no lock is needed."""
        self.presets: dict[str | None, Pose] = {None: mount.pose}
        """The one with no name is its home, which is at first the opening view."""
        self._closed = False
        self._frames = self._film(moments, on_close)

    @classmethod
    def over_scene(
        cls,
        mechanics: Mechanics | None = None,
        *,
        size: tuple[int, int] = (640, 360),
        fps: float = DEFAULT_FPS,
        seed: int = 0,
    ) -> Self:
        """The generated park, without end in time or to either side."""

        def moment(index: int) -> Moment:
            time = index / fps
            return (
                index,
                time,
                lambda pose: World(_walkers_near(pose.x, time), seed=seed).render(time, View(*pose, size)),
            )

        reach = Reach(-math.inf, TOP, math.inf, BOTTOM, BOTTOM - TOP - 1, size[0] / size[1])
        return cls(map(moment, itertools.count()), Mount(mechanics or Mechanics(), reach, _OPENING_VIEW), fps)

    @classmethod
    def over_video(
        cls,
        path: str | PathLike[str],
        mechanics: Mechanics | None = None,
        *,
        size: tuple[int, int] | None = None,
        widest: float = 1.0,
        view: Pose | None = None,
        start: int = 0,
        end: int | None = None,
        fps: float = DEFAULT_FPS,
    ) -> Self:
        """Frames `start` to `end` of a video file, or of a folder of images at `fps`.

        `widest` is the share of the video that is in view at 1x. `view` is the opening pose, in the video's pixels:
        by default the middle at 2x, which leaves room to pan.
        """
        if not 0 < widest <= 1:
            raise UsageError(f"the widest view is a share of the picture, above 0 and at most 1, not {widest}")
        source = open_source(path, start=start, end=end, fps=fps)
        frames = iter(source)
        first = next(frames)
        width = min(first.width, _MAX_WIDTH)
        pixels = size or (width, max(round(first.height * width / first.width), 1))
        aspect = pixels[0] / pixels[1]
        reach = Reach(0, 0, first.width, first.height, widest * min(first.height, first.width / aspect), aspect)

        def moment(index: int, frame: Frame) -> Moment:
            def view_from(pose: Pose) -> Array:
                return frame.patch(Box.around(pose.x, pose.y, pose.span * aspect, pose.span), *pixels)

            return index, index / source.fps if frame.time is None else frame.time, view_from

        mount = Mount(mechanics or Mechanics(), reach, view or Pose(*first.bounds.centre, reach.widest / 2))
        return cls(
            map(moment, itertools.count(start), itertools.chain([first], frames)), mount, source.fps, source.close
        )

    def frames(self) -> Iterator[Frame]:
        """One pass, as fast as it is asked for. It ends with the video, or after `close`."""
        return self._frames

    def move(self, velocity: Velocity) -> None:
        self.velocity = velocity

    def stop(self) -> None:
        self.velocity = STILL

    def go_home(self, preset: str | None) -> None:
        if preset not in self.presets:
            raise CameraRefusal(f"the virtual camera has no preset {preset!r}")
        self.mount.travel_to(self.presets[preset])

    def close(self) -> None:
        self.stop()
        self._closed = True

    def _film(self, moments: Iterator[Moment], on_close: Callable[[], None]) -> Iterator[Frame]:
        # The source is closed here, by the thread that reads it.
        try:
            previous = None
            for index, time, view_from in moments:
                if self._closed:
                    return
                if previous is not None:
                    self.mount.advance(self.velocity, max(time - previous, 1e-6))
                previous = time
                yield Frame(view_from(self.mount.pose), index=index, time=time)
        finally:
            on_close()


def _walkers_near(x: float, time: float) -> list[Walker]:
    """The first walker, and the nearest few of two endless, evenly spaced streams."""
    walkers, others = [_FIRST_WALKER], WARDROBE[1:]
    for stream, (speed, y, height, gap) in enumerate(_STREAMS):
        nearest = math.floor((x - speed * time) / gap)
        for place in range(nearest - 1, nearest + 2):
            walkers.append(Walker((place + 0.5) * gap, speed, y, height, others[(place + 2 * stream) % len(others)]))
    return walkers
