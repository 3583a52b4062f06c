import numpy as np

from lockon.media.scene import Scene, Walker


def test_the_seed_fixes_the_pixels():
    first, again, other = (Scene(seed=seed).shot(7).frame.rgb for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_true_box_fits_the_drawn_walker():
    empty = Scene(walkers=[], still=True).shot(0).frame.rgb
    for shot in Scene(walkers=[Walker(x=-1)], still=True, fps=5, duration=2):
        rows, columns = np.nonzero((shot.frame.rgb != empty).any(axis=2))
        x, y, w, h = shot.target
        assert abs(rows.min() - y) < 0.05 * h
        assert abs(rows.max() - (y + h)) < 0.05 * h
        assert abs(columns.mean() - (x + w / 2)) < 0.15 * w


def test_only_the_followed_walker_stays():
    seen = [set(shot.boxes) for shot in Scene(size=(64, 36), fps=2, duration=40)]
    assert set.intersection(*seen) == {0}
    assert len(set.union(*seen)) > 5
