"""What a benchmark is given: the data, the options, and folders to work in."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from types import ModuleType

from benchmarks.clips import HALVES, Clip, list_clips, load_scorer

ROOT = Path(__file__).parents[1]
KEPT = ROOT / "out/benchmarks"
"""What no change to lockon's tracking alters, and so lasts from run to run: test videos, and the peers' rows."""


@dataclass(frozen=True)
class Run:
    """`python -m benchmarks --help` describes the options."""

    data: Path
    scratch: Path
    """Lasts for the whole run, so that benchmarks can share their work."""
    models: Path | None = None
    quick: bool = False
    per_clip: bool = False
    sheets: Path | None = None
    baseline: Path | None = None
    half: str | None = None
    trackers: list[str] | None = None
    sets: list[str] | None = None
    weights: Path | None = None

    @property
    def scorer(self) -> ModuleType:
        return load_scorer(self.data)

    def size[Size](self, full: Size, *, quick: Size) -> Size:
        return quick if self.quick else full

    def folder(self) -> Path:
        """A new, empty one."""
        return Path(mkdtemp(dir=self.scratch))

    def clips(self, name: str, kind: str = "track", *, every: bool = False) -> list[Clip]:
        """The clips of a set that the scorer counts for `track`, `lock` or `crowd`.

        A quick run has only each half's smallest, unless it asks for `every` one.
        """
        scored = self.scorer.clips_for(kind, self.data / name)
        clips = [clip for clip in list_clips(self.data / name) if clip.folder in scored]
        clips = [clip for clip in clips if self.half in (None, clip.half)]
        if every or not self.quick:
            return clips
        clips.sort(key=lambda clip: (not clip.has_truth, clip.video.stat().st_size))
        return [clip for half in HALVES for clip in [each for each in clips if each.half == half][:1]]


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """A file that is made if it is missing. An interruption leaves no part of one under its name."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        make(unfinished := path.with_stem(f"{path.stem}.unfinished"))
        unfinished.rename(path)
    return path
