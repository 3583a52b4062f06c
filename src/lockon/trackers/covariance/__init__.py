"""Covariance tracking (Porikli, Tuzel and Meer, 2006) on a grid of parts, with scale."""

from lockon.trackers.covariance.tracker import CovarianceSettings, CovarianceTracker

__all__ = ["CovarianceSettings", "CovarianceTracker"]
