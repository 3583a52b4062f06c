"""How well lockon locks, tracks and edits, on real clips. These use every core."""
