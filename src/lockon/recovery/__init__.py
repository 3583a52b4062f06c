"""Knowing the target apart from any tracker, and finding it again once it is lost."""
