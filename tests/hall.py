"""A stage on simulated time: people with scripts, a lectern and an audience, filmed by a virtual camera."""

import itertools
import math
from concurrent.futures import Future
from dataclasses import dataclass

import cv2
import numpy as np

from lockon.box import Box, iou
from lockon.media.scene import View, Walker, World
from lockon.media.scene.walker import WARDROBE
from lockon.ptz.camera import STILL, CameraRefusal
from lockon.ptz.mount import Mechanics, Mount, Pose, Reach
from lockon.ptz.virtual import VirtualCamera

HOME = Pose(0.0, 0.5, 7.0)  # metres
WINGS = 6.8  # metres from the middle to the curtains, behind which people come and go
LECTERN = Box(1.6, 0.35, 0.7, 0.95)
FURNITURE = [(LECTERN, (104, 70, 44)), (LECTERN.grown(0.7), (134, 94, 60))] + [
    (Box(side * (WINGS + 0.15 + 0.3 * fold) - 0.15, -4, 0.3, 8), (110 + 17 * (fold * 7 % 4), 24, 36))
    for side in (-1, 1)
    for fold in range(30)
]
STAGE = Box(0.0, 0.25, 1.0, 0.42)  # as a zone of the home view; the audience is below it
MOTORS = {
    "smooth": {},
    "one speed": {"steps": 1},
    "8 steps": {"steps": 8},
    "dead band": {"dead_band": 0.15},
    "24 curved": {"steps": 24, "curve": 2},
}


def reversals(commands):
    """Changes of direction, on all the axes together."""
    return sum(np.count_nonzero(np.diff(np.sign(axis[axis != 0]))) for axis in np.transpose(commands))


@dataclass(frozen=True)
class Person(Walker):
    """Goes straight from each time and place of `script` to the next, and sways a little all the while."""

    script: tuple = ()

    def position(self, time):
        times, places = zip(*self.script, strict=True)
        return float(np.interp(time, times, places)) + 0.025 * self.height * math.sin(1.1 * time + self.height * 50)

    def strokes(self, time):
        times, places = np.transpose(self.script)
        walked = np.interp(time, times, np.cumsum(np.abs(np.diff(places, prepend=places[0]))))
        way = next((np.sign(step) for step in np.diff(places[: np.searchsorted(times, time) + 1])[::-1] if step), 1)
        stride = walked + 0.05 * math.sin(1.7 * time)
        shift = self.position(time) - (self.x + way * stride)
        for stroke in Walker(self.x, way, self.y, self.height, self.clothes).strokes(stride):
            start, end = ((x + shift, y) for x, y in stroke[:2])
            yield stroke._replace(start=start, end=end)


def person(script, **looks):
    return Person(script=tuple(script), present=(script[0][0], script[-1][0]), **looks)


def speakers(seconds, seed, talks=(60, 240), gaps=(-3, 20)):
    """Each comes from the wings, stands, crosses the stage now and then, and leaves. The next may already be there."""
    rng, time, cast = np.random.default_rng(seed), 3.0, []
    while time < seconds:
        end, script = time + rng.uniform(*talks), [(time, WINGS * rng.choice([-1.1, 1.1]))]

        def walk(place, script=script):
            script.append((script[-1][0] + abs(place - script[-1][1]) / rng.uniform(0.7, 1.4), place))

        while script[-1][0] < end:
            walk(LECTERN.centre[0] if rng.random() < 0.3 else rng.uniform(-4.5, 4.5))
            script.append((script[-1][0] + rng.uniform(2, 25), script[-1][1]))
        walk(WINGS * rng.choice([-1.1, 1.1]))
        looks = {"y": rng.uniform(0.9, 1.2), "height": rng.uniform(1.55, 1.9), "clothes": WARDROBE[rng.integers(6)]}
        cast.append(person(script, **looks))
        time = script[-1][0] + rng.uniform(*gaps)
    return cast


def audience(seconds, seed):
    """About once a minute somebody passes in front of the stage."""
    rng, cast = np.random.default_rng(seed + 1), []
    for time in np.sort(rng.uniform(0, seconds, round(seconds / 60))):
        side = rng.choice([-1.1, 1.1]) * WINGS
        script = [(time, side), (time + rng.uniform(10, 18), -side)]
        cast.append(person(script, y=rng.uniform(3.2, 3.8), height=1.8, clothes=WARDROBE[rng.integers(6)]))
    return cast


class Hall:
    """Films `cast` for a director, with a sensor's noise."""

    def __init__(self, cast, mechanics=None, *, size=(640, 360), fps=15, start=HOME, furniture=FURNITURE, seed=0):
        self.cast, self.size, self._seed, self._furniture = cast, size, seed, furniture
        self._grain = np.random.default_rng(seed).normal(0, 2, (7, size[1], size[0], 3)).round().astype(np.int8)
        mount = Mount(mechanics or Mechanics(), Reach(-50, -9, 50, 9, HOME.span, size[0] / size[1]), start)
        moments = ((index, index / fps, self._painter(index, index / fps)) for index in itertools.count())
        self.camera = VirtualCamera(moments, mount, fps)
        self.camera.presets[None] = HOME
        self.time = -1 / fps

    def send_home(self, preset):
        request = Future()
        try:
            self.camera.stop()
            request.set_result(self.camera.go_home(preset))
        except CameraRefusal as refusal:
            request.set_exception(refusal)
        return request

    def step(self, director, by_hand=STILL):
        """One frame. The operator's command overrides as it does in a drive."""
        self.frame = next(self.camera.frames())
        self.time = self.frame.time
        self.result, command = director.update(self.frame, self.camera.velocity, by_hand)
        self.camera.move(command.overridden_by(by_hand))

    def run(self, director, seconds, by_hand=STILL):
        end = self.time + seconds
        while self.time < end - 1e-6:
            self.step(director, by_hand)

    def box_of(self, who):
        """In the latest frame, or beyond it."""
        view, (x, y, w, h) = View(*self.camera.mount.pose, self.size), who.box(self.time)
        return Box(*view.project(x, y), w * view.scale, h * view.scale)

    def in_view(self, who):
        return all(0 <= middle <= side for middle, side in zip(self.box_of(who).centre, self.size, strict=True))

    def holds(self, who):
        return bool(self.result.box and iou(self.result.box, self.box_of(who)) > 0.2)

    def _painter(self, index, time):
        def paint(pose):
            view = View(*pose, self.size)
            there = [each for each in self.cast if each.present[0] <= time < each.present[1]]
            picture = World(there, seed=self._seed).render(time, view)
            for part, colour in self._furniture:
                corners = np.rint([view.project(*part.corners[:2]), view.project(*part.corners[2:])]).astype(int)
                cv2.rectangle(picture, *corners.tolist(), colour, cv2.FILLED)
            return cv2.add(picture, self._grain[index % len(self._grain)], dtype=cv2.CV_8U)

        return paint
