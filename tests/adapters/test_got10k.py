import numpy as np

from lockon.adapters.got10k import Got10kTracker


def test_the_toolkit_gets_the_same_boxes_as_a_session_on_every_run(clip):
    tracker = Got10kTracker(fps=10)
    assert (tracker.name, tracker.is_deterministic) == ("lockon-fusion", True)
    for _ in range(2):
        boxes, _ = tracker.track(clip.paths, np.array(clip.box))
        np.testing.assert_allclose(boxes, clip.held)
