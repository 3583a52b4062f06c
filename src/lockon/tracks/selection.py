"""What a lock hands on: nothing that was learned while searching is thrown away."""

from typing import NamedTuple

from lockon.appearance.identity import Identity
from lockon.tracks.track import Track


class Selection(NamedTuple):
    track: Track
    distractors: list[Track]
    """The tracks of other things, likeliest subjects first."""
    identity: Identity | None
