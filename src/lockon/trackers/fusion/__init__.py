"""The default tracker: a correlation filter, a colour model and size filters, fused."""

from lockon.trackers.fusion.settings import FusionSettings
from lockon.trackers.fusion.tracker import FusionTracker

__all__ = ["FusionSettings", "FusionTracker"]
