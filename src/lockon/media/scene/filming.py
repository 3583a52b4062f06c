"""A clip of the world from a hand-held camera."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2

from lockon.box import Box
from lockon.clock import DEFAULT_FPS
from lockon.frame import Frame
from lockon.media.scene.walker import WARDROBE, Walker
from lockon.media.scene.world import View, World

_AIM_HEIGHT = -0.3  # metres
# How the operator strays from the walker: metres and radians per second of a slow drift and a quick shake.
_SWAY_ACROSS = ((0.55, 0.8), (0.02, 5.3))
_SWAY_DOWN = ((0.1, 0.6), (0.012, 6.1))
_PASSING_INTERVAL = 4.0  # seconds between one passer-by and the next
_PASSING_TIME = 6.0  # seconds before and after a meeting during which a passer-by exists


class Shot(NamedTuple):
    """A frame with the true box of everybody in it. `target` is the followed walker's, while they are in view."""

    frame: Frame
    boxes: dict[int, Box]
    target: Box | None


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Iterate for each `Shot`. The same settings always give the same pixels."""

    size: tuple[int, int] = (640, 360)  # width and height in pixels
    fps: float = DEFAULT_FPS
    duration: float = 12.0  # seconds
    seed: int = 0  # chooses the park and the default cast's clothes
    walkers: Sequence[Walker] | None = None  # the camera follows the first; by default, one stays and others pass
    still: bool = False  # a camera on a tripod, aimed at x = 0
    grey: bool = False
    span: float = 5.6  # metres in view from top to bottom

    @cached_property
    def world(self) -> World:
        return World(_default_cast(self.duration, self.seed) if self.walkers is None else self.walkers, seed=self.seed)

    def view(self, time: float) -> View:
        if self.still:
            return View(0.0, _AIM_HEIGHT, self.span, self.size)
        followed = self.world.walkers[0] if self.world.walkers else Walker()
        across, down = (sum(reach * math.sin(rate * time) for reach, rate in way) for way in (_SWAY_ACROSS, _SWAY_DOWN))
        return View(followed.position(time) - across, _AIM_HEIGHT + down, self.span, self.size)

    def shot(self, index: int) -> Shot:
        time = index / self.fps
        view = self.view(time)
        pixels, boxes = self.world.render(time, view), self.world.boxes(time, view)
        if self.grey:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return Shot(Frame(pixels, index=index, time=time), boxes, boxes.get(0))

    def frames(self) -> Iterator[Frame]:
        """The clip without its truth."""
        return (shot.frame for shot in self)

    def __iter__(self) -> Iterator[Shot]:
        return map(self.shot, range(len(self)))

    def __len__(self) -> int:
        return round(self.duration * self.fps)


def _default_cast(duration: float, seed: int) -> list[Walker]:
    """One who stays; two who are in the first frame and leave; then a passer-by now and again."""
    own, *others = (WARDROBE[(seed + place) % len(WARDROBE)] for place in range(len(WARDROBE)))
    followed = Walker(clothes=own)
    cast = [
        followed,
        Walker(x=2.2, speed=-1.2, y=0.7, height=1.62, clothes=others[0]),
        Walker(x=-2.4, speed=-0.9, y=1.5, height=1.85, clothes=others[1]),
    ]
    for turn in range(2, math.ceil(duration / _PASSING_INTERVAL) + 1):
        meeting = turn * _PASSING_INTERVAL
        speed, y, height = (-1.1, 0.7, 1.65) if turn % 2 else (-1.3, 1.55, 1.8)
        present = meeting - _PASSING_TIME, meeting + _PASSING_TIME
        x = followed.position(meeting) - speed * meeting
        cast.append(Walker(x, speed, y, height, others[turn % len(others)], present))
    return cast
