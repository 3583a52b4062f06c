"""Each kind of motor at 1x and 4x zoom, with the real tracker, on simulated time. Nothing is known of it at the start.

    python benchmarks/motors.py [--seeds 0 1 2] [--delay 0.3] [--fps 30] [--kinds A,B]

A walker is chosen in mid-stride, walks for 10 s, turns, walks for 8 s and stands for 20 s. In a second run the
target stands off centre from the start. The zoom is held. A reversal is a change of direction of pan or tilt.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from harness import names, parser_for

from lockon.media.scene.walker import WARDROBE
from lockon.ptz.controller import ControlSettings
from lockon.ptz.director import Director
from lockon.ptz.mount import Mechanics, Pose
from lockon.threads import set_threads

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hall import HOME, MOTORS, Hall, person, reversals

HEIGHTS = {1: 1.75, 4: 0.8}  # metres in the scene: at 4x it is somebody further away, who fills 46% of the view


def film(kind: str, zoom: int, seed: int, walks: bool, delay: float, fps: float) -> tuple[float, int, bool]:
    """The share of the walk in view, the reversals while standing, and whether a fault was ever reported."""
    set_threads(1)
    rng, height, span = np.random.default_rng(seed), HEIGHTS[zoom], HOME.span / zoom
    pace = rng.uniform(0.55, 0.8) * height * rng.choice([-1, 1])
    script = [(0, 0), (10, 10 * pace), (18, 2 * pace), (99, 2 * pace)] if walks else [(0, 0), (99, 0)]
    who = person(script, height=height, clothes=WARDROBE[seed % len(WARDROBE)])
    start = Pose(rng.uniform(-0.4, 0.4) * span, who.box(0).centre[1] + rng.uniform(-0.15, 0.15) * span, span)
    hall = Hall([who], Mechanics(delay=delay, **MOTORS[kind]), fps=fps, start=start, furniture=(), seed=seed)
    director = Director(ControlSettings(zoom=False))
    hall.step(director)
    director.select(hall.box_of(who))
    seen, commands, fault = [], [], False
    while hall.time < 18 * walks + 20:
        hall.step(director)
        fault |= bool(director.controller.fault)
        seen.append(hall.in_view(who))
        if hall.time > 18 * walks:
            commands.append(hall.camera.velocity)
    return np.mean(seen[: round(18 * fps)]), reversals(commands), fault


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--delay", type=float, default=0.3, help="seconds")
    parser.add_argument("--fps", type=float, default=30)
    parser.add_argument("--kinds", type=names, default=list(MOTORS))
    arguments = parser.parse_args()
    with ProcessPoolExecutor(2) as pool:
        for kind, zoom in product(arguments.kinds, HEIGHTS):
            runs = [
                pool.submit(film, kind, zoom, seed, walks, arguments.delay, arguments.fps)
                for walks, seed in product((True, False), arguments.seeds)
            ]
            (seen, after_walk, _), (_, from_start, _) = both = np.reshape(
                [run.result() for run in runs], (2, -1, 3)
            ).swapaxes(1, 2)
            print(
                f"{kind:10} {zoom}x: in view {seen.mean():.1%} (worst {seen.min():.1%}); reversals in 20 s after the "
                f"walk {after_walk.astype(int)}, from the start {from_start.astype(int)}; "
                f"faults {both[:, 2].sum():.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
