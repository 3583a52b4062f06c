"""Lessons for the box head: several views of one thing, as unlike each other as frames of a video are."""

import math
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
from augmentation import log_uniform
from stills import ANIMATE, MOVING_THINGS
from things import Shot, Thing

from lockon.appearance.box_fit import CONTEXT, PIXELS
from lockon.arrays import Array
from lockon.box import Box, common_area

VIEWS = 4  # of a lesson: three of its thing, and one of something else
_SHARES = {"boxed": 0.4, "filmed": 0.27, "masked": 0.33}  # of the lessons
_CELLS = 16  # across the grid on which a view is bent
_KEPT = 4.0  # boxes across a cut-out
_GRID = np.stack(np.meshgrid(*[(np.arange(-1, _CELLS + 1) + 0.5) / _CELLS - 0.5] * 2), axis=-1)


class Lesson(NamedTuple):
    pictures: Array
    corners: Array
    """Of the box in each view, in shares of the view from its middle."""
    akin: bool
    """Whether the last view shows a whole thing of the same class."""


class Lessons:
    def __init__(self, things: list[Thing], random: np.random.Generator) -> None:
        self._things, self._random, self._by_name = things, random, defaultdict(list)
        for thing in things:
            self._by_name[thing.name, thing.kind == "masked"].append(thing)
        odds, kinds = np.array([_worth(thing) for thing in things]), np.array([thing.kind for thing in things])
        for kind, share in _SHARES.items():
            odds[kinds == kind] *= share / max(odds[kinds == kind].sum(), 1e-9)
        self._cumulative = np.cumsum(odds / odds.sum())
        self._scenes = [thing.shots[0].picture for thing in things if thing.kind == "boxed"]

    def next(self) -> Lesson:
        random = self._random
        thing = self._things[np.searchsorted(self._cumulative[:-1], random.random())]
        filmed, side = len(thing.shots) > 1, log_uniform(18, 220, random)
        masked = thing.kind == "masked"
        part = _part(random) if thing.kind == "boxed" and random.random() < 0.18 else None
        margins = random.normal((-0.05, -0.02, 0.05, 0.02), 0.07) * (random.random() < 0.3) if part is None else part
        shots = [thing.shots[k] for k in random.integers(len(thing.shots), size=VIEWS - 1 if filmed else 1)]
        cut = [_cut_out(shot.picture, _moved(shot.box, margins), side, random) for shot in shots]
        other, akin = self._other(thing, shots[0])
        cut = [*cut * ((VIEWS - 1) // len(cut)), _cut_out(other.picture, _moved(other.box, margins), side, random)]
        bend = random.uniform(0.02, 0.22) * (0.5 if filmed else 1 if masked or thing.name in ANIMATE else 0.6)
        turn, colours = _turn(random), _colours(random)
        passer, post = self._passer(thing, side), self._post() if random.random() < 0.13 else None
        scene, reach = self._scenes[random.integers(len(self._scenes))], random.uniform(1, 2.5) * side
        pictures, boxes = [], []
        for shot in cut:
            picture, corners = _view(shot, bend, turn, random)
            passing = passer and random.random() < 0.65 and [_aside(_view(passer, bend, turn, random)[0], 0.25, random)]
            if masked:  # in front of a scene that slides by, and sometimes of the passer
                ground = _piece(scene, reach, random)
                if passing and random.random() < 0.5:
                    ground = _over(passing.pop(), ground)
                picture, corners = _over(picture, ground), _outlined(picture, margins, corners)
            for layer in [*(passing or []), *([] if post is None else [_aside(post, 0, random)])]:
                picture = _over(layer, picture)
            pictures.append(_filmed(picture, colours, random))
            boxes.append(corners)
        return Lesson(np.stack(pictures), np.stack(boxes), akin and part is None)

    def _other(self, thing: Thing, shot: Shot) -> tuple[Shot, bool]:
        """A neighbour, one of its class from elsewhere, or a piece of its surroundings."""
        random, (picture, box), choice = self._random, shot, self._random.random()
        apart = [each for each in thing.neighbours if common_area(each[1], box) < 0.1 * min(box.area, each[1].area)]
        if choice < 0.35 and apart:
            alike = [each for each in apart if each[0] == thing.name] or apart
            name, neighbour = alike[random.integers(len(alike))]
            return Shot(picture, neighbour), name == thing.name
        if choice > 0.55 and thing.kind != "masked":
            for scale in np.geomspace(1.2, 0.3, 8):
                offset = random.normal(0, 1.3, 2) * box[2:]
                place = box.grown(scale).shifted(*offset)
                if place.share_inside(*picture.shape[1::-1]) > 0.8 and common_area(place, box) < 0.15 * place.area:
                    return Shot(picture, place), False
        kin = self._by_name[thing.name, thing.kind == "masked"]
        like = min((kin[k] for k in random.integers(len(kin), size=3)), key=lambda each: _unlike(each, thing))
        return like.shots[0], thing.name in ANIMATE | MOVING_THINGS | {"masked"}

    def _passer(self, thing: Thing, side: float) -> Shot | None:
        """Something with a mask that crosses the thing: for a person, mostly another."""
        random = self._random
        if random.random() > (0.45 if thing.name == "person" else 0.2):
            return None
        kin = self._by_name["person" if thing.name == "person" and random.random() < 0.85 else "masked", True]
        return _cut_out(*kin[random.integers(len(kin))].shots[0], side, random)

    def _post(self) -> Array:
        """A piece of scenery as a layer with a mask: a pole, a board, or a board on a pole."""
        random = self._random
        scene = self._scenes[random.integers(len(self._scenes))]
        layer = np.dstack([_piece(scene, random.uniform(10, 80), random), np.zeros((PIXELS, PIXELS), np.uint8)])
        pole, board = (random.uniform(0.1, 0.35), 3), random.uniform((0.6, 0.25), (1.3, 0.6))
        for size in [[pole], [board], [pole, board]][random.integers(3)]:
            middle = PIXELS / 2 + random.normal(0, (0.02 * PIXELS, 0.06 * PIXELS))
            x, y, w, h = Box.around(*middle, *np.multiply(size, PIXELS / CONTEXT)).clipped(PIXELS, PIXELS).ints
            layer[y : y + h, x : x + w, 3] = 255
        return layer


def _piece(scene: Array, side: float, random: np.random.Generator) -> Array:
    side = int(min(side, 0.8 * min(scene.shape[:2])))
    x, y = (random.integers(length - side) for length in scene.shape[1::-1])
    return cv2.resize(scene[y : y + side, x : x + side], (PIXELS, PIXELS))


def _over(layer: Array, ground: Array) -> Array:
    cover = cv2.blur(layer[..., 3] * np.float32(1 / 255), (3, 3))
    return cv2.blendLinear(np.ascontiguousarray(layer[..., :3]), ground, cover, 1 - cover)


def _aside(layer: Array, least: float, random: np.random.Generator) -> Array:
    """Moved by a share of a box, mostly sideways."""
    shift = np.array([random.choice([-1, 1]) * random.uniform(least, 1.1), random.normal(0, 0.15)])
    across, down = (shift[::-1] if random.random() < 0.12 else shift) * PIXELS / CONTEXT
    return cv2.warpAffine(layer, np.array([[1, 0, across], [0, 1, down]]), (PIXELS, PIXELS), flags=cv2.INTER_NEAREST)


def _outlined(layer: Array, margins: Array, otherwise: Array) -> Array:
    """The corners of a box that follows a bent outline."""
    outline = Box(*cv2.boundingRect((layer[..., 3] > 100).view(np.uint8)))
    return np.divide(_moved(outline, margins).corners, PIXELS) - 0.5 if min(outline[2:]) > PIXELS / 10 else otherwise


def _worth(thing: Thing) -> float:
    """Subjects count for more than furniture, and whole ones with room around them for more than scraps."""
    picture, box = thing.shots[0]
    kind = {"person": 0.8, "salient": 2.5}.get(thing.name, 1.5 if thing.name in ANIMATE | MOVING_THINGS else 0.3)
    shown = box.grown(1.1).share_inside(*picture.shape[1::-1]), box.grown(CONTEXT).share_inside(*picture.shape[1::-1])
    covered = max((float(common_area(box, other)) / box.area for _, other in thing.neighbours), default=0)
    if thing.kind == "masked":
        return 1.5 if thing.name == "person" else 1.0
    return kind * min(box.side / 60, 1) ** 1.5 * (1 if shown[0] > 0.99 else 0.35) * shown[1] * (1 - 0.7 * covered)


def _unlike(first: Thing, second: Thing) -> float:
    a, b = first.shots[0].box, second.shots[0].box
    return math.inf if first is second else abs(math.log(a.w * b.h / (a.h * b.w)))


def _part(random: np.random.Generator) -> Array:
    """How far each edge moves, for a box on a part: often the top, where heads are."""
    size = random.uniform(0.25, 0.8, 2)
    start = (1 - size) * (random.beta(3, 3), random.random() * (random.random() < 0.5))
    return np.concatenate([start, start + size - 1])


def _moved(box: Box, margins: Array) -> Box:
    left, top, right, bottom = margins * np.tile(box[2:], 2)
    return Box(box.x + left, box.y + top, max(box.w + right - left, 4), max(box.h + bottom - top, 4))


def _cut_out(picture: Array, box: Box, side: float, random: np.random.Generator) -> Shot:
    """The box's surroundings as a camera would record them if the box were no more than `side` pixels."""
    kept = box.grown(_KEPT).clipped(*picture.shape[1::-1])
    x, y = min(int(kept.x), picture.shape[1] - 8), min(int(kept.y), picture.shape[0] - 8)
    piece = picture[y : y + max(int(kept.h) + 1, 8), x : x + max(int(kept.w) + 1, 8)]
    size = np.array(piece.shape[1::-1])
    scales = np.minimum(min(side / box.side, 1), 1.5 * PIXELS / CONTEXT / np.array(box[2:]))
    wanted = np.maximum(np.rint(size * scales), 4).astype(int)
    while (np.array(piece.shape[1::-1]) >= 2 * wanted).all():  # halving is many times faster than area averaging
        piece = cv2.resize(piece, (piece.shape[1] // 2, piece.shape[0] // 2))
    piece = cv2.resize(piece, wanted.tolist())
    if side < 60 and piece.shape[2] == 3 and random.random() < 0.5:
        packed = cv2.imencode(".jpg", piece, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 85))])[1]
        piece = cv2.imdecode(packed, cv2.IMREAD_COLOR)
    return Shot(piece, Box(*np.array(box.shifted(-x, -y)) * np.tile(wanted / size, 2)))


def _turn(random: np.random.Generator) -> Array:
    angle = random.integers(1, 4) * math.pi / 2 if random.random() < 0.06 else 0.0
    return _rotation(angle) * (random.choice([-1, 1]), 1)


def _rotation(angle: float) -> Array:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _view(shot: Shot, bend: float, turn: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A window that misses the thing as a tracker's would. Without a mask, no bend crosses the sides of its box."""
    picture, box = shot
    miss = random.choice([0.04, 0.1, 0.2], p=[0.3, 0.45, 0.25])
    centre = np.clip(random.normal(0, miss, 2), -0.5, 0.5) / CONTEXT
    half = np.exp(np.clip(random.normal(0, miss) + random.normal(0, 1.1 * miss, 2), -0.7, 0.6)) / CONTEXT / 2
    places = (_GRID - centre) / half  # -1..1 in the box
    field = cv2.resize(random.normal(0, 1.3 * bend, (5, 5, 2)), places.shape[:2], interpolation=cv2.INTER_CUBIC)
    places = places + field * (np.clip(1 - places**2, -0.9, 1) if picture.shape[2] == 3 else 1)
    lean = _rotation(random.normal(0, 0.5 if random.random() < 0.06 else 0.5 * bend))
    lean = lean @ np.array([[-1 if random.random() < 0.15 else 1, random.normal(0, 0.6 * bend)], [0, 1]]) @ turn
    # Things are nearer to ellipses than to rectangles, so a turn enlarges their boxes little.
    reach = np.sqrt(np.square(lean * box[2:] / 2).sum(axis=1))
    source = (places * reach) @ np.linalg.inv(lean).T + box.centre - 0.5
    step = PIXELS // _CELLS
    source = cv2.resize(np.float32(source), None, fx=step, fy=step)[step:-step, step:-step]
    border = cv2.BORDER_REPLICATE if picture.shape[2] == 3 else cv2.BORDER_CONSTANT
    view = cv2.remap(picture, source, None, cv2.INTER_LINEAR, borderMode=border)
    return view, np.concatenate([centre - half, centre + half])


def _colours(random: np.random.Generator) -> Array:
    saturation = 0.0 if random.random() < 0.1 else random.uniform(0.5, 1.3)
    return _saturated(saturation) * log_uniform(0.55, 1.25, random)


def _saturated(saturation: float) -> Array:
    return saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])


def _filmed(picture: Array, colours: Array, random: np.random.Generator) -> Array:
    if random.random() < 0.15:
        picture = cv2.blur(picture, random.choice([1, 3, 3, 5, 9], 2).tolist())
    mix = _saturated(0.0 if random.random() < 0.03 else random.uniform(0.8, 1.2)) @ colours
    gains = math.exp(random.normal(0, 0.2)) * random.uniform(0.94, 1.06, (3, 1))
    return cv2.transform(picture, np.column_stack([gains * mix, np.full(3, random.uniform(-15, 25))]))
