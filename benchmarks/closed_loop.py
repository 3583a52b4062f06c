"""The whole loop on simulated time: an operator follows a walker, lets go at the lock, and the camera carries on.

    python benchmarks/closed_loop.py DATA/pets [--delays 0.1 0.3 0.8] [--true-boxes] [--sheets DIR]

The folder holds vtest.avi and gt.txt (MOTChallenge). Every walker's path is cut into follows. Frames count from the
moment the operator lets go, and each measure leaves out those in which no pose within range could meet it.
"""

from collections import Counter, deque
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from harness import parser_for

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
MEASURES = ("in view", "central third", "height within 30%")


@dataclass
class Follow:
    walker: int
    start: int
    truth: list[Box]
    others: np.ndarray  # the rows of gt.txt for everybody else


@dataclass
class Outcome:
    lock: str = ""  # right, wrong or drawn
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


def list_follows(folder: Path) -> list[Follow]:
    rows = np.loadtxt(folder / "gt.txt", delimiter=",")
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


def run(folder: Path, follow: Follow, delay: float, true_boxes: bool) -> Outcome:
    mechanics = Mechanics(delay=delay)
    camera = VirtualCamera.over_video(
        folder / "vtest.avi",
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
        return "wrong lock"
    return "lost" if box is None else "controller" if on_target(box, truth) else "tracker astray"


def marked(picture: np.ndarray, truth: Box, box: Box | None) -> np.ndarray:
    picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    for shown, colour in ((truth, (0, 255, 0)), (box, (0, 0, 255))):
        if shown:
            cv2.rectangle(picture, [round(value) for value in shown], colour, 2)
    return cv2.resize(picture, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)


def shares(frames: list) -> str:
    means = np.nanmean(frames, axis=0)
    return (
        ", ".join(f"{name} {mean:.1%}" for name, mean in zip(MEASURES, means, strict=True)) + f" ({len(frames)} frames)"
    )


def save_sheet(path: Path, outcomes: list[Outcome]) -> None:
    """A row for each follow that let the walker out of view: a picture a second, truth in green, the tracker in red."""
    rows = [np.hstack(one.pictures) for one in outcomes if any(frame[0] == 0 for frame in one.steered)]
    if rows:
        width = max(row.shape[1] for row in rows)
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), np.vstack([np.pad(row, ((0, 2), (0, width - row.shape[1]), (0, 0))) for row in rows]))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--delays", type=float, nargs="+", default=[0.1, 0.3, 0.8], help="seconds")
    parser.add_argument("--true-boxes", action="store_true", help="steer by the truth, to judge the controller alone")
    parser.add_argument("--sheets", type=Path, help="a folder for pictures of the failures")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    follows = list_follows(arguments.folder)
    for delay in arguments.delays:
        outcomes = [run(arguments.folder, follow, delay, arguments.true_boxes) for follow in follows]
        locks = Counter(one.lock or "never" for one in outcomes)
        print(f"{delay * 1000:.0f} ms, {len(follows)} follows, locks {dict(locks)}")
        print("  steered:      ", shares([frame for one in outcomes for frame in one.steered]))
        print("  no wrong lock:", shares([frame for one in outcomes if one.lock != "wrong" for frame in one.steered]))
        print("  still camera: ", shares([frame for one in outcomes for frame in one.still]))
        print("  frames off centre, by cause:", dict(sum((one.causes for one in outcomes), Counter())), flush=True)
        if arguments.sheets:
            save_sheet(arguments.sheets / f"{delay * 1000:.0f}ms.png", outcomes)


if __name__ == "__main__":
    main()
