"""Footage made harder, with the target still in view: what a tracker must hold on through."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from trials import Shot

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame

Hardship = Callable[[list[Shot], Box, np.random.Generator], list[Shot]]
"""It is also given the target's first box."""


def lights(shots: list[Shot], _: Box, random: np.random.Generator) -> list[Shot]:
    """Sun and shade, or stage lights: exposure, colour and glare wander, and differ across the picture."""
    count, pace = len(shots), random.uniform(2, 20)
    exposures, casts = _wander(count, 9, pace, random) * 0.35, _wander(count, 3, pace, random) * random.uniform(0, 0.25)
    glares = np.maximum(_wander(count, 1, pace, random), 0) * random.uniform(0, 35)
    overall = _wander(count, 1, pace, random) * 0.35
    changed = []
    for (frame, boxes), exposure, cast, glare in zip(shots, exposures + overall, casts, glares, strict=True):
        gain = cv2.resize(np.exp(exposure.reshape(3, 3, 1) + cast, dtype=np.float32), (frame.width, frame.height))
        changed.append(Shot(Frame(cv2.convertScaleAbs(frame.rgb * gain + np.float32(glare))), boxes))
    return changed


def shake(shots: list[Shot], target: Box, random: np.random.Generator) -> list[Shot]:
    """A camera in the hand, with the blur of its movement."""
    reach = min(target.side, shots[0].frame.bounds.side / 5) * random.uniform(0.2, 0.6)
    shifts, changed = _wander(len(shots), 2, random.uniform(1.5, 4), random) * reach, []
    for shot, shift, way in zip(shots, shifts, np.diff(shifts, axis=0, prepend=shifts[:1]), strict=True):
        frame, boxes = _warped(shot, np.c_[np.eye(2), shift])
        half = np.rint(np.clip(way / 3, -12, 12)).astype(int)
        streak = cv2.line(np.zeros(2 * abs(half[::-1]) + 1, np.float32), abs(half) - half, abs(half) + half, 1.0)
        changed.append(Shot(Frame(cv2.filter2D(frame.rgb, -1, streak / streak.sum())), boxes))
    return changed


def swoop(shots: list[Shot], target: Box, random: np.random.Generator) -> list[Shot]:
    """A camera in the air: it zooms and rolls, and lets the target drift about the picture."""
    changed, drifts = [], _wander(len(shots), 4, random.uniform(15, 40), random)
    for shot, (across, down, zoom, roll) in zip(shots, drifts, strict=True):
        motion = cv2.getRotationMatrix2D(target.centre, 10 * roll, math.exp(0.35 * zoom))
        motion[:, 2] += np.multiply((across, down), shot.frame.bounds[2:]) / 8
        changed.append(_warped(shot, motion))
    return changed


def far(shots: list[Shot], target: Box, random: np.random.Generator) -> list[Shot]:
    """The target is a few pixels of a noisy, compressed picture."""
    scale, noise = min(random.uniform(12, 24) / target.side, 1), random.uniform(0, 6)
    scale, changed = max(scale, 96 / min(shots[0].frame.bounds[2:])), []
    for frame, boxes in shots:
        small = cv2.resize(frame.rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        noisy = cv2.convertScaleAbs(random.normal(small, noise))
        _, packed = cv2.imencode(".jpg", noisy, (cv2.IMWRITE_JPEG_QUALITY, 50))
        changed.append(
            Shot(Frame(cv2.imdecode(packed, cv2.IMREAD_COLOR)), {id: box * scale for id, box in boxes.items()})
        )
    return changed


def passing(shots: list[Shot], target: Box, random: np.random.Generator) -> list[Shot]:
    """Rounded pieces of the scenery pass in front of the target, and hide part of it."""
    first, lasts, changed = shots[0].frame, random.integers(8, 24), list(shots)
    for start in range(3, len(shots), lasts + 8):
        source = Box.around(*random.uniform(0.15, 0.85, 2) * first.bounds[2:], *target[2:])
        size, way = random.uniform(0.5, 1.1, 2), np.exp(2j * np.pi * random.random())
        aside = random.normal(0, 0.25)
        for k, (frame, boxes) in enumerate(shots[start : start + lasts]):
            picture, offset = frame.rgb.copy(), way * complex(2 * k / lasts - 1, aside)
            for box in boxes.values():
                cover = Box(*box).shifted(offset.real * box[2], offset.imag * box[3]).grown(*size)
                x, y, w, h = cover.clipped(frame.width, frame.height).ints
                if min(w, h) > 1:
                    inside = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (w, h)) > 0
                    picture[y : y + h, x : x + w][inside] = first.patch(source, w, h)[inside]
            changed[start + k] = Shot(Frame(picture), boxes)
    return changed


def halt(shots: list[Shot], target: Box, random: np.random.Generator) -> list[Shot]:
    """Everything stands still for a while, but for noise and the sway of the camera."""
    start, count = random.integers(len(shots) // 4, len(shots) // 2 + 1), random.integers(15, 50)
    held = []
    for shift in _wander(count, 2, 15, random) * target.side * random.uniform(0, 0.3) * np.hanning(count)[:, None]:
        frame, boxes = _warped(shots[start], np.c_[np.eye(2), shift])
        held.append(Shot(Frame(cv2.add(frame.rgb, random.integers(0, 8, frame.rgb.shape, np.uint8))), boxes))
    return [*shots[:start], *held, *shots[start:][: len(shots) // 4]]


HARDSHIPS: tuple[Hardship, ...] = (lights, shake, swoop, far, passing, halt)


def _wander(count: int, width: int, pace: float, random: np.random.Generator) -> Array:
    """(count, width): smooth paths from zero with a spread of about 1, that turn every `pace` frames."""
    knots = random.normal(size=(int(count / pace) + 2, width))
    paths = cv2.resize(knots, (width, count), interpolation=cv2.INTER_CUBIC)
    return (paths - paths[0]) / math.sqrt(2)


def _warped(shot: Shot, motion: Array) -> Shot:
    frame, whole = shot.frame, np.vstack([motion, (0, 0, 1)])
    picture = cv2.warpAffine(frame.rgb, motion, (frame.width, frame.height), borderMode=cv2.BORDER_REPLICATE)
    moved = {id: Box(*box).carried(whole) for id, box in shot.boxes.items()}
    shown = {id: box for id, box in moved.items() if box.share_inside(frame.width, frame.height) > 0.3}
    return Shot(Frame(picture), {id: np.array(box.clipped(frame.width, frame.height)) for id, box in shown.items()})
