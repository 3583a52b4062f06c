"""Where each target went and how fast, with the camera's motion removed."""

from contextlib import closing
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.editing.shots import with_cuts
from lockon.features.camera_motion import CameraMotion
from lockon.media.footage import Footage
from lockon.media.row_reader import Rows
from lockon.media.video_reader import Purpose
from lockon.progress import Progress, counted

_SPAN = 0.2  # seconds either way over which a velocity is fitted, since a box jitters
_GAP = 0.5  # seconds without a box after which nothing is known of the way between


class Camera(NamedTuple):
    """For each frame of a video, as far as rows cover it."""

    to_scene: Array
    """(frames, 3, 3): from the frame's pixels to those of its shot's first frame."""
    shots: Array
    """Counted from 1."""
    measured: Array
    """Whether the step to this frame could be measured. If not, the camera is taken to have been still."""


class ScenePath(NamedTuple):
    """One target's boxes, in pixels of their shot's first frame."""

    id: int
    frames: Array
    places: Array
    """(n, 2), of the boxes' centres."""
    heights: Array
    speeds: Array
    distances: Array
    """Covered so far in the shot."""
    pieces: Array
    """A number that changes after a cut or a loss."""


def camera_of(footage: Footage, frames: range, progress: Progress) -> Camera:
    camera = Camera(np.tile(np.eye(3), (len(footage), 1, 1)), np.ones(len(footage), int), np.zeros(len(footage), bool))
    motion, to_scene, shot = CameraMotion(), np.eye(3), 0
    with closing(footage.frames(frames, Purpose.SHOW)) as pictures:
        for frame, cut in counted(with_cuts(pictures), progress, "measuring the camera", len(frames)):
            if first := cut or not shot:
                motion, to_scene, shot = CameraMotion(), np.eye(3), shot + 1
            to_scene = to_scene @ np.linalg.inv(motion.update(frame))
            camera.to_scene[frame.index], camera.shots[frame.index] = to_scene, shot
            camera.measured[frame.index] = first or motion.measured
    return camera


def scene_path(id: int, rows: Rows, camera: Camera, footage: Footage) -> ScenePath:
    """Across is scaled by the pixels' aspect, so that a distance is the same in any direction."""
    to_scene, times, shots = camera.to_scene[rows.frames], footage.times[rows.frames], camera.shots[rows.frames]
    centres = rows.boxes[:, :2] + rows.boxes[:, 2:] / 2
    places = np.einsum("nij,nj->ni", to_scene[:, :2, :2], centres) + to_scene[:, :2, 2]
    places[:, 0] *= float(footage.pixel_aspect)
    heights = rows.boxes[:, 3] * np.sqrt(np.abs(np.linalg.det(to_scene)))
    lost = (np.diff(times) > _GAP) & (np.diff(rows.frames) > 1)
    pieces = np.cumsum(np.append(False, lost | (np.diff(shots) != 0)))
    speeds, steps = np.zeros((2, len(times)))
    for own in np.split(np.arange(len(times)), np.flatnonzero(np.diff(pieces)) + 1):
        speeds[own] = np.linalg.norm(_velocities(times[own], places[own]), axis=1)
        steps[own[1:]] = np.nan_to_num(np.diff(times[own]) * (speeds[own[1:]] + speeds[own[:-1]]) / 2)
    total = np.cumsum(steps)
    return ScenePath(id, rows.frames, places, heights, speeds, total - total[np.searchsorted(shots, shots)], pieces)


def _velocities(times: Array, places: Array) -> Array:
    """The slope of a line through the places near each time, and at least its neighbours. NaN for a lone one."""
    rows = np.arange(len(times))
    firsts = np.minimum(np.searchsorted(times, times - _SPAN), np.maximum(rows - 1, 0))
    stops = np.maximum(np.searchsorted(times, times + _SPAN, "right"), rows + 2)
    velocities = np.full(places.shape, np.nan)
    for row, first, stop in zip(rows, firsts, stops, strict=True):
        offsets = times[first:stop] - times[first:stop].mean()
        if spread := offsets @ offsets:
            velocities[row] = offsets @ places[first:stop] / spread
    return velocities
