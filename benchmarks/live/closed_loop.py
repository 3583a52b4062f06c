"""The whole loop on simulated time: an operator follows a walker, lets go at the lock, and the camera carries on.

Every walker's path in PETS 2009 is cut into follows. Frames count from the moment the operator lets go, and each
measure leaves out those in which no pose within range could meet it.
"""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks import pets
from benchmarks.run import Run
from benchmarks.sheets import save_sheet, thumbnail
from benchmarks.tables import Tables, at_least
from benchmarks.workers import on_all_cores
from lockon import Session
from lockon.box import Box, iou
from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.controller import Controller, ControlSettings
from lockon.ptz.mount import Mechanics, Mount, Pose
from lockon.ptz.virtual import VirtualCamera
from lockon.result import State

SIZE = 320, 240
WIDEST = 1 / 3  # of the scene, so no view is wider
SET_HEIGHT = 0.45  # of the view
FOLLOW_FRAMES, LEAST_FRAMES = 150, 90  # at 10 frames per second
PATIENCE = 6.0  # seconds after which an operator with no lock draws the box
MEASURES = ("In view", "In the central third", "Height within 30%")
GOALS = {0.1: (0.97, 0.85), 0.3: (0.95, 0.85), 0.8: (0.85,)}  # by seconds of delay, for the first measures
LOCKS = ("right", "wrong", "drawn")
CAUSES = ASTRAY, WRONG_LOCK, LOST, CONTROLLER = "Tracker on something else", "Wrong lock", "Lost", "Controller"


@dataclass(eq=False)
class Follow:
    walker: int
    start: int
    truth: list[Box]
    others: np.ndarray  # the rows of gt.txt for everybody else


@dataclass
class Outcome:
    lock: str = ""  # one of LOCKS, once there is one
    steered: list = field(default_factory=list)  # per frame and measure: 1, 0, or NaN if out of range
    still: list = field(default_factory=list)
    causes: Counter = field(default_factory=Counter)  # of the frames outside the central third
    pictures: list = field(default_factory=list)


class Operator:
    """Matches the walker's pace and drifts about them, as one who has the feel of the camera's delay would."""

    REACTION = 0.3  # seconds by which the walker's pace is known late
    CORRECTION = 1.2  # seconds taken over an error, on top of twice the delay
    SWAY = 0.12  # view heights

    def __init__(self, mechanics: Mechanics, widest: float, fps: float, seed: int) -> None:
        self._full_speed, self._fps = mechanics.turn_speed * widest, fps
        self._slowness = self.CORRECTION + 2 * mechanics.delay
        self._phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, 2)
        self._seen = deque(maxlen=round(2 * self.REACTION * fps) + 1)

    def steer(self, target: Box, pose: Pose, time: float) -> Velocity:
        self._seen.append(np.array(target.centre))
        pace = (self._seen[-1] - self._seen[0]) * self._fps / max(len(self._seen) - 1, 1)
        aim = self._seen[-1] + self.SWAY * pose.span * np.sin(self._phases + time * np.array([0.9, 0.6])) * (1, 0.5)
        pan, down = np.clip((pace + (aim - pose[:2]) / self._slowness) / self._full_speed, -1, 1)
        return Velocity(float(pan), float(-down))


def list_follows(data: Path) -> list[Follow]:
    rows = pets.read_truth(data)
    follows = []
    for walker in np.unique(rows[:, 1]):
        own = rows[rows[:, 1] == walker]
        for path in np.split(own, np.flatnonzero(np.diff(own[:, 0]) > 1) + 1):
            for part in np.split(path, range(FOLLOW_FRAMES, len(path), FOLLOW_FRAMES)):
                if len(part) >= LEAST_FRAMES:
                    truth = [Box(*row) for row in part[:, 2:6]]
                    follows.append(Follow(int(walker), int(part[0, 0]) - 1, truth, rows[rows[:, 1] != walker]))
    return follows


def as_seen(box: Box, pose: Pose) -> Box:
    return box.shifted(-pose.x, -pose.y).scaled(SIZE[1] / pose.span).shifted(SIZE[0] / 2, SIZE[1] / 2)


def ideal_pose(target: Box) -> Pose:
    return Pose(*target.centre, target.h / SET_HEIGHT)


def judge(target: Box, pose: Pose, mount: Mount) -> np.ndarray:
    def met(pose: Pose) -> list[bool]:
        seen = as_seen(target, pose)
        off_centre = np.abs(np.divide(seen.centre, SIZE) - 0.5).max()
        return [off_centre <= 1 / 2, off_centre <= 1 / 6, abs(seen.h / SIZE[1] / SET_HEIGHT - 1) <= 0.3]

    return np.where(met(mount.nearest(ideal_pose(target))), met(pose), np.nan)


