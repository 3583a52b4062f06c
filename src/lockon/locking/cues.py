"""What speaks for each track being a subject, and being the one that is meant."""

import math

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import common_area
from lockon.tracks.observation import Observation
from lockon.tracks.track import Track

_MEMORY = 1.5  # seconds over which what is measured of a track is averaged
_PATH_MEMORY = 3.0  # seconds over which its path is summed
_SURROUND = 1.6  # growth of a box that takes in its surround
_CLEAR_FOLLOW = 0.25  # share of the picture's side over which a follow becomes unmistakable
_CALM = 0.12  # evidence of motion in the liveliest track
_DOUBT = 0.3  # looks that showed nothing, with which every mean starts
_UNINSPECTED = 0.2  # how far the head's silence counts against a track that it saw too small
_BORDER = 0.01  # share of the picture within which a box counts as cut
_MEASURES = (
    *("seen", "objectness", "alive", "off_centre", "holder"),
    *("change", "change_around", "change_share", "flow", "flow_around", "flow_share"),
    *("unrest", "unrest_around", "clutter"),
)


class Evidence:
    """Running means of what has been measured of each track."""

    def __init__(self) -> None:
        self._records: dict[int, tuple[Array, Array, Array]] = {}

    def cues(self, tracks: list[Track], seen: Observation, inspected: Array, elapsed: float) -> dict[str, Array]:
        """Add one look, and give each cue's value for each track.

        `inspected` says which tracks the object head saw at a useful size: its silence says nothing of the others.
        """
        frame = seen.frame
        boxes = np.array([track.box for track in tracks]).reshape(-1, 4) / np.tile((frame.width, frame.height), 2)
        values, counts = _measured(tracks, boxes, seen, inspected)
        paths = np.array([(track.step, track.pan) for track in tracks], complex).reshape(-1, 2) / frame.bounds.side
        sums = values * counts
        for row, track in enumerate(tracks):
            if track.id in self._records:
                for total, past, memory in zip(
                    (sums, counts, paths), self._records[track.id], (_MEMORY, _MEMORY, _PATH_MEMORY), strict=True
                ):
                    total[row] += past * math.exp(-elapsed / memory)
        self._records = {track.id: (sums[row], counts[row], paths[row]) for row, track in enumerate(tracks)}
        means = dict(zip(_MEASURES, (sums / (counts + _DOUBT)).T, strict=True))
        return _cues(tracks, boxes, means, paths)


def _measured(tracks: list[Track], boxes: Array, seen: Observation, inspected: Array) -> tuple[Array, Array]:
    """Each of `_MEASURES` in this look, and how far it counts. Boxes are in shares of the frame."""
    sighted = np.array([not track.unseen_for for track in tracks], float)
    objectness = sighted * [track.latest.objectness for track in tracks]
    areas = boxes[:, 2] * boxes[:, 3]
    within = common_area(boxes[:, None], boxes) / areas[:, None]  # the row's, in the column
    within = np.clip(2 * within - 1, 0, 1) * (areas[:, None] < areas)
    values = {
        "seen": sighted,
        "objectness": objectness,
        "alive": objectness * [track.latest.alive for track in tracks],
        "off_centre": _off_centre(boxes),
        "holder": (within.T * objectness).max(axis=1, initial=0),  # of the best object inside it
        **_motion("change", seen.movement.mask, boxes),
        **_motion("flow", seen.flow.salience, boxes),
        **_motion("unrest", seen.flow.unrest, boxes),
        "clutter": np.full(len(boxes), seen.flow.unrest.mean()),
    }
    judged = np.where(inspected | (objectness > 0), 1.0, _UNINSPECTED)
    counts = [judged if name in ("objectness", "alive") else np.ones(len(boxes)) for name in _MEASURES]
    return np.column_stack([values[name] for name in _MEASURES]), np.column_stack(counts)


