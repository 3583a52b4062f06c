"""Whole archives: finding the videos, tracking each once, and summing them up."""
