"""How long work says how far it is."""

from collections.abc import Callable, Iterable, Iterator

type Progress = Callable[[str, int, int], None]
"""Takes what is being done, the frames done and their total. An exception from it ends the work."""


def silent(stage: str, done: int, total: int) -> None:
    """For a caller who does not ask."""


def counted[Item](items: Iterable[Item], progress: Progress, stage: str, total: int) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, total)
        yield item
