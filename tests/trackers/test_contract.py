"""What every tracker promises. Long runs and timings are in benchmarks/speed/endurance.py."""

import pickle
import subprocess
import sys
from functools import cache

import cv2
import numpy as np
import pytest

import lockon
from lockon.box import Box, iou
from lockon.errors import UsageError
from lockon.media.scene import Scene, Walker
from lockon.trackers import TRACKER_NAMES
from lockon.trackers.base import HOLD

SIZE = (480, 270)
STILL = np.eye(3)

pytestmark = pytest.mark.parametrize("name", TRACKER_NAMES)


@cache
def walk(seed=0, grey=False):
    """The pixels and true boxes of a walker whom the camera follows."""
    shots = list(Scene(size=SIZE, duration=50 / 30, walkers=[Walker()], seed=seed, grey=grey))
    return [shot.frame.rgb for shot in shots], [shot.target for shot in shots]


@cache
def vanishing(seed, grey):
    """Twenty frames of `walk`, and then the same camera move with nobody there."""
    scene = Scene(size=SIZE, duration=2, walkers=[Walker(present=(0, 19.5 / 30))], seed=seed, grey=grey)
    return [frame.rgb for frame in scene.frames()], scene.shot(0).target


@cache
def wide_picture():
    return Scene().shot(0).frame.rgb


def follow(tracker, frames, box, **options):
    tracker = lockon.create_tracker(tracker) if isinstance(tracker, str) else tracker
    return [tracker.init(frames[0], box), *(tracker.update(frame, **options) for frame in frames[1:])]


@cache
def plain_run(name):
    frames, truth = walk()
    return follow(name, frames, truth[0])


def overlaps(results, boxes):
    return [float(iou(result.box, box)) if result.box else 0.0 for result, box in zip(results, boxes, strict=True)]


