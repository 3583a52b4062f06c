"""Drags and clicks on real walkers in Chromium, in real time, and how soon the page notices a dead connection.

    python benchmarks/choosing.py DATA/pets [--seconds 0.7] [--sheet FILE]

Each time, the next walker is taken who is walking and clear of the others, in the frame on show. It is judged two
seconds after letting go, or as soon after as they are clear again, and counts if the box's middle is on them.
"""

import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from harness import parser_for
from playwright.sync_api import sync_playwright

from lockon import draw
from lockon.box import Box, common_area, iou
from lockon.console.access import Access
from lockon.console.feeds import SimulatedFeed
from lockon.console.server import listen, serving
from lockon.console.station import Station
from lockon.media.source import open_source

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pointing import SCREENS, Finger, Line, on_screen, until

TRIES, STEPS, LATER = 10, 7, 2.0
STAYS = 45  # frames for which the walker must stay in the picture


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


def choose(page, station: Station, pointer, box: Box, seconds: float) -> None:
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


def try_screen(browser, screen: str, folder: Path, seconds: float, pictures: list) -> None:
    rows, right, fitting, last = np.loadtxt(folder / "gt.txt", delimiter=","), 0, 0, 0
    with ExitStack() as stack:
        video = stack.enter_context(open_source(folder / "vtest.avi"))
        feed = SimulatedFeed("pets", video.fps, video)
        station = stack.enter_context(Station(feed, Path(stack.enter_context(TemporaryDirectory()))))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        stack.enter_context(serving(station, Access("127.0.0.1"), listener))
        line = stack.enter_context(Line(listener.getsockname()[1]))
        page = stack.enter_context(browser.new_context(**SCREENS[screen])).new_page()
        page.goto(line.url)
        pointer = Finger(page) if "phone" in screen else page.mouse
        until(lambda: "frame" in page.text_content("#clock"))
        for _ in range(TRIES):
            options = until(lambda: walkers(rows, int(page.text_content("#clock").split()[-1])))
            last = min(options, key=lambda id: (id <= last, id))
            choose(page, station, pointer, options[last], seconds)
            time.sleep(LATER)
            while is_crowded(people_in(rows, (shot := station.shot).frame.index), last):
                time.sleep(0.02)
            walker = people_in(rows, shot.frame.index)[last]
            if box := shot.result.box:
                right += common_area(Box.around(*box.centre, 1, 1), walker) > 0
                fitting += iou(walker, box) > 0.3
            picture = draw(shot.frame, shot.result)
            cv2.rectangle(picture, walker.grown(1.6).ints, (255, 0, 255), 3)
            pictures.append(cv2.resize(picture, (256, 192), interpolation=cv2.INTER_AREA))
        line.dead, died = True, time.monotonic()
        until(lambda: page.is_visible("#faults"))
        how, noticed = f"drags of {seconds} s" if seconds else "clicks", time.monotonic() - died
        print(f"{screen}: {right} of {TRIES} {how} follow that walker, {fitting} at IoU 0.3")
        print(f"{screen}: a dead connection shows after {noticed:.1f} s")
        line.dead = False


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=0.7, help="of each drag; 0 clicks")
    parser.add_argument("--sheet", type=Path, help="a picture of each outcome, with the walker in magenta")
    arguments, pictures = parser.parse_args(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for screen in ("desktop", "phone"):
            try_screen(browser, screen, arguments.folder, arguments.seconds, pictures)
    if arguments.sheet:
        sheet = np.vstack([np.hstack(pictures[row : row + 5]) for row in range(0, len(pictures), 5)])
        cv2.imwrite(str(arguments.sheet), sheet[..., ::-1])


if __name__ == "__main__":
    main()
