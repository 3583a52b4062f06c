"""Finding sequences in a folder, each in the layout in which its data set is published."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lockon.arrays import Array
from lockon.clock import DEFAULT_FPS
from lockon.errors import SourceError
from lockon.media.images import list_images
from lockon.media.tables import read_table

_FROM_ONE = np.array([1, 1, 0, 0])  # what a box gains when pixels count from 1
# OTB sequences with more images than boxes, and the first image that has a box.
_OTB_STARTS = {"david": 299, "diving": 0, "football1": 0, "freeman3": 0, "freeman4": 0}
_GOT10K_FPS = 10.0
_VIDEO_SUFFIXES = (".avi", ".mkv", ".mov", ".mp4", ".webm")
_MOT_VISIBLE = 0.5  # share of a person that must show in the frame where tracking starts


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target in a video or a folder of images."""

    name: str
    source: Path
    truth: Array
    """(frames, 4) boxes from frame `start` on, NaN where the target is absent. The first is never absent."""
    start: int = 0
    fps: float = DEFAULT_FPS
    followed: bool = True
    """Whether its target is the one evident subject, so that a lock can be scored."""


def find_sequences(dataset: Path) -> list[Sequence]:
    """Every sequence in or below `dataset`, in order of path."""
    if not dataset.is_dir():
        raise SourceError(f"cannot read {dataset}: it is not a folder")
    root = dataset.resolve()
    found = [(folder, _as_listed(folder, _from_first_box(sequence))) for folder, sequence in _walk(root, set())]
    if not found:
        raise SourceError(
            f"{dataset} holds no ground truth: no truth.csv, groundtruth_rect.txt, groundtruth.txt or gt.txt"
        )
    uses = Counter(sequence.name for _, sequence in found)
    return [
        replace(each, name=(folder.parent.relative_to(root) / each.name).as_posix()) if uses[each.name] > 1 else each
        for folder, each in found
    ]


def _walk(folder: Path, visited: set[Path]) -> Iterator[tuple[Path, Sequence]]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    layouts = {
        "truth.csv": _clip,
        "groundtruth_rect*.txt": _otb,
        "groundtruth.txt": _vot_got10k_or_lasot,
        "gt/gt.txt": _mot,
        "gt.txt": _mot,
    }
    for pattern, read in layouts.items():
        if tables := sorted(folder.glob(pattern)):
            yield from ((folder, sequence) for table in tables for sequence in read(folder, table))
            return
    for child in sorted(folder.iterdir()):
        if child.is_dir() and not child.name.startswith((".", "__MACOSX")):
            yield from _walk(child, visited)


def _clip(folder: Path, table: Path) -> Iterator[Sequence]:
    rows = read_table(table, (5,))
    yield Sequence(folder.name, _video(folder), _by_frame(table, rows[:, 0], rows[:, 1:]))


def _otb(folder: Path, table: Path) -> Iterator[Sequence]:
    truth = read_table(table, (4,)) - _FROM_ONE
    if not len(truth) and len(table.suffixes) > 1:  # Human4's first target
        return
    images, start = folder / "img", _OTB_STARTS.get(folder.name.lower())
    count = len(list_images(images))
    if start is None or count < start + len(truth):
        _check_length(table, len(truth), count)
        start = 0
    yield Sequence(folder.name + table.stem.removeprefix("groundtruth_rect"), images, truth, start)


def _vot_got10k_or_lasot(folder: Path, table: Path) -> Iterator[Sequence]:
    """All three name their table alike. They differ in where the images are, and in the files that mark absence."""
    rows = read_table(table, (4, 8))
    truth = rows if rows.shape[1] == 4 else _upright(rows)
    images = next((folder / name for name in ("img", "color") if (folder / name).is_dir()), folder)
    _check_length(table, len(truth), len(list_images(images)))
    if images.name == "img":  # LaSOT
        truth = truth - _FROM_ONE
    marks = {"absence.label": 1, "cover.label": 0, "full_occlusion.txt": 1, "out_of_view.txt": 1}
    for name, absent in marks.items():
        if (folder / name).exists():
            flags = read_table(folder / name).ravel()
            _check_length(folder / name, len(flags), len(truth))
            truth[flags == absent] = np.nan
    fps = _GOT10K_FPS if (folder / "meta_info.ini").exists() else _stated_fps(folder / "sequence", "fps")
    yield Sequence(folder.name, images, truth, fps=fps)


