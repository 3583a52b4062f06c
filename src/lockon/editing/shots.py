"""Cuts in a recording: a picture that differs from the one before far more than those around it do."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.frame import Frame

_THUMBNAIL = 32, 18
_SAMPLED = 3  # pixels of the frame that are read across each of those
_SHIFT = 2  # pixels of a thumbnail
_LEAST_CHANGE = 0.2
_LEAD = 2.6  # times the change of any neighbour; a pan changes every picture, and a flash changes two
_NEIGHBOURS = 3  # on each side, to see past repeated pictures
_GRAIN = 8.0  # grey levels of contrast below which a picture is blank


def with_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is the first after a cut."""
    changes, waiting = deque([0.0] * _NEIGHBOURS, 2 * _NEIGHBOURS + 1), deque[Frame]()
    thumbnail = None
    for frame in chain(frames, [None] * _NEIGHBOURS):
        before, thumbnail = thumbnail, None if frame is None else _thumbnail(frame)
        changes.append(0.0 if before is None or thumbnail is None else _change(before, thumbnail))
        waiting.extend(filter(None, [frame]))
        if len(changes) == changes.maxlen:
            around = list(changes)
            yield waiting.popleft(), around.pop(_NEIGHBOURS) > max(_LEAST_CHANGE, _LEAD * max(around))


def _thumbnail(frame: Frame) -> Array:
    """Free of brightness and contrast, so that a change of light is no cut."""
    sample = frame.greys(max(frame.width // (_SAMPLED * _THUMBNAIL[0]), 1))
    small = cv2.resize(sample, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
    small -= small.mean()
    return np.asarray(small / np.hypot(small.std(), _GRAIN))


def _change(before: Array, after: Array) -> float:
    """One less their correlation, at the shift that suits them best."""
    middle = before[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    return float(cv2.matchTemplate(after, middle, cv2.TM_SQDIFF).min()) / (2 * middle.size)
