import cv2
import numpy as np
import pytest

import lockon
from lockon.box import iou
from lockon.media.images import list_images, read_image
from lockon.media.scene import Scene, Walker
from lockon.media.source import open_source

RAMP = np.tile(np.arange(256, dtype=np.uint16), (16, 1))


def folder_of(folder, pictures):
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{index}.png"), picture)
    return folder


@pytest.mark.parametrize(
    "names",
    [
        "1 1.125 1.25 1.5 2.0 10.5",
        "frame.1 frame.2 frame.10",
        "cam1.1 cam1.2 cam1.10 cam1.11 cam2.1",
        "2024.1.5 2024.1.11 2024.10.2",
        "t1700000000.05 t1700000000.10 t1700000000.5 t1700000001.000000001 t1700000001.000000002",
        "v1.10_0.125 v1.10_0.5",
        "2024-01-05_12-30-45.25 2024-01-05_12-30-45.5 2024-01-05_12-30-46",
    ],
)
def test_numbers_in_names_sort_by_their_value(tmp_path, names):
    for name in names.split():
        (tmp_path / f"{name}.png").touch()
    assert [path.stem for path in list_images(tmp_path)] == names.split()


def test_thermal_images_lock_and_track_as_in_eight_bits(tmp_path):
    scene = Scene(size=(320, 180), fps=10, duration=3, walkers=[Walker()])
    greys = [cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY) for frame in scene.frames()]
    *_, last = lockon.track(folder_of(tmp_path, [29184 + grey.astype(np.uint16) for grey in greys]), fps=10)
    assert last.state == "tracking"
    assert iou(last.box, scene.shot(last.frame).target) > 0.5


def test_a_narrow_band_keeps_its_levels_despite_dead_pixels_bars_and_a_shutter(tmp_path):
    pictures = [np.full_like(RAMP, 29500), *(29000 + 4 * RAMP for _ in range(3))]
    pictures[1][0, :2], pictures[1][-4:], pictures[3][0] = (17, 60000), 0, 30500
    rows = [frame.rgb[8, :, 0] for frame in open_source(folder_of(tmp_path, pictures))][1:]
    assert len(set(rows[0])) > 128
    assert np.array_equal(rows[0], rows[1]) and np.array_equal(rows[0], rows[2])
    assert np.array_equal(next(iter(open_source(tmp_path, start=3))).rgb[8, :, 0], rows[0])
    assert len(np.unique(read_image(tmp_path / "1.png"))) > 190


def test_a_fade_in_is_neither_clipped_nor_levelled_out(tmp_path):
    frames = open_source(folder_of(tmp_path, [RAMP * gain for gain in (2, 64, 256)]))
    assert [frame.rgb.max() for frame in frames] == [1, 63, 255]
