"""What stands behind a page: a station for a live source, or a cutting room for a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from lockon.console.shot import Shot
from lockon.ptz.drive import Drive


class Desk(Protocol):
    """Its methods may be called from any thread."""

    page: str
    drive: Drive | None
    shot: Shot | None
    listeners: set[Callable[[], object]]
    """Each is called after every new shot, and must not block."""
    failure: str | None
    """Why the work has ended for good."""

    def welcome(self) -> None:
        """A page has opened."""

    def reports(self) -> list[dict[str, Any]]:
        """All that the page shows besides the shot. Each is sent when it has changed."""

    def file(self, name: str) -> Path | None:
        """One that the page may download."""
