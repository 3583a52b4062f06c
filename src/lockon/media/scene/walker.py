"""A person who walks along the park. Lengths are in metres, with y pointing down."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lockon.box import Box

type Colour = tuple[int, int, int]
type Point = tuple[float, float]

_WIDTH = 0.38  # of the true box, in body heights
_STRIDE = 0.85  # body heights covered by two steps
_SHOES = (32, 30, 34)


class Clothes(NamedTuple):
    top: Colour
    trousers: Colour
    trim: Colour = (235, 235, 228)
    skin: Colour = (224, 176, 144)
    hair: Colour = (58, 40, 30)


WARDROBE = (
    Clothes((208, 48, 44), (36, 48, 88)),
    Clothes((44, 104, 200), (66, 62, 60), (20, 40, 96), (150, 104, 76), (24, 20, 20)),
    Clothes((240, 200, 52), (92, 62, 44), (60, 56, 50), hair=(170, 120, 60)),
    Clothes((232, 232, 236), (40, 40, 46), (90, 150, 190), (110, 76, 56), (20, 18, 18)),
    Clothes((128, 64, 160), (150, 156, 170), (226, 170, 210)),
    Clothes((24, 150, 150), (196, 180, 140), (16, 70, 80), (196, 146, 108)),
)


class Stroke(NamedTuple):
    """A line with round ends, of which bodies are built."""

    start: Point
    end: Point
    width: float
    colour: Colour


@dataclass(frozen=True)
class Walker:
    x: float = 0.0  # at time 0
    speed: float = 1.3  # metres per second, positive to the right
    y: float = 1.1  # of the feet: 0.6 is the far edge of the path and 1.6 the near one
    height: float = 1.75
    clothes: Clothes = WARDROBE[0]
    present: tuple[float, float] = (-math.inf, math.inf)  # seconds; outside them the walker is not in the world

    def position(self, time: float) -> float:
        return self.x + self.speed * time

    def box(self, time: float) -> Box:
        width = _WIDTH * self.height
        return Box(self.position(time) - width / 2, self.y - self.height, width, self.height)

    def strokes(self, time: float) -> Iterator[Stroke]:
        """The body from back to front, in world coordinates."""
        x, forward = self.position(time), math.copysign(self.height, self.speed)
        swing = 2 * math.pi * abs(self.speed) * time / (_STRIDE * self.height) + self.x
        for start, end, width, colour in _figure(self.clothes, swing):
            first, second = ((x + ahead * forward, self.y - up * self.height) for ahead, up in (start, end))
            yield Stroke(first, second, width * self.height, colour)


def _figure(clothes: Clothes, swing: float) -> Iterator[Stroke]:
    """A body one unit tall that faces +x, with y up from the ground."""
    shaded = Clothes(*((r * 3 // 4, g * 3 // 4, b * 3 // 4) for r, g, b in clothes))
    yield from _arm(shaded, swing)
    yield from _leg(shaded, swing + math.pi)
    yield from _leg(clothes, swing)
    yield Stroke((0.0, 0.56), (0.005, 0.74), 0.2, clothes.top)
    yield Stroke((-0.075, 0.7), (0.085, 0.7), 0.04, clothes.trim)
    yield Stroke((-0.085, 0.55), (-0.08, 0.74), 0.035, shaded.top)
    yield Stroke((0.01, 0.84), (0.012, 0.88), 0.05, shaded.skin)
    yield Stroke((0.005, 0.92), (0.008, 0.94), 0.12, clothes.hair)
    yield Stroke((0.028, 0.895), (0.03, 0.915), 0.088, clothes.skin)
    yield from _arm(shaded._replace(skin=clothes.skin), swing + math.pi)


def _leg(clothes: Clothes, swing: float) -> Iterator[Stroke]:
    hip, thigh = (0.0, 0.5), 0.33 * math.sin(swing) + 0.05
    knee = _reach(hip, thigh, 0.24)
    ankle = _reach(knee, thigh - 0.1 - 0.6 * max(math.cos(swing), 0), 0.235)
    yield Stroke(hip, knee, 0.105, clothes.trousers)
    yield Stroke(knee, ankle, 0.075, clothes.trousers)
    yield Stroke(ankle, (ankle[0] + 0.05, ankle[1] - 0.005), 0.045, _SHOES)


def _arm(clothes: Clothes, swing: float) -> Iterator[Stroke]:
    shoulder, angle = (0.0, 0.78), 0.45 * math.sin(swing)
    elbow = _reach(shoulder, angle - 0.05, 0.16)
    yield Stroke(elbow, _reach(elbow, angle + 0.35, 0.14), 0.045, clothes.skin)
    yield Stroke(shoulder, elbow, 0.062, clothes.top)


def _reach(joint: Point, angle: float, length: float) -> Point:
    return joint[0] + length * math.sin(angle), joint[1] - length * math.cos(angle)
