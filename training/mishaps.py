"""Clips with a known answer in which things go wrong for a tracker. None is in the data folder's check.txt."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from hardships import HARDSHIPS, Hardship, halt
from trials import TARGET, Shot, read_shots

from lockon.box import Box
from lockon.features.camera_motion import CameraMotion
from lockon.frame import Frame
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.media.source import open_source

REAL = ("sequences", "followed", "wild", "long", "longterm")
_LONGEST = {"long": 1000, "longterm": 500}  # frames, and else 250
_STRETCH, _BRIEF = 60, 14  # frames of a trial with a mishap, and of a search for a saved target
_GENERATED = 40
_STRETCHES = 2  # of each real clip, unchanged
_PASSERS = 4  # in each simulated follow, anybody at any time, who mostly crosses others and leaves
_AREA = 640 * 360  # pixels to which a changed clip is reduced


@dataclass(frozen=True)
class Mishap:
    kind: str
    name: str
    group: str
    """Trials of one group show the same subject, so they are held out together."""
    shots: list[Shot]
    starts: dict[int, int]
    """The frame at which each target is marked."""
    sought_in: list[list[Shot]] = field(default_factory=list)
    """Other footage, in which the target is then looked for."""


Maker = Callable[[np.random.Generator], Iterator[Mishap]]


def mishap_makers(data: Path) -> list[Maker]:
    """Each gives the trials of one video."""
    held_back = set((data / "check.txt").read_text().split())

    def clips(*sets: str) -> list[Path]:
        found = (truth.parent for name in sets for truth in sorted(data.glob(f"{name}/*/truth.csv")))
        return [clip for clip in found if f"{clip.parent.name}/{clip.name}" not in held_back]

    real, simulated = clips(*REAL), clips("follow", "return")
    crowds = [path.parent for path in sorted(data.glob("crowd/*/marks.csv"))]
    return [
        *(partial(_real, clip, real) for clip in real),
        *(partial(_simulated, clip, simulated) for clip in simulated),
        *[_generated] * _GENERATED,
        *(partial(_crowd, clip) for clip in crowds if f"crowd/{clip.name}" not in held_back),
    ]


def _real(clip: Path, others: list[Path], random: np.random.Generator) -> Iterator[Mishap]:
    shots = read_shots(clip, _LONGEST.get(clip.parent.name, 250))
    name, group = f"{clip.parent.name}/{clip.name}", "_".join(clip.name.split("_")[:2]).split("-")[0]
    yield Mishap(clip.parent.name, name, group, shots, {TARGET: 0})
    for _ in range(_STRETCHES):
        yield Mishap("stretch", name, group, _retimed(_stretch(shots, random, fastest=40)), {TARGET: 0})
    for hardship in HARDSHIPS:
        yield Mishap("harsh", name, group, _harder(_stretch(shots, random, fastest=30), random, hardship), {TARGET: 0})
    strangers = [other for other in others if not other.name.startswith(group)]
    stranger = read_shots(strangers[random.integers(len(strangers))], _BRIEF)
    elsewhere = [Shot(shot.frame, {}) for shot in stranger]
    replaced = _replaced(_stretch(shots, random, fastest=30), stranger, random)
    yield Mishap("changed", name, group, _harder(replaced, random), {TARGET: 0})
    for mishap in (_cut_away, _hidden, (_paused, _night, _frozen)[random.integers(3)]):
        stretch = _stretch(shots, random, fastest=30)
        stretch = mishap(stretch, _sized(elsewhere, stretch[0].frame), random)
        yield Mishap("changed", name, group, _harder(stretch, random), {TARGET: 0})
    yield Mishap("behind", name, group, _retimed(_behind(_stretch(shots, random)[: 2 * _BRIEF], random)), {TARGET: 0})
    known = max(len(shots) // 3, 2)
    later = _stretch(shots[known:], random)[-_BRIEF:]
    sought_in = [later, _night(later, [], random, 0), _retimed(_hidden(later, [], random, 0)), elsewhere]
    yield Mishap(
        "saved", name, group, shots[: min(known, _STRETCH)], {TARGET: 0}, [_retimed(each) for each in sought_in]
    )


def _simulated(clip: Path, others: list[Path], random: np.random.Generator) -> Iterator[Mishap]:
    shots, person = read_shots(clip, None), json.loads((clip / "clip.json").read_text())["target"]
    name, group = f"{clip.parent.name}/{clip.name}", f"person {person}"
    starts = random.integers(0, len(shots) - _BRIEF, 4)
    chosen = [others[k] for k in random.permutation(len(others))]
    same = [other for other in chosen if json.loads((other / "clip.json").read_text())["target"] == person]
    sought_in = [
        read_shots(other, start + _BRIEF, person)[start:]
        for other, start in zip([*same[:1], *chosen[:2]], starts, strict=False)
    ]
    yield Mishap(clip.parent.name, name, group, shots, {TARGET: 0}, sought_in)
    people = np.loadtxt(clip / "people.csv", delimiter=",", skiprows=1)
    for start, passer, *_ in random.choice(people[people[:, 0] < len(shots) - 2 * _BRIEF], _PASSERS).astype(int):
        boxes = {int(row[0]): {TARGET: row[2:]} for row in people[people[:, 1] == passer]}
        stretch = [Shot(frame, boxes.get(frame.index, {})) for frame, _ in shots[start : start + _STRETCH]]
        if Box(*boxes[start][TARGET]).share_inside(*stretch[0].frame.bounds[2:]) > 0.9:
            yield Mishap("passer-by", name, f"person {passer}", stretch, {TARGET: 0})
    yield Mishap("halting", name, group, _harder(shots[: 3 * _BRIEF], random, halt), {TARGET: 0})
    opening = shots[random.integers(len(shots) // 2) :][: 2 * _BRIEF]
    if opening[0].boxes:
        yield Mishap("behind", name, group, _retimed(_behind(opening, random)), {TARGET: 0})
        yield Mishap("scenery", name, group, _retimed(_scenery(opening, random)), {TARGET: 0})
    stranger = read_shots(next(other for other in chosen if other not in same), None)[-_BRIEF:]
    yield Mishap("changed", name, group, _retimed(_replaced(shots, stranger, random)), {TARGET: 0})
    mishap = [_hidden, _hidden, _cut_away, _night, _paused, _frozen][random.integers(6)]
    elsewhere = read_shots(chosen[-1], _BRIEF, person)
    yield Mishap("changed", name, group, _retimed(mishap(shots[:60], elsewhere, random)), {TARGET: 0})


def _crowd(clip: Path, random: np.random.Generator) -> Iterator[Mishap]:
    people, marks = (np.loadtxt(clip / name, delimiter=",", skiprows=1) for name in ("people.csv", "marks.csv"))
    with open_source(clip / "video.mp4") as source:
        shots = [Shot(each, {int(row[1]): row[2:] for row in people[people[:, 0] == each.index]}) for each in source]
    yield Mishap("crowd", f"crowd/{clip.name}", clip.name, shots, {int(id): int(frame) for frame, id, *_ in marks})
    for frame, id, *_ in marks.astype(int):
        yield Mishap("one of a crowd", f"crowd/{clip.name}", clip.name, shots[frame : frame + 100], {id: 0})


def _generated(random: np.random.Generator) -> Iterator[Mishap]:
    """Who is who is certain here: the target vanishes beside a double, is replaced by a stranger, or returns."""
    own, other = (WARDROBE[k] for k in random.permutation(len(WARDROBE))[:2])
    x, speed, leaves = random.uniform(-3, 0), random.uniform(0, 1), random.uniform(1, 2)
    walkers = [
        Walker(x=x, speed=speed, clothes=own, present=(-1, leaves)),
        Walker(x=x, speed=speed, clothes=other, present=(leaves + random.choice([0, 0, 0.6, 9]), 9)),
        Walker(
            x=random.uniform(3, 4),
            speed=-0.3,
            clothes=own,
            present=((-1, leaves + 1)[returns := int(random.random() < 0.4)], 9),
        ),
    ]
    seed, shots = int(random.integers(100, 10**6)), []
    for shot in Scene(size=(320, 180), fps=10, duration=4, seed=seed, still=True, walkers=walkers):
        box = shot.boxes.get(0) or (shot.boxes.get(2) if returns else None)
        shots.append(Shot(shot.frame, {TARGET: np.array(box)} if box else {}))
    later = [shot for shot in shots if shot.frame.time > leaves][-_BRIEF // 2 :]
    sought_in = [_retimed(later), _retimed(_night(later, [], random, 0))] if returns else []
    yield Mishap("generated", "generated", f"generated {seed % 7}", shots, {TARGET: 0}, sought_in)


def _stretch(shots: list[Shot], random: np.random.Generator, fastest: float = 15) -> list[Shot]:
    """From anywhere in the clip, forwards or backwards, at between 8 and `fastest` frames a second."""
    step = max(round(1 / random.uniform(8, fastest) / (shots[1].frame.time - shots[0].frame.time)), 1)
    shots = shots[:: step * random.choice([-1, 1])]
    plain = [k for k, shot in enumerate(shots) if shot.boxes and min(shot.boxes[TARGET][2:]) > 8] or [0]
    start = random.choice([k for k in plain if k < len(shots) - _STRETCH] or plain[:1])
    return _sized(shots[start : start + _STRETCH], None)


def _sized(shots: list[Shot], like: Frame | None) -> list[Shot]:
    first = shots[0].frame
    shrink = min((_AREA / first.bounds.area) ** 0.5, 1) if first.width > 1000 else 1
    size = (like.width, like.height) if like else (round(first.width * shrink), round(first.height * shrink))
    scales = np.tile(np.divide(size, first.bounds[2:]), 2)
    return [
        Shot(
            Frame(cv2.resize(frame.rgb, size, interpolation=cv2.INTER_AREA), time=frame.time),
            {id: box * scales for id, box in boxes.items()},
        )
        for frame, boxes in shots
    ]


def _retimed(shots: list[Shot], like: list[Shot] | None = None) -> list[Shot]:
    first, second = (like or shots)[:2]
    step = abs(second.frame.time - first.frame.time) or 0.1
    return [Shot(Frame(frame.rgb, index=k, time=k * step), boxes) for k, (frame, boxes) in enumerate(shots)]


def _harder(shots: list[Shot], random: np.random.Generator, hardship: Hardship | None = None) -> list[Shot]:
    """If none is given, any or none, so that a hardship is no sign that the target is there."""
    if hardship is None and random.random() < 0.4:
        hardship = HARDSHIPS[random.integers(len(HARDSHIPS))]
    return _retimed(hardship(shots, Box(*shots[0].boxes[TARGET]), random) if hardship else shots, shots)


def _when(shots: list[Shot], random: np.random.Generator) -> int:
    return max(int(len(shots) * random.uniform(0.2, 0.5)), 2)


def _cut_away(shots: list[Shot], elsewhere: list[Shot], random: np.random.Generator) -> list[Shot]:
    start = _when(shots, random)
    return [*shots[:start], *elsewhere[: random.integers(5, _BRIEF)], *shots[start + len(shots) // 6 :]]


def _replaced(shots: list[Shot], others: list[Shot], random: np.random.Generator) -> list[Shot]:
    """Other footage, moved so that its subject is just where the target was: all of it, or only around that place."""
    shots, others = [shot for shot in shots[:_BRIEF] if shot.boxes], [shot for shot in others if shot.boxes]
    frame, own, theirs = shots[-1].frame, Box(*shots[-1].boxes[TARGET]), Box(*others[0].boxes[TARGET])
    scale = theirs.side / own.side
    view = frame.bounds.scaled(scale).shifted(*np.subtract(theirs.centre, np.multiply(own.centre, scale)))
    x, y, w, h = (frame.bounds if random.random() < 0.4 else own.grown(2.5).clipped(frame.width, frame.height)).ints
    for other in others:
        picture = frame.rgb.copy()
        picture[y : y + h, x : x + w] = other.frame.patch(view, frame.width, frame.height)[y : y + h, x : x + w]
        shots.append(Shot(Frame(picture, time=frame.time), {}))
    return shots


def _hidden(shots: list[Shot], _: list[Shot], random: np.random.Generator, start: int | None = None) -> list[Shot]:
    """For a second or two the target is painted over with what is beside it, so that only distractors are left."""
    start, changed = _when(shots, random) if start is None else start, list(shots)
    way = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])[random.integers(4)]
    for k in range(start, min(start + (random.integers(6, 25) if start else _BRIEF), len(shots))):
        frame, boxes = shots[k]
        if boxes:
            box, picture = Box(*boxes[TARGET]).grown(1.3), frame.rgb.copy()
            x, y, w, h = box.clipped(frame.width, frame.height).ints
            if min(w, h) > 0:
                beside = max(
                    (Box(x, y, w, h).shifted(*way * sign * (w, h)) for sign in (1, -1)),
                    key=lambda each: each.share_inside(frame.width, frame.height),
                )
                cover = np.outer(
                    *(np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) / (0.1 * n), 1) for n in (h, w))
                )
                own = picture[y : y + h, x : x + w]
                own[:] = own + cover[..., None] * (frame.patch(beside, w, h) - own.astype(float))
            changed[k] = Shot(Frame(picture, time=frame.time), {})
    return changed


def _standing(shots: list[Shot], box: Box) -> Iterator[Box]:
    """Where something that stands at `box` in the first frame is in each."""
    camera = CameraMotion()
    for frame, _ in shots:
        yield (box := box.carried(camera.update(frame)))


def _behind(shots: list[Shot], random: np.random.Generator) -> list[Shot]:
    """The target starts behind a board that stands in the scene."""
    first, target = shots[0].frame, Box(*shots[0].boxes[TARGET])
    board = target.grown(random.uniform(0.7, 1.4), random.uniform(0.35, 0.9))
    board = board.shifted(*random.normal(0, 0.12, 2) * target[2:])
    face = cv2.resize(random.integers(0, 256, (5, 5, 3), np.uint8), (40, 40), interpolation=cv2.INTER_NEAREST)
    changed = []
    for (frame, boxes), (x, y, w, h) in zip(shots, _standing(shots, board), strict=True):
        onto = np.array([[w / 40, 0, x], [0, h / 40, y]])
        picture = cv2.warpAffine(
            face, onto, (first.width, first.height), frame.rgb.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
        changed.append(Shot(Frame(picture, time=frame.time), boxes))
    return changed


def _scenery(shots: list[Shot], random: np.random.Generator) -> list[Shot]:
    """The target is a piece of scenery beside somebody's path."""
    person, frame = Box(*shots[0].boxes[TARGET]), shots[0].frame
    box = person.grown(*np.exp(random.normal(0, 0.35, 2)))
    box = box.shifted(random.choice([-1, 1]) * random.uniform(1, 2.5) * person.w, random.normal(0, 0.3) * person.h)
    box = Box(*np.clip(box[:2], 0, np.subtract(frame.bounds[2:], box[2:])), *box[2:])
    return [
        Shot(frame, {TARGET: np.array(place)} if place.share_inside(frame.width, frame.height) > 0.3 else {})
        for (frame, _), place in zip(shots, _standing(shots, box), strict=True)
    ]


