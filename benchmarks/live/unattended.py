"""No operator, on simulated time: speakers come, stand, cross and leave a generated stage.

A speaker is current from when they are in the home view and the one before has left it, until they leave it.
They are taken when the box is on them.
"""

from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np
from hall import HOME, STAGE, Hall, audience, speakers

from benchmarks.meters import resident_mb
from benchmarks.run import Run
from benchmarks.sheets import save_sheet, thumbnail
from benchmarks.tables import Tables, at_least, judged
from benchmarks.workers import on_all_cores
from lockon import draw
from lockon.ptz.controller import ControlSettings
from lockon.ptz.director import Director, Routine
from lockon.ptz.mount import Mechanics

FRAMING = ControlSettings(target_height=0.55, headroom=0.15)
IN_VIEW_GOAL = 0.95
IN_TIME = 5  # seconds
SHEET_SIDE = 8


class Programme(NamedTuple):
    title: str
    minutes: int
    talks: tuple[float, float]
    """The least and most seconds."""
    seed: int
    zones: tuple = (STAGE,)


PROGRAMMES = (
    Programme("Talks of 1 to 4 minutes", 60, (60, 240), 0),
    Programme("Talks of 10 to 40 s", 45, (10, 40), 100),
    Programme("The same with no zone", 15, (10, 40), 0, ()),
)


def unattended(run: Run) -> Tables:
    goals = f"Current one in view (goal {IN_VIEW_GOAL:.0%})", f"Taken within {IN_TIME} s (goal all)"
    others = "Longest wait (s)", "Box on no speaker (s)", "MB after a sixth, and at the end"
    rows = on_all_cores(partial(film, run), PROGRAMMES).values()
    return {"unattended": [("Run", "Minutes", "Speakers", *goals, *others), *rows]}


def film(run: Run, programme: Programme) -> tuple:
    seconds, seed = run.size(60 * programme.minutes, quick=25), programme.seed
    cast = speakers(seconds, seed, programme.talks)
    hall = Hall(cast + audience(seconds, seed), Mechanics(delay=0.3), seed=seed)
    director = Director(FRAMING, Routine(return_after=2.0, zones=programme.zones), send_home=hall.send_home)
    edge = HOME.span * hall.size[0] / hall.size[1] / 2
    began, taken, in_view, pictures, astray, early_mb = {}, {}, [], [], 0, None
    while hall.time < seconds:
        hall.step(director)
        time = hall.time
        if current := next((each for each in cast if abs(each.position(time)) < edge), None):
            began.setdefault(current, time)
            in_view.append(hall.in_view(current))
            if hall.holds(current):
                taken.setdefault(current, time)
        on_a_speaker = any(hall.holds(each) for each in cast if each.present[0] <= time < each.present[1])
        astray += bool(hall.result.box and not on_a_speaker)
        if run.sheets and time >= len(pictures) * seconds / SHEET_SIDE**2:
            pictures.append(thumbnail(draw(hall.frame, hall.result)))
        if time >= seconds / 6:
            early_mb = early_mb or resident_mb()
    memory = f"{early_mb:.0f}, {resident_mb():.0f}"
    if run.sheets:
        save_sheet(run.sheets / f"stage-{programme.minutes}-minutes.png", batched(pictures, SHEET_SIDE, strict=False))
    waits = [taken.get(each, np.inf) - time for each, time in began.items() if each in taken or time < seconds - 10]
    prompt = sum(wait <= IN_TIME for wait in waits)
    goals = at_least(IN_VIEW_GOAL, np.mean(in_view)), judged(str(prompt), prompt == len(waits))
    others = f"{max(waits):.1f}", f"{astray / hall.camera.fps:.0f}", memory
    return programme.title, f"{seconds / 60:.0f}", len(waits), *goals, *others
