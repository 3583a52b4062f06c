import cv2
import numpy as np

from lockon.box import Box, iou
from lockon.frame import Frame
from lockon.tracks.refinement import refined
from lockon.tracks.track import Sighting


def test_with_no_network_colour_draws_a_blob_away_from_its_shadow():
    pixels, subject, blob = np.full((200, 200, 3), (190, 170, 130), np.uint8), (80, 70, 20, 50), Box(80, 70, 60, 50)
    cv2.rectangle(pixels, (100, 106, 40, 14), (114, 102, 78), cv2.FILLED)
    cv2.rectangle(pixels, subject, (30, 60, 200), cv2.FILLED)
    box = refined(None, Frame(pixels), blob, Sighting(blob, 0.0, 0.0, False, np.empty(0)))
    assert iou(box, subject) > iou(blob, subject) + 0.08
