"""What moves by itself, as seen from a camera that also moves."""

from lockon.features.movers.differencing import Movers, MoverSettings, Reference
from lockon.features.movers.movement import Movement, heaviest_regions

__all__ = ["Movement", "MoverSettings", "Movers", "Reference", "heaviest_regions"]
