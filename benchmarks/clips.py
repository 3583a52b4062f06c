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
from lockon.result import Result

HALVES = ("tune", "check")
GROUPS = ("all", *HALVES)
NO_BOX = (np.nan,) * 4


@dataclass(frozen=True)
class Clip:
    folder: Path
    half: str  # settings are chosen on "tune"; "check" shows whether they carry over

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def place(self) -> str:
        """SET/CLIP"""
        return f"{self.folder.parent.name}/{self.name}"

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def info(self) -> dict:
        """The contents of clip.json, or nothing."""
        return _info(self.folder)

    @property
    def scorer(self) -> ModuleType:
        return load_scorer(self.folder.parents[1])

    @property
    def has_truth(self) -> bool:
        return (self.folder / "truth.csv").exists()

    def truth(self) -> np.ndarray:
        """(frames, 4) boxes, NaN where the target is absent."""
        return self.scorer.read_boxes(self.folder / "truth.csv")

    def people(self) -> np.ndarray:
        """Everybody's boxes, as rows of frame, id, x, y, w, h."""
        return np.loadtxt(self.folder / "people.csv", delimiter=",", skiprows=1)

    def frames(self, limit: int | None = None) -> Iterator[Frame]:
        from lockon.media.source import open_source

        with open_source(self.video) as source:
            yield from islice(source, limit)

    def auc(self, boxes: np.ndarray, start: int = 0) -> float:
        """Of boxes that begin at the frame `start`."""
        return self.scorer.track_scores(boxes, self.truth()[start : start + len(boxes)])["auc"]


def list_clips(folder: Path) -> list[Clip]:
    """A set's clips, in name order."""
    folders = sorted(video.parent for video in folder.glob("*/video.mp4"))
    if not folders:
        raise FileNotFoundError(f"{folder} holds no clips (folders with a video.mp4)")
    halves = _halves(folders)
    return [Clip(path, halves[path]) for path in folders]


def named_clip(data: Path, place: str) -> Clip:
    return {clip.place: clip for clip in list_clips((data / place).parent)}[place]


def within[Value](group: str, by_clip: dict[Clip, Value]) -> dict[Clip, Value]:
    """The part that belongs to one of `GROUPS`."""
    return {clip: value for clip, value in by_clip.items() if group in ("all", clip.half)}


def boxes_of(results: Iterable[Result]) -> np.ndarray:
    """(results, 4) boxes, NaN where there is none."""
    return np.array([result.box or NO_BOX for result in results])


def padded(boxes: np.ndarray, length: int) -> np.ndarray:
    """The boxes of a run that was stopped early, with none after that."""
    return np.pad(boxes, ((0, length - len(boxes)), (0, 0)), constant_values=np.nan)


@cache
def load_scorer(data: Path) -> ModuleType:
    """The module DATA/../tools/score.py."""
    spec = importlib.util.spec_from_file_location("score", data.resolve().parent / "tools/score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _info(folder: Path) -> dict:
    path = folder / "clip.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _halves(folders: list[Path]) -> dict[Path, str]:
    """As DATA/check.txt has them, or else two halves of about equal size that share no target."""
    data = folders[0].parents[1]
    held_back = load_scorer(data).check_clips(data)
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
