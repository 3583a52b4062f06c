"""From changed pixels to whole silhouettes, by the colours that move in each neighbourhood.

Differencing marks the place that a mover has just left, and misses the plain interior of a slow one.
"""

from functools import lru_cache

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.features.palette import colour_indices

_TILE = 20  # pixels; colours are counted over the 3×3 tiles around a pixel
_BITS = 3  # of each channel
_COLOURS = 8**_BITS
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
    tiles, shape = _tiles(*changed.shape)
    keys, marked = tiles + colour_indices(picture, _BITS).ravel(), np.flatnonzero(changed.view(bool))
    everywhere = _local_counts(keys, shape)
    # A place just left has a colour that is commoner in the still surroundings than the one it had.
    still, before = everywhere - _local_counts(keys[marked], shape), colour_indices(displaced, _BITS).ravel()[marked]
    marked = marked[still[keys[marked]] < still[tiles[marked] + before] + _RARE]
    mask = np.zeros_like(changed)
    mask.flat[marked] = 1
    shares = (_local_counts(keys[marked], shape) / (everywhere + 4)).take(keys).reshape(mask.shape)
    return _flooded(mask & (shares > _DROP), (shares > _FILL).view(np.uint8)) | _stirring_objects(mask, picture)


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


@lru_cache(maxsize=4)
def _tiles(height: int, width: int) -> tuple[Array, tuple[int, int]]:
    """Where the histogram of each pixel's tile begins, and the rows and columns of tiles."""
    rows, columns = np.arange(height) // _TILE, np.arange(width) // _TILE
    shape = int(rows[-1]) + 1, int(columns[-1]) + 1
    return _COLOURS * np.add.outer(rows * shape[1], columns).ravel(), shape


def _local_counts(keys: Array, shape: tuple[int, int]) -> Array:
    """For each tile and colour, how many of `keys` have that colour in the 3×3 tiles around it."""
    counts = np.bincount(keys, minlength=shape[0] * shape[1] * _COLOURS).astype(np.int16).reshape(*shape, _COLOURS)
    for along in counts, counts.swapaxes(0, 1):
        own = along.copy("K")
        along[1:] += own[:-1]
        along[:-1] += own[1:]
    return counts.ravel()


def _flooded(seeds: Array, passable: Array) -> Array:
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for _ in range(_REACH):
        seeds |= cv2.dilate(seeds, cross) & passable
    return seeds
