"""A marks file that is saved with every change, and can take changes back."""

import logging
import os
import shutil
from itertools import count
from pathlib import Path

from lockon.box import Box
from lockon.errors import UsageError
from lockon.media.marks import Marks, marks_text, read_marks
from lockon.media.outputs import staged, writing

_log = logging.getLogger(__name__)

Entries = dict[tuple[int, int], Box | None]
"""By frame and id."""


class MarksFile:
    """It is read again before each change, so what others wrote to it meanwhile stays."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._history: list[tuple[set[tuple[int, int]], Entries]] = []  # the places changed, and what they held

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def read(self) -> Marks:
        return read_marks(self.path, allow_none=True) if self.path.exists() else {}

    def change(self, places: set[tuple[int, int]], new: Entries) -> Marks:
        """Clear `places`, and put `new` marks in some of them."""
        marks, before = self._replace(places, new)
        if before != new:
            self._history.append((places, before))
        return marks

    def undo(self) -> tuple[Marks, tuple[int, int]]:
        """Also gives the first frame and id that it changed."""
        if not self._history:
            raise UsageError("there is nothing to undo")
        marks, _ = self._replace(*self._history[-1])
        return marks, min(self._history.pop()[0])

    def _replace(self, places: set[tuple[int, int]], new: Entries) -> tuple[Marks, Entries]:
        marks = self.read()
        with writing(self.path):
            if self.path.exists() and self.path.read_bytes() != marks_text(marks).encode():
                self._keep_original()
        before = {(frame, id): marks[frame].pop(id) for frame, id in places if id in marks.get(frame, {})}
        for (frame, id), box in new.items():
            marks.setdefault(frame, {})[id] = box
        with staged(self.path) as partial, writing(self.path), partial.open("wb") as file:
            file.write(marks_text(marks).encode())
            file.flush()
            os.fsync(file.fileno())
        return {frame: each for frame, each in marks.items() if each}, before

    def _keep_original(self) -> None:
        """Somebody else wrote it, so it may hold notes or columns that ours has no place for."""
        names = (self.path.with_stem(f"{self.path.stem}.original{number or ''}") for number in count())
        copy = shutil.copy(self.path, next(name for name in names if not name.exists()))
        _log.warning("%s is being rewritten, and a copy of it is in %s", self.path, copy)