def film(data: Path, delay: float, true_boxes: bool, follow: Follow) -> Outcome:
    mechanics = Mechanics(delay=delay)
    camera = VirtualCamera.over_video(
        data / pets.VIDEO,
        mechanics,
        size=SIZE,
        widest=WIDEST,
        view=Pose(*follow.truth[0].centre, np.inf),
        start=follow.start,
        end=follow.start + len(follow.truth),
    )
    operator = Operator(mechanics, camera.mount.pose.span, camera.fps, follow.start)
    session, controller = Session(fps=camera.fps), Controller(ControlSettings(target_height=SET_HEIGHT))
    outcome, left_at = Outcome(), None
    for count, (frame, target) in enumerate(zip(camera.frames(), follow.truth, strict=True)):
        pose, time = camera.mount.pose, count / camera.fps
        seen, result = as_seen(target, pose), session.update(frame)
        if left_at is None and result.state == State.TRACKING:
            others = [as_seen(Box(*row[2:6]), pose) for row in follow.others if row[0] == frame.index + 1]
            nearest = all(iou(result.box, seen) >= iou(result.box, other) for other in others)
            outcome.lock, left_at = "right" if nearest and on_target(result.box, seen) else "wrong", pose
        elif left_at is None and time >= PATIENCE and seen.share_inside(*SIZE) > 0.5:
            session.select(seen)
            outcome.lock, left_at = "drawn", pose
        if true_boxes and left_at:
            result = replace(result, state=State.TRACKING, box=seen)
        wanted = controller.update(
            result, session.motion, SIZE, camera.velocity, by_hand=STILL if left_at else camera.velocity
        )
        camera.move(wanted if left_at else operator.steer(target, pose, time))
        if left_at:
            outcome.steered.append(judge(target, pose, camera.mount))
            outcome.still.append(judge(target, left_at, camera.mount))
            if outcome.steered[-1][1] == 0:
                outcome.causes[cause(outcome.lock == "wrong" and not true_boxes, result.box, seen)] += 1
        if count % 10 == 0:
            outcome.pictures.append(marked(frame.rgb, seen, result.box))
    return outcome


def on_target(box: Box, truth: Box) -> bool:
    return iou(box, truth) > 0.2


def cause(wrong_lock: bool, box: Box | None, truth: Box) -> str:
    if wrong_lock:
        return WRONG_LOCK
    return LOST if box is None else CONTROLLER if on_target(box, truth) else ASTRAY


def marked(rgb: np.ndarray, truth: Box, box: Box | None) -> np.ndarray:
    """The truth in green, and the tracker in red."""
    picture = rgb.copy()
    for shown, colour in ((truth, (0, 255, 0)), (box, (255, 0, 0))):
        if shown:
            cv2.rectangle(picture, shown.ints, colour, 2)
    return thumbnail(picture, 128)


def shares(frames: list[list], goals: Sequence[float] = ()) -> list[str]:
    """Of each measure, over all the follows' frames."""
    means = np.nanmean([frame for follow in frames for frame in follow], axis=0)
    judged = [f"{at_least(goal, mean)} (goal {goal:.0%})" for goal, mean in zip(goals, means, strict=False)]
    return judged + [f"{mean:.1%}" for mean in means[len(goals) :]]


def steering(run: Run) -> Tables:
    follows = list_follows(run.data)[: run.size(None, quick=1)]
    held, failures = [("Delay", "Camera", *MEASURES)], [("Delay", f"Locks: {', '.join(LOCKS)}", *CAUSES)]
    for delay, goals in GOALS.items():
        ours, ideal = (
            on_all_cores(partial(film, run.data, delay, true_boxes), follows).values() for true_boxes in (False, True)
        )
        name, locks = f"{delay * 1000:.0f} ms", Counter(one.lock for one in ours)
        held.append((name, "Steered", *shares([one.steered for one in ours], goals)))
        held.append(("", "Still", *shares([one.still for one in ours])))
        held.append(("", "Steered by the true boxes", *shares([one.steered for one in ideal])))
        causes = sum((one.causes for one in ours), Counter())
        failures.append((name, ", ".join(str(locks[kind]) for kind in LOCKS), *(causes[kind] for kind in CAUSES)))
        if run.sheets:
            escaped = [one.pictures for one in ours if any(frame[0] == 0 for frame in one.steered)]
            save_sheet(run.sheets / f"steering-{delay * 1000:.0f}ms.png", escaped)
    return {"steering": held, "steering-failures": failures}
