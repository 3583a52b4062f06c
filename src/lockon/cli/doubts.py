"""The stretches of a run that are worth a second look."""

import heapq
from dataclasses import dataclass

from lockon.result import DOUBT_JOINED, DOUBTFUL, Result, State

_LISTED = 5


@dataclass
class _Stretch:
    first: Result
    last: Result
    doubt: float = 0.0  # the number of its frames that are expected to have no right box
    lowest: float = 1.0
    lost: int = 0

    def __str__(self) -> str:
        first, last = self.first, self.last
        frames = f"frame {first.frame}" if first is last else f"frames {first.frame} to {last.frame}"
        what = f"lost in {self.lost}" if self.lost else f"confidence down to {self.lowest:.2f}"
        return f"  {'' if first.id is None else f'id {first.id}, '}{frames} (from {first.time:.1f} s): {what}"


class Doubts:
    def __init__(self) -> None:
        self._open: dict[int | None, _Stretch] = {}
        self._worst: list[_Stretch] = []
        self._count = 0

    def add(self, result: Result) -> None:
        if result.state == State.SEARCHING or result.confidence >= DOUBTFUL:
            return
        stretch = self._open.get(result.id)
        if stretch is None or (
            result.time - stretch.last.time > DOUBT_JOINED and result.frame > stretch.last.frame + 1
        ):
            self._worst = _worst([*self._worst, *filter(None, [stretch])])
            stretch = self._open[result.id] = _Stretch(result, result)
            self._count += 1
        stretch.last, stretch.lowest = result, min(stretch.lowest, result.confidence)
        stretch.doubt += 1 - result.confidence
        stretch.lost += result.box is None

    def lines(self) -> list[str]:
        listed = sorted(_worst([*self._worst, *self._open.values()]), key=lambda stretch: stretch.first.frame)
        share = f" (the worst {len(listed)} of {self._count})" if self._count > len(listed) else ""
        return [f"Worth a second look{share}:", *map(str, listed)] if listed else []


def _worst(stretches: list[_Stretch]) -> list[_Stretch]:
    return heapq.nlargest(_LISTED, stretches, key=lambda stretch: stretch.doubt)
