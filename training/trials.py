"""Short stretches of video with a known answer, from a folder of clips. None comes from a clip in its check.txt."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from lockon.arrays import Array
from lockon.box import Box, common_area
from lockon.frame import Frame
from lockon.media.source import open_source

TARGET = -1  # the id of a clip's one labelled subject
_LENGTH = 3.2  # seconds: a lock is due within 3
_PATIENCE = 2.5  # seconds allowed after the target of a simulated follow is the only one left
_VARIANTS, _CLOSER_VARIANTS = 5, 3  # of each real clip
# Besides those in each set's followed.txt.
_MORE_FOLLOWS = ("sequences/Car4", "long/uav_person14", "longterm/tld_panda")
_VEHICLES = ("followed/davis_drift-chicane", "followed/davis_drift-turn", "sequences/vot_car", "sequences/Car4")
_CREATURES = ("followed/davis_bear", "followed/davis_lucia", "sequences/Human7", "sequences/tlp_Bike")
_SWAYS = (0.0, 0.02, 0.1)
_THINGS = 5  # for each empty clip
_STILL_CAMERAS = 30  # of each kind
_MIDDLE, _CORNER = 0.25, 0.7  # squared distance from the middle of the picture, whose sides are at 1


class Shot(NamedTuple):
    frame: Frame
    boxes: dict[int, Array]


@dataclass(frozen=True)
class Trial:
    kind: str
    name: str
    group: str
    """Trials of one group show the same subject, so they are held out together."""
    target: int | None
    """`None` if nobody is meant."""
    everybody: bool
    """Whether all subjects have boxes."""
    shots: list[Shot]
    original: bool = False
    """Whether it is the clip as the benchmarks run it."""

    @property
    def real(self) -> bool:
        return self.kind == "real"


Maker = Callable[[np.random.Generator], Iterator[Trial]]


def trial_makers(data: Path) -> list[Maker]:
    """Each gives the trials of one video."""
    held_back = set((data / "check.txt").read_text().split())
    listed = [
        f"{s}/{name}" for s in ("followed", "sequences") for name in (data / s / "followed.txt").read_text().split()
    ]
    return [
        partial(_still_cameras, data / "pets"),
        *(partial(_real, data / name) for name in (*listed, *_MORE_FOLLOWS) if name not in held_back),
        *(partial(_frozen, data / name) for name in (*_VEHICLES, *_CREATURES) if name not in held_back),
        *(partial(_things, path) for path in sorted(data.glob("follow/empty*"))),
        *(partial(_simulated, path.parent) for path in sorted(data.glob("follow/*/clip.json"))),
    ]


def read_shots(clip: Path, count: int | None, person: int | None = None) -> list[Shot]:
    """With the boxes of the clip's target, or of another `person` in it."""
    if person is None:
        rows = np.genfromtxt(clip / "truth.csv", delimiter=",", skip_header=1)
    else:
        people = np.loadtxt(clip / "people.csv", delimiter=",", skiprows=1)
        rows = np.delete(people[people[:, 1] == person], 1, axis=1)
    boxes = {int(row[0]): {TARGET: row[1:]} for row in rows if np.isfinite(row).all()}
    with open_source(clip / "video.mp4") as source:
        return [Shot(frame, boxes.get(frame.index, {})) for frame in islice(source, count)]


def _group(clip: Path) -> str:
    return "_".join(clip.name.split("_")[:2])


