"""One mover's own MIL model: what its bags share that the other movers and the background lack."""

from collections import deque

from lockon.arrays import Array
from lockon.models.mil import MILModel, MILSettings, fit_mil

_BAGS = 4  # recent positive bags, beside the first, which is kept so that the model cannot drift to somebody else
_FIT = MILSettings(regularisation=0.03, max_iterations=8, restarts=0)


class Appearance:
    def __init__(self) -> None:
        self.model: MILModel | None = None
        self._first: list[Array] = []
        self._positives: deque[Array] = deque(maxlen=_BAGS)
        self._others: deque[Array] = deque(maxlen=_BAGS)

    def learn(self, own: Array, other_movers: Array, background: Array) -> None:
        """The online update: add one frame's bags, and refit from the last model."""
        if not len(own) or not len(background):
            return
        (self._positives if self._first else self._first).append(own)
        if len(other_movers):
            self._others.append(other_movers)
        positives, negatives = [*self._first, *self._positives], [*self._others, background]
        labels = [1] * len(positives) + [0] * len(negatives)
        self.model = fit_mil(positives + negatives, labels, _FIT, start=self.model)
