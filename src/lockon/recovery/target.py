"""The model of who is being tracked, which outlives a track and can be saved."""

import copy
import statistics
from collections import deque
from os import PathLike

import numpy as np

from lockon.appearance.identity import Identity
from lockon.appearance.signature import LENGTH, signatures, stripe_colours
from lockon.arrays import Array
from lockon.box import Box, common_area
from lockon.frame import Frame
from lockon.recovery.proposals import propose
from lockon.recovery.settings import RecoverySettings
from lockon.tracks.selection import Selection

_KIND, _VERSION = "target", 1
_VIEWS = 32
_RIVALS = 96
_SCENES = 6  # pictures held back until a loss or a save, when rivals are picked out of them
_RIVALS_PER_SCENE = 5
_NEAREST = 3  # views that vote on a likeness, so that one bad view cannot decide
_TOUCHING = 0.2  # share of the smaller box from which a neighbour may be the target itself
_SAME_LOOK = 0.75
_SIZE_STEP = 1.15


class Target:
    """Varied views of the target, and of its rivals: whatever else in the same pictures looked most like it.

    Get one from `Session.target` or `Target.load`.
    """

    def __init__(self, views: Array, shapes: Array, rivals: Array, mobility: float = 0.0) -> None:
        self._views = views
        self._shapes = shapes  # for each view, its width and height over the side of a square as large as the frame
        self._rivals = rivals
        self.mobility = mobility
        """The share of its recent views in which it was moving."""
        self.identity: Identity | None = None
        """What MIL learned of it before an automatic lock. It is not saved."""
        self._movements = 1  # the mobility given counts as one; a new target is presumed to move
        self._likenesses: deque[float] = deque(maxlen=_VIEWS)  # of each new view, to those before it
        self._scenes: deque[tuple[Frame, Box]] = deque(maxlen=_SCENES)

    @classmethod
    def first_seen(cls, frame: Frame, box: Box) -> "Target":
        target = cls(signatures(frame, [box]), _shape(frame, box), np.empty((0, LENGTH), np.float32), 1.0)
        target.keep_scene(frame, box)
        return target

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Target":
        from lockon.storage import load_arrays

        stored = load_arrays(path, _KIND, _VERSION)
        views = stored.array("views", float, None, LENGTH)
        shapes = stored.array("shapes", float, len(views), 2)
        rivals = stored.array("rivals", float, None, LENGTH) if "rivals" in stored else views[:0]
        stored.require(len(views) <= _VIEWS and len(rivals) <= _RIVALS, "it has too many views")
        stored.require(((shapes > 1e-6) & (shapes < 1e3)).all(), "a shape is out of range")
        rows = np.vstack([views, rivals])
        in_range = ((rows >= 0) & (rows <= 1)).all()
        stored.require(in_range and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=0.01), "a view is out of range")
        mobility = stored.value("mobility", float)
        stored.require(0 <= mobility <= 1, "mobility is out of range")
        return cls(views.astype(np.float32), shapes, rivals.astype(np.float32), mobility)

    def save(self, path: str | PathLike[str]) -> None:
        from lockon.storage import save_arrays

        whole = copy.deepcopy(self)  # so that saving does not change what a running session does next
        whole.study(_SCENES)
        arrays = {
            "views": whole._views.astype(np.float16),
            "shapes": whole._shapes,
            "mobility": np.array(self.mobility),
        }
        if len(whole._rivals):
            arrays["rivals"] = whole._rivals.astype(np.float16)
        save_arrays(path, _KIND, _VERSION, arrays)

    def inherit(self, selection: Selection) -> None:
        """Take over what the search knew: the track's earlier looks, the other tracks as rivals, and the MIL model."""
        self.identity = selection.identity
        earlier = np.array([sighting.descriptor[:LENGTH] for sighting in selection.track.history])[-2::-2]
        earlier = earlier[self.likeness(earlier) > _SAME_LOOK]  # the track may have been on a group, or on a part
        self._views = np.vstack([self._views, earlier])
        self._shapes = np.repeat(self._shapes[:1], len(self._views), axis=0)
        self.add_rivals(np.reshape([track.latest.descriptor[:LENGTH] for track in selection.distractors], (-1, LENGTH)))

    def likeness(self, looks: Array) -> Array:
        """How like the target each signature is, in 0..1."""
        return np.asarray(np.sort(looks @ self._views.T)[:, -_NEAREST:].mean(axis=1))

    def rivalry(self, looks: Array) -> Array:
        """How like its nearest rival each signature is, in 0..1."""
        return np.asarray((looks @ self._rivals.T).max(axis=1, initial=0))

    def familiarity(self, settings: RecoverySettings) -> float:
        """The likeness from which a box looks like the target: lower for one whose look keeps changing."""
        usual = statistics.median(self._likenesses or [1.0])
        return min(settings.even_likeness, usual - settings.slack)

    def usual_size(self, frame: Frame) -> tuple[float, float]:
        """Its width and height, scaled to this frame. The first box counts for half, since a tracker's can drift."""
        width, height = np.sqrt(self._shapes[0] * np.median(self._shapes, axis=0)) * frame.bounds.side
        return float(width), float(height)

    def lookalikes(self, frame: Frame, size: tuple[float, float], steps: int, count: int) -> list[Box]:
        """The boxes most like it in colour, within `steps` steps of `size` either way."""
        sizes = np.outer(_SIZE_STEP ** np.arange(-steps, steps + 1), size)
        return propose(frame, stripe_colours(self._views), sizes, count)

    def add_view(self, frame: Frame, box: Box, look: Array) -> None:
        """When full, drop the view that adds least, but never the first or the newest."""
        self._likenesses.append(float(self.likeness(look)[0]))
        self._views = np.vstack([self._views, look])
        self._shapes = np.vstack([self._shapes, _shape(frame, box)])
        if len(self._views) > _VIEWS:
            # Each view against its successor only: it thins out dull stretches, at the cost of one pass.
            dullest = 1 + np.einsum("ij,ij->i", self._views[1:-1], self._views[2:]).argmax()
            self._views, self._shapes = np.delete(self._views, dullest, 0), np.delete(self._shapes, dullest, 0)

    def note_movement(self, *, moving: bool) -> None:
        self._movements = min(self._movements + 1, _VIEWS)
        self.mobility += (moving - self.mobility) / self._movements

    def add_rivals(self, looks: Array) -> None:
        self._rivals = np.vstack([self._rivals, looks], dtype=np.float32)[-_RIVALS:]

    def keep_scene(self, frame: Frame, box: Box) -> None:
        """Hold a small copy of a picture with the target in `box`, for `study`."""
        picture = frame.overview
        self._scenes.append((Frame(picture.copy()), box.scaled(picture.shape[1] / frame.width)))

    def study(self, scenes: int) -> None:
        """Pick the rivals out of the newest few held pictures."""
        for _ in range(min(scenes, len(self._scenes))):
            scene, own = self._scenes.pop()
            found = self.lookalikes(scene, (own.w, own.h), 2, _RIVALS_PER_SCENE + 1)
            apart = [box for box in found if common_area(box, own) < _TOUCHING * min(box.area, own.area)]
            self.add_rivals(signatures(scene, apart))


def _shape(frame: Frame, box: Box) -> Array:
    return np.array([[box.w / frame.bounds.side, box.h / frame.bounds.side]])
