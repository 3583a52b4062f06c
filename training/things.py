"""Single things to learn boxes from: boxed in photographs, cut out by masks, or filmed, as in J-HMDB."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from stills import read_photographs

from lockon.arrays import Array
from lockon.box import Box
from lockon.media.images import list_images, read_image
from lockon.media.source import open_source

_LEAST_SIDE, _LEAST_MASKED_SIDE, _MASKED_SIDE = 14, 45, 160  # pixels
_EVERY = 3  # frames between those that are kept
# Folders of masks, and of their pictures: ECSSD, VOC and Penn-Fudan.
_MASKS = {"ground_truth_mask": "images", "SegmentationObject": "JPEGImages", "PedMasks": "PNGImages"}
_VOC_RIM = (224, 224, 192)


class Shot(NamedTuple):
    picture: Array
    box: Box


@dataclass(frozen=True)
class Thing:
    name: str
    shots: list[Shot]
    """One from a photograph, or many from a video. A fourth channel is the thing's mask."""
    neighbours: list[tuple[str, Box]] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return "filmed" if len(self.shots) > 1 else "masked" if self.shots[0].picture.shape[2] == 4 else "boxed"


def read_things(folders: list[Path]) -> list[Thing]:
    """Each folder's layout is known by what it holds."""
    filmed = [folder for folder in folders if (folder / "JHMDB-GT.pkl").exists()]
    boxed = [folder for folder in folders if folder not in filmed and not (folder / "PedMasks").is_dir()]
    return [
        *_boxed(boxed),
        *(t for each in folders for t in _masked(each)),
        *(t for each in filmed for t in _filmed(each)),
    ]


def _boxed(folders: list[Path]) -> Iterator[Thing]:
    for picture, labelled in read_photographs(folders):
        boxes = [(name, Box(*box)) for name, box in labelled if name != "crowd"]
        fair = [(name, box) for name, box in boxes if box.side >= _LEAST_SIDE and 1 / 6 < box.w / box.h < 6]
        for name, box in fair:
            yield Thing(name, [Shot(picture, box)], [each for each in fair if each[1] != box])


def _masked(folder: Path) -> Iterator[Thing]:
    for masks, pictures in (pair for pair in _MASKS.items() if (folder / pair[0]).is_dir()):
        paths = {path.stem: path for path in list_images(folder / pictures)}
        for path in list_images(folder / masks):
            picture, colours = read_image(paths[path.stem.removesuffix("_mask")]), read_image(path)
            codes = (1, 256, 256**2)
            labels = colours[..., 0] > 127 if masks == "ground_truth_mask" else colours.astype(int) @ codes
            for label in np.setdiff1d(labels, (0, np.dot(_VOC_RIM, codes))):
                mask = (labels == label) * np.uint8(255)
                box = Box(*cv2.boundingRect(mask))
                if box.side > _LEAST_MASKED_SIDE and np.count_nonzero(mask) > box.area / 4:
                    x, y, w, h = box.grown(1.15).clipped(*mask.shape[::-1]).ints
                    scale, piece = min(_MASKED_SIDE / box.side, 1), np.dstack([picture, mask])[y : y + h, x : x + w]
                    piece = cv2.resize(piece, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                    name = "person" if masks == "PedMasks" or box.h > 1.9 * box.w else "masked"  # or as good as one
                    yield Thing(name, [Shot(piece, box.shifted(-x, -y).scaled(scale))])


class _Arrays(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        if not (
            module.startswith(("numpy", "_codecs")) and name in ("_reconstruct", "ndarray", "dtype", "scalar", "encode")
        ):
            raise SystemExit(f"the labels of J-HMDB should hold only arrays, not {module}.{name}")
        return super().find_class(module, name)


def _filmed(folder: Path) -> Iterator[Thing]:
    with (folder / "JHMDB-GT.pkl").open("rb") as file:
        tubes = _Arrays(file, encoding="latin1").load()["gttubes"]
    for name, by_action in sorted(tubes.items()):
        if (path := folder / "data" / f"{name}.avi").exists():
            ((tube, *_),) = by_action.values()
            boxes = {
                int(number) - 1: Box.from_corners(x, y, right + 1, bottom + 1) for number, x, y, right, bottom in tube
            }
            with open_source(path) as video:
                shots = [Shot(frame.rgb, boxes[frame.index]) for frame in video if frame.index in boxes]
            if len(shots := [shot for shot in shots[::_EVERY] if min(shot.box[2:]) > _LEAST_SIDE]) > 1:
                yield Thing("person", shots)
