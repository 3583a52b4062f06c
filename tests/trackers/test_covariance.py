import pytest

from lockon.errors import UsageError
from lockon.media.scene import Scene, Walker
from lockon.trackers.base import TRUST
from lockon.trackers.covariance import CovarianceTracker


def test_every_starting_view_is_in_the_model():
    first = Scene(size=(480, 270), walkers=[Walker()]).shot(0)
    last = first._replace(frame=first.frame.rgb[..., ::-1] // 2)
    single, several = CovarianceTracker(), CovarianceTracker()
    single.init(last.frame, last.target)
    several.init_from_views([(shot.frame, shot.target) for shot in (first, first, first, last)])
    without, within = (tracker.score(first.frame, [first.target])[0].confidence for tracker in (single, several))
    assert within > max(without, TRUST)


def test_a_start_needs_a_view():
    with pytest.raises(UsageError, match="at least one view"):
        CovarianceTracker().init_from_views([])
