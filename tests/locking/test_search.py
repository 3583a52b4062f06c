import cv2
import pytest

import lockon
from lockon.box import iou
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE


def first_lock(scene, retouch=lambda pixels, time: pixels):
    session = lockon.Session()
    for shot in scene:
        result = session.update(retouch(shot.frame.rgb, shot.frame.time), shot.frame.time)
        if result.state == "tracking":
            return result, shot
    return None, None


def with_clock(pixels, time):
    return cv2.putText(pixels.copy(), f"CAM 1  12:00:{time:04.1f}", (20, 40), 0, 0.9, (255, 255, 255), 2)


@pytest.mark.parametrize("options", [{"fps": 10}, {"fps": 30, "seed": 1}, {"fps": 10, "seed": 2, "grey": True}])
def test_it_locks_on_to_the_one_who_stays(options):
    result, shot = first_lock(Scene(duration=7, **options), with_clock)
    assert iou(result.box, shot.target) > 0.45


@pytest.mark.parametrize("still", [False, True])
def test_a_clock_over_an_empty_scene_is_no_target(still):
    assert first_lock(Scene(fps=10, duration=5, walkers=[], still=still), with_clock) == (None, None)


def test_it_keeps_searching_while_two_walk_together():
    pair = [Walker(), Walker(x=2.2, clothes=WARDROBE[1])]
    assert first_lock(Scene(fps=10, duration=5, walkers=pair)) == (None, None)


def test_localize_keeps_ids_and_leaves_out_one_who_left_and_came_back():
    second = {"x": 2.2, "clothes": WARDROBE[1]}
    cast = [Walker(), Walker(**second, present=(0, 2.5)), Walker(**second, present=(5, 9))]
    shots = list(Scene(fps=10, duration=7, walkers=cast))
    results = list(lockon.localize(shot.frame for shot in shots))

    def ids_by_walker(index):
        boxes = shots[index].boxes
        return {max(boxes, key=lambda n: iou(boxes[n], c.box)): c.id for c in results[index].candidates}

    early = ids_by_walker(20)
    assert len(set(early.values())) == 2
    assert ids_by_walker(69) == {0: early[0]}


def test_each_surface_is_high_on_its_own_target_only():
    shots = list(Scene(fps=10, duration=2.5, walkers=[Walker(), Walker(x=2.2, clothes=WARDROBE[1])]))
    *_, last = lockon.localize(shot.frame for shot in shots)
    for one, other in (last.candidates, last.candidates[::-1]):
        surface = cv2.resize(one.surface, (640, 360))
        own, foreign = ([int(v) for v in candidate.box.grown(0.5)] for candidate in (one, other))
        means = [surface[y : y + h, x : x + w].mean() for x, y, w, h in (own, foreign)]
        assert means[0] > 0.5 > means[1]
