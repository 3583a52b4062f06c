from dataclasses import dataclass


@dataclass(frozen=True)
class FusionSettings:
    cells: int = 36
    search: float = 4.2
    support: float = 1.0
    sigma: float = 0.07
    rate: float = 0.1
    floor: float = 1.0
    steps: int = 1
    rehearsal: float = 0.5
    memories: int = 8
    memory_spacing: float = 0.5
    tone: float = 1.0
    chroma: float = 1.0
    posterior: float = 0.0
    colour: float = 0.25
    colour_memory: float = 0.8
    prior: float = 0.3
    reach: float = 1.0
    size_memory: float = 1.3
    scale_gain: float = 0.8
    aspect_gain: float = 0.4
    size_step: float = 1.04
    size_context: float = 1.15
    outline_gain: float = 0.0
    low: float = 0.2
    high: float = 0.8
    usual_memory: float = 1.0
    frame_power: float = 0.5
