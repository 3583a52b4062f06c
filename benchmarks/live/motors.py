"""Each kind of motor at 1x and 4x zoom, with the real tracker, on simulated time. Nothing is known of it at the start.

A walker is chosen in mid-stride, walks for 10 s, turns, walks for 8 s and stands for 20 s. In a second run the
target stands off centre from the start. The zoom is held. A reversal is a change of direction of pan or tilt.
"""

from itertools import product

import numpy as np
from hall import HOME, MOTORS, Hall, person, reversals

from benchmarks.run import Run
from benchmarks.tables import Tables, at_least, at_most
from benchmarks.workers import on_all_cores
from lockon.media.scene.walker import WARDROBE
from lockon.ptz.controller import ControlSettings
from lockon.ptz.director import Director
from lockon.ptz.mount import Mechanics, Pose

HEIGHTS = {1: 1.75, 4: 0.8}  # metres in the scene: at 4x it is somebody further away, who fills 46% of the view
SEEDS = (0, 1, 2)
DELAY, FPS = 0.3, 30
IN_VIEW_GOAL, MOST_REVERSALS = 0.95, 2


def motors(run: Run) -> Tables:
    kinds, seeds, walking = run.size((MOTORS, SEEDS, (True, False)), quick=(list(MOTORS)[:1], SEEDS[:1], (True,)))
    films = on_all_cores(film, product(kinds, HEIGHTS, seeds, walking))
    in_view = f"Walker in view, at 1x and 4x (goal {IN_VIEW_GOAL:.0%})"
    rows = [("Motor", in_view, f"Most reversals in 20 s of standing (goal {MOST_REVERSALS})", "Faults reported")]
    for kind in kinds:
        own = np.reshape([each for case, each in films.items() if case[0] == kind], (len(HEIGHTS), len(seeds), -1, 3))
        seen = ", ".join(at_least(IN_VIEW_GOAL, zoom[:, 0, 0].mean()) for zoom in own)
        turns = ", ".join(at_most(MOST_REVERSALS, zoom[..., 1].max(), ".0f") for zoom in own)
        rows.append((kind.capitalize(), seen, turns, f"{own[..., 2].sum():.0f}"))
    return {"motors": rows}


def film(case: tuple[str, int, int, bool]) -> tuple[float, int, bool]:
    """The share of the walk in view, the reversals while standing, and whether a fault was ever reported."""
    kind, zoom, seed, walks = case
    rng, height, span = np.random.default_rng(seed), HEIGHTS[zoom], HOME.span / zoom
    pace = rng.uniform(0.55, 0.8) * height * rng.choice([-1, 1])
    script = [(0, 0), (10, 10 * pace), (18, 2 * pace), (99, 2 * pace)] if walks else [(0, 0), (99, 0)]
    who = person(script, height=height, clothes=WARDROBE[seed % len(WARDROBE)])
    start = Pose(rng.uniform(-0.4, 0.4) * span, who.box(0).centre[1] + rng.uniform(-0.15, 0.15) * span, span)
    hall = Hall([who], Mechanics(delay=DELAY, **MOTORS[kind]), fps=FPS, start=start, furniture=(), seed=seed)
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
    return np.mean(seen[: round(18 * FPS)]), reversals(commands), fault
