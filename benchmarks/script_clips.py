"""The clips that benchmarks run on, and their scorer.

A set is a folder DATA/SET of clips. A clip is a folder with video.mp4 and, if there is a target, truth.csv.
"""

import importlib.util
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from types import ModuleType

import numpy as np

from lockon.frame import Frame

HALVES = ("tune", "check")


@dataclass(frozen=True)
class Clip:
    folder: Path
    half: str  # settings are chosen on "tune"; "check" shows whether they carry over

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def info(self) -> dict:
        """The contents of clip.json, or nothing."""
        return _info(self.folder)

    @property
    def has_truth(self) -> bool:
        return (self.folder / "truth.csv").exists()

    def truth(self) -> np.ndarray:
        """(frames, 4) boxes, NaN where the target is absent."""
        return load_scorer(self.folder.parent).read_boxes(self.folder / "truth.csv")

    def frames(self, limit: int | None = None) -> Iterator[Frame]:
        from lockon.media.source import open_source

        with open_source(self.video) as source:
            yield from islice(source, limit)


def list_clips(folder: Path | str, names: Iterable[str] | None = None, half: str | None = None) -> list[Clip]:
    """A set's clips in name order: all, or those in `names`, or those in one of `HALVES`."""
    folders = sorted(video.parent for video in Path(folder).glob("*/video.mp4"))
    if not folders:
        raise SystemExit(f"{folder} holds no clips (folders with a video.mp4)")
    known = {path.name for path in folders}
    wanted = known if names is None else set(names)
    if wanted - known:
        raise SystemExit(f"{folder} has no clip named {', '.join(sorted(wanted - known))}")
    halves = _halves(folders)
    return [Clip(path, halves[path]) for path in folders if path.name in wanted and half in (None, halves[path])]


@cache
def load_scorer(folder: Path | str) -> ModuleType:
    """The module DATA/../tools/score.py, given the set's folder DATA/SET."""
    path = Path(folder).resolve().parent.parent / "tools" / "score.py"
    if not path.exists():
        raise SystemExit(f"the scorer {path} is missing")
    spec = importlib.util.spec_from_file_location("score", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _info(folder: Path) -> dict:
    path = folder / "clip.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _halves(folders: list[Path]) -> dict[Path, str]:
    """As DATA/check.txt has them, or else two halves of about equal size that share no target."""
    held_back = load_scorer(folders[0].parent).check_clips(folders[0].parents[1])
    if any(name == folders[0].parent.name for name, _ in held_back):
        return {folder: HALVES[(folder.parent.name, folder.name) in held_back] for folder in folders}
    groups = defaultdict(list)
    for folder in folders:
        target = _info(folder).get("target")
        groups[folder if target is None else target].append(folder)
    members = {half: [] for half in HALVES}
    for group in sorted(groups.values(), key=len, reverse=True):
        min(members.values(), key=len).extend(group)
    return {folder: half for half, group in members.items() for folder in group}
