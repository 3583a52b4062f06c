"""One target's own MIL model of patches, as in the paper, which gives its probability surface."""

from collections import deque

from lockon.arrays import Array
from lockon.box import Box
from lockon.locking.patches import PatchLattice
from lockon.models.mil import MILModel, MILSettings, fit_mil

_BAGS = 4  # recent positive bags, beside the first, which is kept so that the model cannot drift to somebody else
_BAG_SIZE = 40  # patches
_BACKGROUND_BAG_SIZE = 160  # more, since the background is more varied than any mover
_AROUND = 1.3  # a box grown by this takes in the target's stray limbs
_FIT = MILSettings(regularisation=0.03, max_iterations=8, restarts=0)


class PatchModel:
    def __init__(self) -> None:
        self.model: MILModel | None = None
        self._first: list[Array] = []
        self._positives: deque[Array] = deque(maxlen=_BAGS)
        self._others: deque[Array] = deque(maxlen=_BAGS)

    def learn(self, lattice: PatchLattice, mask: Array, box: Box) -> None:
        """The online update: add one frame's bags, and refit from the last model. `mask` marks what moves."""
        moving, inside, near = lattice.centred_on(mask), lattice.centred_in(box), lattice.centred_in(box.grown(_AROUND))
        own = lattice.bag(moving & inside if (moving & inside).any() else inside, _BAG_SIZE)
        background = lattice.bag(~moving & ~near, _BACKGROUND_BAG_SIZE)
        if not len(own) or not len(background):
            return
        (self._positives if self._first else self._first).append(own)
        if (moving & ~near).any():
            self._others.append(lattice.bag(moving & ~near, _BAG_SIZE))
        positives, negatives = [*self._first, *self._positives], [*self._others, background]
        labels = [1] * len(positives) + [0] * len(negatives)
        self.model = fit_mil(positives + negatives, labels, _FIT, start=self.model)
