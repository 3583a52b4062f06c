"""What stands behind a page: a station for a live source, or a cutting room for a file."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from lockon.console.shot import Shot
from lockon.ptz.drive import Drive


class Desk(ABC):
    """It runs on its own thread while it is entered. Its methods may be called from any thread."""

    page: str

    def __init__(self, drive: Drive | None = None) -> None:
        self.drive = drive
        self.shot: Shot | None = None
        self.listeners: set[Callable[[], object]] = set()
        """Each is called after every new shot, and must not block."""
        self.failure: str | None = None
        """Why the work has ended for good, unless the video simply ran out."""
        self._thread = threading.Thread(target=self._run, name="lockon-console", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    @abstractmethod
    def __exit__(self, *_: object) -> None: ...

    @abstractmethod
    def welcome(self) -> None:
        """A page has opened."""

    @abstractmethod
    def reports(self) -> list[dict[str, Any]]:
        """All that the page shows besides the shot. Each is sent when it has changed."""

    @abstractmethod
    def file(self, name: str) -> Path | None:
        """One that the page may download."""

    @abstractmethod
    def _run(self) -> None: ...

    def _tell_listeners(self) -> None:
        for listener in tuple(self.listeners):
            listener()
