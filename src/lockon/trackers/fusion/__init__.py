"""The default tracker: a correlation filter, a colour model and a box head, fused."""

from lockon.trackers.fusion.settings import FusionSettings
from lockon.trackers.fusion.tracker import FusionTracker

__all__ = ["FusionSettings", "FusionTracker"]
