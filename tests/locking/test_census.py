import cv2

import lockon
from lockon.box import iou
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE


def test_ids_stay_with_the_members_of_a_herd_and_none_goes_to_the_background():
    herd = [Walker(x, 1.3 + 0.1 * x, 0.7 + 0.2 * n, clothes=WARDROBE[n]) for n, x in enumerate((0, -1.6, 1.3, 2.6))]
    herd.append(Walker(-2.8, 2.0, 1.6, clothes=WARDROBE[4]))  # who overtakes two of them
    shots, pairs = list(Scene(fps=10, duration=5, walkers=herd)), set()
    for shot, result in zip(shots, lockon.localize(shot.frame for shot in shots), strict=True):
        for target in result.candidates:
            on = [walker for walker, box in shot.boxes.items() if iou(box, target.box) > 0.1]
            assert on
            pairs |= {(target.id, on[0])} if len(on) == 1 else set()
    assert len(pairs) == len({id for id, _ in pairs}) == len({walker for _, walker in pairs}) == len(herd)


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
