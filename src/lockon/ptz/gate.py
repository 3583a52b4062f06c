"""A search whose lock can be held back, and which with no operator also takes somebody who only stands and talks."""

from dataclasses import replace

from lockon.appearance.view import Objects
from lockon.arrays import Array
from lockon.frame import Frame
from lockon.locking.finding import Finding
from lockon.locking.search import Search
from lockon.ptz.stirring import Stirring
from lockon.result import Candidate
from lockon.tracks.track import Selection

_STANDING = 1.2  # seconds of stirring; longer than the search takes over somebody who walks in


class Gate:
    def __init__(self) -> None:
        self.reason_to_wait = ""
        self.stirring: Stirring | None = None
        """With it, nobody is being followed, and the one who is meant is whoever in the zones is alive."""
        self.restart()

    def restart(self) -> None:
        self.search = Search()
        self._lively_for: dict[int, float] = {}

    def update(self, frame: Frame, motion: Array, elapsed: float, given: Objects | None = None) -> Finding:
        finding = self.search.update(frame, motion, elapsed, given)
        if self.stirring:
            standing = self._standing(self.search.people(frame), self.stirring, elapsed)
            lifeless = finding.lock and not self.stirring.life_in(finding.lock.box)
            lock = standing if lifeless else finding.lock or standing
            finding = replace(finding, lock=lock, reason=None if lock else "nobody stirs in the zones")
        return replace(finding, lock=None, reason=self.reason_to_wait) if self.reason_to_wait else finding

    def selection(self, id: int) -> Selection | None:
        return self.search.selection(id)

    def _standing(self, people: list[Candidate], stirring: Stirring, elapsed: float) -> Candidate | None:
        """Of several, the one who moves most."""
        life = {each.id: share for each in people if (share := stirring.life_in(each.box))}
        self._lively_for = {id: self._lively_for.get(id, 0.0) + elapsed for id in life}
        ready = [each for each in people if self._lively_for.get(each.id, 0.0) > _STANDING]
        return max(ready, key=lambda each: life[each.id], default=None)
