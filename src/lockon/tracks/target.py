"""Who is being tracked: galleries of the target and of its distractors, and the identity model fitted between them."""

import math
from os import PathLike
from typing import NamedTuple

import numpy as np

from lockon.appearance.identity import COLOUR, NETWORK, WIDTH, Identity, fit_identity, similarities
from lockon.appearance.signature import LENGTH, greyed, is_grey, stripe_colours
from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame

_KIND, _VERSION = "target", 2
_GALLERY, _DISTRACTORS = 32, 96  # descriptors kept
_NEAREST = 3  # descriptors that vote on a similarity, so that one bad view cannot decide; also a bag's size
_VOUCHED = 0.4  # seconds
_PROTOTYPES = 6  # of the target, and again of its distractors


class _Model(NamedTuple):
    """The galleries as far as they can be compared with one kind of picture, and the identity fitted to them."""

    gallery: Array
    distractors: Array
    identity: Identity | None


class Target:
    """Get one from `Session.target` or `Target.load`."""

    _view_times: Array
    _distractor_times: Array

    def __init__(self, gallery: Array, shapes: Array, distractors: Array, mobility: float) -> None:
        self._gallery, self._distractors = gallery, distractors
        self._shapes = shapes  # for each view, its width and height over the side of a square as large as the frame
        self.mobility = mobility
        """The share of its recent views in which it was moving."""
        self._identities: dict[bool, Identity] = {}  # by whether they are for grey; refitted with new distractors
        self.confirm()
        self._models: dict[bool, _Model] = {}

    @classmethod
    def first_seen(cls, frame: Frame, box: Box, descriptor: Array) -> Target:
        return cls(descriptor[None], _shape(frame, box), np.empty((0, WIDTH), np.float32), 0.5)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Target:
        from lockon.storage import load_arrays

        stored = load_arrays(path, _KIND, _VERSION)
        own, others, width = ("views", "rivals", LENGTH) if stored.version == 1 else ("gallery", "distractors", WIDTH)
        gallery = stored.array(own, float, None, width)
        shapes = stored.array("shapes", float, len(gallery), 2)
        distractors = stored.array(others, float, None, width) if others in stored else gallery[:0]
        stored.require(len(gallery) <= _GALLERY and len(distractors) <= _DISTRACTORS, "it has too many views")
        stored.require(((shapes > 1e-6) & (shapes < 1e3)).all(), "a shape is out of range")
        rows = np.pad(np.vstack([gallery, distractors]), ((0, 0), (0, WIDTH - width)))
        in_range = (np.abs(rows) <= 1).all() and (rows[:, COLOUR] >= 0).all()
        unit = in_range and np.allclose(np.linalg.norm(rows[:, COLOUR], axis=1), 1, atol=0.01)
        stored.require(unit, "a view is out of range")
        mobility = stored.value("mobility", float)
        stored.require(0 <= mobility <= 1, "mobility is out of range")
        gallery, distractors = np.split(rows.astype(np.float32), [len(gallery)])
        return cls(gallery, shapes, distractors, mobility)

    def save(self, path: str | PathLike[str]) -> None:
        from lockon.storage import save_arrays

        arrays = {"gallery": self._gallery.astype(np.float16), "shapes": self._shapes, "mobility": self.mobility}
        if len(self._distractors):
            arrays["distractors"] = self._distractors.astype(np.float16)
        save_arrays(path, _KIND, _VERSION, arrays)  # type: ignore[arg-type]

    @property
    def has_features(self) -> bool:
        """Whether the network has seen it."""
        return bool(self._gallery[:, NETWORK].any())

    def cues(self, descriptors: Array) -> dict[str, Array]:
        """What speaks for each descriptor's being the target's. Where either side is grey, colour is left out."""
        grey = bool(is_grey(descriptors).all() or (is_grey(self._gallery[-1:]).all() and is_grey(self._gallery).all()))
        gallery, distractors, identity = self._model(grey)
        probes = greyed(descriptors) if grey else descriptors
        seen = probes[:, NETWORK].any(axis=1)
        cues = {"grey": np.full(len(probes), float(grey))}
        pairs = zip(similarities(probes, gallery), similarities(probes, distractors), strict=True)
        for name, (own, others) in zip(("signature", "features"), pairs, strict=True):
            cues[name] = np.sort(own)[:, -_NEAREST:].mean(axis=1)
            cues[f"{name}_first"] = own[:, : max(len(gallery) // _NEAREST, _NEAREST)].max(axis=1)
            nearest_other = others.max(axis=1, initial=0.5)
            for which in name, f"{name}_first":
                cues[f"{which}_lead"] = (cues[which] - nearest_other) * (name == "signature" or seen)
        cues["identity"] = np.tanh(identity.odds(probes) / 8) if identity else np.zeros(len(probes))
        return cues

    def usual_size(self, frame: Frame) -> tuple[float, float]:
        """Its width and height, scaled to this frame. The first box counts for half, since a tracker's can drift."""
        middle = np.sort(self._shapes, axis=0)[len(self._shapes) // 2]
        width, height = np.sqrt(self._shapes[0] * middle) * frame.bounds.side
        return float(width), float(height)

    def colours(self, *, grey: bool) -> Array:
        return stripe_colours(self._model(grey).gallery)

    def add(self, frame: Frame, box: Box, descriptor: Array, *, moving: bool, time: float = -math.inf) -> None:
        """When full, drop the view that adds least, but never the first or the newest."""
        gallery, shapes = np.vstack([self._gallery, descriptor]), np.vstack([self._shapes, _shape(frame, box)])
        self.mobility += (moving - self.mobility) / len(gallery)
        kept = np.ones(len(gallery), bool)
        if len(gallery) > _GALLERY:
            # Each view against its successor only: it thins out dull stretches, at the cost of one pass.
            kept[1 + np.einsum("ij,ij->i", gallery[1:-1], gallery[2:]).argmax()] = False
        self._gallery, self._shapes, self._models = gallery[kept], shapes[kept], {}
        self._view_times = np.append(self._view_times, time)[kept]

    def add_distractors(self, descriptors: Array, time: float = -math.inf) -> None:
        self._distractor_times = np.append(self._distractor_times, [time] * len(descriptors))[-_DISTRACTORS:]
        self._distractors = np.vstack([self._distractors, descriptors], dtype=np.float32)[-_DISTRACTORS:]
        self._models, self._identities = {}, {}

    def forget_since(self, time: float) -> None:
        """Take back what was added with that time or a later one, except just after the user's mark."""
        self._keep(self._view_times < max(time, _VOUCHED))
        kept = self._distractor_times < max(time, _VOUCHED)
        self._distractors, self._distractor_times = self._distractors[kept], self._distractor_times[kept]

    def confirm(self) -> None:
        """Nothing that it holds now will be taken back."""
        self._view_times, self._distractor_times = (
            np.full(len(rows), -math.inf) for rows in (self._gallery, self._distractors)
        )

    def _keep(self, views: Array) -> None:
        self._gallery, self._shapes, self._view_times = (
            self._gallery[views],
            self._shapes[views],
            self._view_times[views],
        )
        self._models, self._identities = {}, {}

    def restart(self, frame: Frame, box: Box, descriptor: Array, mistaken: Array) -> None:
        """The target is what is in `box`, and never was what the gallery shows."""
        self._gallery, self._shapes, self._distractors = descriptor[None], _shape(frame, box), self._distractors[:0]
        self.confirm()
        self.add_distractors(mistaken[None])

    def correct(self, right: Array, wrong: Array) -> None:
        """The tracker was on `wrong`, so forget the views that are more like that than like `right` or the first."""
        alike = sum(similarities(self._gallery, np.array([wrong, right, self._gallery[0]])))
        kept = np.argmax(alike, axis=1) > 0
        kept[0] = True
        self._keep(kept)
        self.add_distractors(wrong[None])

    def _model(self, grey: bool) -> _Model:
        if grey not in self._models:
            gallery, distractors = (_comparable(rows, grey) for rows in (self._gallery, self._distractors))
            if len(distractors) and grey not in self._identities:
                self._identities[grey] = _fitted(gallery, distractors)
            self._models[grey] = _Model(gallery, distractors, self._identities.get(grey))
        return self._models[grey]


def _comparable(rows: Array, grey: bool) -> Array:
    if grey:
        return greyed(rows)
    coloured = ~is_grey(rows)
    return rows[coloured] if coloured.any() else rows


def _fitted(gallery: Array, distractors: Array) -> Identity:
    """A bag of consecutive views holds the target, even if somebody passed in front during one of them."""
    gallery, distractors = gallery.copy(), distractors.copy()
    seen = gallery[:, NETWORK].any(axis=1)
    usual = gallery[:, NETWORK].sum(axis=0) / max(seen.sum(), 1)
    for rows in gallery, distractors:  # what the network did not see must be told apart by colour
        rows[~rows[:, NETWORK].any(axis=1), NETWORK] = usual
    hardest = np.argsort(-similarities(distractors, gallery.mean(axis=0)[None])[0][:, 0], kind="stable")
    prototypes = [part.mean(axis=0) for part in np.array_split(gallery, min(len(gallery), _PROTOTYPES))]
    positives = np.array_split(gallery, max(len(gallery) // _NEAREST, 1))
    negatives = np.array_split(distractors, max(len(distractors) // _NEAREST, 1))
    return fit_identity(positives, negatives, np.vstack([*prototypes, distractors[hardest[:_PROTOTYPES]]]))


def _shape(frame: Frame, box: Box) -> Array:
    return np.array([[box.w / frame.bounds.side, box.h / frame.bounds.side]])
