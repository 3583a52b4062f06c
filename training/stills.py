"""Photographs with boxes on their subjects, from folders in the public layouts of VOC, COCO and ECSSD."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import common_area, enclosing
from lockon.media.images import list_images, read_image

# What a box holds. A salient object may or may not be alive, and a crowd is neither taught nor held against the head.
THING, ALIVE, SALIENT, CROWD = range(4)

ANIMATE = {"person", "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"}
MOVING_THINGS = {"aeroplane", "airplane", "bicycle", "boat", "bus", "car", "motorbike", "motorcycle", "train", "truck"}
MOVING_THINGS |= {"sports ball", "kite", "frisbee"}
_MOUNTS = {"bicycle", "motorbike", "motorcycle", "horse"}
_LONGEST_SIDE = 500  # pixels kept in memory

Labelled = list[tuple[str, list[float]]]


@dataclass(frozen=True)
class Still:
    picture: Array
    boxes: Array
    kinds: Array


def read_stills(folders: list[Path]) -> list[Still]:
    return [_still(*photograph) for photograph in read_photographs(folders)]


def read_photographs(folders: list[Path]) -> list[tuple[Array, Labelled]]:
    """Each folder's layout is known by what it holds. A picture that comes twice is taken once."""
    found = {}
    for folder in folders:
        layout = (
            _voc if (folder / "JPEGImages").is_dir() else _ecssd if (folder / "ground_truth_mask").is_dir() else _coco
        )
        pictures = {(layout, path.name): (path, labelled) for path, labelled in layout(folder)}
        if not pictures:
            raise SystemExit(f"{folder} has no pictures in the layout of VOC, COCO or ECSSD")
        found |= pictures
    return [reduced(read_image(path), _with_riders_joined(labelled)) for path, labelled in found.values()]


def reduced(picture: Array, labelled: Labelled) -> tuple[Array, Labelled]:
    scale = min(_LONGEST_SIDE / max(picture.shape), 1)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return small, [(name, [scale * value for value in box]) for name, box in labelled]


def _voc(folder: Path) -> Iterator[tuple[Path, Labelled]]:
    for path in list_images(folder / "JPEGImages"):
        labelled = []
        for thing in ElementTree.parse(folder / "Annotations" / f"{path.stem}.xml").findall("object"):
            left, top, right, bottom = (float(thing.findtext(f"bndbox/{k}")) for k in ("xmin", "ymin", "xmax", "ymax"))
            labelled.append((thing.findtext("name"), [left - 1, top - 1, right - left + 1, bottom - top + 1]))
        yield path, labelled


def _coco(folder: Path) -> Iterator[tuple[Path, Labelled]]:
    paths = {path.name: path for path in sorted(folder.rglob("*.jpg"))}
    for listing in sorted(folder.glob("annotations/instances_*.json")):
        content = json.loads(listing.read_bytes())
        names = {category["id"]: category["name"] for category in content["categories"]}
        labelled = defaultdict(list)
        for thing in content["annotations"]:
            name = "crowd" if thing["iscrowd"] else names[thing["category_id"]]
            labelled[thing["image_id"]].append((name, thing["bbox"]))
        for image in content["images"]:
            if image["file_name"] in paths:
                yield paths[image["file_name"]], labelled[image["id"]]


def _ecssd(folder: Path) -> Iterator[tuple[Path, Labelled]]:
    for path in list_images(folder / "images"):
        mask = read_image(folder / "ground_truth_mask" / f"{path.stem}.png")[..., 0] > 127
        parts = cv2.connectedComponentsWithStats(cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)))[2][1:]
        yield path, [("salient", part[:4].tolist()) for part in parts if part[4] > 0.1 * parts[:, 4].max()]


def _still(picture: Array, labelled: Labelled) -> Still:
    kinds = dict.fromkeys(ANIMATE, ALIVE) | dict.fromkeys(MOVING_THINGS, THING) | {"salient": SALIENT, "crowd": CROWD}
    subjects = [(kinds[name], box) for name, box in labelled if name in kinds]
    boxes = np.reshape([box for _, box in subjects], (-1, 4))
    return Still(picture, boxes, np.array([kind for kind, _ in subjects], int))


def _with_riders_joined(labelled: Labelled) -> Labelled:
    """A camera follows a rider and their mount as one subject."""
    rest, joined = list(labelled), []
    for mount in [each for each in labelled if each[0] in _MOUNTS]:
        riders = [each for each in rest if each[0] == "person" and _astride(each[1], mount[1])]
        if riders:
            rider = max(riders, key=lambda each: common_area(each[1], mount[1]))
            rest.remove(rider)
            rest.remove(mount)
            joined.append(("person", list(enclosing([rider[1], mount[1]]))))
    return rest + joined


def _astride(person: list[float], mount: list[float]) -> bool:
    (x, y, w, h), (left, top, width, height) = person, mount
    over_it = abs(x + w / 2 - left - width / 2) < 0.35 * max(width, w)
    seated = y < top + 0.1 * height and top + 0.25 * height < y + h < top + 1.02 * height
    return over_it and seated and 0.45 < h / height < 2.2
