"""Trackers follow one box and judge loss. They share the protocol in `base`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lockon.errors import UsageError

if TYPE_CHECKING:
    from lockon.trackers.base import Tracker

_CLASSES = {
    "fusion": ("fusion", "FusionTracker"),
    "active-basis": ("active_basis", "ActiveBasisTracker"),
    "covariance": ("covariance", "CovarianceTracker"),
    "meanshift": ("meanshift", "MeanShiftTracker"),
}
TRACKER_NAMES = tuple(_CLASSES)
DEFAULT_TRACKER = "fusion"


def create_tracker(name: str = DEFAULT_TRACKER, **options: Any) -> "Tracker":  # noqa: UP037 (not imported at run time)
    """A new tracker. `options` are `fps` and `settings`, an instance of that tracker's settings class."""
    if name not in _CLASSES:
        raise UsageError(f"unknown tracker {name!r}: choose from {', '.join(TRACKER_NAMES)}")
    module, class_name = _CLASSES[name]
    tracker: Tracker = getattr(import_module(f"{__name__}.{module}"), class_name)(**options)
    return tracker
