"""How long work says how far it is."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Takes what is being done, the frames done and their total. An exception from it ends the work."""


def silent(stage: str, done: int, total: int) -> None:
    """For a caller who does not ask."""
