"""A Kalman filter for a box: constant velocity through the scene, under the camera's own motion."""

import math
from typing import NamedTuple

from lockon.arrays import Array
from lockon.box import Box

# Distances are standard deviations, in sides of the box.
_FIRST_SPEED = 2.0  # a second
_ACCELERATION = 1.2  # change of speed over one second
_RESIZING = 0.3  # of the logarithms of width and height, over one second
_CAMERA_DOUBT = 0.15  # share of the camera's measured shift that may be wrong, as from parallax
_COAST_MEMORY = 1.5  # seconds over which an unconfirmed velocity fades
STEADY_NOISE = 0.06  # of a box from a tracker, or from the object head at its surest


class Kalman(NamedTuple):
    """Both axes have the same covariance of place and speed, so it takes three numbers, in pixels and seconds."""

    box: Box
    velocity: tuple[float, float]
    place_variance: float
    covariance: float
    speed_variance: float
    size_variance: float

    @classmethod
    def first(cls, box: Box, noise: float) -> Kalman:
        """`noise` is the standard deviation of a measured box's place and size, as a share of its side."""
        return cls(box, (0.0, 0.0), noise**2 * box.area, 0.0, _FIRST_SPEED**2 * box.area, noise**2)

    def predicted(self, motion: Array, elapsed: float) -> Kalman:
        carried, stir = self.box.carried(motion), _ACCELERATION**2 * self.box.area * elapsed
        doubt = (_CAMERA_DOUBT * math.dist(carried.centre, self.box.centre)) ** 2
        spread = elapsed * (2 * self.covariance + elapsed * (self.speed_variance + stir / 3))
        return self._replace(
            box=carried.shifted(self.velocity[0] * elapsed, self.velocity[1] * elapsed),
            place_variance=self.place_variance + spread + doubt,
            covariance=self.covariance + elapsed * (self.speed_variance + stir / 2),
            speed_variance=self.speed_variance + stir,
            size_variance=self.size_variance + _RESIZING**2 * elapsed,
        )

    def ahead(self, motion: Array, elapsed: float, *, coasting: bool) -> Kalman:
        """`predicted`, for a target. Its size is left to its tracker: a zoom may be a camera that drives along."""
        fade = math.exp(-elapsed / _COAST_MEMORY) if coasting else 1.0
        velocity = fade * complex(*self.velocity)
        if not (self.covariance or velocity):  # it has been seen just once, and the camera is probably going with it
            velocity = (complex(*self.box.centre) - complex(*self.box.carried(motion).centre)) / elapsed
        slower = self._replace(velocity=(velocity.real, velocity.imag)).predicted(motion, elapsed)
        return slower.at(Box.around(*slower.box.centre, self.box.w, self.box.h))

    def placed(self, seen: Box) -> Kalman:
        """`corrected`, by a tracker's box, which is smooth already and so is taken as it is."""
        return self.corrected(seen, STEADY_NOISE).at(seen)

    def at(self, box: Box) -> Kalman:
        return self._replace(box=box)

    def corrected(self, seen: Box, noise: float) -> Kalman:
        total = self.place_variance + noise**2 * seen.area
        place_gain, speed_gain = self.place_variance / total, self.covariance / total
        size_gain = self.size_variance / (self.size_variance + noise**2)
        (x, y), (seen_x, seen_y) = self.box.centre, seen.centre
        width, height = (old * (new / old) ** size_gain for old, new in zip(self.box[2:], seen[2:], strict=True))
        return Kalman(
            Box.around(x + place_gain * (seen_x - x), y + place_gain * (seen_y - y), width, height),
            (self.velocity[0] + speed_gain * (seen_x - x), self.velocity[1] + speed_gain * (seen_y - y)),
            (1 - place_gain) * self.place_variance,
            (1 - place_gain) * self.covariance,
            self.speed_variance - speed_gain * self.covariance,
            (1 - size_gain) * self.size_variance,
        )
