"""Untimed work, spread over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor

import lockon


def on_all_cores[Item, Value](work: Callable[[Item], Value], items: Iterable[Item]) -> dict[Item, Value]:
    """Each item's value, in order, from single-threaded workers."""
    items = list(items)
    with ProcessPoolExecutor(initializer=lockon.set_threads, initargs=(1,)) as pool:
        return dict(zip(items, pool.map(work, items), strict=True))
