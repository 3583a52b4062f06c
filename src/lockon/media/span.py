"""The part of a source between a start and an end, each a frame number or a time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral

from lockon.arrays import Array
from lockon.errors import UsageError

type Position = int | timedelta

_TIME_DIGITS = 3  # as in the rows, so that a time copied from a row names that row's frame


@dataclass(frozen=True)
class Span:
    """A time stands for the first frame at or after it. `end` is exclusive."""

    start: Position = 0
    end: Position | None = None

    def __post_init__(self) -> None:
        start = _amount(self.start)
        if start < 0:
            raise UsageError(f"start must be 0 or more, not {described(self.start)}")
        if self.end is not None:
            comparable = isinstance(self.start, timedelta) == isinstance(self.end, timedelta)
            if _amount(self.end) <= (start if comparable else 0):
                raise UsageError(f"end ({described(self.end)}) must be greater than start ({described(self.start)})")

    def has_begun(self, index: int, time: float) -> bool:
        return _reached(self.start, index, time)

    def has_ended(self, index: int, time: float) -> bool:
        return self.end is not None and _reached(self.end, index, time)

    def select[Item](self, placed: Iterable[tuple[Item, int, float]]) -> Iterator[Item]:
        """The items in the span, given each with its number and time."""
        for item, index, time in placed:
            if self.has_ended(index, time):
                return
            if self.has_begun(index, time):
                yield item
            if index + 1 == self.end:  # without asking for an item that is not wanted
                return

    def among(self, times: Array) -> range:
        """The numbers of the frames in the span, given the time of every frame."""
        numbers = range(len(times))
        first, stop = (
            bisect_left(numbers, True, key=lambda index: reached(index, float(times[index])))
            for reached in (self.has_begun, self.has_ended)
        )
        return numbers[first:stop]


def described(position: Position) -> str:
    return f"{position.total_seconds():g} s" if isinstance(position, timedelta) else f"frame {position}"


def _amount(position: object) -> float:
    if isinstance(position, timedelta):
        return position.total_seconds()
    if isinstance(position, Integral):
        return int(position)
    raise UsageError(f"start and end are whole frame numbers or timedeltas, not {position!r}")


def _reached(position: Position, index: int, time: float) -> bool:
    if isinstance(position, timedelta):
        return round(time, _TIME_DIGITS) >= round(position.total_seconds(), _TIME_DIGITS)
    return index >= position