def _real(clip: Path, random: np.random.Generator) -> Iterator[Trial]:
    """The clip's opening, then other stretches: mirrored, run backwards and framed more tightly."""
    shots = read_shots(clip, 600)
    count = min(round(_LENGTH / (shots[1].frame.time - shots[0].frame.time)), len(shots))
    trial = partial(Trial, "real", clip.name, _group(clip), TARGET, False)
    yield trial(shots[:count], original=True)
    for variant in range(1, _VARIANTS):
        first = random.integers(max(len(shots) - count, len(shots) // 4))
        stretch = shots[first : first + count][:: -1 if variant % 2 else 1]
        boxes = np.array([shot.boxes[TARGET] for shot in stretch if shot.boxes])
        if len(boxes) > 0.8 * len(stretch):
            size, low, high = np.array(stretch[0].frame.bounds[2:]), boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
            room = np.maximum([low.min(axis=0), size - high.max(axis=0)], 0) * random.uniform(0, 0.6, (2, 2))
            yield trial(_filmed(stretch, [Box(*room[0], *(size - room.sum(axis=0)))], mirrored=variant % 4 < 2))
            if (
                len(boxes) == len(stretch)
                and variant < _CLOSER_VARIANTS + 1
                and (views := _closer(boxes, size, random))
            ):
                yield trial(_filmed(stretch, views, mirrored=variant % 4 >= 2))


def _closer(boxes: Array, size: Array, random: np.random.Generator) -> list[Box]:
    """The views of an operator who zooms in and follows loosely; none if the subject is large already."""
    share = max((np.quantile(boxes[:, 2:], 0.8, axis=0) / size).max() / random.uniform(0.3, 0.8), 0.3)
    centres = gaussian_filter1d(boxes[:, :2] + boxes[:, 2:] / 2, len(boxes) / 10, axis=0, mode="nearest")
    centres = np.clip(centres + random.normal(0, 0.06, 2) * share * size, share * size / 2, size - share * size / 2)
    views = [Box.around(*centre, *(share * size)) for centre in centres]
    return views if share < 0.85 and (common_area(views, boxes) > 0.5 * boxes[:, 2] * boxes[:, 3]).all() else []


def _frozen(clip: Path, random: np.random.Generator) -> Iterator[Trial]:
    """Single frames, held. A vehicle is then parked, whereas a person or an animal is standing still, and is meant."""
    shots, parked = read_shots(clip, 50), f"{clip.parent.name}/{clip.name}" in _VEHICLES
    for sway in _SWAYS:
        shot = shots[random.integers(len(shots))]
        held = _held(shot._replace(boxes={}) if parked else shot, sway, random)
        yield Trial("parked" if parked else "standing", clip.name, _group(clip), None if parked else TARGET, True, held)


def _held(shot: Shot, sway: float, random: np.random.Generator) -> list[Shot]:
    """Four seconds of one picture, under a noisy camera that sways by this share of its width."""
    frame = shot.frame
    held = [Shot(Frame(frame.rgb, time=index / 10), shot.boxes) for index in range(40)]
    views = [frame.bounds.grown(0.8).shifted(sway * frame.width * np.cos(n / 12), 0) for n in range(len(held))]
    return _filmed(held, views, noise=random)


def _things(clip: Path, random: np.random.Generator) -> Iterator[Trial]:
    """Shapes that are no kind of object, painted on an empty scene as if the camera followed them."""
    with open_source(clip / "video.mp4") as frames:
        scene = list(frames)
    for _ in range(_THINGS):
        first, size = random.integers(len(scene) - 32), np.array(scene[0].bounds[2:])
        reach = size[1] * np.exp(random.uniform(-4, -1.8) + random.normal(0, 0.3, 2))
        angles = np.linspace(0, 2 * np.pi, random.integers(4, 14), endpoint=False)
        corners = np.column_stack([np.cos(angles), np.sin(angles)]) * reach * random.uniform(0.7, 1, (len(angles), 1))
        colours = random.uniform(0, 255, 3) + random.normal(0, random.uniform(5, 50), (len(angles), 3))
        rates, phases, shots = random.uniform(0.8, 2, 2), random.uniform(0, 2 * np.pi, 2), []
        for frame in scene[first : first + 32]:
            pixels, centre = frame.rgb.copy(), size * (0.5 + 0.18 * np.sin(rates * frame.time + phases))
            points = np.rint(corners + centre).astype(np.int32)
            for one, other, colour in zip(points, np.roll(points, 1, axis=0), colours.clip(0, 255), strict=True):
                cv2.fillConvexPoly(pixels, np.array([one, other, centre], np.int32), colour.tolist(), cv2.LINE_AA)
            shots.append(
                Shot(Frame(pixels, time=frame.time - scene[first].time), {TARGET: np.array(cv2.boundingRect(points))})
            )
        yield Trial("thing", clip.name, clip.name, TARGET, True, shots)


def _simulated(clip: Path, random: np.random.Generator) -> Iterator[Trial]:
    info = json.loads((clip / "clip.json").read_text())
    target, people = info["target"], np.empty((0, 6))
    if target is not None:
        people = np.loadtxt(clip / "people.csv", delimiter=",", skiprows=1)
    with open_source(clip / "video.mp4") as frames:
        last = None if target is None else int(info["unique_from"] + _PATIENCE * info["fps"]) + 1
        shots = [Shot(frame, _at(people, frame.index)) for frame in islice(frames, last)]
    kind, group = ("empty", clip.name) if target is None else ("follow", f"person {target}")
    yield Trial(kind, clip.name, group, target, True, shots, original=True)
    yield Trial(kind, clip.name, group, target, True, _filmed(shots[1:], [shots[0].frame.bounds], mirrored=True))
    if (alone := [shot for shot in shots if list(shot.boxes) == [target]]) and info["framing"] == "centred":
        yield Trial("standing", clip.name, group, target, True, _held(alone[-1], random.choice(_SWAYS), random))


def _still_cameras(folder: Path, random: np.random.Generator) -> Iterator[Trial]:
    """Fixed parts of a fixed camera's view. One person who comes near the middle is meant; those at the rim are not."""
    people = np.loadtxt(folder / "gt.txt", delimiter=",")[:, :6] - (1, 0, 1, 1, 0, 0)
    with open_source(folder / "vtest.avi") as frames:
        shots = [Shot(frame, _at(people, frame.index)) for frame in frames]
    wanted = {"staying": _STILL_CAMERAS, "corner": _STILL_CAMERAS}
    while any(wanted.values()):
        first, width = random.integers(len(shots) - 40), random.uniform(160, 340)
        size = np.array([width, 0.75 * width])
        view = Box(*(random.random(2) * (shots[0].frame.bounds[2:] - size)), *size)
        rows = people[(people[:, 0] >= first) & (people[:, 0] < first + 40)]
        rows = rows[common_area(rows[:, 2:], view) > 0.3 * rows[:, 4] * rows[:, 5]]
        if len(rows) < 15 or rows[0, 0] > first + 5:
            continue
        distances = np.square(2 * (rows[:, 2:4] + rows[:, 4:] / 2 - view.centre) / size).sum(axis=1)
        person = int(rows[distances.argmin(), 1])
        alone = len(rows) > 20 and (rows[:, 1] == person).all() and np.quantile(distances, 0.4) < _MIDDLE
        kind = "staying" if alone else "corner" if distances.min() > _CORNER else ""
        if wanted.get(kind):
            wanted[kind] -= 1
            stretch = _filmed(shots[first : int(rows[-1, 0]) + 1], [view])
            yield Trial(kind, f"frame {first}", f"person {person}", person if alone else None, True, stretch)


def _at(people: Array, frame: int) -> dict[int, Array]:
    return {int(row[1]): row[2:] for row in people[people[:, 0] == frame]}


def _filmed(
    shots: list[Shot], views: list[Box], *, mirrored: bool = False, noise: np.random.Generator | None = None
) -> list[Shot]:
    """Each shot through its view, or all through one. Times count on from 0, whichever way the shots run."""
    width, height = (round(side) for side in views[0][2:])
    filmed = []
    for (frame, boxes), view in zip(shots, views * len(shots), strict=False):
        pixels = frame.patch(view, width, height)
        if noise:
            pixels = cv2.add(pixels, noise.integers(0, 6, pixels.shape, np.uint8))
        boxes = {
            person: np.array(Box(*box).shifted(-view.x, -view.y).clipped(width, height))
            for person, box in boxes.items()
        }
        if mirrored:
            pixels = cv2.flip(pixels, 1)
            boxes = {person: np.array([width - x - w, y, w, h]) for person, (x, y, w, h) in boxes.items()}
        filmed.append(Shot(Frame(pixels, time=abs(frame.time - shots[0].frame.time)), boxes))
    return filmed