def _off_centre(boxes: Array) -> Array:
    """The squared distance from the middle of the picture, whose sides are at 1."""
    return np.asarray(np.square(2 * boxes[:, :2] + boxes[:, 2:] - 1).sum(axis=1))


def _motion(name: str, evidence: Array, boxes: Array) -> dict[str, Array]:
    """The mean of a map in each box and around it, and the box's share of the whole map."""
    sums, size = cv2.integral(evidence, sdepth=cv2.CV_64F), evidence.shape[::-1]

    def total(growth: float) -> tuple[Array, Array]:
        centres, halves = (boxes[:, :2] + boxes[:, 2:] / 2) * size, np.maximum(boxes[:, 2:] * size, 2) * growth / 2
        (left, top), (right, bottom) = (np.clip(np.rint(centres + s * halves), 0, size).astype(int).T for s in (-1, 1))
        held = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.maximum(held, 0), (right - left) * (bottom - top)

    (inside, area), (near, near_area) = total(1), total(_SURROUND)
    return {
        name: inside / np.maximum(area, 1),
        f"{name}_around": np.maximum(near - inside, 0) / np.maximum(near_area - area, 1),
        f"{name}_share": inside / (sums[-1, -1] + 1e-3 * evidence.size),
    }


def _cues(tracks: list[Track], boxes: Array, means: dict[str, Array], paths: Array) -> dict[str, Array]:
    """Roots and logarithms spread the small values, where a faint mover differs from none."""
    side = np.sqrt(boxes[:, 2] * boxes[:, 3])
    drift, pan, travel = np.abs([paths[:, 0], paths[:, 1], paths[:, 0] - paths[:, 1]])
    moving = np.maximum(means["change"], means["flow"] - means["flow_around"] / 2)
    return {
        "bias": np.ones(len(tracks)),
        "objectness": means["objectness"],
        "objectness_now": np.array([track.latest.objectness for track in tracks]),
        "alive": means["alive"],
        # Somebody who does not stir is a subject where nothing else does.
        "alive_in_calm": means["alive"] ** 2 * np.exp(-(moving * means["seen"]).max(initial=0) / _CALM),
        "holder": means["holder"],
        "presence": means["seen"],
        "change": np.sqrt(means["change"]),
        "change_around": np.sqrt(means["change_around"]),
        "change_share": np.sqrt(means["change_share"]),
        "flow": means["flow"],
        "flow_around": means["flow_around"],
        "flow_share": np.sqrt(means["flow_share"]),
        "moving": np.log(moving + 0.03),
        "unrest": np.log(means["unrest"] + 0.02),
        "unrest_lead": means["unrest"] - means["unrest_around"],
        "clutter": np.log(means["clutter"] + 0.02),
        # Where all is in motion, motion says less and the head must say more.
        "objectness_clutter": means["objectness"] * means["clutter"],
        "objectness_large": means["objectness"] * np.tanh(side / 0.2),
        "best_moving": np.log(np.maximum(moving, means["unrest"]) + 0.03),
        "size": np.log(side),
        "speck": 1 / (1 + side / 0.04),
        "smeared": np.exp(-side / 0.15) * [track.latest.smeared for track in tracks],
        # The camera moves with the target, which so crosses more of the scene than of the picture.
        "intent": np.tanh((travel - drift) / _CLEAR_FOLLOW),
        "travel": np.tanh(travel / side),
        # The camera has moved on, and it has stayed behind.
        "scenery": np.tanh(pan / side) * (1 - np.tanh(2 * travel / (pan + 0.01))),
        "drift": np.tanh(drift / _CLEAR_FOLLOW),
        "off_centre": means["off_centre"],
        "off_centre_now": _off_centre(boxes),
        # A camera that does not move was aimed at its subject.
        "off_centre_still": means["off_centre"] * np.exp(-pan / 0.05),
        "at_edge": ((boxes[:, :2] < _BORDER) | (boxes[:, :2] + boxes[:, 2:] > 1 - _BORDER)).any(axis=1).astype(float),
    }
