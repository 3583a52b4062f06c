"""Learning with no knowledge of video."""
