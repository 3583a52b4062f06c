"""The painted park: sky, houses, trees, grass and a path. It repeats from left to right."""

from functools import lru_cache

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.media.scene.walker import Colour

PIXELS_PER_METRE = 64
LENGTH = 40.0  # metres after which the park repeats
TOP, BOTTOM = -5.0, 4.0  # metres, with y down
_HORIZON = -0.9
_PATH = (0.5, 1.7)
_WALLS = ((196, 168, 140), (172, 128, 110), (206, 200, 184), (150, 160, 172), (186, 176, 130))
_FLOWERS = ((236, 232, 214), (226, 206, 110), (60, 98, 48), (70, 110, 52), (132, 164, 84))


@lru_cache(maxsize=4)
def paint_backdrop(seed: int) -> Array:
    """RGB, `PIXELS_PER_METRE` to the metre, from `TOP` to `BOTTOM`. Cached: do not write to it."""
    rng = np.random.default_rng(seed)
    heights = np.arange(TOP, BOTTOM, 1 / PIXELS_PER_METRE)
    stops = (TOP, _HORIZON, _HORIZON + 0.02, BOTTOM)
    shades = np.array([(112, 160, 216), (212, 226, 236), (122, 152, 86), (74, 116, 56)])
    column = np.column_stack([np.interp(heights, stops, channel) for channel in shades.T]).astype(np.uint8)
    canvas = np.repeat(column[:, None], round(LENGTH * PIXELS_PER_METRE), axis=1)
    _houses(canvas, rng)
    for x, y, shade in zip(rng.uniform(0, LENGTH, 2500), rng.uniform(_HORIZON, BOTTOM, 2500), range(2500), strict=True):
        _disc(canvas, x, y, 0.025, _FLOWERS[shade % len(_FLOWERS)])
    _path(canvas, rng)
    for place, x in enumerate(np.arange(1.5, LENGTH - 1, 2.3)):
        (_tree, _bench, _tree, _lamp)[place % 4](canvas, x + rng.uniform(-0.5, 0.5), rng)
    return _weathered(canvas, rng)


def _houses(canvas: Array, rng: np.random.Generator) -> None:
    x = 0.1
    while x < LENGTH - 2.6:
        columns, floors = int(rng.integers(3, 6)), int(rng.integers(2, 5))
        width, top = 0.42 * columns + 0.2, _HORIZON - 0.48 * floors - 0.2
        _block(canvas, x, top, width, _HORIZON - top, _WALLS[rng.integers(len(_WALLS))])
        _block(canvas, x - 0.06, top - 0.12, width + 0.12, 0.12, (104, 88, 86))
        for column, floor in np.ndindex(columns, floors):
            glass = (226, 220, 184) if rng.random() < 0.2 else (84, 102, 122)
            _block(canvas, x + 0.2 + 0.42 * column, top + 0.18 + 0.48 * floor, 0.2, 0.27, glass)
        x += width + rng.uniform(0.1, 0.9)
    for x in np.arange(0, LENGTH, 0.1):
        green = int(rng.integers(88, 122))
        _disc(canvas, x, _HORIZON + rng.uniform(-0.1, 0.04), rng.uniform(0.08, 0.17), (green - 42, green, 54))


def _path(canvas: Array, rng: np.random.Generator) -> None:
    far, near = _PATH
    _block(canvas, 0, far - 0.05, LENGTH, near - far + 0.1, (140, 134, 122))
    for row, y in enumerate(np.linspace(far, near, 4, endpoint=False)):
        for x in np.arange(-0.4 * (row % 2), LENGTH, 0.8):
            light = int(rng.integers(164, 186))
            _block(canvas, x, y, 0.76, 0.27, (light, light - 7, light - 20))


def _tree(canvas: Array, x: float, rng: np.random.Generator) -> None:
    foot, crown = rng.uniform(-0.5, 0.1), rng.uniform(-2.4, -1.8)
    _block(canvas, x - 0.08, crown, 0.16, foot - crown, (88, 68, 50))
    for light in range(70):
        dx, dy = rng.normal(0, 0.3, 2) - light / 500
        green = 74 + light + int(rng.integers(-12, 12))
        _disc(canvas, x + dx, crown + dy, 0.3 - light / 320, (green * 3 // 5, green, 48))


def _bench(canvas: Array, x: float, rng: np.random.Generator) -> None:
    foot = rng.uniform(0.1, 0.35)
    for side in (-0.5, 0.45):
        _block(canvas, x + side, foot - 0.62, 0.05, 0.62, (52, 54, 56))
    for up in (0.62, 0.48, 0.3):
        _block(canvas, x - 0.6, foot - up, 1.2, 0.08, (146, 104, 66))


def _lamp(canvas: Array, x: float, rng: np.random.Generator) -> None:
    top = rng.uniform(-2.3, -2.0)
    _block(canvas, x - 0.03, top, 0.06, 0.35 - top, (50, 56, 60))
    _disc(canvas, x, top, 0.15, (50, 56, 60))
    _disc(canvas, x, top, 0.11, (246, 240, 208))


def _weathered(canvas: Array, rng: np.random.Generator) -> Array:
    """Blotches and grain, so that no part of the park is flat."""
    height, width = canvas.shape[:2]
    grain = np.zeros((height, width), np.float32)
    for cell, strength in ((32, 3.0), (8, 3.5), (2, 4.0)):
        noise = rng.standard_normal((height // cell, width // cell), np.float32) * strength
        wrapped = np.pad(noise, ((0, 0), (1, 1)), "wrap")  # so that no seam shows where the park repeats
        grain += cv2.resize(wrapped, (width + 2 * cell, height))[:, cell:-cell]
    return np.asarray(cv2.add(cv2.GaussianBlur(canvas, (3, 3), 0.6), cv2.merge([grain] * 3), dtype=cv2.CV_8U))


def _pixel(x: float, y: float) -> tuple[int, int]:
    return round(x * PIXELS_PER_METRE), round((y - TOP) * PIXELS_PER_METRE)


def _block(canvas: Array, x: float, y: float, width: float, height: float, colour: Colour) -> None:
    cv2.rectangle(canvas, _pixel(x, y), _pixel(x + width, y + height), colour, cv2.FILLED)


def _disc(canvas: Array, x: float, y: float, radius: float, colour: Colour) -> None:
    cv2.circle(canvas, _pixel(x, y), round(radius * PIXELS_PER_METRE), colour, cv2.FILLED, cv2.LINE_AA)
