"""Drags and clicks on real walkers in Chromium, in real time, and how soon the page notices a dead connection.

Each time, the next walker is taken who is walking and clear of the others, in the frame on show. It is judged two
seconds after letting go, or as soon after as they are clear again, and counts if the box's middle is on them.
"""

import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import batched

import cv2
import numpy as np
from playwright.sync_api import Browser, Mouse, Page, sync_playwright
from pointing import SCREENS, Finger, Line, on_screen, until

from benchmarks import pets
from benchmarks.run import Run
from benchmarks.sheets import save_sheet, thumbnail
from benchmarks.tables import Tables, at_most, judged
from lockon import draw
from lockon.box import Box, common_area, iou
from lockon.console.access import Access
from lockon.console.feeds import SimulatedFeed
from lockon.console.server import listen, serving
from lockon.console.station import Station
from lockon.media.source import open_source

TRIES, STEPS, LATER = 10, 7, 2.0
STAYS = 45  # frames for which the walker must stay in the picture
DRAG = 0.7  # seconds
ROUNDS = 2  # of drags
NOTICE_GOAL = 3  # seconds


@dataclass
class Choices:
    right: list[bool] = field(default_factory=list)
    fitting: list[bool] = field(default_factory=list)
    pictures: list[np.ndarray] = field(default_factory=list)
    """With the walker in magenta."""
    noticed: float = 0.0
    """The most seconds for a dead connection to show."""


def choosing(run: Run) -> Tables:
    titles = "Drags that follow the walker (goal all)", "The same, asking for an IoU of 0.3", "Clicks"
    columns = [("Screen", *titles, f"Seconds until a dead connection shows (goal {NOTICE_GOAL})")]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for screen in "desktop", "phone":
            drags, clicks = Choices(), Choices()
            for _ in range(run.size(ROUNDS, quick=1)):
                try_screen(run, browser, screen, DRAG, drags)
            try_screen(run, browser, screen, 0, clicks)
            right, *others = (f"{sum(each)} of {len(each)}" for each in (drags.right, drags.fitting, clicks.right))
            noticed = at_most(NOTICE_GOAL, max(drags.noticed, clicks.noticed), ".1f")
            columns.append((screen.capitalize(), judged(right, all(drags.right)), *others, noticed))
            if run.sheets:
                save_sheet(run.sheets / f"{screen}.png", batched(drags.pictures + clicks.pictures, 5, strict=False))
    return {"choosing": list(zip(*columns, strict=True))}


def people_in(rows: np.ndarray, frame: int) -> dict[int, Box]:
    return {int(row[1]): Box(*row[2:6]) for row in rows[rows[:, 0] == frame + 1]}


def is_crowded(people: dict[int, Box], id: int) -> bool:
    return np.count_nonzero(iou(people[id], list(people.values())) > 0.1) > 1


def walkers(rows: np.ndarray, frame: int) -> dict[int, Box]:
    now, soon, later = (people_in(rows, frame + ahead) for ahead in (0, 7, STAYS))
    return {
        id: box
        for id, box in now.items()
        if id in later and id in soon and iou(box, soon[id]) < 0.3 and not is_crowded(now, id)
    }


def choose(page: Page, station: Station, pointer: Finger | Mouse, box: Box, seconds: float) -> None:
    """With no `seconds`, by a click."""
    size = station.shot.frame.bounds[2:]
    start, end = (np.array(on_screen(page, *point, size)) for point in (box.corners[:2], box.corners[2:]))
    pointer.move(*(start if seconds else (start + end) / 2))
    pointer.down()
    began = time.monotonic()
    for step in range(1, STEPS * bool(seconds) + 1):
        time.sleep(max(began + seconds * step / STEPS - time.monotonic(), 0))
        pointer.move(*(start + (end - start) * step / STEPS))
    pointer.up()


def try_screen(run: Run, browser: Browser, screen: str, seconds: float, choices: Choices) -> None:
    rows, last = pets.read_truth(run.data), 0
    with ExitStack() as stack:
        video = stack.enter_context(open_source(run.data / pets.VIDEO))
        feed = SimulatedFeed("pets", video.fps, video)
        station = stack.enter_context(Station(feed, run.folder()))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        stack.enter_context(serving(station, Access("127.0.0.1"), listener))
        line = stack.enter_context(Line(listener.getsockname()[1]))
        page = stack.enter_context(browser.new_context(**SCREENS[screen])).new_page()
        page.goto(line.url)
        pointer = Finger(page) if "phone" in screen else page.mouse
        until(lambda: "frame" in page.text_content("#clock"))
        for _ in range(run.size(TRIES, quick=1)):
            options = until(lambda: walkers(rows, int(page.text_content("#clock").split()[-1])))
            last = min(options, key=lambda id: (id <= last, id))
            choose(page, station, pointer, options[last], seconds)
            time.sleep(LATER)
            while is_crowded(people_in(rows, (shot := station.shot).frame.index), last):
                time.sleep(0.02)
            walker = people_in(rows, shot.frame.index)[last]
            box = shot.result.box
            choices.right.append(bool(box and common_area(Box.around(*box.centre, 1, 1), walker) > 0))
            choices.fitting.append(bool(box and iou(walker, box) > 0.3))
            picture = draw(shot.frame, shot.result)
            cv2.rectangle(picture, walker.grown(1.6).ints, (255, 0, 255), 3)
            choices.pictures.append(thumbnail(picture))
        line.dead, died = True, time.monotonic()
        until(lambda: page.is_visible("#faults"))
        choices.noticed, line.dead = max(choices.noticed, time.monotonic() - died), False