def _paused(shots: list[Shot], _: list[Shot], random: np.random.Generator) -> list[Shot]:
    start = _when(shots, random)
    return [*shots[:start], *[shots[start]] * 30, *shots[start:]]


def _frozen(shots: list[Shot], _: list[Shot], random: np.random.Generator) -> list[Shot]:
    """A target that never moves, under a camera that sways."""
    (frame, boxes), changed = shots[0], []
    reach, pace = random.uniform(0, 0.25, 2) * frame.bounds[2:], random.uniform(0.05, 0.2, 2)
    for k in range(3 * _BRIEF):
        shift = reach * np.sin(pace * k)
        picture = frame.patch(frame.bounds.shifted(*shift), frame.width, frame.height)
        box = Box(*boxes[TARGET]).shifted(*-shift)
        shown = {TARGET: np.array(box)} if box.share_inside(frame.width, frame.height) > 0.3 else {}
        changed.append(Shot(Frame(picture, time=0.1 * k), shown))
    return changed


def _night(shots: list[Shot], _: list[Shot], random: np.random.Generator, start: int | None = None) -> list[Shot]:
    """A camera's switch to grey or from it, often with a flash."""
    dusk = start == 0 or random.random() < 0.6
    start = _when(shots, random) if start is None else start
    flash = range(start, start + 4 * bool(start) * (random.random() < 0.6))
    changed = []
    for k, (frame, boxes) in enumerate(shots):
        picture = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY) if (k >= start) == dusk else frame.rgb
        white = k in flash
        changed.append(
            Shot(Frame(np.full_like(picture, 255) if white else picture, time=frame.time), {} if white else boxes)
        )
    return changed
