"""The CPU time of a frame from Python, on generated scenes, with the code already loaded."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import av

import lockon
from benchmarks.followers import follower, update_seconds
from benchmarks.meters import timed
from benchmarks.run import Run
from benchmarks.tables import Table, Tables
from benchmarks.videos import FPS, PAIR, SIZES, film
from lockon.console.shot import Shot
from lockon.frame import Frame
from lockon.media.drawing import Annotator
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.media.source import open_source
from lockon.media.video_writer import open_video
from lockon.trackers import TRACKER_NAMES

BOX_HEIGHTS = (15, 60, 250, 800)
TRACKERS = (*TRACKER_NAMES, "CSRT")
COUNT = 16  # frames in a timed clip
WARM_UP = 3  # of those, the ones that start a tracker and load its code


def frames(run: Run) -> Tables:
    lockon.set_threads(1)
    return {"frame-sizes": _by_size(run), "box-sizes": _by_box(run), "movers": _by_movers(run)}


def _by_size(run: Run) -> Table:
    sizes = run.size(list(SIZES), quick=["160x120"])
    _frame_costs(run, SIZES[run.size("720p", quick="160x120")])  # loads the code that only later frames reach
    columns = [_frame_costs(run, SIZES[size]) for size in sizes]
    rows = [(name, *(f"{column[name]:.1f}" for column in columns)) for name in columns[0]]
    return [("ms per frame, decoding aside", *sizes), *rows]


def _by_box(run: Run) -> Table:
    heights = run.size(BOX_HEIGHTS, quick=BOX_HEIGHTS[1:2])
    scene, rows = _scene(SIZES["1080p"], [Walker()]), [[name] for name in TRACKERS]
    for height in heights:
        zoomed = replace(scene, span=scene.span * scene.shot(0).target.h / height)
        pictures = [frame.rgb for frame in zoomed.frames()]
        for row in rows:
            row.append(f"{_tracking(run, row[0], zoomed.shot(0).target, _framed(pictures)):.1f}")
    return [("ms per frame at 1080p, by box height", *(f"{height} px" for height in heights)), *rows]


def _by_movers(run: Run) -> Table:
    seconds, rows = (
        run.size(3, quick=0.5),
        {lockon.track: ["`lockon.track`, no box"], lockon.localize: ["`lockon.localize`"]},
    )
    for count in 1, 20:
        pictures = [frame.rgb for frame in Scene(size=SIZES["720p"], duration=seconds, walkers=_crowd(count)).frames()]
        for call, row in rows.items():
            work = partial(_exhaust, call, pictures)
            row.append(f"{1e3 * min(_seconds(work), _seconds(work)) / len(pictures):.1f}")
    return [(f"ms per frame at 720p, over {seconds} s", "1 mover", "20 movers"), *rows.values()]


def _crowd(count: int) -> list[Walker]:
    """Walkers spread over the view, in both directions."""
    return [
        Walker(0.22 * n * (-1) ** n, 1.3 - n % 3, 0.6 + n % 5 / 4, clothes=WARDROBE[n % len(WARDROBE)])
        for n in range(count)
    ]


def _frame_costs(run: Run, size: tuple[int, int]) -> dict[str, float]:
    scene, scratch = _scene(size, PAIR), run.folder()
    clip, box = film(scene, scratch / "pair.mp4"), scene.shot(0).target
    empty = film(_scene(size, []), scratch / "empty.mp4")
    costs = {"PyAV decoding to RGB (the floor)": 1e3 * _seconds(partial(_decode, clip)) / COUNT}
    costs |= {name: _tracking(run, name, box, _read(clip)) for name in TRACKERS}
    costs["Searching"] = _per_frame(lockon.Session().update, _read(clip))
    session = lockon.Session()
    session.select(box)
    result = session.update(_read(clip)[0])
    costs["Lost"] = _per_frame(lockon.Session(target=session.target).update, _read(empty))
    costs["Console: picture for the page"] = _per_frame(lambda frame: Shot(frame, (result,), 1.0).packet(), _read(clip))
    costs["Annotated video"] = 1e3 * _seconds(partial(_annotate, _read(clip), result, scratch / "drawn.mp4")) / COUNT
    return costs


def _scene(size: tuple[int, int], walkers: Sequence[Walker]) -> Scene:
    return Scene(size=size, fps=FPS, duration=COUNT / FPS, walkers=walkers)


def _read(clip: Path) -> list[Frame]:
    """Afresh for each use, since a frame keeps its conversions."""
    return list(open_source(clip))


def _framed(pictures: list) -> list[Frame]:
    return [Frame(picture, index=index, time=index / FPS) for index, picture in enumerate(pictures)]


def _decode(clip: Path) -> None:
    with av.open(str(clip)) as container:
        container.streams.video[0].thread_count = 1
        for picture in container.decode(video=0):
            picture.to_ndarray(format="rgb24")


def _annotate(clip: list[Frame], result: lockon.Result, path: Path) -> None:
    annotator = Annotator()
    with open_video(path, FPS) as video:
        for frame in clip:
            video.write(annotator.draw_for_video(frame, result), frame.time)


def _exhaust(call: Callable, pictures: list) -> None:
    list(call(pictures, fps=FPS))


def _tracking(run: Run, name: str, box: lockon.Box, clip: list[Frame]) -> float:
    return _mean_ms(update_seconds(follower(run, name), clip, box))


def _per_frame(step: Callable[[Frame], object], clip: list[Frame]) -> float:
    return _mean_ms([_seconds(partial(step, frame)) for frame in clip])


def _mean_ms(seconds: list[float]) -> float:
    return 1e3 * sum(seconds[WARM_UP:]) / len(seconds[WARM_UP:])


def _seconds(work: Callable[[], object]) -> float:
    return timed(work, clock=time.process_time)[1]
