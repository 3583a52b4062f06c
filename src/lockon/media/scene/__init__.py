"""A generated scene with known truth: a park, people who walk through it, and a camera that follows one of them.

for shot in Scene(duration=4.0):
    shot.frame, shot.boxes, shot.target
"""

from lockon.media.scene.filming import Scene, Shot
from lockon.media.scene.walker import Clothes, Walker
from lockon.media.scene.world import View, World

__all__ = ["Clothes", "Scene", "Shot", "View", "Walker", "World"]
