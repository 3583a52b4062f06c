"""Scoring trackers on public data sets: layouts, metrics, runs and the report."""
