"""A careful last look at a box before a tracker starts from it. It is made once, so it may cost more than a frame."""

import numpy as np

from lockon.appearance.network import Network
from lockon.appearance.view import View, distinct
from lockon.box import MIN_SIDE, Box, iou
from lockon.frame import Frame

_VIEWS = ((1.5, 192), (2.0, 192), (2.2, 288))  # the view's side over the box's longer one, and in pixels
_SAME = 0.35  # overlap with the box from which another is of the same thing
_CREDIBLE = 0.4  # objectness below which the head's outline is no better than that of the motion


def refined(network: Network, frame: Frame, box: Box) -> Box:
    """The outline on which several large close-ups agree, or `box` if they see nothing there."""
    found = [View.close_up(network, frame, box, *view).objects() for view in _VIEWS]
    best = distinct([each.chosen(iou(box, each.boxes) > _SAME) for each in found], 1)
    return (
        Box(*best.boxes[0].tolist()) if np.any(best.scores > _CREDIBLE) and best.boxes[0, 2:].min() >= MIN_SIDE else box
    )
