"""The rule of Sankaranarayanan and Davis: learn what every positive bag shares, remove it, and learn again."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import cv2
import numpy as np

from lockon.appearance.view import Objects
from lockon.arrays import Array
from lockon.box import common_area, enclosing
from lockon.clock import DUE
from lockon.features.movers import Movers, MoverSettings
from lockon.frame import Frame
from lockon.locking.finding import Finding, heat_map
from lockon.locking.patches import PatchLattice, Size, reduced_sizes
from lockon.models.mil import MILModel, MILSettings, fit_mil
from lockon.result import Candidate
from lockon.settings import check_numbers

_SIZES = ((12, 36), (20, 60), (20, 20), (40, 20))  # reduced pixels: a far and a near walker, a ball, a vehicle
_DIFFERENCING = MoverSettings(references=1, spacing=0.1, whole=False)
_TOUCHING = 1.1  # growth of a region within which another touches it
_REFIT_ITERATIONS = 10  # few, since a refit starts from the last model and only one bag pair is new


@dataclass(frozen=True)
class PublishedSettings:
    mil: MILSettings = field(default_factory=MILSettings)
    removal: float = 0.75
    """σ: instances more probable than this belong to a target that is already known."""
    frames: int = 10
    """Bag pairs gathered before the first fit, and kept for later ones."""
    spacing: float = 0.1
    """Seconds between bag pairs."""
    bag_size: int = 80
    max_targets: int = 4
    min_gain: float = 2.5
    """How much likelier, in log units, the label "target" must be for a positive bag than for a negative one.

    Below it there is no target left. The plain likelihood will not do, since it depends on the make-up of the bags.
    """
    absence: float = 0.5
    """Seconds without a single instance after which a target has left, for good."""

    def __post_init__(self) -> None:
        check_numbers(self, positive="frames bag_size max_targets")


def learn_targets(
    positives: Sequence[Array], negatives: Sequence[Array], settings: PublishedSettings
) -> list[MILModel]:
    """One model for each target that is in every positive bag and in no negative one, strongest first."""
    models: list[MILModel] = []
    labels = [1] * len(positives) + [0] * len(negatives)
    while len(models) < settings.max_targets and all(len(bag) for bag in positives):
        bags = [*positives, *negatives]
        model = fit_mil(bags, labels, settings.mil)
        remaining = [_without(bag, model, settings) for bag in positives]
        in_every_bag = all(len(after) < len(before) for after, before in zip(remaining, positives, strict=True))
        as_target = model.log_likelihood(bags, [1] * len(bags))
        gain = as_target[: len(positives)].mean() - as_target[len(positives) :].mean()
        if not in_every_bag or gain < settings.min_gain:
            break
        models.append(model)
        positives = remaining
    return models


def _without(bag: Array, model: MILModel, settings: PublishedSettings) -> Array:
    return np.asarray(bag[model.instance_probabilities(bag) <= settings.removal])


def _joined(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    """Regions that touch, as one target: a coat and a pair of trousers are often learned one after the other."""
    wholes: list[Candidate] = []
    for part in candidates:
        place = next((i for i, whole in enumerate(wholes) if common_area(whole.box.grown(_TOUCHING), part.box)), None)
        if place is None:
            wholes.append(part)
        else:
            whole = wholes[place]
            wholes[place] = replace(whole, box=enclosing([whole.box, part.box]), surface=heat_map((whole, part)))
    return tuple(wholes)


@dataclass
class _Target:
    id: int
    model: MILModel
    absent_for: float = 0.0


class PublishedRule:
    """`patches` are sizes in pixels of the frame. With a `background` picture, bags are whole frames against it."""

    def __init__(
        self, patches: Sequence[Size] = (), background: Frame | None = None, settings: PublishedSettings | None = None
    ) -> None:
        self._patches, self._background = patches, background
        self._settings = settings or PublishedSettings()
        self._movers = Movers(_DIFFERENCING)
        self._pairs: deque[tuple[Array, Array]] = deque(maxlen=self._settings.frames)
        self._since_bag = math.inf
        self._targets: list[_Target] = []
        self._ids = count(1)

    def update(self, frame: Frame, motion: Array, elapsed: float, given: Objects | None = None) -> Finding:
        """The paper has no use for detections."""
        movement = self._movers.update(frame, motion, elapsed)
        sizes = reduced_sizes(self._patches, movement.scale) or _SIZES
        lattice = PatchLattice(movement.picture, sizes)
        self._since_bag += elapsed
        if self._since_bag > DUE * self._settings.spacing:
            self._since_bag = 0.0
            self._learn(*self._bags(lattice, movement.mask, sizes))
        candidates = []
        for target in self._targets:
            surface = lattice.surface(target.model)
            if (box := lattice.region(surface)) is not None:
                box = box.scaled(1 / movement.scale).clipped(frame.width, frame.height)
                candidates.append(Candidate(target.id, box, float(surface.max()), surface))
        distinct = _joined(candidates)
        alone = len(distinct) == 1 and len(candidates) == len(self._targets)
        return Finding(distinct, distinct, distinct[0] if alone else None)

    def selection(self, id: int) -> None:
        """The paper hands on a box alone."""

    def _bags(self, lattice: PatchLattice, mask: Array, sizes: Sequence[Size]) -> tuple[Array, Array]:
        if self._background is not None:
            empty = self._background.patch(self._background.bounds, mask.shape[1], mask.shape[0])
            return lattice.descriptors, PatchLattice(empty, sizes).descriptors
        still = lattice.coverage(cv2.dilate(mask, np.ones((3, 3), np.uint8))) == 0
        size = self._settings.bag_size
        return lattice.bag(lattice.centred_on(mask), size), lattice.bag(still, size)

    def _learn(self, positive: Array, negative: Array) -> None:
        usable = len(positive) > 0 and len(negative) > 0
        if usable:
            self._pairs.append((positive, negative))
        if self._targets:
            self._update_targets(positive)
        elif not usable:
            self._pairs.clear()
        elif len(self._pairs) == self._settings.frames:
            positives, negatives = zip(*self._pairs, strict=True)
            self._targets = [_Target(next(self._ids), m) for m in learn_targets(positives, negatives, self._settings)]
            if not self._targets:
                self._pairs.clear()

    def _update_targets(self, newest: Array) -> None:
        """The online update: drop the targets that have left, and refit the others from where they were."""
        positives, negatives = (list(bags) for bags in zip(*self._pairs, strict=True))
        warm = replace(self._settings.mil, max_iterations=_REFIT_ITERATIONS)
        for target in self._targets:
            rest = _without(newest, target.model, self._settings)
            target.absent_for = 0.0 if len(rest) < len(newest) else target.absent_for + self._settings.spacing
            newest, positives = rest, [bag for bag in positives if len(bag)]
            if positives and not target.absent_for:
                labels = [1] * len(positives) + [0] * len(negatives)
                target.model = fit_mil(positives + negatives, labels, warm, start=target.model)
            positives = [_without(bag, target.model, self._settings) for bag in positives]
        self._targets = [target for target in self._targets if target.absent_for < self._settings.absence]
        if not self._targets:
            self._pairs.clear()
