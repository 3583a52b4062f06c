"""Accuracy and speed of `log_covariance` against NumPy integral images plus batched `eigh`.

python benchmarks/log_covariance.py VIDEO
"""

import time

import av
import cv2
import numpy as np
from harness import parser_for

from lockon.features.covariance import RIDGE, describe_patches, log_covariance
from lockon.threads import available_cores, set_threads

ROWS, COLUMNS = np.tril_indices(7)


def pixel_features(rgb):
    luma = np.pad(rgb @ [0.299, 0.587, 0.114], 1, "edge")
    y, x = np.indices(rgb.shape[:2])
    return np.dstack([x, y, rgb, (luma[1:-1, 2:] - luma[1:-1, :-2]) / 2, (luma[2:, 1:-1] - luma[:-2, 1:-1]) / 2])


def logarithms(covariances):
    values, vectors = np.linalg.eigh(covariances + RIDGE * np.eye(7))
    logs = (vectors * np.log(values)[:, None]) @ vectors.swapaxes(1, 2)
    return logs[:, ROWS, COLUMNS] * np.where(ROWS == COLUMNS, 1, np.sqrt(2))


def by_definition(rgb, boxes):
    features = pixel_features(rgb)
    patches = (features[y : y + h, x : x + w].reshape(-1, 7) for x, y, w, h in boxes)
    return logarithms(np.array([np.cov(patch, rowvar=False, bias=True) for patch in patches]))


def by_integral_images(rgb, boxes):
    features = pixel_features(rgb)
    planes = np.dstack([features, features[..., ROWS] * features[..., COLUMNS]])
    integral = np.pad(planes.cumsum(0).cumsum(1), ((1, 0), (1, 0), (0, 0)))
    x, y, w, h = boxes.T
    means = (integral[y + h, x + w] - integral[y, x + w] - integral[y + h, x] + integral[y, x]) / (w * h)[:, None]
    covariances = np.zeros((len(boxes), 7, 7))
    covariances[:, ROWS, COLUMNS] = means[:, 7:] - means[:, ROWS] * means[:, COLUMNS]
    return logarithms(covariances)  # eigh reads only the lower triangle


def random_boxes(rgb, count, largest):
    random = np.random.default_rng(0)
    sizes = random.integers(1, largest + 1, (count, 2))
    return np.hstack([random.integers(0, np.array(rgb.shape[1::-1]) - sizes + 1), sizes])


def best_time(work, *arguments, repeats=5, clock=time.process_time):
    times = []
    for _ in range(repeats):
        start = clock()
        work(*arguments)
        times.append(clock() - start)
    return min(times)


def report_accuracy(rgb):
    large = cv2.resize(rgb, (3840, 2160))
    cases = {
        "real": (rgb, 100),
        "tiny": (rgb, 3),
        "flat": (np.full_like(rgb, 255), 100),
        "grey": (rgb[..., [1, 1, 1]], 100),
        "black and white": (np.uint8(255) * (rgb[..., [1, 1, 1]] > np.median(rgb)), 100),
        "4K": (large, 200),
        "4K, tiny": (large, 3),
    }
    for name, (picture, largest) in cases.items():
        boxes = np.vstack([random_boxes(picture, 1000, largest), [0, 0, *picture.shape[1::-1]]])
        error = np.abs(log_covariance(picture, boxes) - by_definition(picture, boxes)).max()
        print(f"largest error, {name}: {error:.1e}")


def report_speed(rgb):
    y, x = np.indices((480 - 75 + 1, 640 - 25 + 1)).reshape(2, -1)
    grid = np.column_stack([x, y, np.full_like(x, 25), np.full_like(x, 75)])
    ours, peer = best_time(log_covariance, rgb, grid), best_time(by_integral_images, rgb, grid, repeats=1)
    print(f"{len(grid)} boxes of 25x75, one thread: {ours:.3f} s, NumPy {peer:.2f} s, {peer / ours:.0f} times as fast")
    for size, count in ((160, 120), 300), ((240, 180), 2000):
        small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
        seconds = best_time(describe_patches, small, random_boxes(small, count, 60), repeats=50)
        print(f"{count} mixed boxes on {size[0]}x{size[1]}: {seconds * 1e3:.2f} ms")
    alone, one = log_covariance(rgb, grid), best_time(log_covariance, rgb, grid, clock=time.perf_counter)
    set_threads(None)
    many = best_time(log_covariance, rgb, grid, clock=time.perf_counter)
    identical = np.array_equal(alone, log_covariance(rgb, grid))
    print(f"{available_cores()} threads: {one / many:.2f} times as fast as one; identical: {identical}")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("video", help="its first frame is resized to 640x480")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    arguments = parser.parse_args()
    with av.open(arguments.video) as container:
        rgb = cv2.resize(next(container.decode(video=0)).to_ndarray(format="rgb24"), (640, 480))
    set_threads(1)
    if arguments.only != "speed":
        report_accuracy(rgb)
    if arguments.only != "accuracy":
        report_speed(rgb)


if __name__ == "__main__":
    main()
