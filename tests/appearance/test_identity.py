import numpy as np

from lockon.appearance.identity import describe, fit_identity
from lockon.appearance.network import OBJECT_HEAD, shared_network
from lockon.appearance.view import Objects, View, distinct
from lockon.box import iou
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE

THREE = Scene(fps=5, duration=2.4, walkers=[Walker(x, clothes=WARDROBE[n]) for n, x in enumerate((0, 2.2, -2.2))])


def test_mil_learns_the_one_who_stays_from_bags_that_also_hold_one_who_leaves():
    seen = [describe(s.frame, View.whole(shared_network(), s.frame), np.array([*s.boxes.values()])) for s in THREE]
    bags = [rows[:2] for rows in seen[:8]]
    model = fit_identity(bags, [rows[1:] for rows in seen[:4]], seen[0])
    for stayer, *others in map(model.odds, seen[8:]):
        assert stayer > 0 > max(others)


def test_the_head_finds_whole_people_in_a_close_up_and_is_small():
    shot = THREE.shot(3)
    for box in shot.boxes.values():
        found = distinct([View.close_up(shared_network(), shot.frame, box.shifted(20, 10)).objects()], 1)
        assert iou(found.boxes[0], box) > 0.5
    assert OBJECT_HEAD.stat().st_size < 10**6


def test_boxes_that_agree_become_one_and_a_weak_part_goes():
    boxes = np.array([[0, 0, 40, 80], [2, 0, 40, 80], [5, 5, 15, 15], [100, 0, 40, 80]], float)
    found = distinct([Objects(boxes, np.array([0.8, 0.8, 0.3, 0.5]), np.ones(4))], 10)
    assert found.scores.tolist() == [0.8, 0.5]
    assert 0 < found.boxes[0, 0] < 2
