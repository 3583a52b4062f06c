"""What is done at which confidence, and how often the rest of the picture is looked at."""

from dataclasses import dataclass

from lockon.settings import check_numbers
from lockon.weights import ConfidenceWeights


@dataclass(frozen=True, kw_only=True)
class TrackingSettings:
    lost: float = 0.25
    """The confidence below which the target is lost, and nothing is learned."""
    found: float = 0.5
    """The confidence that ends a loss, and from which the gallery takes a view."""
    recognised: float = 0.8
    """That which first finds a saved target. It is higher, since every frame without them is a chance to err."""
    emerged: float = 0.5
    """That from which something that comes out from behind a first box is taken for what was meant."""
    sure: float = 0.9
    """The confidence from which the other tracks count as distractors. Below it they may be the target."""
    spacing: float = 0.33
    """Seconds between views for the gallery, and between looks around while in doubt."""
    search_spacing: float = 0.1
    """Seconds between searches for a target that has been lost for over a second. Each costs two frames of tracking."""
    calm_spacing: float = 4.0
    """Seconds between looks for distractors while sure. The first few come sooner."""
    weights: ConfidenceWeights | None = None
    """In place of the fitted ones."""

    def __post_init__(self) -> None:
        check_numbers(self, shares="lost found recognised emerged sure")