def _mot(folder: Path, table: Path) -> Iterator[Sequence]:
    """A sequence for each identity, from its first clear view to its last box."""
    rows = read_table(table, range(6, 11))
    source = folder / "img1" if (folder / "img1").is_dir() else _video(folder)
    fps = _stated_fps(folder / "seqinfo.ini", "frameRate")
    if rows.shape[1] > 6:
        rows = rows[rows[:, 6] != 0]  # entries marked to be ignored
    for identity in np.unique(rows[:, 1]):
        own = rows[rows[:, 1] == identity]
        if rows.shape[1] == 9:  # from MOT16 on, the last column is visibility
            own = own[own[:, 0] >= own[own[:, 8] >= _MOT_VISIBLE, 0].min(initial=np.inf)]
        if len(own) > 1:
            truth = _by_frame(table, own[:, 0] - 1, own[:, 2:6] - _FROM_ONE)
            yield Sequence(f"{folder.name}-{identity:g}", source, truth, fps=fps, followed=False)


def _upright(corners: Array) -> Array:
    """For each rotated rectangle, the box of equal area with the centre and shape of its bounds, as in got10k."""
    points = corners.reshape(-1, 4, 2)
    area = np.linalg.norm(np.diff(points[:, :3], axis=1), axis=2).prod(axis=1, keepdims=True)
    bounds = np.ptp(points, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):  # a rectangle of no size is an absence
        size = bounds * np.sqrt(area / bounds.prod(axis=1, keepdims=True)) + 1
    return np.hstack([points.mean(axis=1) - size / 2, size])


def _by_frame(table: Path, frames: Array, boxes: Array) -> Array:
    if not ((frames >= 0) & (frames % 1 == 0)).all() or len(np.unique(frames)) < len(frames):
        raise SourceError(f"{table} has a frame number that is repeated, fractional or before the first frame")
    truth = np.full((int(frames.max(initial=-1)) + 1, 4), np.nan)
    truth[frames.astype(int)] = boxes
    return truth


def _from_first_box(sequence: Sequence) -> Sequence:
    present = np.isfinite(sequence.truth).all(axis=1) & (sequence.truth[:, 2:] > 0).all(axis=1)
    if not present.any():
        raise SourceError(f"the ground truth for {sequence.source} has no box")
    first = int(present.argmax())
    truth = np.where(np.expand_dims(present, 1), sequence.truth, np.nan)
    return replace(sequence, truth=truth[first:], start=sequence.start + first)


def _as_listed(folder: Path, sequence: Sequence) -> Sequence:
    """A `followed.txt` beside the sequences' folders names those with one evident subject."""
    listing = folder.parent / "followed.txt"
    if not listing.is_file():
        return sequence
    lines = listing.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return replace(
        sequence, followed=sequence.name in {name for line in lines for name in (line.strip(), *line.split())}
    )


def _video(folder: Path) -> Path:
    if (folder / "video.mp4").exists():
        return folder / "video.mp4"
    videos = [path for path in folder.glob("[!.]*") if path.suffix.lower() in _VIDEO_SUFFIXES]
    if len(videos) != 1:
        raise SourceError(f"{folder} needs one video beside its ground truth, and has {len(videos)}")
    return videos[0]


def _stated_fps(path: Path, key: str) -> float:
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    stated = re.search(rf"^{key} *= *(\d+\.?\d*)", text, re.MULTILINE)
    return float(stated[1]) if stated else DEFAULT_FPS


def _check_length(table: Path, entries: int, frames: int) -> None:
    if entries != frames:
        hint = "; a test split gives only the first box, and cannot be scored" if entries == 1 else ""
        raise SourceError(f"{table} covers {entries} of {frames} frames{hint}")
