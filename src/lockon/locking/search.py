"""The default rule: follow every mover, and lock on when the evidence singles one out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lockon.arrays import Array
from lockon.box import MIN_SIDE
from lockon.features.movers import Movement, Movers, MoverSettings
from lockon.frame import Frame
from lockon.locking.contender import Contender
from lockon.locking.evidence import WEIGHTS, Cues, chances, cues
from lockon.locking.finding import Finding
from lockon.locking.patches import PatchLattice, Size, reduced_sizes
from lockon.locking.roster import Roster
from lockon.result import Candidate
from lockon.settings import check_numbers

_PART_SIZES = ((10, 12),)  # reduced pixels: patches see parts, so that one size serves targets of any size
_BAG_SIZE = 40  # patches
_BACKGROUND_BAG_SIZE = 160  # more, since the background is more varied than any mover
_FIT_SPACING = 0.2  # seconds between a mover's bags
_FITS_PER_FRAME = 2
_AROUND = 1.3  # a box grown by this takes in the mover's stray limbs
_SWING = (0.9, 0.98)  # a box grows fast and shrinks slowly, so swinging limbs leave it larger than the body by this
_LOOK_AHEAD = 0.1  # seconds
_SOLID = 0.15  # share of its box that must move; less is a sprawl of scraps
_INSIDE = 0.8  # share of its box that must be about to stay in the picture
_LINGERING = 3.0  # seconds after which one who stays at the border is taken as they are
_WORTH_SHOWING = 0.03  # the least probability of a candidate that is reported


@dataclass(frozen=True)
class SearchSettings:
    movers: MoverSettings = field(default_factory=MoverSettings)
    weights: Cues = WEIGHTS
    certain: float = 0.8
    """The probability that the favourite must have."""
    contested: float = 0.1
    """There is no lock while a second mover has this much."""
    follow: float = 1.2
    """Seconds before any lock."""
    company: float = 0.2
    """The probability from which a second mover has been in the running."""
    follow_in_company: float = 2.0
    """The same once two movers have been in the running, since people who start together look like one."""
    lead: float = 0.19
    """Seconds for which the favourite must have been the only one."""
    alone: float = 0.3
    """Seconds for which it must have been clear of others, so that the box holds nobody else."""
    known: float = 0.5
    """Seconds for which it must have been in view."""

    def __post_init__(self) -> None:
        check_numbers(self)


class Search:
    """`patches` are sizes in pixels of the frame, and `background` is a picture of the empty scene."""

    def __init__(
        self, patches: Sequence[Size] = (), background: Frame | None = None, settings: SearchSettings | None = None
    ) -> None:
        self._patches, self._settings = patches, settings or SearchSettings()
        self._movers = Movers(self._settings.movers, background)
        self._roster = Roster()
        self._leader: Contender | None = None
        self._searched_for = self._led_for = 0.0
        self._wait = self._settings.follow

    def update(self, frame: Frame, motion: Array, elapsed: float) -> Finding:
        movement = self._movers.update(frame, motion, elapsed)
        lattice = PatchLattice(movement.picture, reduced_sizes(self._patches, movement.scale) or _PART_SIZES)
        for contender in self._roster.contenders:
            model = contender.appearance.model
            contender.surface = None if model is None else lattice.surface(model)
        self._roster.update(movement, lattice, elapsed)
        contenders = self._roster.contenders
        self._test_models(lattice, elapsed)
        self._learn(movement, lattice)
        self._movers.keep_scene_behind([each.box.grown(_AROUND) for each in contenders if each.has_travelled])
        height, width = movement.mask.shape
        odds = chances([cues(each, width, height) for each in contenders], self._settings.weights)
        candidates = {
            each: _candidate(each, chance, frame, movement.scale) for each, chance in zip(contenders, odds, strict=True)
        }
        chosen = self._decide(odds, elapsed)
        return Finding(
            tuple(candidate for candidate in candidates.values() if candidate.probability > _WORTH_SHOWING),
            tuple(
                replace(candidates[each], probability=float(each.surface.max()))
                for each in self._roster.persistent()
                if each.surface is not None
            ),
            candidates[chosen] if chosen and _whole(chosen, width, height) else None,
        )

    def _test_models(self, lattice: PatchLattice, elapsed: float) -> None:
        for contender in self._roster.contenders:
            if contender.surface is not None:
                values = contender.surface.ravel()
                on_it = values[lattice.centred_in(contender.box.grown(1 / _AROUND))[: values.size]]
                contender.recognise(float(on_it.mean() - values.mean()) if on_it.size else 0.0, elapsed)

    def _learn(self, movement: Movement, lattice: PatchLattice) -> None:
        seen = (each for each in self._roster.contenders if not each.crowded_for and not each.unseen_for)
        due = [each for each in seen if each.age and each.since_fit >= _FIT_SPACING]
        if not due:
            return
        moving, still = lattice.centred_on(movement.mask), lattice.coverage(movement.mask) == 0
        for contender in sorted(due, key=lambda each: -each.mass * min(each.since_fit, 1.0))[:_FITS_PER_FRAME]:
            near = lattice.centred_in(contender.box.grown(_AROUND))
            contender.appearance.learn(
                lattice.bag(moving & lattice.centred_in(contender.box), _BAG_SIZE),
                lattice.bag(moving & ~near, _BAG_SIZE),
                lattice.bag(still & ~near, _BACKGROUND_BAG_SIZE),
            )
            contender.since_fit = 0.0

    def _decide(self, odds: list[float], elapsed: float) -> Contender | None:
        settings = self._settings
        *_, second, first = sorted([0.0, 0.0, *odds])
        clear = first > settings.certain and second < settings.contested
        leader = self._roster.contenders[odds.index(first)] if clear else None
        self._searched_for += elapsed
        if second > settings.company and self._searched_for > settings.known:
            self._wait = settings.follow_in_company
        self._led_for = self._led_for + elapsed if leader is self._leader else 0.0
        self._leader = leader
        if leader is None or self._searched_for < self._wait or self._led_for < settings.lead:
            return None
        ready = leader.alone_for >= settings.alone and leader.age >= settings.known and not leader.unseen_for
        return leader if ready and leader.mass > _SOLID * leader.box.area else None


def _whole(contender: Contender, width: int, height: int) -> bool:
    """Whether all of it is in view, and not about to leave: a tracker that starts on a part keeps to that part."""
    (across, down), box = contender.trajectory.velocity, contender.box.grown(*_SWING)
    inside = box.shifted(across * _LOOK_AHEAD, down * _LOOK_AHEAD).clipped(width, height)
    return min(*inside[2:], *box.clipped(width, height)[2:]) > MIN_SIDE and (
        inside.area > _INSIDE * box.area or contender.age > _LINGERING
    )


def _candidate(contender: Contender, probability: float, frame: Frame, scale: float) -> Candidate:
    box = contender.box.grown(*_SWING).scaled(1 / scale).clipped(frame.width, frame.height)
    return Candidate(contender.id, box, probability, contender.surface)
