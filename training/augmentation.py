"""Training pictures that look more like video than photographs do: small subjects, blur, tilt, poor colour."""

import math

import cv2
import numpy as np
from stills import CROWD, Still

from lockon.arrays import Array
from lockon.box import common_area

_LEAST_SIDE = 11  # pixels; a smaller subject is neither taught nor held against the head
_LEAST_SHOWN = 0.3  # and so is one with less of its box in the picture
_MAX_ZOOM = 4.0


def sample(stills: list[Still], width: int, height: int, random: np.random.Generator) -> Still:
    """One picture, or four side by side, which gives many small subjects."""
    picture = np.empty((height, width, 3), np.uint8)
    tiles = [(0, 0, width, height)]
    if min(width, height) > 160 and random.random() < 0.4:
        x, y = (int(side * random.uniform(0.3, 0.7)) for side in (width, height))
        tiles = [(0, 0, x, y), (x, 0, width - x, y), (0, y, x, height - y), (x, y, width - x, height - y)]
    boxes, kinds = [], []
    for x, y, w, h in tiles:
        view = _view(stills[random.integers(len(stills))], w, h, random)
        picture[y : y + h, x : x + w] = view.picture
        boxes.append(view.boxes + np.array([x, y, 0, 0]))
        kinds.append(view.kinds)
    return Still(_degraded(picture, random), np.concatenate(boxes), np.concatenate(kinds))


def _view(still: Still, width: int, height: int, random: np.random.Generator) -> Still:
    """Most of the photograph, the surroundings of one subject, or a close-up of any place, which is often empty."""
    size, wanted = np.array(still.picture.shape[1::-1]), np.array([width, height])
    scale, centre = (wanted / size).max() * log_uniform(0.7, 1.35, random), size * random.uniform(0.3, 0.7, 2)
    if width == height and random.random() < 0.25:
        scale, centre = log_uniform(0.7, _MAX_ZOOM, random), size * random.random(2)
    elif len(still.boxes) and random.random() < (0.9 if width == height else 0.35):
        box = still.boxes[random.integers(len(still.boxes))]
        close = (wanted / np.maximum(box[2:], 1)).min() * log_uniform(0.2, 0.85, random)
        scale = np.clip(close, 0.6 * (wanted / size).max(), _MAX_ZOOM)
        centre = box[:2] + box[2:] / 2 + random.uniform(-0.25, 0.25, 2) * wanted / scale
    scales = scale * log_uniform(0.87, 1.15, random) ** np.array([1, -1])
    half = np.minimum(wanted / scales, size) / 2
    centre = np.clip(centre, half, size - half)
    shrink = min(1.3 * scale, 1.0)  # first, since warping alone would alias
    source = cv2.resize(still.picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_LINEAR_EXACT)
    angle = random.normal(0, 0.2) if random.random() < 0.25 else 0.0
    angle += random.integers(1, 4) * math.pi / 2 if random.random() < 0.06 else 0.0  # divers, and views from above
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = turn * scales * (random.choice([-1, 1]), 1)
    shift = wanted / 2 - linear @ centre
    to_view = np.column_stack([linear / shrink, shift + linear @ (0.5, 0.5) / shrink - 0.5])
    picture = cv2.warpAffine(source, to_view, (width, height), borderMode=cv2.BORDER_REPLICATE)
    # Subjects are nearer to ellipses than to rectangles, so a turn enlarges their boxes little.
    sides = np.sqrt(still.boxes[:, 2:] ** 2 @ (linear**2).T)
    corners = (still.boxes[:, :2] + still.boxes[:, 2:] / 2) @ linear.T + shift - sides / 2
    shown = common_area(np.hstack([corners, sides]), (0, 0, width, height)) / np.maximum(sides.prod(axis=1), 1)
    low, high = np.clip(corners, 0, wanted), np.clip(corners + sides, 0, wanted)
    unfair = (shown < _LEAST_SHOWN) | ((high - low).prod(axis=1) < _LEAST_SIDE**2)
    return Still(picture, np.hstack([low, high - low])[shown > 0], np.where(unfair, CROWD, still.kinds)[shown > 0])


def _degraded(picture: Array, random: np.random.Generator) -> Array:
    size = picture.shape[1::-1]
    if random.random() < 0.2:
        shrink = random.uniform(0.35, 0.8)
        picture = cv2.resize(cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), size)
    if random.random() < 0.15:
        picture = cv2.blur(picture, (int(random.choice([3, 5])), 1))
    saturation = 0.0 if random.random() < 0.1 else random.uniform(0.6, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
    gains = log_uniform(0.55, 1.3, random) * random.uniform(0.93, 1.07, (3, 1))
    picture = cv2.transform(picture, np.column_stack([gains * mix, np.full(3, random.uniform(-20, 35))]))
    if random.random() < 0.2:
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))])[1]
        picture = cv2.imdecode(packed, cv2.IMREAD_COLOR)
    return picture


def log_uniform(low: float, high: float, random: np.random.Generator) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))
