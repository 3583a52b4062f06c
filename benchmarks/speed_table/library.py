"""Calls from Python, with the code already loaded."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
from opencv_trackers import follower, has_peers
from speed_table.inputs import FPS, PAIR, crowd, film

import lockon
from lockon.console.shot import Shot
from lockon.frame import Frame
from lockon.media.drawing import Annotator
from lockon.media.scene import Scene, Walker
from lockon.media.source import open_source
from lockon.media.video_writer import open_video
from lockon.trackers import TRACKER_NAMES

SIZES = {"160x120": (160, 120), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
BOX_HEIGHTS = (15, 60, 250, 800)
TRACKERS = (*TRACKER_NAMES, *(["CSRT"] if has_peers() else []))
COUNT = 16  # frames in a timed clip
WARM_UP = 3  # of those, the ones that start a tracker and load its code


def frames(scratch: Path) -> Iterator[Sequence[str]]:
    yield "ms per frame, decoding aside", *SIZES
    _frame_costs(SIZES["720p"], scratch)  # loads the code that only later frames reach
    columns = [_frame_costs(size, scratch) for size in SIZES.values()]
    for name in columns[0]:
        yield name, *(f"{column[name]:.1f}" for column in columns)


def boxes(_: Path) -> Iterator[Sequence[str]]:
    yield "ms per frame at 1080p, by box height", *(f"{height} px" for height in BOX_HEIGHTS)
    scene, rows = _scene(SIZES["1080p"], [Walker()]), {name: [] for name in TRACKERS}
    for height in BOX_HEIGHTS:
        zoomed = replace(scene, span=scene.span * scene.shot(0).target.h / height)
        pictures = [frame.rgb for frame in zoomed.frames()]
        for name, row in rows.items():
            row.append(f"{_tracking(name, zoomed.shot(0).target, _framed(pictures)):.1f}")
    yield from ((name, *row) for name, row in rows.items())


def movers(_: Path) -> Iterator[Sequence[str]]:
    yield "ms per frame at 720p, over 3 s", "1 mover", "20 movers"
    rows = {"`lockon.track`, no box": (lockon.track, []), "`lockon.localize`": (lockon.localize, [])}
    for count in (1, 20):
        pictures = [frame.rgb for frame in Scene(size=SIZES["720p"], duration=3, walkers=crowd(count)).frames()]
        for call, row in rows.values():
            run = partial(_exhaust, call, pictures)
            row.append(f"{1e3 * min(_seconds(run), _seconds(run)) / len(pictures):.1f}")
    yield from ((name, *row) for name, (_, row) in rows.items())


def templates(_: Path) -> Iterator[Sequence[str]]:
    yield "Seconds for one image", *SIZES
    shots = [_scene(size, [Walker()]).shot(0) for size in SIZES.values()]
    learners = [partial(lockon.Template.learn, shot.frame, box=shot.target) for shot in shots]
    template = learners[1]()
    template.detect(shots[0].frame)
    yield "`Template.learn`", *(f"{_seconds(learn):.2f}" for learn in learners)
    yield "`Template.detect`, every size", *(f"{_seconds(partial(template.detect, one.frame)):.2f}" for one in shots)
    known = (
        partial(template.detect, one.frame, min_height=one.target.h / 2, max_height=2 * one.target.h) for one in shots
    )
    yield "The same, height known within a factor of 2", *(f"{_seconds(detect):.2f}" for detect in known)


def _frame_costs(size: tuple[int, int], scratch: Path) -> dict[str, float]:
    scene = _scene(size, PAIR)
    clip, box = film(scene, scratch / f"pair{size[1]}.mp4"), scene.shot(0).target
    empty = film(_scene(size, []), scratch / f"empty{size[1]}.mp4")
    costs = {"PyAV decoding to RGB (the floor)": 1e3 * _seconds(partial(_decode, clip)) / COUNT}
    costs |= {name: _tracking(name, box, _read(clip)) for name in TRACKERS}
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
            video.write(annotator.draw(frame, result), frame.time)


def _exhaust(call: Callable, pictures: list) -> None:
    list(call(pictures, fps=FPS))


def _tracking(name: str, box: lockon.Box, clip: list[Frame]) -> float:
    tracker = follower(name, box)
    return _mean_ms([tracker.timed_update(frame)[1] for frame in clip])


def _per_frame(step: Callable[[Frame], object], clip: list[Frame]) -> float:
    return _mean_ms([_seconds(partial(step, frame)) for frame in clip])


def _mean_ms(seconds: list[float]) -> float:
    return 1e3 * sum(seconds[WARM_UP:]) / len(seconds[WARM_UP:])


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began
