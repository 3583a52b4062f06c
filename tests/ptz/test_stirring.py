import numpy as np
import pytest

from lockon.box import Box
from lockon.frame import Frame
from lockon.ptz.stirring import Stirring


@pytest.mark.parametrize(("row", "alive"), [(110, True), (220, False)], ids=["a head", "somebody who passes in front"])
def test_only_what_stirs_in_the_top_half_brings_a_box_to_life(row, alive):
    stirring = Stirring()
    for index in range(10):
        picture = np.full((360, 640, 3), 90, np.uint8)
        picture[row : row + 30, 300 + 3 * index : 320 + 3 * index] = 200
        stirring.update(Frame(picture), 0.1, camera_moves=False, steered=False)
    assert bool(stirring.life_in(Box(300, 100, 60, 160))) == alive
