"""An hour with no operator, on simulated time: speakers come, stand, cross and leave a generated stage.

    python benchmarks/unattended.py [--minutes 60] [--seed 0] [--talks 60 240] [--sheet FILE]

A speaker is current from when they are in the home view and the one before has left it, until they leave it.
They are taken when the box is on them.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from harness import parser_for, resident_mb

from lockon import draw
from lockon.ptz.controller import ControlSettings
from lockon.ptz.director import Director, Routine
from lockon.ptz.mount import Mechanics
from lockon.threads import set_threads

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hall import HOME, STAGE, Hall, audience, speakers

SHEET = 8, 8
FRAMING = ControlSettings(target_height=0.55, headroom=0.15)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--talks", type=float, nargs=2, default=(60, 240), help="the least and most seconds")
    parser.add_argument("--return-after", type=float, default=2.0, help="seconds")
    parser.add_argument("--no-zones", action="store_true")
    parser.add_argument("--sheet", type=Path, help="a picture of evenly spaced frames")
    parser.add_argument("--events", action="store_true", help="print each change of state")
    arguments = parser.parse_args()
    set_threads(1)
    seconds, seed = 60 * arguments.minutes, arguments.seed
    cast = speakers(seconds, seed, arguments.talks)
    hall = Hall(cast + audience(seconds, seed), Mechanics(delay=0.3), seed=seed)
    routine = Routine(return_after=arguments.return_after, zones=() if arguments.no_zones else (STAGE,))
    director = Director(FRAMING, routine, send_home=hall.send_home)
    edge = HOME.span * hall.size[0] / hall.size[1] / 2
    began, taken, pictures, memory, story = {}, {}, [], [], None
    current_frames = in_view = whole_head = held = astray = 0
    while hall.time < seconds:
        hall.step(director)
        time = hall.time
        current = next((each for each in cast if abs(each.position(time)) < edge), None)
        if current:
            began.setdefault(current, time)
            current_frames, in_view = current_frames + 1, in_view + hall.in_view(current)
            whole_head += hall.in_view(current) and hall.box_of(current).y >= 0
            if hall.holds(current):
                held, taken[current] = held + 1, taken.get(current, time)
        on_a_speaker = any(hall.holds(each) for each in cast if each.present[0] <= time < each.present[1])
        astray += bool(hall.result.box and not on_a_speaker)
        if arguments.sheet and time >= len(pictures) * seconds / np.prod(SHEET):
            pictures.append(cv2.resize(draw(hall.frame, hall.result), (240, 135), interpolation=cv2.INTER_AREA))
        if time >= (len(memory) + 1) * seconds / 6:
            memory.append(round(resident_mb()))
        news = current and cast.index(current), str(hall.result.state), on_a_speaker, director.homing.under_way
        if arguments.events and news != story:
            print(f"{time:7.1f} s: speaker, state, on a speaker, going home: {(story := news)}")
    waits = [taken.get(each, np.inf) - time for each, time in began.items() if each in taken or time < seconds - 10]
    print(f"{len(waits)} speakers: in view {in_view / current_frames:.1%}, box on them {held / current_frames:.1%}")
    print(f"in view up to the top of the head: {whole_head / current_frames:.1%}")
    print(f"taken within 5 s: {sum(wait <= 5 for wait in waits)}; seconds: {np.sort(waits).round(1).tolist()}")
    print(f"box on no speaker: {astray / hall.camera.fps:.0f} s; MB after each sixth: {memory}")
    if arguments.sheet:
        rows = np.reshape(pictures[: np.prod(SHEET)], (*SHEET, 135, 240, 3))
        cv2.imwrite(str(arguments.sheet), np.vstack([np.hstack(row) for row in rows])[..., ::-1])


if __name__ == "__main__":
    main()
