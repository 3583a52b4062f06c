"""Behind the page for a file: its editor, a player, and the downloads."""

import shlex
import time
from functools import partial
from pathlib import Path
from typing import Any

from lockon.clock import DEFAULT_FPS
from lockon.console.desk import Desk
from lockon.console.downloads import KINDS, Kind, make
from lockon.console.jobs import Jobs
from lockon.console.player import Player
from lockon.console.shot import Shot
from lockon.editing.editor import Editor
from lockon.editing.timeline import Lane, lanes
from lockon.frame import Frame
from lockon.progress import Progress
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES

_CHART_PERIOD = 0.25  # seconds between timelines while tracking goes on


class CuttingRoom(Desk):
    """Downloads go in `folder`."""

    page = "editor.html"

    def __init__(self, editor: Editor, folder: Path) -> None:
        super().__init__()
        self.editor, self.folder, self.jobs = editor, folder, Jobs()
        self.player = Player(editor.footage, self._show, self._is_ready)
        self._lanes: list[Lane] = []
        self._charted, self._charted_at = (editor.plan, (-1, -1)), 0.0

    def __exit__(self, *_: object) -> None:
        self.player.close()
        self.jobs.close()
        self._thread.join()

    def welcome(self) -> None:
        """It waits to be played."""

    def reports(self) -> list[dict[str, Any]]:
        editor, footage, player = self.editor, self.editor.footage, self.player
        asked, whole = self._charted[1]
        status = {
            "name": footage.name,
            "faults": [self.failure, footage.fault, player.fault, editor.fault],
            "frames": len(footage),
            "fps": footage.fps,
            "playing": player.playing,
            "tracker": editor.tracker,
            "trackers": TRACKER_NAMES,
            "asked": asked,
            "untracked": whole,
            "undo": editor.file.can_undo,
            "command": self._command(),
            "kinds": {kind: title for kind, (title, _) in KINDS.items()},
            "jobs": self.jobs.shown(),
        }
        return [status, {"lanes": self._lanes}]

    def file(self, name: str) -> Path | None:
        return self.folder / name if any(job["file"] == name for job in self.jobs.shown()) else None

    def undo(self) -> None:
        self.player.seek(self.editor.undo()[0])

    def find_subject(self, start: int, id: int) -> None:
        def find(progress: Progress) -> None:
            self.player.seek(self.editor.find_subject(start, id, progress))

        self.jobs.start("Finding the subject", find)

    def prepare(self, kind: Kind, label: str, aspect: str, id: int) -> None:
        self.jobs.start(
            KINDS[kind][0], partial(make, self.editor, kind, self.folder, label=label, aspect=aspect, id=id)
        )

    def _command(self) -> str:
        """That gives the same rows."""
        editor, footage = self.editor, self.editor.footage
        source, marks = (
            f"./{path}" if path.startswith("-") else path for path in (footage.name, str(editor.file.path))
        )
        words = ["lockon", "track", source, "--marks", marks, "--both-ways"]
        words += ["--tracker", editor.tracker] * (editor.tracker != DEFAULT_TRACKER)
        words += ["--fps", str(footage.fps)] * (footage.has_no_times and footage.fps != DEFAULT_FPS)
        return shlex.join(words)

    def _run(self) -> None:
        try:
            self.player.run()
        except Exception as error:
            self.failure = f"playing failed with {type(error).__name__}: start lockon again"
            raise

    def _is_ready(self, frame: int) -> bool:
        """Playing does not overtake the tracking."""
        return len(self.editor.at(frame)) >= len(self.editor.at(frame - 1)) or not self.editor.remaining()[0]

    def _show(self, frame: Frame) -> None:
        editor, number = self.editor, frame.index or 0
        editor.look_at(number)
        results, shown = editor.at(number), self.shot
        if shown is None or shown.frame is not frame or shown.results != results:
            self.shot = Shot(frame, results, float(editor.footage.pixel_aspect))
        now, (plan, _) = time.monotonic(), self._charted
        if plan is not editor.plan or now - self._charted_at > _CHART_PERIOD:
            if (state := (editor.plan, editor.remaining())) != self._charted:
                self._lanes = lanes(state[0], editor.footage.times)
            self._charted, self._charted_at = state, now
        self._tell_listeners()
