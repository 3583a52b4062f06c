"""A careful last look at a box before a tracker starts from it. It is made once, so it may cost more than a frame."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from lockon.appearance.network import Network
from lockon.appearance.view import View, distinct
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box, iou
from lockon.features.movers import heaviest_regions
from lockon.features.palette import colour_indices
from lockon.frame import Frame
from lockon.tracks.track import Sighting

_VIEWS = ((1.5, 192), (2.0, 192), (2.2, 288))  # the view's side over the box's longer one, and in pixels
_SAME = 0.35  # overlap with the box from which another is of the same thing
_CREDIBLE = 0.4  # objectness below which the head's outline is no better than that of the motion
_SIDE, _RIM = 96, 22  # pixels of a picture twice the size of the box, and of its rim, which is taken for ground
_SHADES = np.linspace(0.5, 0.9, 9)  # of the ground's colours, where a shadow falls on it
_OWN = 0.5  # probability from which a pixel is the subject's


def refined(network: Network | None, frame: Frame, box: Box, sighting: Sighting) -> Box:
    """The outline on which several large close-ups agree. Where they see nothing, colour improves a doubtful one."""
    if network and (outline := outlined(network, frame, box)):
        return outline
    if sighting.objectness > _CREDIBLE:
        return box
    # Half way, since colour alone would also drop whatever part of the subject is like the ground.
    return _trackable(Box(*(np.add(box, _by_colour(frame, box)) / 2).tolist()), frame) or box


def outlined(network: Network, frame: Frame, box: Box) -> Box | None:
    """The object that `box` is roughly on, if the close-ups see one."""
    found = [View.close_up(network, frame, box, *view).objects() for view in _VIEWS]
    best = distinct([each.chosen(iou(box, each.boxes) > _SAME) for each in found], 1)
    return (_trackable(Box(*best.boxes[0].tolist()), frame) or box) if np.any(best.scores > _CREDIBLE) else None


def _trackable(box: Box, frame: Frame) -> Box | None:
    inside = box.clipped(frame.width, frame.height)
    return inside if min(inside[2:]) >= MIN_SIDE else None


def _by_colour(frame: Frame, box: Box) -> Box:
    """The outline of the colours in the box that are neither the ground's nor those of a shadow on it."""
    window, ground = box.grown(2), np.ones((_SIDE, _SIDE), bool)
    picture = frame.patch(window, _SIDE, _SIDE)
    colours = colour_indices(picture)
    ground[_RIM:-_RIM, _RIM:-_RIM] = False
    inside, around = _histogram(colours[~ground]), _histogram(colours[ground])
    shaded = _histogram(colour_indices((_SHADES[:, None, None] * picture[ground]).astype(np.uint8)))
    own = cv2.blur((inside / (inside + 2 * (around + shaded) + 1e-6))[colours] * ~ground, (3, 3))
    joined = cv2.dilate((own > _OWN).view(np.uint8), np.ones((7, 7), np.uint8))
    for outline in heaviest_regions(joined, own * (own > _OWN), 1, least=20):
        x, y, w, h = np.multiply(outline, np.tile(window[2:], 2)) / _SIDE
        return Box(window.x + x, window.y + y, w, h)
    return box


def _histogram(colours: Array) -> Array:
    counts = np.bincount(colours.ravel(), minlength=16**3).reshape(16, 16, 16)
    return np.asarray(gaussian_filter(counts / counts.sum(), 0.6).ravel())
