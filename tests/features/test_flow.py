import cv2
import numpy as np

from lockon.features.flow import unexplained_flow


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((180, 240)), (0, 0), 2)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def test_a_large_slow_subject_stands_out_from_parallax():
    earlier, subject = texture(0), texture(1)[:80, :100]
    later = cv2.warpAffine(earlier, np.array([[1, 0.03, 0], [0, 1, 0]]), (240, 180), borderMode=cv2.BORDER_REFLECT)
    assert unexplained_flow(earlier, later, np.eye(3)).salience.mean() < 0.05
    earlier[50:130, 70:170] = later[52:132, 70:170] = subject
    salience = unexplained_flow(earlier, later, np.eye(3)).salience
    assert salience[30:60, 40:80].mean() > 0.7 > 0.1 > salience[:15].mean()
