"""Finding sequences in a folder, each in the layout in which its data set is published."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import DEFAULT_FPS
from lockon.errors import SourceError
from lockon.evaluation.vot_regions import region_boxes
from lockon.media.cells import Numbers, read_text
from lockon.media.images import list_images
from lockon.media.tables import MOT_LAYOUTS, Table

_FROM_ONE = np.array([1, 1, 0, 0])  # what a box gains when pixels count from 1
# OTB sequences with more images than boxes, and the first image that has a box.
_OTB_STARTS = {"david": 299, "diving": 0, "football1": 0, "freeman3": 0, "freeman4": 0}
_GOT10K_FPS = 10.0
_VIDEO_SUFFIXES = (".avi", ".mkv", ".mov", ".mp4", ".webm")
_MOT_COLUMNS = ("frame", "id", *Box._fields, "confidence", "visibility")
_MOT_LAYOUTS = (*(MOT_LAYOUTS[0][:width] for width in (6, 7, 8)), *MOT_LAYOUTS)
_MOT_VISIBLE = 0.5  # share of a person that must show in the frame where tracking starts


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target in a video or a folder of images."""

    name: str
    source: Path
    truth: Array
    """(frames, 4) boxes from frame `start` on, NaN where there is none. The first frame has one."""
    labelled: Array
    """For each of those frames, whether the truth speaks of it. If so, no box means that the target is absent."""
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
    rows = Table.read(table).columns(("frame", *Box._fields))
    yield Sequence(folder.name, _video(folder), *_by_frame(table, rows[:, 0], rows[:, 1:]))


def _otb(folder: Path, table: Path) -> Iterator[Sequence]:
    truth = Table.read(table).columns(Box._fields) - _FROM_ONE
    if not len(truth) and len(table.suffixes) > 1:  # Human4's first target
        return
    images, start = folder / "img", _OTB_STARTS.get(folder.name.lower())
    count = len(list_images(images))
    if start is None or count < start + len(truth):
        truth, start = _for_each_frame(table, truth, count), 0
    name = folder.name + table.stem.removeprefix("groundtruth_rect")
    yield Sequence(name, images, truth, np.ones(len(truth), bool), start)


def _vot_got10k_or_lasot(folder: Path, table: Path) -> Iterator[Sequence]:
    """All three name their table alike. They differ in where the images are, and in the files that mark absence."""
    images = next((folder / name for name in ("img", "color") if (folder / name).is_dir()), folder)
    truth = _for_each_frame(table, region_boxes(Table.read(table)), len(list_images(images)))
    if images.name == "img":  # LaSOT
        truth = truth - _FROM_ONE
    marks = {"absence.label": 1, "cover.label": 0, "full_occlusion.txt": 1, "out_of_view.txt": 1}
    for name, absent in marks.items():
        if (folder / name).exists():
            truth[_for_each_frame(folder / name, _flags(folder / name), len(truth)) == absent] = np.nan
    fps = _GOT10K_FPS if (folder / "meta_info.ini").exists() else _stated_fps(folder / "sequence", "fps")
    yield Sequence(folder.name, images, truth, np.ones(len(truth), bool), fps=fps)


def _mot(folder: Path, table: Path) -> Iterator[Sequence]:
    """A sequence for each identity, from its first clear view to its last box."""
    rows = Table.read(table).columns(_MOT_COLUMNS, optional=_MOT_COLUMNS[-2:], layouts=_MOT_LAYOUTS)
    source = folder / "img1" if (folder / "img1").is_dir() else _video(folder)
    fps = _stated_fps(folder / "seqinfo.ini", "frameRate")
    if (rows[:, 0] == 0).any():
        raise SourceError(f"{table} has a frame 0, and MOTChallenge counts from 1; add 1 to every frame")
    rows[:, [0, 2, 3]] -= 1
    annotated = _annotated_frames(rows[:, 0])
    for identity in np.unique(rows[:, 1]):
        own = rows[rows[:, 1] == identity]
        ignored, own = own[own[:, 6] == 0, 0], own[own[:, 6] != 0]
        own = own[own[:, 0] >= own[~(own[:, 7] < _MOT_VISIBLE), 0].min(initial=np.inf)]
        if len(own) > 1:
            truth, listed = _by_frame(table, own[:, 0], own[:, 2:6])
            labelled = listed | (annotated[: len(truth)] & ~np.isin(np.arange(len(truth)), ignored))
            yield Sequence(f"{folder.name}-{identity:.0f}", source, truth, labelled, fps=fps, followed=False)


def _annotated_frames(frames: Array) -> Array:
    """MOTChallenge has no row for an empty frame. But a table that mostly skips frames has not looked at them."""
    listed = np.bincount(frames.astype(int)) > 0
    steps = np.diff(np.flatnonzero(listed))
    return np.asarray(listed | (2 * (steps == 1).sum() >= len(steps)))


def _flags(path: Path) -> Array:
    """One for each frame, in a row or in a column."""
    numbers = Numbers(())
    return np.array([numbers.read(cell, line) for line in Table.read(path).lines for cell in line.cells if cell])


def _by_frame(table: Path, frames: Array, boxes: Array) -> tuple[Array, Array]:
    """A box for every frame, and whether the frame is listed."""
    uses = np.bincount(frames.astype(int))
    if (uses > 1).any():
        raise SourceError(f"{table} has a frame that is repeated for one target: {uses.argmax()}, counting from 0")
    truth = np.full((len(uses), 4), np.nan)
    truth[frames.astype(int)] = boxes
    return truth, uses > 0


def _from_first_box(sequence: Sequence) -> Sequence:
    present = np.isfinite(sequence.truth).all(axis=1) & (sequence.truth[:, 2:] > 0).all(axis=1)
    if not present.any():
        raise SourceError(f"the ground truth for {sequence.source} has no box")
    first = int(present.argmax())
    truth = np.where(np.expand_dims(present, 1), sequence.truth, np.nan)
    return replace(sequence, truth=truth[first:], labelled=sequence.labelled[first:], start=sequence.start + first)


def _as_listed(folder: Path, sequence: Sequence) -> Sequence:
    """A `followed.txt` beside the sequences' folders names those with one evident subject."""
    listing = folder.parent / "followed.txt"
    if not listing.is_file():
        return sequence
    lines = read_text(listing).splitlines()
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
    text = read_text(path) if path.is_file() else ""
    stated = re.search(rf"^{key} *= *(\d+\.?\d*)", text, re.MULTILINE)
    return float(stated[1]) if stated else DEFAULT_FPS


def _for_each_frame(table: Path, entries: Array, frames: int) -> Array:
    """`entries`, without the empty rows that a spreadsheet leaves below them."""
    if len(entries) < frames or not np.isnan(entries[frames:]).all():
        hint = "; a test split gives only the first box, and cannot be scored" if len(entries) == 1 else ""
        raise SourceError(f"{table} covers {len(entries)} of {frames} frames{hint or '; give one entry for each'}")
    return entries[:frames]
