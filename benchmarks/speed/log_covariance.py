"""Accuracy and speed of `log_covariance` against NumPy integral images plus batched `eigh`."""

import time

import cv2
import numpy as np

from benchmarks.clips import named_clip
from benchmarks.meters import timed
from benchmarks.run import Run
from benchmarks.tables import Tables
from lockon import set_threads
from lockon.features.covariance import RIDGE, log_covariance

ROWS, COLUMNS = np.tril_indices(7)


def pixel_features(rgb: np.ndarray) -> np.ndarray:
    luma = np.pad(rgb @ [0.299, 0.587, 0.114], 1, "edge")
    y, x = np.indices(rgb.shape[:2])
    return np.dstack([x, y, rgb, (luma[1:-1, 2:] - luma[1:-1, :-2]) / 2, (luma[2:, 1:-1] - luma[:-2, 1:-1]) / 2])


def logarithms(matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices + RIDGE * np.eye(7))
    logs = (vectors * np.log(values)[:, None]) @ vectors.swapaxes(1, 2)
    return logs[:, ROWS, COLUMNS] * np.where(ROWS == COLUMNS, 1, np.sqrt(2))


def by_definition(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    features = pixel_features(rgb)
    patches = (features[y : y + h, x : x + w].reshape(-1, 7) for x, y, w, h in boxes)
    return logarithms(np.array([np.cov(patch, rowvar=False, bias=True) for patch in patches]))


def by_integral_images(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    features = pixel_features(rgb)
    planes = np.dstack([features, features[..., ROWS] * features[..., COLUMNS]])
    integral = np.pad(planes.cumsum(0).cumsum(1), ((1, 0), (1, 0), (0, 0)))
    x, y, w, h = boxes.T
    means = (integral[y + h, x + w] - integral[y, x + w] - integral[y + h, x] + integral[y, x]) / (w * h)[:, None]
    matrices = np.zeros((len(boxes), 7, 7))
    matrices[:, ROWS, COLUMNS] = means[:, 7:] - means[:, ROWS] * means[:, COLUMNS]
    return logarithms(matrices)  # eigh reads only the lower triangle


def random_boxes(rgb: np.ndarray, count: int, largest: int) -> np.ndarray:
    random = np.random.default_rng(0)
    sizes = random.integers(1, largest + 1, (count, 2))
    return np.hstack([random.integers(0, np.array(rgb.shape[1::-1]) - sizes + 1), sizes])


def largest_error(rgb: np.ndarray, count: int) -> float:
    """Over real, flat, grey, black and white, and 4K pictures, with tiny boxes too."""
    large, grey = cv2.resize(rgb, (3840, 2160)), rgb[..., [1, 1, 1]]
    plain = np.full_like(rgb, 255), grey, np.uint8(255) * (grey > np.median(rgb))
    errors = []
    for picture, largest in (rgb, 100), (rgb, 3), *((each, 100) for each in plain), (large, 200), (large, 3):
        boxes = np.vstack([random_boxes(picture, count, largest), [0, 0, *picture.shape[1::-1]]])
        errors.append(np.abs(log_covariance(picture, boxes) - by_definition(picture, boxes)).max())
    return max(errors)


def covariances(run: Run) -> Tables:
    rgb = cv2.resize(next(named_clip(run.data, "follow/follow00").frames(1)).rgb, (640, 480))
    y, x = np.indices((480 - 75 + 1, 640 - 25 + 1)).reshape(2, -1)
    grid = np.column_stack([x, y, np.full_like(x, 25), np.full_like(x, 75)])[:: run.size(1, quick=50)]

    def best_seconds(threads: int) -> float:
        set_threads(threads)
        return min(timed(log_covariance, rgb, grid, clock=time.perf_counter)[1] for _ in range(5))

    two, one = best_seconds(2), best_seconds(1)
    theirs = timed(by_integral_images, rgb, grid, clock=time.perf_counter)[1]
    rows = [
        ("`log_covariance`", "Measured"),
        ("Largest error against float64", f"{largest_error(rgb, run.size(1000, quick=10)):.1e}"),
        ("Speed on a dense 640x480 grid, NumPy integral images and `eigh` = 1", f"{theirs / one:.0f}"),
        ("Speed on two threads, one = 1", f"{one / two:.1f}"),
    ]
    return {"log-covariance": rows}
