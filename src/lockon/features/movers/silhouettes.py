"""From changed pixels to whole silhouettes, by the colours that move in each neighbourhood.

Differencing marks the place that a mover has just left, and misses the plain interior of a slow one.
"""

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

_TILE = 20  # pixels; colours are counted over the 3×3 tiles around a pixel
_COLOURS = 512
_RARE = 16  # pixels added to a count, so that two rare colours are not ranked by chance
_DROP = 0.12  # a marked pixel is noise if less than this share of its colour is marked nearby
_FILL = 0.25  # an unmarked one joins a mover if more than this share is
_OUTLINE = 18  # grey levels across an edge, beyond twice the picture's usual grain
_FEW = 3  # pixels
_SOLID = 0.3  # share of its box that a thing fills
_STIRRING = (0.02, 0.4)  # shares of it that move: enough to be no noise, too few for differencing to outline it
_REACH = 12  # pixels over which a mover may spread


def silhouettes(changed: Array, picture: Array, displaced: Array) -> Array:
    """`changed` is a mask of 0 and 1, and `displaced` holds the colours that its pixels had before."""
    mask, colours = changed.copy(), _colour_bins(picture)
    _clear_ghosts(mask, colours, _colour_bins(displaced), _local_counts(colours, 1 - mask))
    moving, still = _local_counts(colours, mask), _local_counts(colours, 1 - mask)
    return _flood(mask, colours, moving, still) | _stirring_objects(mask, picture)


def _stirring_objects(mask: Array, picture: Array) -> Array:
    """Things with a closed outline on a plain ground, of which only a part is seen to move: a slow boat, a boxer."""
    square = np.ones((3, 3), np.uint8)
    contrast = cv2.morphologyEx(cv2.blur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (3, 3)), cv2.MORPH_GRADIENT, square)
    edges = (contrast > _OUTLINE + 2 * np.median(contrast[::4, ::4])).view(np.uint8)
    outlines, _ = cv2.findContours(
        cv2.morphologyEx(edges, cv2.MORPH_CLOSE, square), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = cv2.erode(cv2.drawContours(np.zeros_like(mask), outlines, -1, (1,), cv2.FILLED), square)
    found = np.zeros_like(mask)
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, w, h = cv2.boundingRect(outline)
        inside = min(x, y, mask.shape[1] - x - w, mask.shape[0] - y - h) > 1
        if inside and w * h > _FEW and np.count_nonzero(mask[y : y + h, x : x + w]) > _FEW:
            thing = cv2.drawContours(np.zeros((h, w), np.uint8), [outline], -1, (1,), cv2.FILLED, offset=(-x, -y))
            area, moving = np.count_nonzero(thing), np.count_nonzero(thing & mask[y : y + h, x : x + w])
            if area > _SOLID * w * h and _STIRRING[0] * area + _FEW < moving < _STIRRING[1] * area:
                found[y : y + h, x : x + w] |= thing
    return found


@kernel
def _colour_bins(picture: Array) -> Array:
    """The top three bits of each channel. A kernel that takes the depth as an argument is much slower."""
    flat = picture.ravel()
    bins = np.empty(flat.size // 3, np.uint16)
    for i in range(bins.size):
        bins[i] = (flat[3 * i] >> 5) * 64 + (flat[3 * i + 1] >> 5) * 8 + (flat[3 * i + 2] >> 5)
    return bins.reshape(picture.shape[:2])


@kernel
def _local_counts(colours: Array, chosen: Array) -> Array:
    """For each tile, the histogram of the chosen pixels in the 3×3 tiles around it."""
    height, width = colours.shape
    rows, columns = (height - 1) // _TILE + 1, (width - 1) // _TILE + 1
    own = np.zeros((rows + 2, columns + 2, _COLOURS), np.int16)
    for y in range(height):
        for x in range(width):
            if chosen[y, x]:
                own[y // _TILE + 1, x // _TILE + 1, colours[y, x]] += 1
    around = np.zeros((rows, columns, _COLOURS), np.int16)
    for row in range(rows):
        for column in range(columns):
            total = around[row, column]
            for near in range(9):
                tile = own[row + near // 3, column + near % 3]
                for colour in range(_COLOURS):
                    total[colour] += tile[colour]
    return around


@kernel
def _clear_ghosts(mask: Array, now: Array, before: Array, still: Array) -> None:
    """Unmark places just left: their colour now is commoner in the still surroundings than the one they had."""
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                counts = still[y // _TILE, x // _TILE]
                mask[y, x] = counts[now[y, x]] < counts[before[y, x]] + _RARE


@kernel
def _flood(mask: Array, colours: Array, moving: Array, still: Array) -> Array:
    """Spread from marked pixels, breadth first and not far, over colours that often move."""
    height, width = mask.shape
    steps = np.zeros((height, width), np.uint8)
    queue, tail = np.empty((height * width, 2), np.int16), 0
    for y in range(height):
        for x in range(width):
            if mask[y, x] and _moving_share(y, x, colours[y, x], moving, still) > _DROP:
                steps[y, x], queue[tail, 0], queue[tail, 1] = 1, y, x
                tail += 1
    head = 0
    while head < tail:
        from_y, from_x = queue[head, 0], queue[head, 1]
        head += 1
        if steps[from_y, from_x] > _REACH:
            continue
        for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            y, x = from_y + dy, from_x + dx
            unseen = 0 <= y < height and 0 <= x < width and not steps[y, x]
            if unseen and _moving_share(y, x, colours[y, x], moving, still) > _FILL:
                steps[y, x], queue[tail, 0], queue[tail, 1] = steps[from_y, from_x] + 1, y, x
                tail += 1
    return (steps > 0).view(np.uint8)


@kernel
def _moving_share(y: int, x: int, colour: int, moving: Array, still: Array) -> float:
    marked = moving[y // _TILE, x // _TILE, colour]
    return float(marked / (marked + still[y // _TILE, x // _TILE, colour] + 4))
