import cv2

import lockon
from lockon.box import Box, iou
from lockon.media.scene import Scene, Walker


def test_a_first_box_on_somebody_behind_a_sign_goes_with_them():
    scene, session = Scene(fps=10, duration=2.5, walkers=[Walker()]), lockon.Session(fps=10)
    session.select(scene.shot(0).target)
    for shot in scene:
        view, pixels = scene.view(shot.frame.time), shot.frame.rgb.copy()
        x, y, w, h = map(round, Box(*view.project(-0.3, -0.45), 0.6 * view.scale, 0.9 * view.scale))
        pixels[y : y + h, x : x + w] = 250
        for row in range(y + 14, y + h, 14):
            cv2.putText(pixels, "STOP", (x + 1, row), 0, 0.45, (0, 90, 0), 2)
        result = session.update(pixels)
    assert iou(result.box, shot.target) > 0.4
