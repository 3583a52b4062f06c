"""A made-up frame, tracked only so that its kernels are compiled. It begins with those that a real run needs last."""

import numpy as np

from lockon.appearance.signature import COLOURS, STRIPES
from lockon.box import Box
from lockon.frame import Frame
from lockon.models.mil import fit_mil
from lockon.trackers.fusion import FusionSettings, FusionTracker
from lockon.tracks.scan import scan


def rehearse() -> None:
    pixels = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    frame, box = Frame(pixels), Box(24, 24, 16, 16)
    scan(frame, frame.bounds, np.ones((STRIPES, COLOURS)), np.array([box[2:]]), 1)
    tracker = FusionTracker(settings=FusionSettings(network=False))
    tracker.init(frame, box)
    tracker.update(frame)
    fit_mil(list(pixels[:2]), [0, 1])


if __name__ == "__main__":
    rehearse()
