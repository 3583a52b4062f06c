"""The box head: where the target's edges are in a close view, given its first view and a recent one."""

from typing import NamedTuple

import numpy as np

from lockon.appearance.network import Network
from lockon.appearance.view import View
from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame

CONTEXT, PIXELS = 2.2, 128  # a view's side in boxes, and in pixels; any box becomes a square
KEYS = (48, PIXELS // 8, PIXELS // 8)


class Exemplar(NamedTuple):
    """A view as the head remembers it, and the corners of the target in it, in shares of its side from its middle."""

    keys: Array
    corners: Array


class Fit(NamedTuple):
    box: Box
    errors: Array
    """That expected of each edge, in widths and heights of the box that was looked at."""
    cues: dict[str, float]
    """Log-odds: its overlap with the target, and that it shows what the first view does, and the recent one."""
    features: Array
    """The network's part of its descriptor."""
    keys: Array
    region: Box

    def exemplar(self, box: Box) -> Exemplar:
        """This view, with the target in `box`."""
        x, y = self.region.centre
        corners = np.subtract(box.corners, (x, y, x, y)) / (self.region[2:] * 2)
        return Exemplar(self.keys, corners.astype(np.float32))


_BLANK = Exemplar(np.zeros(KEYS, np.float32), np.zeros(4, np.float32))


def fit_box(network: Network, frame: Frame, near: Box, first: Exemplar = _BLANK, recent: Exemplar = _BLANK) -> Fit:
    view = _view(network, frame, near)
    remembered = (np.stack(pair) for pair in zip(first, recent, strict=True))
    (corners,), (odds,), (errors,), (keys,) = network.box_head(*view.maps, *remembered)
    x, y = view.region.centre
    left, top, right, bottom = (corners * (view.region[2:] * 2) + (x, y, x, y)).tolist()
    box = Box(left, top, max(right - left, 1.0), max(bottom - top, 1.0))
    cues = dict(zip(("quality", "like_first", "like_recent"), odds.tolist(), strict=True))
    return Fit(box, errors, cues, view.features(np.array([box]))[0], keys, view.region)


def close_features(network: Network, frame: Frame, box: Box) -> Array:
    """`Fit.features` of any box."""
    return np.asarray(_view(network, frame, box).features(np.array([box]))[0])


def _view(network: Network, frame: Frame, box: Box) -> View:
    return View(network, frame, box.grown(CONTEXT), PIXELS, PIXELS)
