"""The fusion tracker's settings. Distances are in sides: the square root of the target's area."""

from dataclasses import dataclass

from lockon.errors import UsageError
from lockon.settings import check_numbers
from lockon.weights import ConfidenceWeights


@dataclass(frozen=True, kw_only=True)
class FusionSettings:
    cells: int = 32
    """The search window is this many cells square, whatever the target's size. Cost grows with its square."""
    search: float = 3.4
    """The window's side. All of it but the target teaches the filter what to ignore."""
    rate: float = 0.7
    """The share of its error that the filter corrects in a frame is this times the root of the seconds elapsed."""

    colour_channel: float = 2.5
    """The weight, among the filter's features, of the probability that a pixel's colour is the target's."""
    colour_score: float = 1.0
    """The weight of that probability over the whole box, which survives any change of shape."""
    colour_memory: float = 2.5
    """Seconds over which colours are learned."""

    scale_gain: float = 0.9
    """Without the box head, filters measure size. This share of a measured change of scale is taken at once."""
    aspect_gain: float = 0.45
    """The same for width against height, which is measured less well."""
    aspect_memory: float = 2.0
    """Seconds over which the shape returns to that of the first box, unless it is measured to differ."""
    size_memory: float = 2.0
    """Seconds over which the size filter learns, or over which the box's growth is measured."""
    momentum: float = 0.9
    """With the box head, the share of that growth that is expected to go on."""

    prior: float = 0.5
    """The share of its score that a peak far from the prediction loses."""
    reach: float = 0.15
    """What counts as near the prediction for a perfectly steady target. An erratic one is given more."""

    usual_memory: float = 1.0
    """Seconds over which the usual peak is learned, and over which the filter's box follows the head's."""
    weak: float = 0.4
    """The share of the usual peak below which the filter learns nothing, and the box head is asked twice as often."""
    strong: float = 0.8
    """The share above which it may rest."""

    network: bool = True
    """Whether to use the box head. Without it nothing is downloaded, and a change of shape is followed less well."""
    spacing: float = 0.065
    """Seconds between measurements of size, by the filters or by the costly head. More beside other targets."""
    rest: float = 4.0
    """Times as long that the head waits while it rests."""
    settled: float = 0.94
    """The overlap of the box before and after the head's correction from which it may rest."""
    recent_spacing: float = 1.0
    """Seconds between the head's recent views."""
    caution: float = 2.5
    """Log-odds by which less of its correction is taken for an upright target, unless that only shrinks the box."""
    weights: ConfidenceWeights | None = None
    """In place of the fitted ones."""

    def __post_init__(self) -> None:
        memories = "colour_memory aspect_memory size_memory usual_memory"
        check_numbers(
            self, positive=f"reach {memories}", shares="prior scale_gain aspect_gain momentum weak strong settled"
        )
        if self.cells % 2 or not 1 < self.search <= self.cells / 4 or self.cells > 256:
            raise UsageError("cells must be even and at most 256, and search between 1 and a quarter of cells")
