"""How the target is learned, and how much evidence ends a loss."""

from dataclasses import dataclass

from lockon.settings import check_numbers


@dataclass(frozen=True)
class RecoverySettings:
    """Likenesses are in 0..1, and weights turn them into log-odds that a box is the target."""

    view_spacing: float = 0.3
    """Seconds between views: long enough for a pose to change."""
    scene_spacing: float = 0.6
    """Seconds between the pictures that rivals are picked from."""
    slack: float = 0.1
    """How far below its usual likeness a changeable target may be and still count as familiar."""
    doubt: float = 0.04
    """How far below familiar a tracked box must be to start a search for the real target."""
    misshapen: float = 1.7
    """Factor by which a tracked box's size may differ from the usual before it is doubted."""
    moving_speed: float = 0.2
    """Sides of the box a second, through the scene, from which the target counts as moving."""
    restless: float = 0.6
    """Mobility from which a box that stands still is suspected of having stuck to the scene."""
    resting_likeness: float = 0.8
    """Least likeness of a still box that shows that the target itself can stand still."""
    tracker_spoils: float = 1.0
    """Seconds on a stalled box after which the tracker's opinion no longer counts."""
    stuck: float = 0.8
    """Seconds that such a box may lack that lead over a rival before the track is ended."""
    moving_share: float = 0.2
    """Share of a box's pixels that are changing when it holds a mover."""
    movement_weight: float = 1.5
    """Log-odds for moving, and against standing still, for a target that always moved."""
    probation: float = 3.0
    """Seconds after which an unfamiliar look is accepted, if nothing more like the target has turned up."""
    even_likeness: float = 0.72
    """Likeness that speaks neither for nor against a box, for a target whose look is steady."""
    even_likeness_elsewhere: float = 0.832
    """The same for a saved target, which has no place and no tracker to confirm it."""
    likeness_weight: float = 20.0
    mismatch: float = 0.18
    """Shortfall in likeness beyond which it counts twice, so that a colour-blind tracker cannot outvote it."""
    rival_margin: float = 0.25
    """Lead in likeness that a stalled box needs over the nearest rival, not to be taken for scenery."""
    rival_weight: float = 40.0
    """Turns the lead in likeness over the nearest rival into the most that a box's look can count for."""
    lead: float = 0.03
    """Lead over the nearest rival from which the tracker is believed, for a target lost inside the picture."""
    pardon: float = 0.7
    """The share of the penalty for distance that is waived for such a target."""
    even_confidence: float = 0.5
    """Tracker confidence that speaks neither for nor against a box."""
    tracker_weight: float = 6.0
    identity_weight: float = 0.5
    """How far the log-odds of the model that MIL learned before the lock count."""
    hopeless: float = -4.0
    """Log-odds below which a proposal is not worth the tracker's time."""
    first_reach: float = 0.5
    """Spread of the expected place at the moment of loss, in sides of the box."""
    wander: float = 0.5
    """Growth of that spread, in sides a second."""
    hidden: float = 0.9
    """Seconds for which a passer-by or a post may hide the target."""
    leap: float = 1.5
    """Sides of the box within which it is sought until then."""
    steady_speed: float = 1.5
    """Sides a second up to which a course can be trusted. Any speed above it is taken as the growth instead."""
    place_bonus: float = 2.0
    """Log-odds for being just where expected."""
    place_penalty: float = 4.0
    """The most that distance can count against a box, since a cut or a jolt can put the target anywhere."""
    place_memory: float = 5.0
    """Seconds over which place stops mattering."""
    size_spread: float = 0.28
    """Spread of the logarithm of its width and height about those expected."""
    size_spread_elsewhere: float = 0.5
    """The same for a saved target, seen by another camera."""
    last_size_share: float = 0.5
    """How far the expected size follows the last box, and not the usual one."""
    glance: float = 0.1
    """Seconds of video that count as one independent look."""
    evidence_memory: float = 0.5
    """Seconds over which old evidence fades, so that a weak likeness never adds up to proof."""
    proof: float = 3.0
    """Summed log-odds that end a loss."""

    def __post_init__(self) -> None:
        check_numbers(
            self,
            positive="first_reach place_memory size_spread size_spread_elsewhere evidence_memory",
            signed="hopeless",
        )