def as_grey(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def state_size(tracker):
    return len(pickle.dumps(tracker))


def test_follows_a_walker(name):
    assert min(overlaps(plain_run(name), walk()[1])) > 0.5


@pytest.mark.parametrize(("seed", "grey"), [(0, False), (1, False), (2, False), (3, False), (0, True), (1, True)])
def test_a_removed_target_is_lost_within_ten_frames_and_stays_lost(name, seed, grey):
    results = follow(name, *vanishing(seed, grey))
    assert {result.state for result in results[:20]} == {"tracking"}
    assert {(result.state, result.box) for result in results[29:]} == {("lost", None)}


@cache
def walking_out(speed, fps):
    walker = Walker(x=np.sign(speed) * 3.4, speed=speed)
    return list(Scene(size=SIZE, fps=fps, duration=3, still=True, walkers=[walker]))


@pytest.mark.parametrize(("speed", "fps"), [(1.3, 30), (-1.3, 10)])
def test_a_target_that_walks_out_is_lost_within_a_third_of_a_second(name, speed, fps):
    shots = walking_out(speed, fps)
    results = follow(name, [shot.frame for shot in shots], shots[0].target)
    gone = next(index for index, shot in enumerate(shots) if shot.target is None)
    assert {result.state for result in results[: gone // 2]} == {"tracking"}
    assert {result.state for result in results[gone + round(0.3 * fps) :]} == {"lost"}


def test_a_thousand_black_frames_leave_it_finite_and_no_larger(name):
    frames, truth = walk()
    tracker, black = lockon.create_tracker(name), np.zeros_like(frames[0])
    follow(tracker, frames[:10], truth[0])
    results = [tracker.update(black, motion=STILL) for _ in range(20)]
    early = state_size(tracker)
    results += [tracker.update(black, motion=STILL) for _ in range(980)]
    assert all(np.isfinite(result.box or 0).all() and 0 <= result.confidence < HOLD for result in results)
    assert {result.state for result in results[9:]} == {"lost"}
    assert state_size(tracker) <= 1.01 * early


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("starts_flat", [False, True])
def test_a_flat_picture_is_never_the_target(name, level, starts_flat):
    frames, truth = walk()
    flat = np.full_like(frames[0], level)
    results = follow(name, [flat if starts_flat else frames[0]] + [flat] * 10, truth[0])
    assert all(0 <= result.confidence < HOLD for result in results[1:])
    assert results[-1].state == "lost"


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((50, 50, 0, 0), "too small"),
        ((50, 50, 3, 3), "too small"),
        ((50, 50, -20, -40), "too small"),
        ((50, np.nan, 20, 40), "not a finite number"),
        ((700, 50, 20, 40), "outside the 640x360 frame"),
    ],
)
def test_a_box_that_cannot_be_tracked_gets_one_clear_error(name, box, cause):
    with pytest.raises(UsageError, match=cause):
        lockon.create_tracker(name).init(wide_picture(), box)


@pytest.mark.parametrize(
    "box", [(70, 200, 500, 10), (300, 20, 10, 300), (-40, 120, 80, 100), (0, 0, 640, 360), (316, 200, 4, 4)], ids=str
)
def test_an_extreme_box_is_held_on_a_still_picture(name, box):
    results = follow(name, [wide_picture()] * 15, box)
    assert min(overlaps(results, [Box(*box).clipped(640, 360)] * 15)) > 0.6


def test_a_box_keeps_its_fractions(name):
    box = (224.25, 113.5, 31.75, 84.125)
    assert follow(name, walk()[0][:1], np.float32(box))[0].box == box


def read_only(pixels):
    pixels = pixels.copy()
    pixels.flags.writeable = False
    return pixels


@pytest.mark.parametrize(
    "stored",
    [
        pytest.param(lambda pixels: np.dstack([pixels, pixels[..., 0]]), id="RGBA"),
        pytest.param(lambda pixels: pixels.repeat(2, axis=1)[:, ::2], id="strided"),
        pytest.param(np.asfortranarray, id="column-major"),
        read_only,
    ],
)
def test_how_colour_frames_are_stored_makes_no_difference(name, stored):
    frames, truth = walk()
    assert follow(name, [stored(frame) for frame in frames[:6]], truth[0]) == plain_run(name)[:6]


def test_grey_frames_track_with_or_without_a_channel_axis(name):
    frames, truth = walk()
    greys = [as_grey(frame) for frame in frames[:20]]
    results = follow(name, greys, truth[0])
    assert min(overlaps(results, truth[:20])) > 0.5
    assert follow(name, [grey[..., None] for grey in greys[:6]], truth[0]) == results[:6]


@pytest.mark.parametrize("grey_frames", [range(15, 40), range(20)], ids=["dusk", "dawn"])
def test_colour_may_go_and_come(name, grey_frames):
    frames, truth = walk()
    mixed = [as_grey(frame) if index in grey_frames else frame for index, frame in enumerate(frames)]
    results = follow(name, mixed, truth[0])
    assert min(overlaps(results, truth)) > 0.5
    assert min(result.confidence for result in results) > HOLD


def test_a_second_init_equals_a_fresh_tracker(name):
    tracker, (frames, truth) = lockon.create_tracker(name), walk()
    other_frames, other_box = vanishing(1, True)
    follow(tracker, other_frames[:33], other_box.grown(1.5, 0.8))
    assert follow(tracker, frames[:25], truth[0]) == plain_run(name)[:25]


def test_update_before_init_is_a_clear_error(name):
    with pytest.raises(UsageError, match=r"call init\(frame, box\) first"):
        lockon.create_tracker(name).update(wide_picture())


CARRY_ON = """
import pickle, sys
tracker, frames = pickle.load(sys.stdin.buffer)
pickle.dump([tracker.update(frame) for frame in frames], sys.stdout.buffer)
"""


def test_a_pickled_tracker_carries_on_alike_in_a_new_process(name):
    tracker, (frames, truth) = lockon.create_tracker(name), walk()
    follow(tracker, frames[:41], truth[0])
    sent = pickle.dumps((tracker, frames[41:]))
    child = subprocess.run([sys.executable, "-c", CARRY_ON], input=sent, stdout=subprocess.PIPE, check=True)
    assert pickle.loads(child.stdout) == plain_run(name)[41:]


@pytest.mark.parametrize("threads", [1, 2])
def test_runs_are_identical_on_any_number_of_threads(name, threads, restore_threads):
    expected, (frames, truth) = plain_run(name), walk()
    lockon.set_threads(threads)
    assert follow(name, frames[:25], truth[0]) == expected[:25]


def test_scoring_changes_nothing(name):
    tracker, (frames, truth) = lockon.create_tracker(name), walk()
    follow(tracker, frames[:2], truth[0])
    tracker.score(frames[30], [truth[30], truth[30].shifted(100, 0)])
    assert [tracker.update(frame) for frame in frames[2:8]] == follow(name, frames[:8], truth[0])[2:]


def test_state_stops_growing_over_updates_and_inits(name):
    frames, truth = walk()
    # At three frames a second, every memory that is measured in seconds soon fills.
    tracker, there_and_back = lockon.create_tracker(name, fps=3), (frames[:6] + frames[6:0:-1]) * 5
    follow(tracker, there_and_back, truth[0])
    full = state_size(tracker)
    assert {tracker.update(frame).state for frame in there_and_back} == {"tracking"}
    assert state_size(tracker) <= 1.02 * full
    tracker.init(frames[0], truth[0])
    restarted = state_size(tracker)
    for _ in range(10):
        tracker.init(frames[0], truth[0])
    assert state_size(tracker) <= 1.02 * restarted


@cache
def zoom(spans):
    scene, times = Scene(size=SIZE, walkers=[Walker()]), np.arange(90) / 30
    views = [scene.view(time)._replace(span=span) for time, span in zip(times, np.geomspace(*spans, 90), strict=True)]
    frames = [scene.world.render(time, view) for time, view in zip(times, views, strict=True)]
    return frames, scene.world.boxes(0.0, views[0])[0], scene.world.boxes(times[-1], views[-1])[0]


@pytest.mark.parametrize("spans", [(9.0, 3.0), (3.0, 9.0)], ids=["grows", "shrinks"])
def test_follows_a_threefold_change_of_size(name, spans):
    frames, first, last = zoom(spans)
    box = follow(name, frames, first, motion=STILL)[-1].box  # the zoom is not given away
    assert box.side == pytest.approx(last.side, rel=0.2)
    assert iou(box, last) > 0.6


@pytest.mark.parametrize(("across", "down", "size"), [(0.2, 0, 1), (0, -0.2, 1), (0, 0, 1.2), (0, 0, 0.8)])
def test_a_first_box_that_is_a_fifth_off_costs_little(name, across, down, size):
    frames, truth = walk()
    rough = truth[0].shifted(across * truth[0].w, down * truth[0].h).grown(size)
    # No tracker can know what was meant, so the error that it was handed is allowed for; it must not grow.
    attainable = iou(rough, truth[0]) * np.mean(overlaps(plain_run(name), truth))
    results = follow(name, frames, rough)
    assert {result.state for result in results} == {"tracking"}
    assert np.mean(overlaps(results, truth)) > attainable - 0.05
