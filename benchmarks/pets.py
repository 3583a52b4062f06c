"""The fixed-camera video of PETS 2009, and everybody's boxes in it."""

from pathlib import Path

import cv2
import numpy as np

from lockon.media.source import open_source

VIDEO = "pets/vtest.avi"


def read_truth(data: Path) -> np.ndarray:
    """Rows of frame, id, x, y, w, h, as MOTChallenge has them: frames and pixels count from 1."""
    return np.loadtxt(data / "pets/gt.txt", delimiter=",")[:, :6]


def read_people(data: Path) -> np.ndarray:
    """The same, counted from 0."""
    return read_truth(data) - (1, 0, 1, 1, 0, 0)


def grey_frames(data: Path) -> list[np.ndarray]:
    with open_source(data / VIDEO) as clip:
        return [cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY) for frame in clip]
